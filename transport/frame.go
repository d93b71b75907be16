package transport

import (
	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/linalg"
)

// A frame gives the coordinates in which dense operators act: z = basis·x in a
// subspace, and otherwise z = ((x − origin)/units, lift). Whatever is nil is
// left out, the lift along with the origin.
type frame struct {
	basis  linalg.Matrix // orthonormal rows
	units  []float64
	origin []float64
	lift   float64
}

func (f frame) isPlain() bool { return f.basis.Rows == 0 && f.units == nil && f.origin == nil }

// order returns the length of z for an x of length n.
func (f frame) order(n int) int {
	switch {
	case f.basis.Rows > 0:
		return f.basis.Rows
	case f.origin != nil:
		return n + 1
	}
	return n
}

func (f frame) unit(i int) float64 {
	if i >= len(f.units) {
		return 1
	}
	return f.units[i]
}

// enter returns z for each point of the items x. It may be x itself.
func (f frame) enter(x linalg.Matrix) linalg.Matrix {
	if f.isPlain() {
		return x
	}
	n := max(f.basis.Cols, len(f.units), len(f.origin))
	points := linalg.Reshape(x, n)
	z := linalg.New(points.Rows, f.order(n))
	if f.basis.Rows > 0 {
		kernel.MulTB(z, points, f.basis)
		return linalg.Reshape(z, len(z.Data)/x.Rows)
	}
	for p := range z.Rows {
		row := z.Row(p)
		if copy(row, points.Row(p)); f.origin != nil {
			kernel.Axpy(row[:n], -1, f.origin)
			row[n] = f.lift
		}
		for i, unit := range f.units {
			row[i] /= unit
		}
	}
	return linalg.Reshape(z, len(z.Data)/x.Rows)
}

// add adds to the points x, of n values each, what a change of their z amounts to.
func (f frame) add(x, change linalg.Matrix, n int) {
	x, change = linalg.Reshape(x, n), linalg.Reshape(change, f.order(n))
	if f.basis.Rows > 0 {
		kernel.MulAdd(x, 1, change, f.basis)
		return
	}
	for p := range x.Rows {
		for i, v := range change.Row(p)[:n] {
			x.Row(p)[i] += v * f.unit(i)
		}
	}
}

// leave returns an operator on z as one on x, or on (x, 1).
func (f frame) leave(psi linalg.Matrix) linalg.Matrix {
	if f.basis.Rows > 0 {
		return linalg.Product(linalg.Transposed(f.basis), linalg.Product(psi, f.basis))
	}
	psi = linalg.Clone(psi)
	for k := range psi.Data {
		psi.Data[k] *= f.unit(k/psi.Cols) / f.unit(k%psi.Cols)
	}
	for i := range f.origin {
		n := len(f.origin)
		psi.Set(i, n, psi.At(i, n)*f.lift-kernel.Dot(psi.Row(i)[:n], f.origin))
	}
	return psi
}
