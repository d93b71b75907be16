package kernel

// leafRows is the size of a triangle that is worked row by row.
const leafRows = 8

// blockRows is the size of the blocks into which a larger triangle is cut.
// What lies between the blocks is a matrix product.
func blockRows(rows int) int {
	switch {
	case rows > 768:
		return 192
	case rows > 96:
		return 48
	}
	return leafRows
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
	n := b.Rows
	must(l.is(n, n) && b.is(n, b.Cols))
	if n <= leafRows {
		for i := range n {
			substitute(&b, i, 0, i+1, l.Data[i*l.Stride:], 1)
		}
		return
	}
	step := blockRows(n)
	for i := 0; i < n; i += step {
		rows := min(step, n-i)
		block := b.View(i, 0, rows, b.Cols)
		MulAdd(block, -1, l.View(i, 0, rows, i), b.View(0, 0, i, b.Cols))
		SolveLower(block, l.View(i, i, rows, rows))
	}
}

// SolveLowerT sets b = L⁻ᵀ·b. Each column of b is a right side.
func SolveLowerT[T Float](b, l Matrix[T]) {
	n := b.Rows
	must(l.is(n, n) && b.is(n, b.Cols))
	if n <= leafRows {
		for i := n - 1; i >= 0; i-- {
			substitute(&b, i, i, n, l.Data[i:], l.Stride)
		}
		return
	}
	step := blockRows(n)
	for end := n; end > 0; end -= step {
		i := max(end-step, 0)
		block := b.View(i, 0, end-i, b.Cols)
		MulAddTA(block, -1, l.View(end, i, n-end, end-i), b.View(end, 0, n-end, b.Cols))
		SolveLowerT(block, l.View(i, i, end-i, end-i))
	}
}

// substitute solves for row i of b, given its other rows from lo to hi. The
// coefficient of row p is equation[p*step].
func substitute[T Float](b *Matrix[T], i, lo, hi int, equation []T, step int) {
	if b.Cols == 0 {
		return
	}
	var weights [leafRows]T
	for p := lo; p < hi; p++ {
		weights[p] = -equation[p*step]
	}
	weights[i] = 1
	s := strip[T]{depth: hi - lo, alpha: 1 / equation[i*step], aStep: 1, bStride: b.Stride}
	s.across(b.Data[i*b.Stride:], weights[lo:], b.Data[lo*b.Stride:], 1, b.Cols, 1)
}

// SolveLowerVec sets b = L⁻¹·b.
func SolveLowerVec[T Float](b []T, l Matrix[T]) {
	must(l.is(len(b), len(b)))
	var known [leafRows]T
	for lo := 0; lo < len(b); lo += leafRows {
		x := b[lo:min(lo+leafRows, len(b))]
		if lo > 0 {
			MulVec(known[:len(x)], l.View(lo, 0, len(x), lo), b[:lo])
		}
		for i := range x {
			row := l.Data[(lo+i)*l.Stride+lo:][:i+1]
			sum := x[i] - known[i]
			for p, weight := range row[:i] {
				sum -= weight * x[p]
			}
			x[i] = sum * (1 / row[i]) // the division need not wait for the sum
		}
	}
}

// SolveLowerTVec sets b = L⁻ᵀ·b.
func SolveLowerTVec[T Float](b []T, l Matrix[T]) {
	must(l.is(len(b), len(b)))
	s := strip[T]{alpha: -1, add: add, aStep: 1, bStride: l.Stride}
	for hi := len(b); hi > 0; {
		lo := (hi - 1) / leafRows * leafRows
		for i := hi - 1; i >= lo; i-- {
			sum := b[i]
			for p := hi - 1; p > i; p-- {
				sum -= l.Data[p*l.Stride+i] * b[p]
			}
			b[i] = sum * (1 / l.Data[i*l.Stride+i])
		}
		s.depth = hi - lo
		s.across(b, b[lo:], l.Data[lo*l.Stride:], 1, lo, 1)
		hi = lo
	}
}
