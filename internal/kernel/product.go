package kernel

// Mul sets dst = a·b.
func Mul[T Float](dst, a, b Matrix[T]) { dst.Zero(); MulAdd(dst, 1, a, b) }

// MulAdd sets dst += alpha·a·b.
func MulAdd[T Float](dst Matrix[T], alpha T, a, b Matrix[T]) {
	must(a.is(dst.Rows, b.Rows) && b.is(a.Cols, dst.Cols))
	for i := range a.Rows {
		for p, v := range a.Row(i) {
			Axpy(dst.Row(i), alpha*v, b.Row(p))
		}
	}
}

// MulTA sets dst = aᵀ·b.
func MulTA[T Float](dst, a, b Matrix[T]) { dst.Zero(); MulAddTA(dst, 1, a, b) }

// MulAddTA sets dst += alpha·aᵀ·b.
func MulAddTA[T Float](dst Matrix[T], alpha T, a, b Matrix[T]) {
	must(a.is(b.Rows, dst.Rows) && b.is(a.Rows, dst.Cols))
	for p := range a.Rows {
		for i, v := range a.Row(p) {
			Axpy(dst.Row(i), alpha*v, b.Row(p))
		}
	}
}

// MulTB sets dst = a·bᵀ. It transposes b on the way, so a b that is used many
// times is better transposed once.
func MulTB[T Float](dst, a, b Matrix[T]) { dst.Zero(); MulAddTB(dst, 1, a, b) }

// MulAddTB sets dst += alpha·a·bᵀ.
func MulAddTB[T Float](dst Matrix[T], alpha T, a, b Matrix[T]) {
	must(a.is(dst.Rows, b.Cols) && b.is(dst.Cols, a.Cols))
	for i := range a.Rows {
		row := dst.Row(i)
		for j := range row {
			row[j] += alpha * Dot(a.Row(i), b.Row(j))
		}
	}
}

// GramAdd sets dst += alpha·aᵀ·a for a symmetric dst. It computes the lower
// triangle and copies it to the upper.
func GramAdd[T Float](dst Matrix[T], alpha T, a Matrix[T]) { MulAddTA(dst, alpha, a, a) }

// Transpose sets dst = aᵀ.
func Transpose[T Float](dst, a Matrix[T]) {
	must(dst.is(a.Cols, a.Rows))
	for i := range a.Rows {
		for j, v := range a.Row(i) {
			dst.Set(j, i, v)
		}
	}
}

// MulVec sets dst = a·x.
func MulVec[T Float](dst []T, a Matrix[T], x []T) {
	must(a.is(len(dst), len(x)))
	for i := range dst {
		dst[i] = Dot(a.Row(i), x)
	}
}

// MulVecT sets dst = aᵀ·x.
func MulVecT[T Float](dst []T, a Matrix[T], x []T) {
	must(a.is(len(x), len(dst)))
	clear(dst)
	for i, v := range x {
		Axpy(dst, v, a.Row(i))
	}
}

// RowDots sets dst[i] to the dot product of row i of a with row i of b.
func RowDots[T Float](dst []T, a, b Matrix[T]) {
	must(a.is(len(dst), b.Cols) && b.is(len(dst), a.Cols))
	for i := range dst {
		dst[i] = Dot(a.Row(i), b.Row(i))
	}
}
