package dense

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/parallel"
	"github.com/noether/noether/transport/internal/latent"
	"github.com/noether/noether/transport/internal/linalg"
)

const (
	maxOperators = 64
	// leastRidge, a share of the mean diagonal, holds directions without data.
	leastRidge = 1e-8
)

// Capacity is the number of operators of order n that can be learned in about
// a gigabyte. Learning factorises a matrix of order M·n, and holds a dozen
// copies of the operators.
func Capacity(n int) int { return min(8192/n, 8<<20/n/n) }

// A problem is the linear form of the pairs, for EM.
type problem struct {
	n, values      int
	before, after  linalg.Matrix
	middle, change linalg.Matrix
	prior          float64 // the variance expected of an element of an operator
	ridge          float64 // that of the latest update
}

func newProblem(n int, before, after linalg.Matrix) *problem {
	p := &problem{n: n, before: before, after: after, middle: linalg.Clone(before), change: linalg.Clone(after)}
	kernel.Axpy(p.change.Data, -1, before.Data)
	kernel.Axpy(p.middle.Data, 0.5, p.change.Data)
	// A random matrix that is ten times as strong as the pairs need.
	p.prior = 10 * linalg.Square(p.change.Data) / (linalg.Square(p.middle.Data) * float64(n))
	return p
}

// A Start is the outcome of EM.
type Start struct {
	Psi   linalg.Matrix // no rows if no operator explains more than noise would
	Noise float64       // the variance of what is left of one value
	Ridge float64       // the decay that the noise calls for, when c has unit variance
	Full  bool          // the pairs could not have shown more operators
}

// Discover finds operators of order n, and their number unless count gives it.
// Values is the number of an item's values that are free to change.
func Discover(ctx context.Context, n, values int, before, after linalg.Matrix, count int, rng *rand.Rand) (Start, error) {
	points := before.Rows * before.Cols / n
	// Operators that fill the space of a pair's values explain anything.
	most := min(maxOperators, Capacity(n), n*n, max(values*3/4, min(values-1, 6)), points/(2*n), before.Rows)
	most = max(most, 1)
	p := newProblem(n, before, after)
	p.values = values
	first := min(most, 6)
	if n > 64 { // spare large operators would soak up what the first have yet to learn
		first = min(most, 2)
	}
	if count > 0 {
		first = min(first, count)
	}
	start, err := p.start(ctx, first, rng)
	if err != nil {
		return Start{}, err
	}
	fit := latent.New(p, start)
	// Large matrices gain little from many rounds, which would take minutes.
	err = fit.Discover(ctx, latent.Search{Count: count, Most: most, Steps: 4, Rounds: min(max(2048/n, 3), 16), Rand: rng})
	return Start{fit.Ops, fit.Noise, p.ridge, count == 0 && fit.Ops.Rows == most}, err
}

// start returns m operators: the closed form for one motion that is the same
// in every pair, and random ones that share what it leaves.
func (p *problem) start(ctx context.Context, m int, rng *rand.Rand) (linalg.Matrix, error) {
	ones := linalg.New(p.before.Rows, 1)
	for i := range ones.Data {
		ones.Data[i] = 1
	}
	steady, err := p.Update(ctx, &latent.Fit{First: ones, Second: ones})
	if err != nil {
		return steady, err
	}
	left := linalg.Reshape(linalg.Clone(p.change), p.n)
	kernel.MulAddTB(left, -1, linalg.Reshape(p.middle, p.n), kernel.Wrap(p.n, p.n, steady.Data))
	ops := linalg.Random(rng, m, p.n*p.n)
	kernel.Scale(ops.Data, 0.3*math.Sqrt(linalg.Square(left.Data)/linalg.Square(p.middle.Data)/float64(m*p.n)), ops.Data)
	if byChance := float64(p.n) / float64(left.Rows); linalg.Square(left.Data) < 0.9*max(1-byChance, 0.1)*linalg.Square(p.change.Data) {
		copy(ops.Row(0), steady.Data)
	}
	return ops, nil
}

func (p *problem) Size() (pairs int, values float64) { return p.before.Rows, float64(p.values) }

func (p *problem) Normals(ctx context.Context, psi, h, g linalg.Matrix, e []float64) error {
	ops := New(p.n, psi)
	jacobians := linalg.PerWorker(func() *linalg.Matrix { return new(linalg.Matrix) })
	return linalg.Blocks(ctx, h.Rows, ops.BlockSize(p.before.Cols), func(worker, lo, hi int) error {
		ops.Jacobians(jacobians(worker), linalg.Rows(p.middle, lo, hi))
		for i := lo; i < hi; i++ {
			normal(h.Row(i), g.Row(i), jacobians(worker).Row(i-lo), p.change.Row(i))
			e[i] = linalg.Square(p.change.Row(i))
		}
		return nil
	})
}

