package regime

import (
	"math"
	"math/rand/v2"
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
	Draw   []float64
	Random *rand.Rand
}

// A relaxation is the linear system for the step that takes a window's gaps
// to the least energy.
type relaxation struct {
	band         band
	step         []float64
	reach, end   []int32
	gaps, places []int32 // of the row in hand
	row, white   []float64
}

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
		for i := range options.Draw {
			options.Draw[i] = options.Random.NormFloat64()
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
	s := newScorer(f, w)
	if options.Rough {
		s.tails = math.MaxFloat32
	}
	span, channels := f.stack.Span(), f.stack.Channels
	r.white, r.row = resized(r.white, channels), resized(r.row, f.stack.Size())
	first, scored := 0, 0
	for t := range w.Rows() {
		reach := int(r.reach[t])
		if w.Gaps.Start[t-reach] == w.Gaps.Start[t+1] || !r.gather(f, w, t, reach) {
			continue
		}
		if reach < span {
			r.addShort(s, t, reach)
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
// reports whether there are any.
func (r *relaxation) gather(f *Field, w *Window, t, reach int) bool {
	r.gaps, r.places = r.gaps[:0], r.places[:0]
	for _, layer := range f.layers {
		if layer.lag > reach {
			continue
		}
		for i := w.Gaps.Start[t-layer.lag]; i < w.Gaps.Start[t-layer.lag+1]; i++ {
			if place := layer.places[w.Gaps.Channel[i]]; place != 0 {
				r.gaps, r.places = append(r.gaps, i), append(r.places, place)
			}
		}
	}
	return len(r.gaps) > 0
}

// addShort adds a row whose context is cut short, under the pooled unit.
func (r *relaxation) addShort(s *scorer, t, reach int) {
	known, present := s.stack.within(reach), s.stack.present()
	r.row[0] = 1
	for i, offset := range s.offsets {
		r.row[i+1] = 0
		if i+1 < known || i+1 >= present {
			r.row[i+1] = s.w.Traces.Data[offset+t]
		}
	}
	link := s.short[known]()
	kernel.MulVecT(r.white, link.at, r.row)
	r.add(link, s.tailWeight(kernel.Dot(r.white, r.white)))
}

// add adds weight times the link's energy for the row in hand, whose whitened
// residual is r.white.
func (r *relaxation) add(link *localLink, weight float64) {
	precision, data := link.precision(), r.band.data
	places := r.places[:len(r.gaps)]
	for a, gap := range r.gaps {
		place := int(places[a])
		r.step[gap] -= weight * kernel.Dot(link.at.Row(place), r.white)
		q, offset := precision.Row(place), r.band.offset[gap]
		for b := a; b < len(places); b++ {
			data[offset+int(r.gaps[b])] += weight * q[places[b]]
		}
	}
}
