package regime

import (
	"math"
	"math/bits"
	"sync"

	"github.com/noether/noether/internal/kernel"
)

// A row looks back only as far as takes in this many gaps, which bounds the
// time and memory that one gap can cost.
const mostGapsInReach = 160

// Units compete softly while the gaps hold only estimates.
const temperature = 2

// Options steer a relaxation. A nil slice asks for nothing.
type Options struct {
	// Rough says that the gaps hold first guesses, which must not make their
	// rows look like outliers.
	Rough bool
	// Variance receives each gap's posterior variance.
	Variance []float64
	// Draw receives one random filling from the posterior. Learning from a
	// draw, unlike learning from the mean, does not make relations look
	// tighter than they are.
	Draw []float64
	Seed uint64 // of the draw
}

// A relaxation is the linear system for the step that takes a window's gaps
// to the least energy.
type relaxation struct {
	band       band
	step       []float64
	reach, end []int32
	mail       []entry // a ring of boxes, one for each row to come
	posted     []int   // entries in each box
	entries    []entry // of the row in hand
	row, white []float64
}

// An entry is a gap at its place in a stacked vector.
type entry struct{ gap, place int32 }

var relaxations = sync.Pool{New: func() any { return new(relaxation) }}

// Relax moves the window's gaps to where the sum of all rows' energies is
// least, with each row shared among the units as its present values suggest.
func (f *Field) Relax(w *Window, options Options) {
	if w.Gaps.Len() == 0 {
		return
	}
	r := relaxations.Get().(*relaxation)
	defer relaxations.Put(r)
	r.shape(w, f.stack.Span())
	r.assemble(f, w, options)
	if !r.band.factor() {
		// Rounding spoiled the system: the gaps stay as they are, and unsure.
		for i := range options.Variance {
			options.Variance[i] = 1
		}
		copy(options.Draw, w.Estimates())
		return
	}
	r.band.forward(r.step)
	r.band.backward(r.step)
	for i := range r.step {
		r.step[i] += w.Traces.At(int(w.Gaps.Channel[i]), int(w.Gaps.Row[i]))
	}
	w.Put(r.step)
	if options.Draw != nil {
		luck := newLuck(options.Seed)
		for i := range options.Draw {
			options.Draw[i] = luck.at(w.Gaps.Row[i], w.Gaps.Channel[i]).NormFloat64()
		}
		r.band.backward(options.Draw)
		kernel.Axpy(options.Draw, 1, r.step)
	}
	if options.Variance != nil {
		r.band.inverseDiagonal(options.Variance)
	}
}

// shape finds how far each row looks back, and from that the band's outline.
func (r *relaxation) shape(w *Window, span int) {
	start := w.Gaps.Start
	r.reach, r.end = resized(r.reach, w.Rows()), resized(r.end, w.Gaps.Len())
	oldest := 0
	for t := range w.Rows() {
		was := oldest
		oldest = max(oldest, t-min(span, int(w.Age[t])))
		for oldest < t-1 && start[t]-start[oldest] > mostGapsInReach {
			oldest++
		}
		r.reach[t] = int32(t - oldest)
		for i := start[was]; i < start[oldest]; i++ {
			r.end[i] = start[t]
		}
	}
	for i := int(start[oldest]); i < len(r.end); i++ {
		r.end[i] = int32(len(r.end))
	}
	r.band.reset(r.end)
	r.step = resized(r.step, len(r.end))
	clear(r.step)
}

func (r *relaxation) assemble(f *Field, w *Window, options Options) {
	arena := kernel.NewArena()
	defer arena.Release()
	s := newScorer(arena, f, w)
	if options.Rough {
		s.tails = math.MaxFloat32
	}
	span, channels := f.stack.Span(), f.stack.Channels
	r.white, r.row = resized(r.white, channels), resized(r.row, f.stack.Size())
	r.posted = resized(r.posted, 1<<bits.Len(uint(span)))
	r.mail = resized(r.mail, len(r.posted)*f.stack.Size())
	clear(r.posted)
	// For a few rows, links that are ready serve as well as adapted ones, unless
	// the plant has drifted far from them.
	short, cut := f.short, 0
	for _, reach := range r.reach {
		if int(reach) < span {
			cut++
		}
	}
	if f.earlier != nil && 8*cut < w.Rows() && f.earlierShare*f.earlier.sums.Weight() > f.sums.Weight()/10 {
		short = f.earlier.short
	}
	first, scored := 0, 0
	for t := range w.Rows() {
		reach := int(r.reach[t])
		if !r.gather(f, w, t, reach) {
			continue
		}
		if reach < span {
			r.addShort(s, short[f.stack.within(reach)](), t, reach)
			continue
		}
		if t >= first+scored {
			first, scored = t, min(blockRows, w.Rows()-t)
			s.score(first, scored, temperature)
		}
		for _, c := range s.claim(first, t-first) {
			residual := s.residual.Data[c.unit*channels*blockRows+t-first:]
			for j := range r.white {
				r.white[j] = float64(residual[j*blockRows])
			}
			r.add(f.links[c.unit], c.weight)
		}
	}
}

// gather lists the gaps in row t's stacked vector with their places, and
// reports whether there are any. It must see every row, in order: each gap is
// posted at once to the later rows that will read it.
func (r *relaxation) gather(f *Field, w *Window, t, reach int) bool {
	size, mask := f.stack.Size(), len(r.posted)-1
	for gap := w.Gaps.Start[t]; gap < w.Gaps.Start[t+1]; gap++ {
		for _, use := range f.uses[w.Gaps.Channel[gap]] {
			box := (t + use.lag) & mask
			r.mail[box*size+r.posted[box]] = entry{gap, use.place}
			r.posted[box]++
		}
	}
	r.entries = r.mail[(t&mask)*size:][:r.posted[t&mask]]
	r.posted[t&mask] = 0
	for oldest := w.Gaps.Start[t-reach]; len(r.entries) > 0 && r.entries[0].gap < oldest; {
		r.entries = r.entries[1:]
	}
	return len(r.entries) > 0
}

// addShort adds a row whose context is cut short, under the pooled unit.
func (r *relaxation) addShort(s *scorer, link *localLink, t, reach int) {
	known, present := s.stack.within(reach), s.stack.present()
	r.row[0] = 1
	for i, offset := range s.offsets {
		r.row[i+1] = 0
		if i+1 < known || i+1 >= present {
			r.row[i+1] = s.w.Traces.Data[offset+t]
		}
	}
	kernel.MulVecT(r.white, link.at, r.row)
	r.add(link, tailWeight(s.tails, s.stack.Channels, kernel.Dot(r.white, r.white)))
}

// add adds weight times the link's energy for the row in hand, whose whitened
// residual is r.white.
func (r *relaxation) add(link *localLink, weight float64) {
	precision, data := link.precision(), r.band.data
	for i, a := range r.entries {
		r.step[a.gap] -= weight * kernel.Dot(link.at.Row(int(a.place)), r.white)
		q, offset := precision.Row(int(a.place)), r.band.offset[a.gap]
		addEntries(data, offset, weight, q, r.entries[i:])
	}
}

// addEntries is a function of its own so that its loop stays in registers.
//
//go:noinline
func addEntries(data []float64, offset int, weight float64, q []float64, entries []entry) {
	for _, b := range entries {
		data[offset+int(b.gap)] += weight * q[b.place]
	}
}
