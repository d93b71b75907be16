package scene

import "math"

// A Strain counts the signs that cues lie outside what the model can explain.
// The zero value is ready for [Strain.Add].
type Strain struct {
	pixels, unfamiliar  int
	change, unexplained float64
}

// Add looks at a sample of the pixels of one step, if it has F.
func (s *Strain) Add(m *Model, c Cues) {
	width, height := c.Size()
	if m.Motion == nil || !c.Present().Has(F) {
		return
	}
	for _, part := range []Image{c.V, c.G.X, c.G.Y, c.F.X, c.F.Y} {
		if part.present() && len(part.Pix) != width*height {
			return
		}
	}
	// beyond allows for straight extrapolation by half the learned range.
	beyond := func(x float64, r [2]float64) bool { return math.Abs(x-(r[0]+r[1])/2) > r[1]-r[0] }
	const samples, goldenRatio = 256, 0.6180339887498949
	var row [motionColumns]float64
	complete := c.Present().Has(V | G)
	for k := range samples {
		_, across := math.Modf(float64(s.pixels) * goldenRatio)
		readMotion(row[:], &c, k*height/samples*width+int(across*float64(width)))
		if s.pixels++; complete {
			miss := row[colV] - m.Motion.Link.Predict(row[:])
			s.change, s.unexplained = s.change+row[colV]*row[colV], s.unexplained+miss*miss
		}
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
