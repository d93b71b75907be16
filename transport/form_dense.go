package transport

import (
	"context"
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/dense"
	"github.com/noether/noether/transport/internal/linalg"
)

// A denseForm has matrices that act in a frame.
type denseForm struct {
	frame
	*dense.Operators
	strides []float64
	scan    *dense.Scan
}

func newDenseForm(f frame, psi linalg.Matrix, strides []float64) *denseForm {
	ops := dense.New(int(math.Round(math.Sqrt(float64(psi.Cols)))), psi)
	return &denseForm{f, ops, strides, ops.NewScan(strides)}
}

// strides returns for each operator the coefficient that moves the points z, a
// row each, by a fifth of their length.
func strides(psi, z linalg.Matrix) []float64 {
	steps, moved := make([]float64, psi.Rows), linalg.New(z.Rows, z.Cols)
	for m := range steps {
		kernel.MulTB(moved, z, kernel.Wrap(z.Cols, z.Cols, psi.Row(m)))
		steps[m] = 0.2 * math.Sqrt(linalg.Square(z.Data)/(linalg.Square(moved.Data)+1e-200))
	}
	return steps
}

// maxDenseNorm bounds the work for one item to a few thousand substeps.
const maxDenseNorm = 2e4

func (d *denseForm) move(ctx context.Context, x Set, c linalg.Matrix) error {
	for i := range c.Rows {
		if !(d.Norm(c.Row(i)) <= maxDenseNorm) {
			return overflow(c.Row(i))
		}
	}
	movers := linalg.PerWorker(func() *dense.Mover { return d.NewMover(1e-14) })
	return linalg.Blocks(ctx, c.Rows, d.BlockSize(d.N*max(x.Shape.Points, 1)), func(worker, lo, hi int) error {
		items := x.Slice(lo, hi).matrix()
		z := d.enter(items)
		moved := linalg.New(z.Rows, z.Cols)
		movers(worker).Move(moved, z, linalg.Rows(c, lo, hi), 1)
		for i := range moved.Rows {
			if !(linalg.Square(moved.Row(i)) < 1e290) {
				return overflow(c.Row(lo + i))
			}
		}
		if d.isPlain() {
			kernel.Copy(items, moved)
			return nil
		}
		kernel.Axpy(moved.Data, -1, z.Data)
		d.add(items, moved, x.Shape.order())
		return nil
	})
}

func (d *denseForm) infer(ctx context.Context, c linalg.Matrix, before, after Set, how inference) (costs, changes []float64, err error) {
	z0, z1 := d.enter(before.matrix()), d.enter(after.matrix())
	search := dense.Inference{L1: how.l1, Noise: how.noise}
	if how.periods != nil {
		search.Scan = d.scan
	}
	if costs, err = d.Infer(ctx, c, z0, z1, search); err != nil {
		return nil, nil, err
	}
	changes = make([]float64, c.Rows)
	for i := range changes {
		if changes[i] = linalg.SquaredDistance(z0.Row(i), z1.Row(i)); d.basis.Rows > 0 {
			outside := max(0, linalg.SquaredDistance(before.Item(i), after.Item(i))-changes[i])
			costs[i], changes[i] = costs[i]+outside, changes[i]+outside
		}
	}
	return costs, changes, nil
}

func (d *denseForm) matrix(m int) linalg.Matrix { return d.leave(d.Matrix(m)) }

func (d *denseForm) velocity(m int, point []float64) []float64 {
	moved, velocity := linalg.New(1, d.N), linalg.New(1, len(point))
	kernel.MulVec(moved.Data, d.Matrix(m), d.enter(kernel.Wrap(1, len(point), point)).Data)
	d.add(velocity, moved, len(point))
	return velocity.Data
}

func (d *denseForm) carry(m int, point []float64, t float64) ([]float64, bool) {
	c, x := linalg.New(1, d.Psi.Rows), Set{Shape: Vectors(len(point)), Data: slices.Clone(point)}
	c.Data[m] = t
	return x.Data, d.move(context.Background(), x, c) == nil
}

// affine returns operator m as a motion of the region that info describes, or
// of the subspace.
func (d *denseForm) affine(m int, info Info) affine {
	if d.basis.Rows > 0 || info.Centre == nil {
		return affine{matrix: d.Matrix(m), drift: make([]float64, d.N), spread: slices.Repeat([]float64{1}, d.N)}
	}
	n := len(info.Centre)
	a := affine{matrix: linalg.Clone(d.Matrix(m).View(0, 0, n, n)), centre: make([]float64, n), drift: make([]float64, n), located: true}
	for i, spread := range info.Spread {
		a.spread = append(a.spread, math.Pow(spread/d.unit(i), 2))
		if d.origin != nil {
			a.centre[i], a.drift[i] = d.origin[i]/d.unit(i), d.Matrix(m).At(i, n)*d.lift
		}
	}
	a.units = d.units
	return a
}
