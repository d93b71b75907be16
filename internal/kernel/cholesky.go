package kernel

import "math"

// Cholesky replaces the symmetric a, of which it reads the lower triangle, by
// the lower triangular L with a = L·Lᵀ and zeros above the diagonal. It returns
// false, and leaves a spoiled, if a is not positive definite.
func Cholesky[T Float](a Matrix[T]) bool {
	must(a.is(a.Cols, a.Rows))
	for i := range a.Rows {
		row := a.Row(i)
		SolveLowerVec(row[:i], a.View(0, 0, i, i))
		pivot := float64(row[i] - Dot(row[:i], row[:i]))
		if !(pivot > 0 && pivot <= math.MaxFloat64) {
			return false
		}
		row[i] = T(math.Sqrt(pivot))
		clear(row[i+1:])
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
	x := New[T](l.Rows, l.Rows)
	for i := range l.Rows {
		x.Set(i, i, 1)
	}
	SolveLower(x, l)
	MulTA(l, x, x)
}

// CholeskySolve sets b = (L·Lᵀ)⁻¹·b. Each column of b is a right side.
func CholeskySolve[T Float](b, l Matrix[T]) {
	SolveLower(b, l)
	SolveLowerT(b, l)
}

// CholeskySolveVec sets b = (L·Lᵀ)⁻¹·b.
func CholeskySolveVec[T Float](b []T, l Matrix[T]) {
	SolveLowerVec(b, l)
	SolveLowerTVec(b, l)
}

// SolveLower sets b = L⁻¹·b. Each column of b is a right side.
func SolveLower[T Float](b, l Matrix[T]) {
	must(l.is(b.Rows, b.Rows))
	for i := range b.Rows {
		for p := range i {
			Axpy(b.Row(i), -l.At(i, p), b.Row(p))
		}
		Scale(b.Row(i), 1/l.At(i, i), b.Row(i))
	}
}

// SolveLowerT sets b = L⁻ᵀ·b. Each column of b is a right side.
func SolveLowerT[T Float](b, l Matrix[T]) {
	must(l.is(b.Rows, b.Rows))
	for i := b.Rows - 1; i >= 0; i-- {
		Scale(b.Row(i), 1/l.At(i, i), b.Row(i))
		for p := range i {
			Axpy(b.Row(p), -l.At(i, p), b.Row(i))
		}
	}
}

// SolveLowerVec sets b = L⁻¹·b.
func SolveLowerVec[T Float](b []T, l Matrix[T]) {
	must(l.is(len(b), len(b)))
	for i := range b {
		row := l.Row(i)
		b[i] = (b[i] - Dot(row[:i], b[:i])) / row[i]
	}
}

// SolveLowerTVec sets b = L⁻ᵀ·b.
func SolveLowerTVec[T Float](b []T, l Matrix[T]) {
	must(l.is(len(b), len(b)))
	for i := len(b) - 1; i >= 0; i-- {
		row := l.Row(i)
		b[i] /= row[i]
		Axpy(b[:i], -b[i], row[:i])
	}
}