// Update solves (Σ E[c·cᵀ] ⊗ m·mᵀ + ridge)·Z = Σ (E[c] ⊗ m)·dᵀ, where block k
// of Z is Ψ_kᵀ. The ridge is that of a Gaussian prior.
func (p *problem) Update(ctx context.Context, f *latent.Fit) (linalg.Matrix, error) {
	m := f.First.Cols
	system, err := curvature(ctx, p.n, p.middle, f.Second, m)
	if err != nil {
		return system, err
	}
	p.ridge = leastRidge * linalg.Trace(system) / float64(system.Rows)
	p.ridge += f.Noise / p.prior
	linalg.AddDiagonal(system, p.ridge)
	if !kernel.Cholesky(system) {
		return system, latent.ErrDegenerate
	}
	right := linalg.New(m, p.n*p.n)
	parallel.For(m, func(k int) {
		weightedProduct(kernel.Wrap(p.n, p.n, right.Row(k)), p.change, p.middle, f.First.View(0, k, f.First.Rows, 1))
	})
	return solve(system, right, p.n), nil
}

// curvature returns Σ second ⊗ x·xᵀ over the items, where a row of second is m×m.
func curvature(ctx context.Context, n int, x, second linalg.Matrix, m int) (linalg.Matrix, error) {
	system := linalg.New(m*n, m*n)
	return system, parallel.Try(ctx, m*m, func(_, k int) error {
		if i, j := k/m, k%m; j <= i { // Cholesky reads the lower triangle
			weightedProduct(system.View(i*n, j*n, n, n), x, x, second.View(0, k, second.Rows, 1))
		}
		return nil
	})
}

// weightedProduct adds Σ weight·a·bᵀ over the points of all items to dst.
func weightedProduct(dst, a, b, weight linalg.Matrix) {
	size := max(1, 128*dst.Rows/a.Cols)
	scaled := linalg.New(size, a.Cols)
	for lo := 0; lo < a.Rows; lo += size {
		hi := min(lo+size, a.Rows)
		for i := lo; i < hi; i++ {
			kernel.Scale(scaled.Row(i-lo), weight.At(i, 0), a.Row(i))
		}
		kernel.MulAddTA(dst, 1, linalg.Reshape(linalg.Rows(scaled, 0, hi-lo), dst.Rows), linalg.Reshape(linalg.Rows(b, lo, hi), dst.Rows))
	}
}

// solve overwrites right, which is laid out like Psi, with its solution under
// a factorised curvature.
func solve(factor, right linalg.Matrix, n int) linalg.Matrix {
	z := linalg.New(right.Rows*n, n)
	for k := range right.Rows {
		kernel.Transpose(linalg.Rows(z, k*n, (k+1)*n), kernel.Wrap(n, n, right.Row(k)))
	}
	kernel.CholeskySolve(z, factor)
	for k := range right.Rows {
		kernel.Transpose(kernel.Wrap(n, n, right.Row(k)), linalg.Rows(z, k*n, (k+1)*n))
	}
	return right
}

func (p *problem) Relinearize(ctx context.Context, psi, c linalg.Matrix) error {
	ops := New(p.n, psi)
	movers := linalg.PerWorker(func() *Mover { return ops.NewMover(inferTolerance) })
	return linalg.Blocks(ctx, c.Rows, ops.BlockSize(p.before.Cols), func(worker, lo, hi int) error {
		change, middle, at := linalg.Rows(p.change, lo, hi), linalg.Rows(p.middle, lo, hi), linalg.Clone(linalg.Rows(c, lo, hi))
		for i := range at.Rows {
			if !(ops.Norm(at.Row(i)) <= 30) { // too wild a guess to linearise about
				clear(at.Row(i))
			}
		}
		kernel.Copy(change, linalg.Rows(p.before, lo, hi))
		kernel.Copy(middle, linalg.Rows(p.after, lo, hi))
		movers(worker).halfway(change, middle, at)
		var jacobians linalg.Matrix
		ops.Jacobians(&jacobians, middle)
		explained := make([]float64, change.Cols)
		for i := range at.Rows {
			kernel.MulVec(explained, kernel.Wrap(change.Cols, at.Cols, jacobians.Row(i)), at.Row(i))
			kernel.Axpy(explained, -1, change.Row(i))
			copy(change.Row(i), explained)
		}
		return nil
	})
}
