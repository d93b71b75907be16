package kernel

// Transpose sets dst = aᵀ.
func Transpose[T Float](dst, a Matrix[T]) {
	must(dst.is(a.Cols, a.Rows) && a.is(dst.Cols, dst.Rows))
	const band = 32 // rows of a whose cache lines are in use at once
	least := 32 / sizeOf[T]()
	for i, rows := 0, 0; i < a.Rows; i += rows {
		if rows = a.Rows - i; rows >= band+least {
			rows = band
		}
		if Vectorised() && rows >= least && a.Cols >= least/2 {
			transposeAsm(Variant[T](), address(dst.Data[i:]), address(a.Data[i*a.Stride:]), rows, a.Cols, dst.Stride, a.Stride)
			continue
		}
		for j := range a.Cols {
			run := dst.Data[j*dst.Stride+i:][:rows]
			for r := range run {
				run[r] = a.Data[(i+r)*a.Stride+j]
			}
		}
	}
}

// mirror makes a symmetric by copying its lower triangle upward, or its upper
// one downward.
func mirror[T Float](a Matrix[T], upward bool) {
	if n := a.Rows; n > 12 {
		half := (n/2 + 7) &^ 7
		to, from := a.View(0, half, half, n-half), a.View(half, 0, n-half, half)
		if !upward {
			to, from = from, to
		}
		Transpose(to, from)
		mirror(a.View(0, 0, half, half), upward)
		mirror(a.View(half, half, n-half, n-half), upward)
		return
	}
	major, minor := a.Stride, 1
	if !upward {
		major, minor = minor, major
	}
	for i := range a.Rows {
		for j := range i {
			a.Data[j*major+i*minor] = a.Data[i*major+j*minor]
		}
	}
}
