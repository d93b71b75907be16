// Package lie computes the matrix exponential, its derivative and its action
// on vectors. Matrices are flat and row-major. Nothing allocates in steady
// state, and a destination must not overlap an operand.
package lie

import (
	"math"

	"github.com/noether/noether/internal/kernel"
)

const (
	seriesNorm = 0.5   // a matrix is halved until its norm is below this
	roundoff   = 1e-17 // a term of the series that no longer counts
)

// An Exponential holds the scratch memory for matrices of one order. It
// belongs to one goroutine.
type Exponential struct {
	n                     int
	term, dTerm, tmp, sum []float64
}

// NewExponential returns an Exponential for n×n matrices.
func NewExponential(n int) *Exponential {
	matrix := func() []float64 { return make([]float64, n*n) }
	return &Exponential{n, matrix(), matrix(), matrix(), matrix()}
}

// Exp sets dst = exp(a), by scaling and squaring of the Taylor series. If a is
// not finite, dst is NaN.
func (e *Exponential) Exp(dst, a []float64) { e.Derivative(dst, nil, a, nil) }

// Derivative sets dst = exp(a), and slope to the derivative of
// exp(a + t·direction) at t = 0. The gradient of ⟨G, exp(a)⟩ with respect to a
// is the slope at aᵀ in the direction G.
func (e *Exponential) Derivative(dst, slope, a, direction []float64) {
	n := e.n
	norm := Norm(a, n)
	if math.IsNaN(norm) || math.IsInf(norm, 0) {
		fill(dst[:n*n], math.NaN())
		fill(slope, math.NaN())
		return
	}
	_, squarings := math.Frexp(norm / seriesNorm)
	squarings = max(squarings, 0)
	scale := math.Ldexp(1, -squarings)

	Identity(dst, n)
	Identity(e.term, n)
	clear(e.dTerm)
	clear(slope)
	for k, bound := 1.0, 1.0; bound > roundoff; k++ {
		step := scale / k
		if slope != nil {
			Mul(e.tmp, e.dTerm, a, n)
			Mul(e.sum, e.term, direction, n)
			for i, v := range e.tmp {
				e.dTerm[i] = step * (v + e.sum[i])
				slope[i] += e.dTerm[i]
			}
		}
		Mul(e.tmp, e.term, a, n)
		for i, v := range e.tmp {
			e.term[i] = step * v
			dst[i] += step * v
		}
		bound *= norm * step
	}
	for range squarings {
		if slope != nil {
			Mul(e.tmp, slope, dst, n)
			Mul(e.sum, dst, slope, n)
			for i, v := range e.tmp {
				slope[i] = v + e.sum[i]
			}
		}
		Mul(e.tmp, dst, dst, n)
		copy(dst, e.tmp)
	}
}

// Mul sets dst = a·b for n×n matrices.
func Mul(dst, a, b []float64, n int) {
	if n != 3 {
		kernel.Mul(kernel.Wrap(n, n, dst), kernel.Wrap(n, n, a), kernel.Wrap(n, n, b))
		return
	}
	// Space and the homogeneous plane are the common case, and too small for the kernel.
	d, x, y := (*[9]float64)(dst), (*[9]float64)(a), (*[9]float64)(b)
	for i := 0; i < 9; i += 3 {
		p, q, r := x[i], x[i+1], x[i+2]
		d[i] = p*y[0] + q*y[3] + r*y[6]
		d[i+1] = p*y[1] + q*y[4] + r*y[7]
		d[i+2] = p*y[2] + q*y[5] + r*y[8]
	}
}

// Identity sets dst to the n×n identity.
func Identity(dst []float64, n int) {
	clear(dst[:n*n])
	for i := range n {
		dst[i*n+i] = 1
	}
}

// Norm returns the largest sum of absolute values in a row of the n×n matrix a.
func Norm(a []float64, n int) float64 {
	norm := 0.0
	for i := range n {
		sum := 0.0
		for _, v := range a[i*n : (i+1)*n] {
			sum += math.Abs(v)
		}
		norm = max(norm, sum)
	}
	return norm
}

func fill(dst []float64, value float64) {
	for i := range dst {
		dst[i] = value
	}
}
