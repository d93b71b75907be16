package regime

import (
	"iter"
	"math"

	"github.com/noether/noether/internal/kernel"
)

const blockRows = 128

// A scorer lets a field's units compete for a block of rows at a time. Its
// matrices have a column for each row of the block.
type scorer struct {
	*Field
	w       *Window
	offsets []int
	tails   float64

	stacked, residual, gated kernel.Matrix[float32]
	energy, gateEnergy       kernel.Matrix[float32] // by unit
	odds, oddsByRow          kernel.Matrix[float32]
	claims                   []claim
}

// A claim is a unit's hold on a row.
type claim struct {
	unit   int
	share  float64 // responsibility
	weight float64 // the share, less for a row in the unit's tails
}

func newScorer(arena *kernel.Arena, f *Field, w *Window) *scorer {
	block := func(rows int) kernel.Matrix[float32] { return kernel.Lend[float32](arena, rows, blockRows) }
	s := &scorer{
		Field: f, w: w, tails: weighingTails, offsets: f.stack.offsets(w),
		stacked: block(f.stack.Size()), residual: block(f.predict.Rows), gated: block(f.gate.Rows),
		energy: block(f.Units()), gateEnergy: block(f.Units()), odds: block(f.Units()),
		oddsByRow: kernel.Lend[float32](arena, blockRows, f.Units()),
	}
	s.gateEnergy.Zero() // stays so without a context
	for i := range blockRows {
		s.stacked.Data[i] = 1
		s.oddsByRow.Set(i, 0, 1) // stays so for a lone unit
	}
	return s
}

// score judges n rows from first on, which must not lie before the stack's
// span. A temperature above 1 softens the competition.
func (s *scorer) score(first, n int, temperature float64) {
	for i, offset := range s.offsets {
		kernel.Convert(s.stacked.Row(i + 1)[:n], s.w.Traces.Data[offset+first:][:n])
	}
	s.whiten(s.energy, s.residual, s.predict, n)
	if s.Units() == 1 {
		return
	}
	s.whiten(s.gateEnergy, s.gated, s.gate, n)

	var best [blockRows]float32
	for i := range best {
		best[i] = -math.MaxFloat32
	}
	power := float32(-(competingTails + float64(s.stack.Channels)) / 2 / temperature)
	for k := range s.Units() {
		bias := float32(max(s.bias[k], -1e30) / temperature)
		logOdds(s.odds.Row(k)[:n], best[:], s.energy.Row(k), s.gateEnergy.Row(k), bias, power)
	}
	for k := range s.Units() {
		odds := s.odds.Row(k)[:n]
		kernel.Axpy(odds, -1, best[:n])
		kernel.Exp(odds, odds)
	}
	kernel.Transpose(s.oddsByRow.View(0, 0, n, s.Units()), s.odds.View(0, 0, s.Units(), n))
}

// whiten sets white = by·stacked, and sums its squares for each unit.
func (s *scorer) whiten(energy, white, by kernel.Matrix[float32], n int) {
	if by.Rows == 0 {
		return
	}
	const cachedRows = 48 // of white, so that they are squared while in the first-level cache
	each, stacked := by.Rows/s.Units(), s.stacked.View(0, 0, by.Cols, n)
	group := max(1, cachedRows/each)
	for k := range s.Units() {
		if k%group == 0 {
			rows := min(group, s.Units()-k) * each
			kernel.Mul(white.View(k*each, 0, rows, n), by.View(k*each, 0, rows, by.Cols), stacked)
		}
		sum := energy.Row(k)[:n]
		clear(sum)
		for r := k * each; r < (k+1)*each; r++ {
			row := white.Data[r*blockRows:][:n]
			kernel.MulAddElem(sum, row, row)
		}
	}
}

// Units with less than this fraction of the winner's odds get no claim.
const leastOdds = 0.1

// claim returns the units that hold row i of the block that starts at first:
// none, if its context is cut short.
func (s *scorer) claim(first, i int) []claim {
	s.claims = s.claims[:0]
	if int(s.w.Age[first+i]) < s.stack.Span() {
		return nil
	}
	total := 0.0
	for k, odds := range s.oddsByRow.Row(i) {
		if odds > leastOdds && s.links[k] != nil {
			s.claims = append(s.claims, claim{unit: k, share: float64(odds)})
			total += float64(odds)
		}
	}
	for j := range s.claims {
		c := &s.claims[j]
		c.share /= total
		c.weight = c.share * tailWeight(s.tails, s.stack.Channels, float64(s.energy.Data[c.unit*blockRows+i]))
	}
	return s.claims
}

func tailWeight(tails float64, channels int, energy float64) float64 {
	return min(1, (tails+float64(channels))/(tails+energy))
}

// Sum lets the units compete for those rows in the ranges whose context is
// whole, and returns what they add to their sums.
func (f *Field) Sum(w *Window, ranges ...Range) Sums { return f.sum(w, ranges, nil) }

func (f *Field) sum(w *Window, ranges []Range, surprise []float64) Sums {
	arena := kernel.NewArena()
	defer arena.Release()
	s, a := newScorer(arena, f, w), newAccumulator(arena, f.stack, f.Units(), w)
	for _, rows := range ranges {
		for first, n := range s.blocks(rows) {
			for i := range n {
				for _, c := range s.claim(first, i) {
					a.add(c.unit, first+i, c.weight)
					if surprise != nil {
						surprise[first+i] += c.share * float64(s.energy.At(c.unit, i)) / float64(f.stack.Channels)
					}
				}
			}
		}
	}
	return a.finish()
}

// Weights returns how much each row counts in the sums: 1 for a usual row, and
// next to nothing for a jump.
func (f *Field) Weights(w *Window) []float64 {
	arena := kernel.NewArena()
	defer arena.Release()
	s, weights := newScorer(arena, f, w), make([]float64, w.Rows())
	for first, n := range s.blocks(Range{To: w.Rows()}) {
		for i := range n {
			for _, c := range s.claim(first, i) {
				weights[first+i] += c.weight
			}
		}
	}
	return weights
}

// blocks scores a range of rows a block at a time, and yields each block's
// first row and length.
func (s *scorer) blocks(rows Range) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for first := max(rows.From, s.stack.Span()); first < rows.To; first += blockRows {
			n := min(blockRows, rows.To-first)
			if s.score(first, n, 1); !yield(first, n) {
				return
			}
		}
	}
}
