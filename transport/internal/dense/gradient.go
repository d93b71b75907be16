package dense

import (
	"slices"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/linalg"
)

// A tape evaluates the paper's exact objective ½|r|², r = exp(A)·x0 − x1, and
// its gradients. With x(s) = exp(s·A)·x0 and λ(s) = exp((1−s)·Aᵀ)·r, the
// gradient with respect to A is the integral of λ(s)·x(s)ᵀ from 0 to 1.
type tape struct {
	*Mover
	nodes, weights []float64       // Gauss-Legendre on [0, 1]
	states         []linalg.Matrix // x(s) at each node, as columns
	adjoint        linalg.Matrix
}

// forward sets the rows of r to the residuals of a block.
func (t *tape) forward(r, before, after, c linalg.Matrix) {
	t.load(c, before.Cols/t.N)
	if n := 3 + int(0.75*t.norm); n != len(t.nodes) {
		t.nodes, t.weights = make([]float64, n), make([]float64, n)
		quad.Legendre{}.FixedLocations(t.nodes, t.weights, 0, 1)
		if t.nodes[0] > t.nodes[1] { // the weights are symmetric
			slices.Reverse(t.nodes)
		}
		t.states = append(t.states, make([]linalg.Matrix, max(0, n-len(t.states)))...)
	}
	x, at := t.columns(&t.x, before), 0.0
	for i, s := range t.nodes {
		t.flow(x, s-at, kernel.Mul)
		kernel.Copy(linalg.Resize(&t.states[i], x.Rows, x.Cols), x)
		at = s
	}
	t.flow(x, 1-at, kernel.Mul)
	kernel.Transpose(linalg.Reshape(r, t.N), x)
	kernel.Axpy(r.Data, -1, after.Data)
}

// backward follows forward. It adds the gradients for the residuals r to dc (a
// row for each item) and to dPsi (a row for each operator). Either may be empty.
func (t *tape) backward(dc, dPsi, r linalg.Matrix) {
	adjoint, at := t.columns(&t.adjoint, r), 1.0
	points := r.Cols / t.N
	for i := len(t.nodes) - 1; i >= 0; i-- {
		t.flow(adjoint, at-t.nodes[i], kernel.MulTA)
		at = t.nodes[i]
		for m := range t.c.Rows {
			if dc.Rows > 0 {
				kernel.Mul(t.product, t.Matrix(m), t.states[i])
				dots := t.x.Row(0)
				clear(dots)
				for n := range t.N {
					kernel.MulAddElem(dots, t.product.Row(n), adjoint.Row(n))
				}
				for column, dot := range dots {
					dc.Row(column / points)[m] += t.weights[i] * dot
				}
			}
			if dPsi.Rows > 0 {
				for n := range t.N {
					kernel.MulElem(t.product.Row(n), adjoint.Row(n), t.c.Row(m))
				}
				kernel.MulAddTB(kernel.Wrap(t.N, t.N, dPsi.Row(m)), t.weights[i], t.product, t.states[i])
			}
		}
	}
}
