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
