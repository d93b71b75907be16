// Package space holds the 3×3 arithmetic that the parts of depth share.
package space

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/lie"
)

// A Vector is (x, y, depth).
type Vector [3]float64

// Dot returns v·w.
func (v Vector) Dot(w Vector) float64 { return v[0]*w[0] + v[1]*w[1] + v[2]*w[2] }

// Plus returns v + s·w.
func (v Vector) Plus(s float64, w Vector) Vector {
	return Vector{v[0] + s*w[0], v[1] + s*w[1], v[2] + s*w[2]}
}

// Cross returns v × w.
func (v Vector) Cross(w Vector) Vector {
	return Vector{v[1]*w[2] - v[2]*w[1], v[2]*w[0] - v[0]*w[2], v[0]*w[1] - v[1]*w[0]}
}

// A Matrix is 3×3 and row-major.
type Matrix [9]float64

// Identity leaves a point where it is, and Mirror reverses its depth.
var (
	Identity = Matrix{0: 1, 4: 1, 8: 1}
	Mirror   = Matrix{0: 1, 4: 1, 8: -1}
)

// Outer returns v·wᵀ.
func Outer(v, w Vector) Matrix {
	return Matrix{v[0] * w[0], v[0] * w[1], v[0] * w[2], v[1] * w[0], v[1] * w[1], v[1] * w[2], v[2] * w[0], v[2] * w[1], v[2] * w[2]}
}

// Row returns row i.
func (a *Matrix) Row(i int) Vector { return Vector(a[3*i:]) }

// Apply returns a·v.
func (a *Matrix) Apply(v Vector) Vector {
	return Vector{a[0]*v[0] + a[1]*v[1] + a[2]*v[2], a[3]*v[0] + a[4]*v[1] + a[5]*v[2], a[6]*v[0] + a[7]*v[1] + a[8]*v[2]}
}

// Mul returns a·b.
func (a Matrix) Mul(b Matrix) (product Matrix) {
	lie.Mul(product[:], a[:], b[:], 3)
	return product
}

// Plus returns a + s·b.
func (a Matrix) Plus(s float64, b Matrix) Matrix {
	for i := range a {
		a[i] += s * b[i]
	}
	return a
}

// Times returns s·a.
func (a Matrix) Times(s float64) Matrix { return Matrix{}.Plus(s, a) }

// T returns the transpose.
func (a Matrix) T() Matrix { return Matrix{a[0], a[3], a[6], a[1], a[4], a[7], a[2], a[5], a[8]} }

// Dot returns the Frobenius product.
func (a Matrix) Dot(b Matrix) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

// Trace returns the sum of the diagonal.
func (a Matrix) Trace() float64 { return a[0] + a[4] + a[8] }

// Det returns the determinant.
func (a Matrix) Det() float64 { return a.Row(0).Dot(a.Row(1).Cross(a.Row(2))) }

// Inverse is not finite for a singular matrix.
func (a Matrix) Inverse() Matrix {
	u, v, w := a.Row(1).Cross(a.Row(2)), a.Row(2).Cross(a.Row(0)), a.Row(0).Cross(a.Row(1))
	s := 1 / u.Dot(a.Row(0))
	return Matrix{s * u[0], s * v[0], s * w[0], s * u[1], s * v[1], s * w[1], s * u[2], s * v[2], s * w[2]}
}

// Exp returns exp(a), computed in the scratch memory of e.
func Exp(e *lie.Exponential, a Matrix) (result Matrix) {
	e.Exp(result[:], a[:])
	return result
}

// Operators are the Ψ_m. They are orthogonal to each other, not always of length 1.
type Operators []Matrix

// Combine returns Σ c_m·Ψ_m.
func (ops Operators) Combine(c []float64) (a Matrix) {
	for m := range ops {
		for i, v := range &ops[m] {
			a[i] += c[m] * v
		}
	}
	return a
}

// Project sets c to the coefficients of the combination nearest to a.
func (ops Operators) Project(c []float64, a Matrix) {
	for m, op := range ops {
		c[m] = op.Dot(a) / op.Dot(op)
	}
}

// Log sets c so that exp(Σ c_m·Ψ_m) is near to step.
func (ops Operators) Log(e *lie.Exponential, c []float64, step Matrix) {
	clear(c)
	change := make([]float64, len(c))
	for range 30 {
		back := Exp(e, ops.Combine(c).Times(-0.5))
		ops.Project(change, back.Mul(step).Mul(back).Plus(-1, Identity))
		size := kernel.Dot(change, change)
		kernel.Axpy(c, 1/math.Sqrt(1+size), change)
		if !(size > 1e-14) {
			break
		}
	}
}

// Orthonormal returns an orthonormal basis of the span, by Gram-Schmidt.
func Orthonormal(matrices []Matrix) Operators {
	ops := slices.Clone(matrices)
	for m := range ops {
		for _, earlier := range ops[:m] {
			ops[m] = ops[m].Plus(-ops[m].Dot(earlier), earlier)
		}
		ops[m] = ops[m].Times(1 / math.Sqrt(ops[m].Dot(ops[m])))
	}
	return ops
}

// Eigen returns the eigenvalues of the symmetric n×n matrix, smallest first,
// and the eigenvectors as rows. A matrix that is not finite gives zeros.
func Eigen(symmetric []float64, n int) (values []float64, vectors kernel.Matrix[float64]) {
	values, vectors = make([]float64, n), kernel.New[float64](n, n)
	var eigen mat.EigenSym
	if size := kernel.Dot(symmetric, symmetric); size < math.Inf(1) && eigen.Factorize(mat.NewSymDense(n, symmetric), true) {
		eigen.Values(values)
		mat.NewDense(n, n, vectors.Data).Copy(eigen.RawQ().T())
	}
	return values, vectors
}

// Quantile returns the value below which the given share lies, or 0 for no values.
func Quantile(values []float64, share float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[min(int(share*float64(len(values))), len(values)-1)]
}
