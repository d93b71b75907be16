package latent

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/parallel"
	"github.com/noether/noether/transport/internal/linalg"
)

// Unmix changes the basis of the operators so that each is one motion, and
// returns them with the matching coefficients.
//
// If pairs tend to show few motions at a time, the basis is the one with the
// sparsest coefficients. If not, the data prefer none, and it is the one in
// which the rows of terms, one for each operator, are simplest.
func Unmix(ops, c, terms linalg.Matrix) (newOps, newC linalg.Matrix) {
	if ops.Rows < 2 {
		return ops, c
	}
	if filters, ok := sparseFilters(c); ok {
		if mix, ok := linalg.Inverse(linalg.Transposed(filters)); ok {
			return linalg.Product(mix, ops), linalg.Product(c, linalg.Transposed(filters))
		}
	}
	mix := linalg.Echelon(terms)
	if inverse, ok := linalg.Inverse(mix); ok {
		return linalg.Product(mix, ops), linalg.Product(c, inverse)
	}
	return ops, c
}

// sparseFilters returns rows w for which c·w is near zero in many pairs.
func sparseFilters(c linalg.Matrix) (linalg.Matrix, bool) {
	white := linalg.Whitener(linalg.Moment(c), 1e-12)
	m := c.Cols
	if white.Rows < m || c.Rows < 10*m {
		return white, false
	}
	z := linalg.Product(c, linalg.Transposed(white))
	start := peakedAxes(z)
	filters := linalg.Clone(start)
	parallel.For(m, func(i int) { leastAbsolute(filters.Row(i), z) })
	if math.Abs(mat.Det(linalg.Dense(filters))) < 0.05 { // two filters found the same motion
		filters = start
	}
	// Of Gaussian coefficients 8% lie this near zero, and the search adds a few.
	const nearZero, chance = 0.1, 0.08
	quiet := 0.0
	for _, v := range linalg.Product(z, linalg.Transposed(filters)).Data {
		if math.Abs(v) < nearZero {
			quiet++
		}
	}
	return linalg.Product(filters, white), quiet/float64(len(z.Data)) > 1.75*chance+2*float64(m)/float64(c.Rows)
}

// peakedAxes returns the orthonormal rows that maximise the fourth moment of
// the directions of z.
func peakedAxes(z linalg.Matrix) linalg.Matrix {
	unit := linalg.Clone(z)
	for p := range unit.Rows {
		linalg.Normalize(unit.Row(p))
	}
	axes, pull := linalg.Identity(z.Cols), linalg.New(z.Cols, z.Cols)
	for range 200 {
		y := linalg.Product(unit, linalg.Transposed(axes))
		for i, v := range y.Data {
			y.Data[i] = v * v * v
		}
		kernel.MulTA(pull, y, unit)
		var svd mat.SVD
		if !svd.Factorize(linalg.Dense(pull), mat.SVDThin) {
			break
		}
		var u, v mat.Dense
		svd.UTo(&u)
		svd.VTo(&v)
		last := linalg.Clone(axes)
		linalg.Dense(axes).Mul(&u, v.T())
		if linalg.SquaredDistance(last.Data, axes.Data) < 1e-10 {
			break
		}
	}
	return axes
}

// leastAbsolute moves the unit vector w to the minimum of Σ|z·w| on its
// tangent plane, by reweighted least squares. True motions need not be
// uncorrelated, as orthogonal axes assume.
func leastAbsolute(w []float64, z linalg.Matrix) {
	start := append([]float64(nil), w...)
	y, weighted, gram := make([]float64, z.Rows), linalg.New(z.Rows, z.Cols), linalg.New(z.Cols, z.Cols)
	for range 30 {
		kernel.MulVec(y, z, w)
		for p, v := range y {
			kernel.Scale(weighted.Row(p), 1/math.Sqrt(math.Abs(v)+0.01), z.Row(p))
		}
		gram.Zero()
		kernel.GramAdd(gram, 1, weighted)
		if !kernel.Cholesky(gram) {
			break
		}
		copy(w, start)
		kernel.CholeskySolveVec(w, gram)
		kernel.Scale(w, 1/kernel.Dot(w, start), w)
	}
	linalg.Normalize(w)
}
