package linalg

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/internal/kernel"
)

// Eigen returns the eigenvalues of the symmetric m, largest first, and the
// eigenvectors as rows. A matrix that is not finite gives zeros.
func Eigen(m Matrix) (values []float64, vectors Matrix) {
	n := m.Rows
	values, vectors = make([]float64, n), Identity(n)
	var eigen mat.EigenSym
	if size := Square(m.Data[:n*n]); n == 0 || math.IsNaN(size-size) || !eigen.Factorize(mat.NewSymDense(n, m.Data[:n*n]), true) {
		return values, vectors
	}
	for i, value := range eigen.RawValues() {
		values[n-1-i] = value
		mat.Col(vectors.Row(n-1-i), i, eigen.RawQ())
	}
	return values, vectors
}

// Whitener returns rows w with w·m·wᵀ = I for the symmetric m. It leaves out
// the directions whose eigenvalue is below cutoff times the largest.
func Whitener(m Matrix, cutoff float64) Matrix {
	values, vectors := Eigen(m)
	rank := 0
	for ; rank < len(values) && values[rank] > cutoff*values[0]; rank++ {
		kernel.Scale(vectors.Row(rank), 1/math.Sqrt(values[rank]), vectors.Row(rank))
	}
	return Rows(vectors, 0, rank)
}

// RelativeEigen solves a·v = value·b·v for symmetric a and b, outside the null
// space of b. The largest value comes first, and the vectors are rows.
func RelativeEigen(a, b Matrix) (values []float64, vectors Matrix) {
	w := Whitener(b, 1e-10)
	values, vectors = Eigen(Product(Product(w, a), Transposed(w)))
	return values, Product(vectors, w)
}

// Principal returns, as orthonormal rows, the k directions that hold most of
// the rows of x, and the mean square along each. Subspace iteration spares the
// full eigenproblem.
func Principal(x Matrix, k int, rng *rand.Rand) (directions Matrix, energies []float64) {
	const spare, iterations = 8, 6
	basis := Random(rng, min(2*k+spare, x.Cols), x.Cols)
	for range iterations {
		next := New(basis.Rows, x.Cols)
		kernel.MulTA(next, Product(x, Transposed(basis)), x)
		basis = orthonormal(next)
	}
	energies, vectors := Eigen(Moment(Product(x, Transposed(basis))))
	k = min(k, vectors.Rows)
	return Product(Rows(vectors, 0, k), basis), energies[:k]
}

// orthonormal overwrites m by Gram-Schmidt, and drops dependent rows.
func orthonormal(m Matrix) Matrix {
	rank := 0
	for i := range m.Rows {
		row := m.Row(rank)
		copy(row, m.Row(i))
		Normalize(row)
		for range 2 {
			for j := range rank {
				kernel.Axpy(row, -kernel.Dot(row, m.Row(j)), m.Row(j))
			}
		}
		if Normalize(row) > 1e-12 {
			rank++
		}
	}
	return Rows(m, 0, rank)
}

// Echelon returns the mixing matrix that turns the rows of m into the basis of
// their span in which each has a 1 where all the others have 0: as a rule the
// one with the fewest terms.
func Echelon(m Matrix) Matrix {
	mix := Whitener(Moment(Transposed(m)), 1e-14)
	rows := Product(mix, m)
	for i := range rows.Rows {
		pivotRow, pivotCol, largest := i, 0, 0.0
		for r := i; r < rows.Rows; r++ {
			for c, v := range rows.Row(r) {
				if math.Abs(v) > largest {
					pivotRow, pivotCol, largest = r, c, math.Abs(v)
				}
			}
		}
		column := mat.Col(nil, pivotCol, Dense(rows))
		column[i], column[pivotRow] = column[pivotRow], column[i]
		for _, target := range []Matrix{rows, mix} {
			pivot, other := target.Row(i), target.Row(pivotRow)
			for c := range pivot {
				pivot[c], other[c] = other[c], pivot[c]
				pivot[c] /= column[i]
			}
			for r, v := range column {
				if r != i {
					kernel.Axpy(target.Row(r), -v, pivot)
				}
			}
		}
	}
	return mix
}

// Inverse returns the inverse of a square matrix, if it is well conditioned.
func Inverse(m Matrix) (Matrix, bool) {
	inverse := New(m.Rows, m.Rows)
	return inverse, m.Rows == m.Cols && Dense(inverse).Inverse(Dense(m)) == nil
}

// SpectralNorm returns the largest singular value of m, by power iteration.
func SpectralNorm(m Matrix) float64 {
	x, y := Random(rand.New(rand.NewPCG(1, 1)), 1, m.Cols).Data, make([]float64, m.Rows)
	norm := 0.0
	for range 40 {
		Normalize(x)
		kernel.MulVec(y, m, x)
		norm = Normalize(y)
		kernel.MulVecT(x, m, y)
	}
	return norm
}
