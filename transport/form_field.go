package transport

import (
	"context"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/field"
	"github.com/noether/noether/transport/internal/linalg"
)

// A fieldForm has a flow field in each row.
type fieldForm struct {
	grid   field.Grid
	fields linalg.Matrix
}

func gridOf(s Shape) field.Grid { return field.NewGrid(s.Height, s.Width, s.Values) }

func (f *fieldForm) move(ctx context.Context, x Set, c linalg.Matrix) error {
	fields := linalg.Product(c, f.fields)
	warpers := linalg.PerWorker(gridOf(x.Shape).NewWarper)
	return linalg.Blocks(ctx, c.Rows, max(1, 16384/x.Shape.Len()), func(worker, lo, hi int) error {
		for i := lo; i < hi; i++ {
			if linalg.Square(fields.Row(i)) != 0 && !warpers(worker).Warp(x.Item(i), fields.Row(i)) {
				return overflow(c.Row(i))
			}
		}
		return nil
	})
}

func (f *fieldForm) infer(ctx context.Context, c linalg.Matrix, before, after Set, how inference) (costs, changes []float64, err error) {
	return gridOf(before.Shape).Infer(ctx, c, f.fields, before.matrix(), after.matrix(),
		field.Inference{L1: how.l1, Noise: how.noise, Periods: how.periods})
}

func (f *fieldForm) matrix(m int) linalg.Matrix {
	n := f.grid.Height * f.grid.Width * f.grid.Channels
	psi := linalg.New(n, n)
	f.grid.Matrix(psi, f.fields.Row(m))
	return psi
}

func (f *fieldForm) velocity(m int, point []float64) []float64 {
	u, v := f.grid.Velocity(f.fields.Row(m), point[0], point[1])
	return []float64{u, v}
}

func (f *fieldForm) carry(m int, point []float64, t float64) ([]float64, bool) {
	scaled := make(field.Field, f.fields.Cols)
	kernel.Scale(scaled, t, f.fields.Row(m))
	x, y, ok := f.grid.Carry(scaled, point[0], point[1])
	return []float64{x, y}, ok && x*x+y*y < largest*largest
}

// affine fits an affine motion to field m.
func (f *fieldForm) affine(m int) affine {
	points, velocities := f.grid.Samples(f.fields.Row(m))
	a := affine{matrix: linalg.New(2, 2), centre: linalg.Mean(points), drift: linalg.Mean(velocities), located: true}
	for i := range points.Rows {
		kernel.Axpy(points.Row(i), -1, a.centre)
		kernel.Axpy(velocities.Row(i), -1, a.drift)
	}
	// The samples lie on a grid, so x and y are uncorrelated.
	moment := linalg.Moment(points)
	a.spread = []float64{moment.At(0, 0), moment.At(1, 1)}
	kernel.MulTA(a.matrix, velocities, points)
	for k := range a.matrix.Data {
		a.matrix.Data[k] /= float64(points.Rows) * a.spread[k%2]
	}
	kernel.MulAddTB(velocities, -1, points, a.matrix)
	a.bend = linalg.Square(velocities.Data) / float64(points.Rows)
	return a
}
