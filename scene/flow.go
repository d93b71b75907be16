package scene

import (
	"errors"
	"math"
)

// Flow returns the optical flow from one frame to the next, in pixels. It works
// from coarse to fine like [Measure], but takes more steps, and takes the slopes
// of each from the learned link.
func (m *Model) Flow(earlier, later Image) (Field, error) {
	if _, err := pairOf(earlier, later); err != nil {
		return Field{}, err
	}
	if err := m.followsShift(); err != nil {
		return Field{}, err
	}
	return m.learned(thoroughPyramid).flow(earlier.blankField(), earlier, later), nil
}

func (m *Model) learned(p pyramid) pyramid {
	p.learned = &m.motion.flow
	return p
}

// tryShift tests the link on a pattern that moves by a known amount. A link
// that has other units or axes for F cannot steer a warp.
func (m *Model) tryShift() error {
	if m.Motion == nil {
		return unlearned(V | G | F)
	}
	const side, dx, dy = 48, 1.5, -1.0
	pattern := func(x, y float64) float32 {
		return float32(128 + 30*math.Sin(0.31*x+0.07*y) + 30*math.Sin(0.27*y-0.11*x))
	}
	earlier, later := NewImage(side, side), NewImage(side, side)
	for i := range earlier.Pix {
		x, y := float64(i%side), float64(i/side)
		earlier.Pix[i], later.Pix[i] = pattern(x, y), pattern(x-dx, y-dy)
	}
	flow := m.learned(thoroughPyramid).flow(earlier.blankField(), earlier, later)
	missed := make([]float64, side*side)
	for i := range missed {
		missed[i] = math.Hypot(float64(flow.X.Pix[i])-dx, float64(flow.Y.Pix[i])-dy)
	}
	if !(middle(missed) < 0.1) {
		return errors.New("this model cannot follow motion between frames: " +
			"it learned from motion in one direction only, or from cues in other units than the measured ones")
	}
	return nil
}

// A Strain counts the signs that cues lie outside what the model can explain.
// The zero value is ready for [Strain.Add].
type Strain struct {
	pixels, unfamiliar  int
	change, unexplained float64
}

// Add looks at a sample of the pixels of one step, if it has V, G and F.
func (s *Strain) Add(m *Model, c Cues) {
	width, height := c.Size()
	if m.Motion == nil || !c.Present().Has(V|G|F) {
		return
	}
	for _, part := range []Image{c.V, c.G.X, c.G.Y, c.F.X, c.F.Y} {
		if len(part.Pix) != width*height {
			return
		}
	}
	// beyond allows for straight extrapolation by half the learned range.
	beyond := func(x float64, r [2]float64) bool { return math.Abs(x-(r[0]+r[1])/2) > r[1]-r[0] }
	const samples, goldenRatio = 256, 0.6180339887498949
	var row [motionColumns]float64
	for k := range samples {
		_, across := math.Modf(float64(s.pixels) * goldenRatio)
		readMotion(row[:], &c, k*height/samples*width+int(across*float64(width)))
		miss := row[colV] - m.Motion.Link.Predict(row[:])
		s.pixels, s.change, s.unexplained = s.pixels+1, s.change+row[colV]*row[colV], s.unexplained+miss*miss
		if beyond(row[colFx], m.Motion.Ranges[colFx]) || beyond(row[colFy], m.Motion.Ranges[colFy]) {
			s.unfamiliar++
		}
	}
}

// Unfamiliar is the share of pixels whose flow is far outside the learned range.
func (s *Strain) Unfamiliar() float64 { return float64(s.unfamiliar) / float64(max(s.pixels, 1)) }

// Unexplained is the share of V's power that G and F do not account for. It
// stays below a half for slow motion, and is 0 if nothing changes.
func (s *Strain) Unexplained() float64 {
	if s.change == 0 {
		return 0
	}
	return s.unexplained / s.change
}
