package transport

import (
	"context"
	"math"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/linalg"
)

// A lens gives the features by which items are compared and, if tangents has
// rows, their velocity along each operator.
type lens struct {
	len  int
	look func(features []float64, tangents linalg.Matrix, item []float64)
}

func (m *Model) newLens(shape Shape) lens {
	velocities := func(tangents linalg.Matrix, item []float64, put func(dst, velocity []float64)) {
		velocity, n := make([]float64, len(item)), shape.order()
		for k := range tangents.Rows {
			for at := 0; at < len(item); at += n {
				copy(velocity[at:], m.form.velocity(k, item[at:at+n]))
			}
			put(tangents.Row(k), velocity)
		}
	}
	if !shape.IsImage() {
		return lens{shape.Len(), func(features []float64, tangents linalg.Matrix, item []float64) {
			copy(features, item)
			velocities(tangents, item, func(dst, velocity []float64) { copy(dst, velocity) })
		}}
	}
	fields := linalg.New(1, 2)
	f, flows := m.form.(*fieldForm)
	if flows {
		fields = f.fields
	}
	blur := gridOf(shape).NewLens(fields)
	return lens{blur.Len(), func(features []float64, tangents linalg.Matrix, item []float64) {
		if flows {
			blur.Look(features, tangents, item)
		} else {
			blur.Look(features, linalg.Matrix{}, item)
			velocities(tangents, item, func(dst, velocity []float64) { blur.Look(dst, linalg.Matrix{}, velocity) })
		}
		// Scaling to length 1 takes the radial part out of each tangent.
		length := linalg.Normalize(features) + 1e-300
		for k := range tangents.Rows {
			t := tangents.Row(k)
			kernel.Axpy(t, -kernel.Dot(t, features), features)
			kernel.Scale(t, 1/length, t)
		}
	}}
}

// A bank holds the tangent planes of some views. With J the tangents of a view
// v and JJᵀ + prior = L·Lᵀ, the squared distance of q from its plane is
// |q − v|² − |U·(q − v)|², where U = L⁻¹·J.
type bank struct {
	columns linalg.Matrix // v and the rows of U, for each view in turn
	offsets linalg.Matrix // a row for each view: the products of those with v
}

func (m *Model) newBank(ctx context.Context, lens lens, examples Set, views linalg.Matrix) (*bank, error) {
	moved, err := m.moveEach(ctx, examples, views.Rows, func(dst []float64, i int) { copy(dst, views.Row(i%views.Rows)) })
	if err != nil {
		return nil, err
	}
	size := m.Len() + 1
	rows, offsets := linalg.New(moved.Len()*size, lens.len), linalg.New(moved.Len(), size)
	err = linalg.Blocks(ctx, moved.Len(), 8, func(_, lo, hi int) error {
		gram := linalg.New(m.Len(), m.Len())
		for v := lo; v < hi; v++ {
			plane := linalg.Rows(rows, v*size, (v+1)*size)
			view, tangents := plane.Row(0), linalg.Rows(plane, 1, size)
			lens.look(view, tangents, moved.Item(v))
			kernel.MulTB(gram, tangents, tangents)
			for k, op := range m.info.Operators {
				if gram.Row(k)[k] *= 1.001; examples.Shape.IsImage() && op.Typical > 0 {
					gram.Row(k)[k] += mismatch / math.Pow(freedom*op.Typical, 2)
				}
			}
			if kernel.Cholesky(gram) {
				kernel.SolveLower(tangents, gram)
			} else {
				tangents.Zero()
			}
			kernel.MulVec(offsets.Row(v), plane, view)
		}
		return nil
	})
	return &bank{linalg.Transposed(rows), offsets}, err
}

// nearest returns the least squared distance, less |q|², to the views from lo
// up to hi, given the products of q with the bank's columns.
func (b *bank) nearest(dots []float64, lo, hi int) float64 {
	least, size := math.Inf(1), b.offsets.Cols
	for v := lo; v < hi; v++ {
		own, offsets := dots[v*size:(v+1)*size], b.offsets.Row(v)
		least = min(least, offsets[0]-2*own[0]-linalg.SquaredDistance(own[1:], offsets[1:]))
	}
	return least
}
