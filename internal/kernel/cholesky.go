package kernel

import "math"

// Cholesky replaces the symmetric a, of which it reads the lower triangle, by
// the lower triangular L with a = L·Lᵀ and zeros above the diagonal. It returns
// false, and leaves a spoiled, if a is not positive definite.
func Cholesky[T Float](a Matrix[T]) bool {
	must(a.is(a.Cols, a.Rows))
	mirror(a.Data, a.Stride, a.Rows, true)
	if !factorRows(&a, 0, a.Rows) {
		return false
	}
	mirror(a.Data, a.Stride, a.Rows, false)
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
	var weights [leafRows]T
	s := strip[T]{alpha: 1, aStep: 1, bStride: a.Stride}
	block := a.Data[lo*a.Stride+lo:]
	for i := range hi - lo {
		pivot := block[i*s.bStride+i]
		for p := range i {
			above := block[p*s.bStride+i]
			pivot -= above * above
			weights[p] = -above
		}
		if !(pivot > 0 && float64(pivot) <= math.MaxFloat64) {
			return false
		}
		// Starting every row at column lo keeps its vectors in line with those
		// of the row above. What lands below the diagonal is never used.
		weights[i] = 1
		s.depth, s.alpha = i+1, T(1/math.Sqrt(float64(pivot)))
		s.across(block[i*s.bStride:], weights[:], block, 1, n-lo, 1)
	}
	return true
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
	mirror(l.Data, l.Stride, l.Rows, true)
}
