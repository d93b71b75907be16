package scene

import (
	"fmt"
	"math"

	"github.com/noether/noether/internal/kernel"
)

// longestSide bounds the cosine transform, whose matrices grow with its square.
const longestSide = 8192

// A spectrum is the orthonormal cosine transform for images of one size. With
// repeated borders, a symmetric filter multiplies each coefficient by a number.
type spectrum struct {
	across, down cosines
	// roughness is the power of the plain difference of neighbours, and gain
	// that of the learned gradient.
	roughness, gain Image
}

// cosines has a basis function in each row of forward, and each column of back.
type cosines struct{ forward, back kernel.Matrix[float32] }

func newCosines(n int) cosines {
	period := make([]float32, 4*n)
	for i := range period {
		period[i] = float32(math.Sqrt(2/float64(n)) * math.Cos(math.Pi*float64(i)/float64(2*n)))
	}
	c := cosines{kernel.New[float32](n, n), kernel.New[float32](n, n)}
	for k := range n {
		for i := range n {
			c.forward.Set(k, i, period[k*(2*i+1)%len(period)])
		}
	}
	kernel.Scale(c.forward.Row(0), 1/math.Sqrt2, c.forward.Row(0))
	kernel.Transpose(c.back, c.forward)
	return c
}

// spectrumFor keeps the last spectrum, since a clip has one size.
func (m *Model) spectrumFor(width, height int) (*spectrum, error) {
	if s := m.lastSpectrum.Load(); s != nil && s.roughness.Width == width && s.roughness.Height == height {
		return s, nil
	}
	if max(width, height) > longestSide {
		return nil, fmt.Errorf("this takes frames of at most %d pixels a side, not %d x %d", longestSide, width, height)
	}
	differences := [2]Stencil{{1: {0, -1, 1}}, {1: {0, -1, 0}, 2: {0, 1, 0}}}
	s := &spectrum{across: newCosines(width), down: newCosines(height), roughness: power(NewImage(width, height), &differences)}
	if m.Gradient != nil {
		s.gain = power(NewImage(width, height), &m.Gradient.Stencils)
	}
	m.lastSpectrum.Store(s)
	return s, nil
}

// analyse and synthesise go from pixels to coefficients and back. dst may be src.
func (sp *spectrum) analyse(dst, src Image) Image {
	return sandwich(dst, sp.down.forward, src, sp.across.back)
}

func (sp *spectrum) synthesise(dst, src Image) Image {
	return sandwich(dst, sp.down.back, src, sp.across.forward)
}

// sandwich sets dst = left·src·right.
func sandwich(dst Image, left kernel.Matrix[float32], src Image, right kernel.Matrix[float32]) Image {
	s := borrow()
	defer s.release()
	multiply := func(dst Image, a, b kernel.Matrix[float32]) {
		inBands(dst, func(_ *scratch, top, bottom int) {
			kernel.Mul(dst.matrix().View(top, 0, bottom-top, dst.Width), a.View(top, 0, bottom-top, a.Cols), b)
		})
	}
	half := s.like(src)
	multiply(half, src.matrix(), right)
	multiply(dst, left, half.matrix())
	return dst
}
