package dense

import (
	"context"
	"errors"
	"math"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/linalg"
)

// ErrDiverged means that a gradient step was too long.
var ErrDiverged = errors.New("gradient descent diverged; lower the rate")

// Descend is one step of the paper's learning on a batch: it infers the
// coefficients by proximal gradient steps from their values in c, and returns
// the operators after one step down the mean objective, of rate/mean(|c|²).
func (o Objective) Descend(ctx context.Context, psi, c linalg.Matrix, inferSteps int, rate float64) (linalg.Matrix, error) {
	ops := New(o.N, psi)
	err := linalg.Blocks(ctx, c.Rows, max(1, ops.BlockSize(o.Before.Cols)/3), func(_, lo, hi int) error {
		return o.descendCoefficients(ops, linalg.Rows(c, lo, hi), linalg.Rows(o.Before, lo, hi), linalg.Rows(o.After, lo, hi), inferSteps)
	})
	if err != nil {
		return psi, err
	}
	gradient := linalg.New(psi.Rows, psi.Cols)
	value, err := o.evaluate(ctx, gradient, psi, c)
	if err == nil && math.IsNaN(value-value) {
		err = ErrDiverged
	}
	next := linalg.Clone(psi)
	kernel.Axpy(next.Data, -rate/(linalg.Square(c.Data)+1e-300), gradient.Data)
	return next, err
}

// descendCoefficients steps by the inverse of Σ|Ψ_m·x|², which bounds the curvature.
func (o *Objective) descendCoefficients(ops *Operators, c, before, after linalg.Matrix, steps int) error {
	t := tape{Mover: ops.NewMover(1e-5)}
	var jacobians linalg.Matrix
	ops.Jacobians(&jacobians, before)
	r, gradient := linalg.New(c.Rows, before.Cols), linalg.New(c.Rows, c.Cols)
	for step := 0; ; step++ {
		for p := range c.Rows {
			if !(ops.Norm(c.Row(p)) <= maxNorm) {
				return ErrDiverged
			}
		}
		if step == steps {
			return nil
		}
		t.forward(r, before, after, c)
		gradient.Zero()
		t.backward(gradient, linalg.Matrix{}, r)
		for p := range c.Rows {
			rate := 1 / (linalg.Square(jacobians.Row(p)) + 1e-300)
			for m, g := range gradient.Row(p) {
				free := c.At(p, m) - rate*g
				c.Set(p, m, math.Copysign(max(math.Abs(free)-rate*o.L1, 0), free))
			}
		}
	}
}
