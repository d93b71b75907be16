package field

import (
	"math"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/linalg"
)

// A meeting moves the two images of a pair halfway towards each other. Both
// are then resampled alike, their difference is the residual, and the Jacobian
// is Ψ applied to their mean. It belongs to one goroutine.
type meeting struct {
	Grid
	sides        [2]side
	diff, middle []float64 // planes: before − after, and their mean
	seen         []float64 // 1 where both pixels come from inside their images
	fitted       bool      // whether the splines are those of this pair
	plain        bool      // whether what lies beyond the border is known
	whole        float64   // the contrast of the unmoved images
	scratch      linalg.Matrix
}

type side struct {
	planes  []float64
	splines []spline
	flow    *flow
}

func newMeeting(g Grid) *meeting {
	n := g.pixels() * g.Channels
	m := &meeting{Grid: g, diff: make([]float64, n), middle: make([]float64, n), seen: make([]float64, g.pixels())}
	for i := range m.sides {
		m.sides[i] = side{splines: make([]spline, g.Channels), flow: newFlow(g)}
	}
	return m
}

// load takes the planes of a pair, which it does not copy.
func (m *meeting) load(before, after []float64) {
	m.sides[0].planes, m.sides[1].planes, m.fitted = before, after, false
}

func (m *meeting) fitSplines() {
	m.fitted, m.plain = true, true
	for i := range m.seen {
		m.seen[i] = 1
	}
	m.whole = m.contrast(m.sides[0].planes) + m.contrast(m.sides[1].planes)
	for _, s := range m.sides {
		for c := range s.splines {
			m.plain = s.splines[c].load(m.plane(s.planes, c)) && m.plain
		}
	}
}

// meet sets diff and middle for the motion f. It returns the share of the
// pictures that is still in view, by which a cost must be divided lest it
// reward moving them out; that is 0 if too little is left to judge.
func (m *meeting) meet(f Field) (inView float64) {
	inView = 1
	if linalg.Square(f) == 0 {
		copy(m.diff, m.sides[0].planes)
		copy(m.middle, m.sides[1].planes)
		m.subtract()
		return inView
	}
	if !m.fitted {
		m.fitSplines()
	}
	// No match lies this far off, and following a wild field is slow.
	if f.steepness() > 40 || !m.sides[0].flow.trace(f, 0.5) || !m.sides[1].flow.trace(f, -0.5) {
		return 0
	}
	for i, moved := range [2][]float64{m.diff, m.middle} {
		s := m.sides[i]
		for c := range s.splines {
			s.splines[c].sample(m.plane(moved, c).Data, s.flow.xs, s.flow.ys)
		}
	}
	if !m.plain {
		m.markSeen()
	}
	// Resampling alone takes some contrast from fine texture.
	if left := m.contrast(m.diff) + m.contrast(m.middle); left < 0.7*m.whole {
		inView = left / (0.7 * m.whole)
	}
	if m.subtract(); !m.plain {
		for c := range m.Channels {
			kernel.MulElem(m.plane(m.diff, c).Data, m.plane(m.diff, c).Data, m.seen)
		}
	}
	if inView < 0.2 {
		return 0
	}
	return inView
}

func (m *meeting) subtract() {
	kernel.Axpy(m.diff, -1, m.middle)
	kernel.Axpy(m.middle, 0.5, m.diff)
}

// markSeen fades a pixel out as its source nears the border, so that the cost
// stays continuous.
func (m *meeting) markSeen() {
	cx, cy := m.Centre()
	a, b := m.sides[0].flow, m.sides[1].flow
	for p := range m.seen {
		x := max(math.Abs(a.xs[p]-cx), math.Abs(b.xs[p]-cx))
		y := max(math.Abs(a.ys[p]-cy), math.Abs(b.ys[p]-cy))
		m.seen[p] = clamp(min(cx-x, cy-y)+0.25, 0, 1)
	}
}

// contrast sums the squared deviations from each plane's mean over the seen pixels.
func (m *meeting) contrast(planes []float64) float64 {
	masked, count, sum := linalg.Resize(&m.scratch, 1, len(m.seen)).Data, linalg.Square(m.seen)+1e-9, 0.0
	for c := range m.Channels {
		kernel.MulElem(masked, m.plane(planes, c).Data, m.seen)
		total := kernel.Dot(masked, m.seen)
		sum += linalg.Square(masked) - total*total/count
	}
	return max(sum, 0)
}

// censor follows meet. It clears the given planes at slow pixels that are equal
// in both images and at an end of their range. Clipping to eight bits has cut
// off what the motion did there, and the loss would pass for a second motion.
func (m *meeting) censor(planes linalg.Matrix, moved bool) {
	before, after, a, b := m.sides[0].planes, m.sides[1].planes, m.sides[0].flow, m.sides[1].flow
	low, high := before[0], before[0]
	for _, v := range before {
		if v < low {
			low = v
		} else if v > high {
			high = v
		}
	}
	for k, v := range before {
		if v == after[k] && (v == low || v == high) {
			if p := k % len(a.xs); !moved || math.Abs(a.xs[p]-b.xs[p]) < 1 && math.Abs(a.ys[p]-b.ys[p]) < 1 {
				for i := range planes.Rows {
					planes.Set(i, k, 0)
				}
			}
		}
	}
}

// nuisances is the number of changes that come with real pairs but are no motion.
const nuisances = 3

// nuisance sets three rows of planes to the change from a gain in brightness,
// from an even blur, and from the error of bilinear resampling, which would
// pass for a change of scale and a slower motion.
func (m *meeting) nuisance(planes linalg.Matrix, moved bool) {
	copy(planes.Row(0), m.middle)
	even, bilinear := planes.Row(1), planes.Row(2)
	a, b := m.sides[0].flow, m.sides[1].flow
	clear(even)
	clear(bilinear)
	for c := range m.Channels {
		first, w := c*m.pixels(), m.Width
		v := m.middle[first:]
		for y := 2; y < m.Height-2; y++ {
			for p := y*w + 2; p < (y+1)*w-2; p++ {
				if even[first+p] = v[p-1] + v[p+1] + v[p-w] + v[p+w] - 4*v[p]; moved {
					bilinear[first+p] = linearError(a.xs[p]-b.xs[p], v[p-2], v[p-1], v[p], v[p+1], v[p+2]) +
						linearError(a.ys[p]-b.ys[p], v[p-2*w], v[p-w], v[p], v[p+w], v[p+2*w])
				}
			}
		}
	}
}

// linearError is twice the error of linear interpolation at a shift whose
// fraction is s, from five neighbouring values: s(1−s)·(f″ + (1−2s)/3·f‴).
func linearError(shift, v0, v1, v2, v3, v4 float64) float64 {
	s := shift - math.Floor(shift)
	return s * (1 - s) * (v1 - 2*v2 + v3 + (1-2*s)*(1.0/6)*(v4-v0-2*(v3-v1)))
}
