package kernel

// Transpose sets dst = aᵀ.
func Transpose[T Float](dst, a Matrix[T]) {
	must(dst.is(a.Cols, a.Rows) && a.is(dst.Cols, dst.Rows))
	transpose(dst.Data, dst.Stride, a.Data, a.Stride, a.Rows, a.Cols)
}

// transpose takes the shape of a, and checks no bounds.
func transpose[T Float](dst []T, dstStride int, a []T, aStride, rows, cols int) {
	const band = 32 // rows of a whose cache lines are in use at once
	least := 32 / sizeOf[T]()
	var n int
	for i := 0; i < rows; i += n {
		if n = rows - i; n >= band+least {
			n = band
		}
		if Vectorised() && n >= least && cols >= least/2 {
			transposeAsm(Variant[T](), address(dst[i:]), address(a[i*aStride:]), n, cols, dstStride, aStride)
			continue
		}
		for j := range cols {
			run := dst[j*dstStride+i:][:n]
			for r := range run {
				run[r] = a[(i+r)*aStride+j]
			}
		}
	}
}

// mirror makes the n×n matrix in a symmetric, by copying its lower triangle
// upward or its upper one downward.
func mirror[T Float](a []T, stride, n int, upward bool) {
	if n > 12 {
		half := (n/2 + 7) &^ 7
		if upper, lower := a[half:], a[half*stride:]; upward {
			transpose(upper, stride, lower, stride, n-half, half)
		} else {
			transpose(lower, stride, upper, stride, half, n-half)
		}
		mirror(a, stride, half, upward)
		mirror(a[half*stride+half:], stride, n-half, upward)
		return
	}
	major, minor := stride, 1
	if !upward {
		major, minor = minor, major
	}
	for i := range n {
		for j := range i {
			a[j*major+i*minor] = a[i*major+j*minor]
		}
	}
}
