package transport

import (
	"context"
	"errors"

	"github.com/noether/noether/transport/internal/dense"
	"github.com/noether/noether/transport/internal/latent"
	"github.com/noether/noether/transport/internal/linalg"
)

const refineRounds = 4

// infer returns the coefficients of the first few pairs, and their |residual|² and |change|².
func (c *candidate) infer(ctx context.Context, n, few int) (coefficients linalg.Matrix, costs, changes []float64, err error) {
	before, after, ops := linalg.Rows(c.before, 0, few), linalg.Rows(c.after, 0, few), dense.New(n, c.Psi)
	how := dense.Inference{Quick: true, Noise: 3 * c.Noise * float64(len(c.after.Data)) / linalg.Square(c.after.Data)}
	if n <= maxAffineOrder { // only in few dimensions does EM cope with turns that need a scan
		how.Scan = ops.NewScan(strides(c.Psi, linalg.Reshape(before, n)))
	}
	coefficients, changes = linalg.New(few, c.Psi.Rows), make([]float64, few)
	for p := range changes {
		changes[p] = linalg.SquaredDistance(before.Row(p), after.Row(p))
	}
	costs, err = ops.Infer(ctx, coefficients, before, after, how)
	return coefficients, costs, changes, err
}

// dropMisfits finds the coefficients of all pairs, and removes the pairs that
// fit far worse than most. It returns their number.
func (c *candidate) dropMisfits(ctx context.Context, n int) (int, error) {
	coefficients, costs, changes, err := c.infer(ctx, n, c.before.Rows)
	limit := 30 * linalg.Quantile(costs, 0.75)
	var kept []int
	for p, cost := range costs {
		if !(cost > limit && cost > 0.02*changes[p]) {
			kept = append(kept, p)
		}
	}
	c.before, c.after, c.c = linalg.Pick(c.before, kept), linalg.Pick(c.after, kept), linalg.Pick(coefficients, kept)
	return len(costs) - len(kept), err
}

// refine separates the motions and lowers the exact objective on all pairs.
func (l *learner) refine(ctx context.Context, start *candidate) (*Model, error) {
	model := &Model{info: l.info, noise: start.score.noise}
	model.info.Explained, model.info.Dims, model.info.Affine = start.score.explained, start.basis.Rows, start.origin != nil
	model.info.Units = start.units
	n, pairs := start.order(l.info.Shape.order()), start.before.Rows
	if start.c.Rows == 0 {
		misfits, err := start.dropMisfits(ctx, n)
		if err != nil {
			return nil, err
		}
		model.noteMisfits(misfits, pairs)
	}
	if start.Full && start.score.mostly < 0.9 {
		model.note("There may be more operators than these pairs can show%s.", dimsHint(n))
	}
	psi, c := start.Psi, start.c
	tidy := func() {
		if model.info.Operators = start.described; start.described == nil {
			d := newDenseForm(start.frame, psi, nil)
			psi, c, model.info.Operators = standardize(psi, c,
				func(m int) affine { return d.affine(m, l.info) }, func(m int) float64 { return linalg.SpectralNorm(d.Matrix(m)) })
		}
	}
	if start.described == nil {
		psi, c = latent.Unmix(psi, c, psi)
	}
	tidy()
	objective := dense.Objective{N: n, Before: start.before, After: start.after, L1: l.Sparsity, Anchor: start.anchor}
	for _, op := range model.info.Operators {
		objective.Decay = append(objective.Decay, start.Ridge*op.Typical*op.Typical+l.Decay*float64(c.Rows))
	}
	psi, err := objective.Refine(ctx, psi, c, refineRounds)
	if errors.Is(err, latent.ErrDegenerate) || err == nil && linalg.Square(c.Data) == 0 {
		err = errors.New("the sparsity or the decay is so large that no operator is left")
	}
	if err != nil {
		return nil, err
	}
	tidy()
	model.form = newDenseForm(start.frame, psi, strides(psi, linalg.Reshape(linalg.Rows(start.before, 0, min(c.Rows, 200)), objective.N)))
	model.drawn = linalg.Clone(linalg.Rows(c, 0, min(c.Rows, maxDrawn)))
	return model, nil
}
