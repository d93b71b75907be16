package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/dense"
	"github.com/noether/noether/transport/internal/linalg"
)

// DescentConfig adjusts [LearnByDescent]. A zero field takes its default.
type DescentConfig struct {
	Operators  int     // 1
	Steps      int     // 1,000 steps on the operators
	Batch      int     // 50 pairs a step
	InferSteps int     // 3 steps on a pair's coefficients each time it comes up
	Rate       float64 // 1, in units of 1/mean(|c|²·|x0|²)
	// Sparsity and Decay are ζ and γ, as in [Config].
	Sparsity, Decay float64
	Seed            uint64
	// Watch, if set, sees the model after every 100 steps, and can end learning.
	Watch func(step int, model *Model) (goOn bool)
}

// LearnByDescent learns dense operators as the paper does: from a random
// start, it alternates gradient steps on the coefficients of a batch with one
// on the operators. It is the baseline against which [Learn] is measured.
func LearnByDescent(ctx context.Context, pairs Pairs, config DescentConfig) (*Model, error) {
	count, steps := cmp.Or(config.Operators, 1), cmp.Or(config.Steps, 1000)
	n, rng := pairs.before.Shape.order(), rand.New(rand.NewPCG(config.Seed, 0x7b))
	switch {
	case pairs.Len() == 0:
		return nil, fmt.Errorf("%w: there are none", ErrTooFew)
	case min(count, steps, config.Batch, config.InferSteps) < 0 || !(min(config.Rate, config.Sparsity, config.Decay) >= 0):
		return nil, errors.New("no setting of gradient descent can be negative")
	case count > dense.Capacity(n):
		return nil, tooLarge(count, n)
	}
	before, after := pairs.gather(pairs.choose(pairs.links, pairs.Len(), rng))
	if before.Rows == 0 {
		return nil, ErrIdentical
	}
	// The start moves an item by a tenth of what the pairs do.
	power := linalg.Square(before.Data) / float64(before.Rows)
	psi, c := linalg.Random(rng, count, n*n), linalg.Random(rng, before.Rows, count)
	kernel.Scale(psi.Data, 0.1*math.Sqrt(linalg.SquaredDistance(before.Data, after.Data)/linalg.Square(before.Data)/float64(n)), psi.Data)

	batch := min(cmp.Or(config.Batch, 50), before.Rows)
	objective := dense.Objective{N: n, L1: config.Sparsity, Decay: slices.Repeat([]float64{config.Decay * float64(batch)}, count)}
	for step := 1; step <= steps; step++ {
		lo := (step - 1) * batch % (before.Rows - before.Rows%batch)
		objective.Before, objective.After = linalg.Rows(before, lo, lo+batch), linalg.Rows(after, lo, lo+batch)
		var err error
		if psi, err = objective.Descend(ctx, psi, linalg.Rows(c, lo, lo+batch), cmp.Or(config.InferSteps, 3), cmp.Or(config.Rate, 1)/power); err != nil {
			return nil, err
		}
		if config.Watch != nil && step%100 == 0 && !config.Watch(step, descended(pairs, psi, c, before)) {
			break
		}
	}
	return descended(pairs, psi, c, before), nil
}

// descended wraps the operators as they are.
func descended(pairs Pairs, psi, c, before linalg.Matrix) *Model {
	shape := pairs.before.Shape
	d := newDenseForm(frame{}, psi, strides(psi, linalg.Reshape(linalg.Rows(before, 0, min(before.Rows, 50)), shape.order())))
	model := &Model{info: Info{Shape: shape, Names: pairs.before.Names, Form: Dense, Pairs: pairs.Len()}, form: d}
	model.drawn = linalg.Clone(linalg.Rows(c, 0, min(c.Rows, maxDrawn)))
	moments := linalg.Moment(c)
	for m := range psi.Rows {
		op := d.affine(m, model.info).describe()
		op.Typical = math.Sqrt(moments.At(m, m))
		model.info.Operators = append(model.info.Operators, op)
	}
	return model
}
