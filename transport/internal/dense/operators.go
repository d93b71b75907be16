// Package dense holds transport operators as full matrices.
//
// An item is a row of a matrix, and holds one or more points of N values each,
// which all move by the item's coefficients. Work is done on blocks of items,
// so that its time goes into matrix products.
package dense

import (
	"math"
	"sync"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/lie"
	"github.com/noether/noether/transport/internal/linalg"
)

// Operators is an immutable set of M matrices of order N.
type Operators struct {
	N   int
	Psi linalg.Matrix // a row-major matrix in each row

	wide       func() linalg.Matrix // x·wide is the N×M Jacobian [Ψ_m·x]
	transposed func() linalg.Matrix // like Psi, of each Ψ_mᵀ
	norms      func() []float64     // the 2-norm of each matrix
}

// New wraps the rows of psi, which must not change afterwards.
func New(n int, psi linalg.Matrix) *Operators {
	o := &Operators{N: n, Psi: psi}
	o.wide = sync.OnceValue(func() linalg.Matrix {
		wide := linalg.New(n, n*psi.Rows)
		for m := range psi.Rows {
			for k, v := range psi.Row(m) {
				wide.Set(k%n, k/n*psi.Rows+m, v)
			}
		}
		return wide
	})
	o.transposed = sync.OnceValue(func() linalg.Matrix { return linalg.Transposed(linalg.Reshape(o.wide(), psi.Rows)) })
	o.norms = sync.OnceValue(func() []float64 {
		norms := make([]float64, psi.Rows)
		for m := range norms {
			norms[m] = linalg.SpectralNorm(o.Matrix(m))
		}
		return norms
	})
	return o
}

// Matrix views Ψ_m.
func (o *Operators) Matrix(m int) linalg.Matrix { return kernel.Wrap(o.N, o.N, o.Psi.Row(m)) }

// Norm estimates the 2-norm of Σ c_m·Ψ_m.
func (o *Operators) Norm(c []float64) float64 {
	sum := 0.0
	for m, norm := range o.norms() {
		sum += c[m] * norm * c[m] * norm
	}
	return math.Sqrt(sum)
}

// Jacobians sets row p of dst to the matrix, with a column for each operator,
// of the velocities Ψ_m·x of item p.
func (o *Operators) Jacobians(dst *linalg.Matrix, x linalg.Matrix) {
	linalg.Resize(dst, x.Rows, x.Cols*o.Psi.Rows)
	kernel.Mul(linalg.Reshape(*dst, o.N*o.Psi.Rows), linalg.Reshape(x, o.N), o.wide())
}

// BlockSize is the number of items of the given length to work on at once.
func (o *Operators) BlockSize(itemLen int) int { return max(1, 96*o.N/itemLen) }

// normal sets h = JᵀJ and g = Jᵀr for one row of Jacobians.
func normal(h, g, jacobian, r []float64) {
	j := kernel.Wrap(len(r), len(g), jacobian)
	kernel.MulTA(kernel.Wrap(len(g), len(g), h), j, j)
	kernel.MulVecT(g, j, r)
}

// A Mover applies exp(Σ c_m·Ψ_m) to blocks of items. Inside it every point is
// a column, so that one product serves all of them whatever their coefficients.
// It belongs to one goroutine.
type Mover struct {
	*Operators
	tolerance     float64
	action        lie.Action
	c, x, product linalg.Matrix
	norm          float64 // the largest of the block
}

// NewMover returns a Mover with the given relative accuracy.
func (o *Operators) NewMover(tolerance float64) *Mover {
	return &Mover{Operators: o, tolerance: tolerance}
}

// Move sets each row of dst to that of x moved by t times its row of c, which
// must be finite. It is safe for dst to be x.
func (v *Mover) Move(dst, x, c linalg.Matrix, t float64) {
	if x.Cols == v.N && c.Cols >= 6 && v.N >= 16 && v.N <= 64 {
		v.moveSingly(dst, x, c, t)
		return
	}
	v.load(c, x.Cols/v.N)
	v.flow(v.columns(&v.x, x), t, kernel.Mul)
	kernel.Transpose(linalg.Reshape(dst, v.N), v.x)
}

// moveSingly sums each item's A first. That pays when there are many operators
// and A stays in the cache.
func (v *Mover) moveSingly(dst, x, c linalg.Matrix, t float64) {
	const group = 16
	for p := range c.Rows {
		if p%group == 0 {
			rows := linalg.Rows(c, p, min(p+group, c.Rows))
			linalg.Resize(&v.product, rows.Rows, v.Psi.Cols).Zero()
			kernel.MulAdd(v.product, t, rows, v.transposed())
		}
		a := kernel.Wrap(v.N, v.N, v.product.Row(p%group))
		copy(dst.Row(p), x.Row(p))
		v.action.Apply(dst.Row(p), math.Abs(t)*v.Norm(c.Row(p)), v.tolerance, func(dst, src []float64) { kernel.MulVecT(dst, a, src) })
	}
}

// load takes the coefficients of a block whose items have so many points.
func (v *Mover) load(c linalg.Matrix, points int) {
	linalg.Resize(&v.c, c.Cols, c.Rows*points)
	linalg.Resize(&v.product, v.N, v.c.Cols)
	v.norm = 0
	for p := range c.Rows {
		v.norm = max(v.norm, v.Norm(c.Row(p)))
		for m, value := range c.Row(p) {
			for k := range points {
				v.c.Set(m, p*points+k, value)
			}
		}
	}
}

func (v *Mover) columns(dst *linalg.Matrix, x linalg.Matrix) linalg.Matrix {
	points := linalg.Reshape(x, v.N)
	kernel.Transpose(linalg.Resize(dst, v.N, points.Rows), points)
	return *dst
}

// flow replaces the columns x by exp(t·A)·x, or by exp(t·Aᵀ)·x if mul
// transposes its left operand.
func (v *Mover) flow(x linalg.Matrix, t float64, mul func(dst, a, b linalg.Matrix)) {
	if v.norm == 0 {
		return
	}
	v.action.Apply(x.Data, math.Abs(t)*v.norm, v.tolerance, func(dst, src []float64) {
		sum := kernel.Wrap(x.Rows, x.Cols, dst)
		clear(dst)
		for m := range v.c.Rows {
			mul(v.product, v.Matrix(m), kernel.Wrap(x.Rows, x.Cols, src))
			for i := range v.N {
				kernel.MulAddElem(sum.Row(i), v.product.Row(i), v.c.Row(m))
			}
		}
		kernel.Scale(dst, t, dst)
	})
}

// halfway moves before forwards and after backwards by half of c. It leaves
// their difference in before and their mean in after.
func (v *Mover) halfway(before, after, c linalg.Matrix) {
	if linalg.Square(c.Data) > 0 {
		v.Move(before, before, c, 0.5)
		v.Move(after, after, c, -0.5)
	}
	kernel.Axpy(before.Data, -1, after.Data)
	kernel.Axpy(after.Data, 0.5, before.Data)
}
