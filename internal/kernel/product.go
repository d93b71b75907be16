package kernel

// Mul sets dst = a·b.
func Mul[T Float](dst, a, b Matrix[T]) { multiply(&dst, 1, &a, &b, 0) }

// MulAdd sets dst += alpha·a·b.
func MulAdd[T Float](dst Matrix[T], alpha T, a, b Matrix[T]) { multiply(&dst, alpha, &a, &b, add) }

// MulTA sets dst = aᵀ·b.
func MulTA[T Float](dst, a, b Matrix[T]) { multiply(&dst, 1, &a, &b, transposeA) }

// MulAddTA sets dst += alpha·aᵀ·b.
func MulAddTA[T Float](dst Matrix[T], alpha T, a, b Matrix[T]) {
	multiply(&dst, alpha, &a, &b, transposeA|add)
}

// MulTB sets dst = a·bᵀ. It transposes b on the way, so a b that is used many
// times is better transposed once.
func MulTB[T Float](dst, a, b Matrix[T]) { multiply(&dst, 1, &a, &b, transposeB) }

// MulAddTB sets dst += alpha·a·bᵀ.
func MulAddTB[T Float](dst Matrix[T], alpha T, a, b Matrix[T]) {
	multiply(&dst, alpha, &a, &b, transposeB|add)
}

// A form says which of the products is meant.
type form int

const (
	add form = 1 << iota
	transposeA
	transposeB
)

const (
	depthBlock = 256       // terms of a sum that are added in one pass
	rowBlock   = 48        // rows of a that meet every strip of b before the next rows do
	panelBytes = 512 << 10 // the part of b that is in use, to fit the second-level cache
	smallBytes = 32 << 10  // a b this small stays in the first-level cache as it is
	packRows   = 64        // from this many rows on, copying a larger b pays

	tinyElements = 16 * 16
)

func multiply[T Float](dst *Matrix[T], alpha T, a, b *Matrix[T], f form) {
	rows, depth, aStride, aStep := a.Rows, a.Cols, a.Stride, 1
	if f&transposeA != 0 {
		rows, depth, aStride, aStep = depth, rows, aStep, aStride
	}
	cols, bDepth := b.Cols, b.Rows
	if f&transposeB != 0 {
		cols, bDepth = bDepth, cols
	}
	must(dst.is(rows, cols) && a.is(a.Rows, a.Cols) && b.is(b.Rows, b.Cols) && depth == bDepth)
	if rows == 0 || cols == 0 || depth == 0 {
		if f&add == 0 {
			dst.Zero()
		}
		return
	}
	if f&transposeB != 0 && (rows <= 2 || cols <= 2) && depth >= 16 {
		multiplyByDots(dst, alpha, a, b, f)
		return
	}

	var s strip[T]
	s.alpha, s.add, s.depth = alpha, f&add, depth
	s.cStride, s.aStride, s.aStep, s.bStride = dst.Stride, aStride, aStep, b.Stride
	small := depth*b.Stride*sizeOf[T]() <= smallBytes
	switch {
	case f&transposeB != 0 && depth*cols <= tinyElements:
		s.acrossTransposed(dst, a.Data, b)
	case f&transposeB != 0 || !small && rows >= packRows:
		s.blocked(dst, a.Data, b, f, true)
	case small && rows <= 2*rowBlock:
		s.across(dst.Data, a.Data, b.Data, rows, cols, 1)
	default:
		s.blocked(dst, a.Data, b, f, false)
	}
}

// blocked cuts the product into pieces that fit the caches. If pack is set, it
// copies each panel of b, strip by strip, to contiguous memory.
func (s *strip[T]) blocked(dst *Matrix[T], a []T, b *Matrix[T], f form, pack bool) {
	depth, widest := s.depth, stripWidth[T]()
	depthStep := min(depth, depthBlock)
	if !pack && dst.Rows < rowBlock && dst.Cols > 4*widest {
		depthStep = min(depth, depthBlock/8) // b is read once, so keep near the order of memory
	}
	colStep := panelBytes / depthBlock / sizeOf[T]()
	var packed []T
	if pack {
		var memory *scratch
		packed, memory = borrow[T](&stripPool, depthStep*min(dst.Cols+widest, colStep))
		defer stripPool.Put(memory)
	}
	for p := 0; p < depth; p += depthStep {
		s.depth = min(depthStep, depth-p)
		for j := 0; j < dst.Cols; j += colStep {
			cols := min(colStep, dst.Cols-j)
			panel, colStride := packed, s.depth
			if pack {
				s.pack(packed, b, p, j, cols, f)
			} else {
				panel, colStride = b.Data[p*b.Stride+j:], 1
			}
			for i := 0; i < dst.Rows; i += rowBlock {
				s.across(dst.Data[i*dst.Stride+j:], a[i*s.aStride+p*s.aStep:], panel, min(rowBlock, dst.Rows-i), cols, colStride)
			}
		}
		s.add = add
	}
}

// pack copies cols columns of the right operand, from element (p, j) on.
func (s *strip[T]) pack(packed []T, b *Matrix[T], p, j, cols int, f form) {
	widest := stripWidth[T]()
	s.bStride = min(widest, (cols+7)&^7)
	for done := 0; done < cols; done += widest {
		to, width := packed[done*s.depth:], min(widest, cols-done)
		if f&transposeB != 0 {
			transpose(to, s.bStride, b.Data[(j+done)*b.Stride+p:], b.Stride, width, s.depth)
			continue
		}
		for row := range s.depth {
			copy(to[row*s.bStride:][:width], b.Data[(p+row)*b.Stride+j+done:])
		}
	}
}

