package scene

import (
	"math"

	"github.com/noether/noether/internal/kernel"
)

// An integration solves (KᵀK + prior)·I = KᵀG in the cosine basis, where K is
// the learned gradient. The prior is a penalty on roughness that matches the
// noise of G, and settles the patterns to which K is blind.
type integration struct {
	*spectrum
	link  *stencilLink
	prior float32
}

func (m *Model) integrationFor(sp *spectrum, g Field, noise float64) integration {
	var strength float64
	for _, k := range m.Gradient.Stencils {
		for _, row := range k {
			strength += kernel.Dot(row[:], row[:])
		}
	}
	doubt := noise*noise + m.Gradient.Fit.RMSE*m.Gradient.Fit.RMSE
	share := min(doubt/(meanSquare(g.X)+meanSquare(g.Y)+1e-30), 1)
	return integration{sp, m.Gradient, float32(strength * (share + 1e-6))}
}

// scattered returns the coefficients of KᵀG.
func (n integration) scattered(dst Image, g Field) Image {
	s := borrow()
	defer s.release()
	centred := s.field(dst)
	for axis, part := range centred.parts() {
		copy(part.Pix, g.parts()[axis].Pix)
		addConstant(part.Pix, -float32(n.link.Biases[axis]))
	}
	return n.analyse(dst, scatter(dst, &n.link.Stencils, centred))
}

// divide solves the system as if it were diagonal, which it is for symmetric
// stencils. The mean stays zero. dst may be b.
func (n integration) divide(dst, b Image) Image {
	for i := 1; i < len(dst.Pix); i++ {
		dst.Pix[i] = b.Pix[i] / (n.gain.Pix[i] + n.prior*n.roughness.Pix[i])
	}
	dst.Pix[0] = 0
	return dst
}

// integrate infers I from G by conjugate gradients with divide as the
// preconditioner. One step is usual.
func (m *Model) integrate(g Field) (Image, error) {
	sp, err := m.spectrumFor(g.X.Width, g.X.Height)
	if err != nil {
		return Image{}, err
	}
	s := borrow()
	defer s.release()
	n := m.integrationFor(sp, g, noiseOf(g.X, g.Y))
	x, residual, image, slope := g.X.blank(), n.scattered(s.like(g.X), g), s.like(g.X), s.field(g.X)
	direction := n.divide(s.like(x), residual)
	energy := kernel.Dot(residual.Pix, direction.Pix)
	const mostSteps, tolerance = 30, 1e-8
	for step, enough := 0, max(energy*tolerance, 1e-20); step < mostSteps && energy > enough; step++ {
		gradient(slope, &n.link.Stencils, n.synthesise(image, direction))
		n.analyse(image, scatter(image, &n.link.Stencils, slope))
		kernel.MulElem(slope.X.Pix, n.roughness.Pix, direction.Pix)
		kernel.Axpy(image.Pix, n.prior, slope.X.Pix)
		length := energy / kernel.Dot(direction.Pix, image.Pix)
		kernel.Axpy(x.Pix, length, direction.Pix)
		kernel.Axpy(residual.Pix, -length, image.Pix)
		next := kernel.Dot(residual.Pix, n.divide(image, residual).Pix)
		weighted(direction, next/energy, direction, 1, image)
		energy = next
	}
	x.Pix[0] = float32(m.Brightness * math.Sqrt(float64(len(x.Pix))))
	return n.synthesise(x, x), nil
}
