package scene

import (
	"fmt"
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
	if err := c.Check(); err != nil {
		return Cues{}, err
	}
	for _, level := range []float64{noise.I, noise.V, noise.G, noise.F} {
		if !(level >= 0 && level <= largest) {
			return Cues{}, fmt.Errorf("a level of noise cannot be %g", level)
		}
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
	if moving && seen.Present().Has(V|F) {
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
	if seen.V.present() {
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
		if seen.G.X.present() {
			hints = append([]Field{seen.G}, hints...)
		}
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

func (r relaxation) cleanIntensity(gradients []Field) Image {
	if r.noise.I == 0 {
		return r.seen.I
	}
	hints := make([]Image, len(gradients))
	for k, g := range gradients {
		n := r.integrationFor(r.spectrum, g, 0)
		hints[k] = n.scattered(r.like(g.X), g)
		n.divide(hints[k], hints[k])
	}
	return r.fused(r.seen.I, r.noise.I, hints)
}

// clean fuses an image, if it is present and noisy, with other images' hints.
func (r relaxation) clean(seen Image, noise float64, hints ...Image) Image {
	if !seen.present() || noise == 0 {
		return seen
	}
	coefficients := make([]Image, len(hints))
	for k, hint := range hints {
		coefficients[k] = r.analyse(r.like(hint), hint)
	}
	return r.fused(seen, noise, coefficients)
}

func (r relaxation) fused(seen Image, noise float64, hints []Image) Image {
	out := fuse(r.analyse(seen.blank(), seen), noise, hints...)
	return r.synthesise(out, out)
}

func (r relaxation) cleanField(seen Field, noise float64, hints ...Field) Field {
	var xs, ys []Image
	for _, hint := range hints {
		xs, ys = append(xs, hint.X), append(ys, hint.Y)
	}
	return Field{r.clean(seen.X, noise, xs...), r.clean(seen.Y, noise, ys...)}
}
