package scene

import (
	"cmp"
	"math"

	"github.com/noether/noether/internal/kernel"
)

// Noise holds the standard deviation of the noise in each cue, or in each
// component of G and F.
type Noise struct{ I, V, G, F float64 }

// EstimateNoise measures white noise in the cues that are present, from detail
// too fine to be part of a smoothed scene.
func EstimateNoise(c Cues) (Noise, error) {
	c = c.Only(I | V | G | F)
	if err := c.Check(); err != nil {
		return Noise{}, err
	}
	return Noise{I: noiseOf(c.I), V: noiseOf(c.V), G: noiseOf(c.G.X, c.G.Y), F: noiseOf(c.F.X, c.F.Y)}, nil
}

// Relax brings noisy cues into agreement with each other, and adds the absent
// ones that the others determine. The noise must be white and independent from
// cue to cue; a cue without noise stays as it is. For the frames of one noisy
// camera, see [Model.DenoiseClip].
//
// The links form a tree, I - G - (V, F), so relaxation needs no iterating: each
// cue is fused once with what the cues beyond its links say of it.
func (m *Model) Relax(c Cues, noise Noise) (Cues, error) {
	c = c.Only(I | V | G | F)
	if err := cmp.Or(c.Check(), checkNoise(noise.I), checkNoise(noise.V), checkNoise(noise.G), checkNoise(noise.F)); err != nil {
		return Cues{}, err
	}
	sp, err := m.spectrumFor(c.Size())
	if err != nil {
		return Cues{}, err
	}
	s := borrow()
	defer s.release()
	r := relaxation{Model: m, spectrum: sp, scratch: s, seen: c, noise: noise}
	return r.run()
}

type relaxation struct {
	*Model
	*spectrum
	*scratch
	seen  Cues
	noise Noise
}

func (r relaxation) run() (Cues, error) {
	seen, out := r.seen, r.seen
	moving := r.motion != nil
	// Before the links speak, each of V and F has only its own smoothness.
	ownV, ownF := r.clean(seen.V, r.noise.V), r.cleanField(seen.F, r.noise.F)

	var alongMotion []Field
	if moving && r.motion.invertible && seen.Present().Has(V|F) {
		alongMotion = []Field{r.motion.solveGradient(r.field(ownV), ownV, ownF)}
	}
	var err error
	if out.I, out.G, err = r.shape(alongMotion); err != nil {
		return Cues{}, err
	}
	out.V, out.F = ownV, ownF
	if !moving || !out.G.X.present() || seen.Present()&(V|F) == 0 {
		return out, nil
	}

	if seen.F.X.present() {
		if out.V = r.motion.predict(out.G.X.blank(), out.G, ownF); seen.V.present() {
			out.V = r.clean(seen.V, r.noise.V, out.V)
		}
	}
	if seen.V.present() && r.motion.invertible {
		if out.F = r.motion.solveFlow(seen.V.blankField(), ownV, out.G, defaultWindow); seen.F.X.present() {
			out.F = r.cleanField(seen.F, r.noise.F, out.F)
		}
	}
	return out, nil
}

// shape relaxes I and G, given what V and F say of G.
func (r relaxation) shape(hints []Field) (intensity Image, g Field, err error) {
	seen := r.seen
	switch {
	case r.Gradient == nil || seen.Present()&(I|G) == 0:
		return r.clean(seen.I, r.noise.I), r.cleanField(seen.G, r.noise.G, hints...), nil
	case seen.I.present():
		intensity = r.cleanIntensity(hints)
	default:
		if intensity, err = r.integrate(r.cleanField(seen.G, r.noise.G, hints...)); err != nil {
			return Image{}, Field{}, err
		}
	}
	g = r.gradientOf(intensity.blankField(), intensity)
	if !seen.G.X.present() {
		return intensity, g, nil
	}
	if r.noise.G == 0 {
		return intensity, seen.G, nil
	}
	// I already holds what G says, so G keeps only what stands out beside it.
	for axis, part := range g.parts() {
		left := weighted(r.like(part), 1, seen.G.parts()[axis], -1, part)
		weighted(part, 1, part, 1, r.clean(left, r.noise.G))
	}
	return intensity, g, nil
}

// cleanIntensity weighs I against G at each frequency: G knows the finer detail
// and I the coarser. Hints for G count as hints for the I that they imply.
func (r relaxation) cleanIntensity(gradients []Field) Image {
	if r.noise.I == 0 {
		return r.seen.I
	}
	out := r.analyse(r.seen.I.blank(), r.seen.I)
	// sharpening is how much smaller than that of I each coefficient's noise is.
	sharpening := r.like(out)
	clear(sharpening.Pix)
	addConstant(sharpening.Pix, 1)
	if g := r.seen.G; g.X.present() {
		doubt := r.noise.G*r.noise.G + r.Gradient.Fit.RMSE*r.Gradient.Fit.RMSE + 1e-6*meanSquare(g.X)
		trust := float32(min(r.noise.I*r.noise.I/doubt, 1e8))
		fromG := r.integrationFor(r.spectrum, g, 0).scattered(r.like(out), g)
		for i := 1; i < len(out.Pix); i++ {
			sharpening.Pix[i] = float32(math.Sqrt(float64(1 + trust*r.gain.Pix[i])))
			out.Pix[i] = (out.Pix[i] + trust*fromG.Pix[i]) / sharpening.Pix[i]
		}
	}
	hints := make([]Image, len(gradients))
	for k, g := range gradients {
		n := r.integrationFor(r.spectrum, g, 0)
		hints[k] = n.scattered(r.like(out), g)
		kernel.MulElem(hints[k].Pix, n.divide(hints[k], hints[k]).Pix, sharpening.Pix)
	}
	for i, v := range fuse(out, r.noise.I, hints...).Pix {
		out.Pix[i] = v / sharpening.Pix[i]
	}
	return r.synthesise(out, out)
}
