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
	odds                     kernel.Matrix[float32]
	claims                   []claim
}

// A claim is a unit's hold on a row.
type claim struct {
	unit   int
	share  float64 // responsibility
	weight float64 // the share, less for a row in the unit's tails
}

func newScorer(f *Field, w *Window) *scorer {
	block := func(rows int) kernel.Matrix[float32] { return kernel.New[float32](rows, blockRows) }
	s := &scorer{
		Field: f, w: w, tails: weighingTails, offsets: f.stack.offsets(w),
		stacked: block(f.stack.Size()), residual: block(f.predict.Rows), gated: block(f.gate.Rows),
		energy: block(f.Units()), gateEnergy: block(f.Units()), odds: block(f.Units()),
	}
	for i := range blockRows {
		s.stacked.Data[i] = 1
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
	inverse := float32(1.0 / competingTails)
	for k := range s.Units() {
		odds, energy, gate := s.odds.Row(k)[:n], s.energy.Row(k)[:n], s.gateEnergy.Row(k)[:n]
		bias := float32(max(s.bias[k], -1e30) / temperature)
		for i := range odds {
			odds[i] = bias + power*roughLog((1+energy[i]*inverse)*(1+gate[i]*inverse))
			best[i] = max(best[i], odds[i])
		}
	}
	for k := range s.Units() {
		odds := s.odds.Row(k)[:n]
		kernel.Axpy(odds, -1, best[:n])
		kernel.Exp(odds, odds)
	}
}

// whiten sets white = by·stacked, and sums its squares for each unit.
func (s *scorer) whiten(energy, white, by kernel.Matrix[float32], n int) {
	if by.Rows == 0 {
		return
	}
	kernel.Mul(white.View(0, 0, white.Rows, n), by, s.stacked.View(0, 0, by.Cols, n))
	energy.Zero()
	each := by.Rows / s.Units()
	for r := range by.Rows {
		kernel.MulAddElem(energy.Row(r / each)[:n], white.Row(r)[:n], white.Row(r)[:n])
	}
}

// roughLog is the logarithm of a positive x to within 1e-4.
func roughLog(x float32) float32 {
	bits := math.Float32bits(x)
	exponent := (int32(bits) - 0x3f3504f3) >> 23 // leaves m in [√½, √2)
	m := math.Float32frombits(bits - uint32(exponent<<23))
	r := (m - 1) / (m + 1)
	return float32(exponent)*math.Ln2 + r*(2+r*r*(2.0/3))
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
	for k := range s.Units() {
		odds := float32(1)
		if s.Units() > 1 {
			odds = s.odds.Data[k*blockRows+i]
		}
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
	s, a := newScorer(f, w), newAccumulator(f.stack, f.Units(), w)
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
	s, weights := newScorer(f, w), make([]float64, w.Rows())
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