// across runs over the columns in strips. The strip of b that begins with
// column j begins at b[j*colStride].
func (s *strip[T]) across(c, a, b []T, rows, cols, colStride int) {
	widest := stripWidth[T]()
	for j := 0; j < cols; j += widest {
		s.run(c[j:], a, b[j*colStride:], rows, min(widest, cols-j))
	}
}

// acrossTransposed computes a·bᵀ for a b so tiny that borrowing memory would cost more.
func (s *strip[T]) acrossTransposed(dst *Matrix[T], a []T, b *Matrix[T]) {
	var buffer [tinyElements]T
	s.bStride = b.Rows
	transpose(buffer[:], s.bStride, b.Data, b.Stride, b.Rows, b.Cols)
	s.across(dst.Data, a, buffer[:], dst.Rows, dst.Cols, 1)
}

// multiplyByDots computes a·bᵀ when one side has too few rows to repay a transposition.
func multiplyByDots[T Float](dst *Matrix[T], alpha T, a, b *Matrix[T], f form) {
	few, many, fewStride, manyStride := a, b, dst.Stride, 1
	if b.Rows < a.Rows {
		few, many, fewStride, manyStride = b, a, 1, dst.Stride
	}
	var buffer [64]T
	for j := 0; j < many.Rows; j += len(buffer) {
		dots := buffer[:min(len(buffer), many.Rows-j)]
		for i := range few.Rows {
			MulVec(dots, many.View(j, 0, len(dots), many.Cols), few.Row(i))
			for n, sum := range dots {
				put(&dst.Data[i*fewStride+(j+n)*manyStride], alpha*sum, f)
			}
		}
	}
}

// GramAdd sets dst += alpha·aᵀ·a for a symmetric dst. It computes the lower
// triangle and copies it to the upper.
func GramAdd[T Float](dst Matrix[T], alpha T, a Matrix[T]) {
	n := a.Cols
	must(dst.is(n, n) && a.is(a.Rows, n))
	const band = 256
	if n > band {
		for i := 0; i < n; i += band {
			rows := min(band, n-i)
			MulAddTA(dst.View(i, 0, rows, i), alpha, a.View(0, i, a.Rows, rows), a.View(0, 0, a.Rows, i))
			lowerGramAdd(dst.View(i, i, rows, rows), alpha, a.View(0, i, a.Rows, rows))
		}
	} else if n > 0 {
		lowerGramAdd(dst, alpha, a)
	}
	mirror(dst.Data, dst.Stride, dst.Rows, true)
}

// lowerGramAdd follows the diagonal in steps of one vector, and spoils what is above it.
func lowerGramAdd[T Float](dst Matrix[T], alpha T, a Matrix[T]) {
	n, widest := a.Cols, stripWidth[T]()
	step := max(widest/4, 4)
	depthStep := max(smallBytes/(n*sizeOf[T]()), depthBlock/4)
	s := strip[T]{alpha: alpha, add: add, cStride: dst.Stride, aStride: 1, aStep: a.Stride, bStride: a.Stride}
	for p := 0; p < a.Rows; p += depthStep {
		s.depth = min(depthStep, a.Rows-p)
		block := a.Data[p*a.Stride:]
		for j := 0; j < n; j += widest {
			end := min(j+widest, n)
			i := j
			for ; i+step < end; i += step {
				s.run(dst.Data[i*dst.Stride+j:], block[i:], block[j:], step, i+step-j)
			}
			s.run(dst.Data[i*dst.Stride+j:], block[i:], block[j:], n-i, end-j)
		}
	}
}

// MulVec sets dst = a·x.
func MulVec[T Float](dst []T, a Matrix[T], x []T) {
	must(a.is(len(dst), len(x)))
	if Vectorised() {
		mulVecAsm(Variant[T](), address(dst), address(a.Data), address(x), a.Rows, a.Cols, a.Stride, 0)
		return
	}
	mulVecGo(dst, a, x)
}

// MulVecT sets dst = aᵀ·x.
func MulVecT[T Float](dst []T, a Matrix[T], x []T) {
	must(a.is(len(x), len(dst)))
	if len(x) == 0 || len(a.Data)*sizeOf[T]() > 2*panelBytes {
		multiply(&Matrix[T]{1, len(dst), len(dst), dst}, 1, &Matrix[T]{1, len(x), len(x), x}, &a, 0)
		return
	}
	s := strip[T]{depth: len(x), alpha: 1, aStep: 1, bStride: a.Stride}
	s.across(dst, x, a.Data, 1, len(dst), 1)
}

// RowDots sets dst[i] to the dot product of row i of a with row i of b.
func RowDots[T Float](dst []T, a, b Matrix[T]) {
	must(a.is(len(dst), b.Cols) && b.is(len(dst), a.Cols))
	if Vectorised() {
		rowDotsAsm(Variant[T](), address(dst), address(a.Data), address(b.Data), a.Rows, a.Cols, a.Stride, b.Stride)
		return
	}
	for i := range dst {
		dst[i] = Dot(a.Row(i), b.Row(i))
	}
}
