package span

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/depth/internal/space"
	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/lm"
)

// No view changes if depth is replaced by a·x + b·y + s·depth, which turns A
// into G·A·G⁻¹. Of all these gauges we take the one in which the operators
// are smallest. That needs no truth, and brings any that can be normal
// matrices into that form.

func gaugeMatrix(x []float64) space.Matrix {
	return space.Matrix{0: 1, 4: 1, 6: x[0], 7: x[1], 8: math.Exp(x[2])}
}

func conjugate(g, a space.Matrix) space.Matrix { return g.Mul(a).Mul(g.Inverse()) }

// gaugeProblem is Σ|G·A·G⁻¹|² as a function of (a, b, log s).
type gaugeProblem []space.Matrix

func (p gaugeProblem) Cost(x []float64) (cost float64) {
	g := gaugeMatrix(x)
	for _, a := range p {
		a = conjugate(g, a)
		cost += a.Dot(a)
	}
	return cost
}

func (p gaugeProblem) Normal(h, grad, x []float64) {
	clear(h)
	clear(grad)
	g := gaugeMatrix(x)
	directions := [3]space.Matrix{{6: 1}, {7: 1}, {6: -x[0], 7: -x[1], 8: 1}} // dG·G⁻¹
	for _, a := range p {
		a = conjugate(g, a)
		var slopes [3]space.Matrix
		for i, d := range directions {
			slopes[i] = d.Mul(a).Plus(-1, a.Mul(d))
			grad[i] += slopes[i].Dot(a)
		}
		for i := range h {
			h[i] += 2 * slopes[i/3].Dot(slopes[i%3]) // at the minimum the residual's own curvature is as large
		}
	}
}

// leastGauge returns the G that makes the matrices smallest.
func leastGauge(matrices []space.Matrix) space.Matrix {
	x := make([]float64, 3)
	lm.New(3, lm.Settings{Steps: 25, MaxStep: 1, MinGain: 1e-12}).Minimize(gaugeProblem(matrices), x)
	return gaugeMatrix(x)
}

func balanced(a space.Matrix) space.Matrix { return conjugate(leastGauge([]space.Matrix{a}), a) }

// rebase re-expresses the fit in the gauge g and an orthonormal basis.
func (s *fit) rebase(g space.Matrix) {
	moved := make(space.Operators, len(s.ops))
	for m, op := range s.ops {
		moved[m] = conjugate(g, op)
	}
	s.change(moved, space.Orthonormal(moved))
}

// change replaces the basis old by another of the same span.
func (s *fit) change(old, ops space.Operators) {
	for k := range s.c.Rows {
		ops.Project(s.c.Row(k), old.Combine(s.c.Row(k)))
	}
	s.ops = ops
}

// settleGauge takes the gauge from the span alone, so that it does not depend
// on which motions the clips happened to show.
func (s *fit) settleGauge() {
	for range 30 {
		g := leastGauge(s.ops)
		s.rebase(g)
		if change := g.Plus(-1, space.Identity); change.Dot(change) < 1e-14 {
			break
		}
	}
}

// tidy picks the basis in which each operator involves few coordinates, and
// scales it to a 2-norm of 1.
func (s *fit) tidy() {
	// Each plane of two axes has a label, and so has the diagonal. An
	// eigenvector of the labels mixes few of them.
	labels := space.Matrix{4, 3, 2, 3, 4.2, 1, 2, 1, 4.5}
	n := len(s.ops)
	mixed := make([]float64, n*n)
	for i := range mixed {
		var labelled space.Matrix
		kernel.MulElem(labelled[:], labels[:], s.ops[i/n][:])
		mixed[i] = labelled.Dot(s.ops[i%n])
	}
	_, vectors := space.Eigen(mixed, n)
	ops := make(space.Operators, n)
	for m := range ops {
		op := s.ops.Combine(vectors.Row(m))
		square := op.T().Mul(op)
		var eigen mat.EigenSym
		eigen.Factorize(mat.NewSymDense(3, square[:]), false)
		// The sign is a convention: growth, and the right-hand rule.
		sign := op.Dot(space.Matrix{1, -1, 1, 1, 0.5, -1, -1, 1, 0.25})
		ops[m] = op.Times(math.Copysign(1/math.Sqrt(slices.Max(eigen.Values(nil))), sign))
	}
	s.change(s.ops, ops)
}
