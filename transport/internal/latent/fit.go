// Package latent finds the few operators that explain many pairs, and their
// number.
//
// About the midpoint of a pair the paper's model is linear: the change is
// d = J·c + noise, where column m of J is Ψ_m applied to the midpoint. With
// c ~ N(0, I) this is a factor model, which EM fits without any weight to set.
package latent

import (
	"context"
	"errors"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/linalg"
)

// ErrDegenerate means that the equations for the operators have no single solution.
var ErrDegenerate = errors.New("the pairs hold too little variety to determine any operator")

// A Problem is a set of pairs under one form of operator. An operator is a row
// of numbers on which J depends linearly.
type Problem interface {
	// Size returns the number of pairs, and of independent values in each d.
	Size() (pairs int, values float64)
	// Normals sets, for each pair, a row of h to JᵀJ, of g to Jᵀd, and e to |d|².
	Normals(ctx context.Context, ops, h, g linalg.Matrix, e []float64) error
	// Update is the M step: it returns the operators that suit f's moments best.
	Update(ctx context.Context, f *Fit) (linalg.Matrix, error)
	// Relinearize moves both items of each pair halfway by the coefficients c
	// and takes d and the midpoint anew, which removes the linear form's error.
	Relinearize(ctx context.Context, ops, c linalg.Matrix) error
}

// outlier is the multiple of the usual residual from which a pair loses weight.
const outlier = 3

// A Fit is the state of EM.
type Fit struct {
	Ops      linalg.Matrix // an operator a row
	Mean     linalg.Matrix // the expected c of each pair
	First    linalg.Matrix // Weight·E[c] of each pair
	Second   linalg.Matrix // Weight·E[c·cᵀ] of each pair
	Weight   []float64     // 1, or less for a pair that fits badly
	Noise    float64       // the variance of one value of d
	Residual float64       // weighted mean of |d − J·c|²
	Change   float64       // weighted mean of |d|²

	problem   Problem
	residuals []float64     // |d − J·c|² of each pair
	energy    linalg.Matrix // weighted mean of JᵀJ
	spread    linalg.Matrix // mean of E[c·cᵀ]

	// The prior of c is N(0, I), unless Centre gives it a precision P and pull = P·mean.
	precision linalg.Matrix
	pull      []float64
}

// New returns a Fit that starts from the given operators.
func New(p Problem, ops linalg.Matrix) *Fit {
	pairs, _ := p.Size()
	f := &Fit{Ops: ops, Weight: make([]float64, pairs), problem: p, residuals: make([]float64, pairs)}
	for i := range f.Weight {
		f.Weight[i] = 1
	}
	return f
}

// Branch returns a Fit of other operators with the noise and weights of f.
func (f *Fit) Branch(p Problem, ops linalg.Matrix) *Fit {
	branch := New(p, ops)
	branch.Noise = f.Noise
	copy(branch.Weight, f.Weight)
	return branch
}

// Steps runs n steps of EM, and leaves the moments up to date.
func (f *Fit) Steps(ctx context.Context, n int) error {
	for range n {
		if err := f.expect(ctx); err != nil {
			return err
		}
		ops, err := f.problem.Update(ctx, f)
		if err != nil {
			return err
		}
		if f.Ops = ops; f.pull != nil {
			f.Centre()
		} else if kernel.Cholesky(f.spread) { // folding c's spread into the operators speeds EM up greatly
			f.Ops = linalg.Product(linalg.Transposed(f.spread), ops)
		}
	}
	return f.expect(ctx)
}

// Centre lets the prior of c follow the coefficients' mean and covariance from
// now on, for which the number of operators must be settled. Noisy pairs that
// all move alike then vouch for each other.
func (f *Fit) Centre() {
	mean, precision := linalg.Mean(f.Mean), linalg.Clone(f.spread)
	for i, v := range mean {
		kernel.Axpy(precision.Row(i), -v, mean)
	}
	if linalg.AddDiagonal(precision, 1e-8*linalg.Trace(f.spread)); kernel.Invert(precision) {
		f.precision, f.pull = precision, make([]float64, len(mean))
		kernel.MulVec(f.pull, precision, mean)
	}
}

// sums are one block's part of the means in a Fit.
type sums struct {
	energy, spread             linalg.Matrix
	expected, residual, change float64
}

// expect is the E step.
func (f *Fit) expect(ctx context.Context) error {
	const block = 128
	pairs, values := f.problem.Size()
	m, e := f.Ops.Rows, make([]float64, pairs)
	linalg.Resize(&f.Mean, pairs, m)
	if err := f.problem.Normals(ctx, f.Ops, linalg.Resize(&f.Second, pairs, m*m), linalg.Resize(&f.First, pairs, m), e); err != nil {
		return err
	}
	if f.Noise == 0 {
		f.Noise = kernel.Dot(e, f.Weight) / float64(pairs) / values
	}
	parts := make([]sums, (pairs+block-1)/block)
	err := linalg.Blocks(ctx, pairs, block, func(_, lo, hi int) error {
		part := &parts[lo/block]
		part.energy, part.spread = linalg.New(m, m), linalg.New(m, m)
		covariance, scratch := linalg.New(m, m), make([]float64, m)
		for p := lo; p < hi; p++ {
			if !f.posterior(part, p, e[p], values, covariance, scratch) {
				return ErrDegenerate
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	share, expected := 1/float64(pairs), 0.0
	f.energy, f.spread, f.Residual, f.Change = linalg.New(m, m), linalg.New(m, m), 0, 0
	for _, part := range parts {
		kernel.Axpy(f.energy.Data, share, part.energy.Data)
		kernel.Axpy(f.spread.Data, share, part.spread.Data)
		expected += share * part.expected
		f.Residual += share * part.residual
		f.Change += share * part.change
	}
	f.Noise = max(expected, 1e-10*f.Change) / values
	return nil
}

// posterior turns pair p's normal equations, which wait in its rows of Second
// and First, into its moments: C = (JᵀJ/σ² + I)⁻¹ and E[c] = C·Jᵀd/σ².
func (f *Fit) posterior(part *sums, p int, e, values float64, covariance linalg.Matrix, scratch []float64) bool {
	m := covariance.Rows
	h, g, mean := f.Second.Row(p), f.First.Row(p), f.Mean.Row(p)
	precision := f.Weight[p] / f.Noise
	kernel.Scale(covariance.Data, precision, h)
	kernel.Scale(scratch, precision, g)
	if f.pull == nil {
		linalg.AddDiagonal(covariance, 1+1e-13*linalg.Trace(covariance))
	} else {
		kernel.Axpy(covariance.Data, 1, f.precision.Data)
		kernel.Axpy(scratch, 1, f.pull)
	}
	if !kernel.Invert(covariance) {
		return false
	}
	kernel.MulVec(mean, covariance, scratch)
	kernel.MulVec(scratch, kernel.Wrap(m, m, h), mean)
	residual := max(0, e-2*kernel.Dot(mean, g)+kernel.Dot(mean, scratch))
	doubt := kernel.Dot(h, covariance.Data)
	weight := min(1, outlier*values*f.Noise/residual)

	part.expected += weight*residual + f.Weight[p]*doubt
	part.residual += weight * residual
	part.change += weight * e
	kernel.Axpy(part.energy.Data, weight, h)
	for i, v := range mean {
		kernel.Axpy(covariance.Row(i), v, mean)
	}
	kernel.Axpy(part.spread.Data, 1, covariance.Data)
	kernel.Scale(h, weight, covariance.Data)
	kernel.Scale(g, weight, mean)
	f.Weight[p], f.residuals[p] = weight, residual
	return true
}
