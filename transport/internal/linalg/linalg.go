// Package linalg holds the few pieces of linear algebra that the parts of
// package transport share, over the kernel's matrices.
package linalg

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/parallel"
)

// Matrix is the one matrix type of these packages. Unless it is a view, its
// rows follow each other without gaps.
type Matrix = kernel.Matrix[float64]

// New returns a matrix of zeros.
func New(rows, cols int) Matrix { return kernel.New[float64](rows, cols) }

// Resize reshapes m, keeping its memory if that is enough. Its values are
// then arbitrary.
func Resize(m *Matrix, rows, cols int) Matrix {
	*m = kernel.Wrap(rows, cols, slices.Grow(m.Data[:0], rows*cols)[:rows*cols])
	return *m
}

// Rows views the rows from lo up to hi.
func Rows(m Matrix, lo, hi int) Matrix { return kernel.Wrap(hi-lo, m.Cols, m.Data[lo*m.Cols:]) }

// Reshape views the values of m in rows of another length.
func Reshape(m Matrix, cols int) Matrix { return kernel.Wrap(m.Rows*m.Cols/cols, cols, m.Data) }

// Clone copies m.
func Clone(m Matrix) Matrix {
	c := New(m.Rows, m.Cols)
	kernel.Copy(c, m)
	return c
}

// Gather copies the listed rows of m into dst, which it resizes and returns.
func Gather(dst *Matrix, m Matrix, rows []int) Matrix {
	Resize(dst, len(rows), m.Cols)
	for i, row := range rows {
		copy(dst.Row(i), m.Row(row))
	}
	return *dst
}

// Pick returns a copy of the listed rows of m.
func Pick(m Matrix, rows []int) Matrix { return Gather(new(Matrix), m, rows) }

// Identity returns the n×n identity.
func Identity(n int) Matrix {
	m := New(n, n)
	AddDiagonal(m, 1)
	return m
}

// Random returns a matrix of standard normal values.
func Random(rng *rand.Rand, rows, cols int) Matrix {
	m := New(rows, cols)
	for i := range m.Data {
		m.Data[i] = rng.NormFloat64()
	}
	return m
}

// Product returns a·b.
func Product(a, b Matrix) Matrix {
	p := New(a.Rows, b.Cols)
	kernel.Mul(p, a, b)
	return p
}

// Transposed returns a copy of mᵀ.
func Transposed(m Matrix) Matrix {
	t := New(m.Cols, m.Rows)
	kernel.Transpose(t, m)
	return t
}

// Moment returns mᵀ·m divided by the number of rows.
func Moment(m Matrix) Matrix {
	g := New(m.Cols, m.Cols)
	kernel.GramAdd(g, 1/float64(m.Rows), m)
	return g
}

// Mean returns the mean of the rows.
func Mean(m Matrix) []float64 {
	mean := make([]float64, m.Cols)
	for i := range m.Rows {
		kernel.Axpy(mean, 1/float64(m.Rows), m.Row(i))
	}
	return mean
}

// Region returns the mean and the standard deviation of each column.
func Region(x Matrix) (centre, spread []float64) {
	centre, spread = Mean(x), make([]float64, x.Cols)
	for k, v := range x.Data {
		spread[k%x.Cols] += (v - centre[k%x.Cols]) * (v - centre[k%x.Cols])
	}
	for i, sum := range spread {
		spread[i] = math.Sqrt(sum / float64(x.Rows))
	}
	return centre, spread
}

// AddDiagonal adds value to each diagonal element.
func AddDiagonal(m Matrix, value float64) {
	for i := range m.Rows {
		m.Data[i*m.Stride+i] += value
	}
}

// Trace sums the diagonal.
func Trace(m Matrix) float64 {
	sum := 0.0
	for i := range m.Rows {
		sum += m.At(i, i)
	}
	return sum
}

// Square returns |x|².
func Square(x []float64) float64 { return kernel.Dot(x, x) }

// SquaredDistance returns |x − y|².
func SquaredDistance(x, y []float64) float64 {
	sum := 0.0
	for i, v := range x {
		sum += (v - y[i]) * (v - y[i])
	}
	return sum
}

// Normalize scales x to length 1, unless it is zero, and returns its old length.
func Normalize(x []float64) float64 {
	length := math.Sqrt(Square(x))
	if length > 0 {
		kernel.Scale(x, 1/length, x)
	}
	return length
}

// Quantile returns the value below which the given share of the values lies.
func Quantile(values []float64, share float64) float64 {
	return slices.Sorted(slices.Values(values))[int(share*float64(len(values)))]
}

// Dense views m as a gonum matrix.
func Dense(m Matrix) *mat.Dense { return mat.NewDense(m.Rows, m.Cols, m.Data[:m.Rows*m.Cols]) }

// Blocks calls task on all cores for consecutive ranges of at most size items.
func Blocks(ctx context.Context, n, size int, task func(worker, lo, hi int) error) error {
	return parallel.Try(ctx, (n+size-1)/size, func(worker, i int) error {
		return task(worker, i*size, min(n, (i+1)*size))
	})
}

// PerWorker returns a function that gives each worker of [Blocks] its own
// scratch value, made on first use.
func PerWorker[T any](create func() *T) func(worker int) *T {
	all := make([]*T, parallel.Workers())
	return func(worker int) *T {
		if all[worker] == nil {
			all[worker] = create()
		}
		return all[worker]
	}
}
