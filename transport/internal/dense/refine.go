package dense

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/parallel"
	"github.com/noether/noether/transport/internal/latent"
	"github.com/noether/noether/transport/internal/linalg"
)

// An Objective is the paper's, summed over pairs:
//
//	Σ weight·(½|exp(A)·x0 − x1|² + L1·|c|₁) + Σ_m ½·Decay[m]·|Ψ_m − Anchor_m|²
type Objective struct {
	N             int
	Before, After linalg.Matrix
	L1            float64
	Decay         []float64
	Anchor        linalg.Matrix // what the operators decay to; no rows means zero

	weights []float64 // nil means 1
}

// Refine lowers the objective from the operators psi and the coefficients c,
// which it updates. It alternates inference with a step on the operators: the
// exact gradient, scaled by the curvature of the linear form.
func (o Objective) Refine(ctx context.Context, psi, c linalg.Matrix, rounds int) (linalg.Matrix, error) {
	for range rounds {
		costs, err := New(o.N, psi).Infer(ctx, c, o.Before, o.After, Inference{L1: o.L1, Quick: o.L1 == 0})
		if err != nil {
			return psi, err
		}
		o.weigh(costs)
		next, gain, err := o.step(ctx, psi, c)
		if err != nil {
			return psi, err
		}
		if psi = next; gain < 0.01 {
			break
		}
	}
	return psi, nil
}

// weigh lowers the weight of pairs that fit far worse than most.
func (o *Objective) weigh(costs []float64) {
	limit := 3 * linalg.Quantile(costs, 0.75)
	o.weights = make([]float64, len(costs))
	for p, cost := range costs {
		if o.weights[p] = 1; cost > limit {
			o.weights[p] = limit / cost
		}
	}
}

// step returns better operators and the share by which the objective fell.
func (o *Objective) step(ctx context.Context, psi, c linalg.Matrix) (linalg.Matrix, float64, error) {
	m := psi.Rows
	second := linalg.New(c.Rows, m*m)
	for p := range c.Rows {
		for i, v := range c.Row(p) {
			kernel.Scale(second.Row(p)[i*m:(i+1)*m], o.weights[p]*v, c.Row(p))
		}
	}
	system, err := curvature(ctx, o.N, newProblem(o.N, o.Before, o.After).middle, second, m)
	if err != nil {
		return psi, 0, err
	}
	linalg.AddDiagonal(system, leastRidge*linalg.Trace(system)/float64(system.Rows)+1e-300)
	for i := range system.Rows {
		system.Row(i)[i] += o.Decay[i/o.N]
	}
	if !kernel.Cholesky(system) {
		return psi, 0, latent.ErrDegenerate
	}
	gradient := linalg.New(m, psi.Cols)
	value, err := o.evaluate(ctx, gradient, psi, c)
	if err != nil {
		return psi, 0, err
	}
	direction := solve(system, gradient, o.N)
	for _, length := range []float64{1, 0.3, 0.1} {
		next := linalg.Clone(psi)
		kernel.Axpy(next.Data, -length, direction.Data)
		if lower, err := o.evaluate(ctx, linalg.Matrix{}, next, c); err != nil || lower < value {
			return next, 1 - lower/value, err
		}
	}
	return psi, 0, nil
}

// evaluate returns the objective without its L1 term, and adds its gradient
// with respect to the operators to gradient, if that has rows.
func (o *Objective) evaluate(ctx context.Context, gradient, psi, c linalg.Matrix) (float64, error) {
	const shares = 8 // a fixed split keeps the sums the same on any number of cores
	ops := New(o.N, psi)
	for p := range c.Rows {
		if !(ops.Norm(c.Row(p)) <= 2*maxNorm) {
			return math.Inf(1), nil
		}
	}
	size := ops.BlockSize(o.Before.Cols)
	values, gradients := make([]float64, shares), make([]linalg.Matrix, shares)
	err := parallel.Try(ctx, min(shares, (c.Rows+size-1)/size), func(_, share int) error {
		t := tape{Mover: ops.NewMover(inferTolerance)}
		gradients[share] = linalg.New(gradient.Rows, gradient.Cols)
		var r linalg.Matrix
		for lo := share * size; lo < c.Rows && ctx.Err() == nil; lo += shares * size {
			hi := min(lo+size, c.Rows)
			t.forward(linalg.Resize(&r, hi-lo, o.Before.Cols), linalg.Rows(o.Before, lo, hi), linalg.Rows(o.After, lo, hi), linalg.Rows(c, lo, hi))
			for i := range r.Rows {
				weight := 1.0
				if o.weights != nil {
					weight = o.weights[lo+i]
				}
				values[share] += weight * linalg.Square(r.Row(i)) / 2
				kernel.Scale(r.Row(i), weight, r.Row(i))
			}
			if gradient.Rows > 0 {
				t.backward(linalg.Matrix{}, gradients[share], r)
			}
		}
		return ctx.Err()
	})
	for _, part := range gradients {
		if part.Rows > 0 {
			kernel.Axpy(gradient.Data, 1, part.Data)
		}
	}
	value := floats.Sum(values)
	for m, decay := range o.Decay {
		away := slices.Clone(psi.Row(m))
		if o.Anchor.Rows > 0 {
			kernel.Axpy(away, -1, o.Anchor.Row(m))
		}
		if value += decay * linalg.Square(away) / 2; gradient.Rows > 0 {
			kernel.Axpy(gradient.Row(m), decay, away)
		}
	}
	return value, err
}
