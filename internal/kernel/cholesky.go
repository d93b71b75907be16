package kernel

import "math"

// Cholesky replaces the symmetric a, of which it reads the lower triangle, by
// the lower triangular L with a = L·Lᵀ and zeros above the diagonal. It returns
// false, and leaves a spoiled, if a is not positive definite.
func Cholesky[T Float](a Matrix[T]) bool {
	must(a.is(a.Cols, a.Rows))
	mirror(a, true)
	if !factorRows(&a, 0, a.Rows) {
		return false
	}
	mirror(a, false)
	for i := range a.Rows {
		clear(a.Row(i)[i+1:])
	}
	return true
}

// factorRows turns rows lo to hi, from which the rows above them have been
// eliminated, into those of U = Lᵀ. In that form every update runs along rows.
func factorRows[T Float](a *Matrix[T], lo, hi int) bool {
	n := a.Rows
	if hi-lo > leafRows {
		step := blockRows(hi - lo)
		for i := lo; i < hi; i += step {
			rows := min(step, hi-i)
			MulAddTA(a.View(i, i, rows, n-i), -1, a.View(lo, i, i-lo, rows), a.View(lo, i, i-lo, n-i))
			if !factorRows(a, i, i+rows) {
				return false
			}
		}
		return true
	}
	s := strip[T]{alpha: -1, add: add, aStep: a.Stride, bStride: a.Stride}
	for i := lo; i < hi; i++ {
		// Starting every row at column lo keeps the vectors of one row in line
		// with those of the next. What lands below the diagonal is never used.
		row, above := a.Data[i*a.Stride+lo:][:n-lo], a.Data[lo*a.Stride:]
		pivot := row[i-lo]
		for p := range i - lo {
			pivot -= above[p*a.Stride+i] * above[p*a.Stride+i]
		}
		if !(pivot > 0 && float64(pivot) <= math.MaxFloat64) {
			return false
		}
		if s.depth = i - lo; s.depth > 0 {
			s.across(row, above[i:], above[lo:], 1, len(row), 1)
		}
		Scale(row, T(1/math.Sqrt(float64(pivot))), row)
	}
	return true
}

// LogDet returns the logarithm of the determinant of L·Lᵀ.
func LogDet[T Float](l Matrix[T]) float64 {
	sum := 0.0
	for i := range l.Rows {
		sum += math.Log(float64(l.At(i, i)))
	}
	return 2 * sum
}

// Invert replaces the symmetric a, of which it reads the lower triangle, by its
// whole inverse. It returns false, and leaves a spoiled, if a is not positive
// definite.
func Invert[T Float](a Matrix[T]) bool {
	if !Cholesky(a) {
		return false
	}
	CholeskyInvert(a)
	return true
}

// CholeskyInvert replaces the factor L by the whole of (L·Lᵀ)⁻¹.
func CholeskyInvert[T Float](l Matrix[T]) {
	n := l.Rows
	must(l.is(n, n))
	stride := (n+15)&^15 | 16 // an odd number of cache lines spreads a column over the cache
	data, memory := borrow[T](&inversePool, n*stride)
	defer inversePool.Put(memory)
	clear(data)
	x := Matrix[T]{n, n, stride, data}
	for i := range n {
		x.Set(i, i, 1)
	}
	// X = L⁻¹ is lower triangular, and the result is Xᵀ·X. Both loops skip the zeros.
	step := max(64, n/8&^63)
	for j := 0; j < n; j += step {
		SolveLower(x.View(j, j, n-j, min(step, n-j)), l.View(j, j, n-j, n-j))
	}
	step = max(24, n/12/24*24)
	for i := 0; i < n; i += step {
		rows := min(step, n-i)
		MulTA(l.View(i, 0, rows, i+rows), x.View(i, i, n-i, rows), x.View(i, 0, n-i, i+rows))
	}
	mirror(l, true)
}
