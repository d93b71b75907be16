package kernel

import (
	"runtime"
	"unsafe"
)

// A strip is the innermost product, c = alpha·a·b or c += alpha·a·b, of at
// most stripWidth columns. Element (i, p) of a is at i*aStride + p*aStep.
type strip[T Float] struct {
	depth                            int // at least 1
	cStride, aStride, aStep, bStride int
	alpha                            T
	add                              form
}

// stripWidth is four AVX-512 vectors, or two of AVX2.
func stripWidth[T Float]() int {
	if active == avx512 {
		return 256 / sizeOf[T]()
	}
	return 64 / sizeOf[T]()
}

// run checks no bounds. If c is one row, it may be a row of b.
func (s *strip[T]) run(c, a, b []T, rows, cols int) {
	if Vectorised() {
		stripAsm(Variant[T](), address(c), address(a), address(b), rows, cols, s.depth,
			s.cStride, s.aStride, s.aStep, s.bStride, float64(s.alpha), int(s.add))
		return
	}
	i := 0
	for ; i+4 <= rows; i += 4 {
		j := 0
		for ; j+4 <= cols; j += 4 {
			if runtime.GOARCH == "amd64" {
				s.halfTile(c[i*s.cStride+j:], &a[i*s.aStride], &b[j])
				s.halfTile(c[(i+2)*s.cStride+j:], &a[(i+2)*s.aStride], &b[j])
			} else {
				s.tile(c[i*s.cStride+j:], &a[i*s.aStride], &b[j])
			}
		}
		for ; j < cols; j++ {
			s.line(c[i*s.cStride+j:], s.cStride, &b[j], s.bStride, &a[i*s.aStride], s.aStep, s.aStride)
		}
	}
	for ; i < rows; i++ {
		j := 0
		for ; j+4 <= cols; j += 4 {
			s.line(c[i*s.cStride+j:], 1, &a[i*s.aStride], s.aStep, &b[j], s.bStride, 1)
		}
		for ; j < cols; j++ {
			var sum T
			for p := range s.depth {
				sum += a[i*s.aStride+p*s.aStep] * b[p*s.bStride+j]
			}
			put(&c[i*s.cStride+j], s.alpha*sum, s.add)
		}
	}
}

// tile computes 4×4 elements, which suits the 32 registers of arm64.
func (s *strip[T]) tile(c []T, a, b *T) {
	var c00, c01, c02, c03, c10, c11, c12, c13, c20, c21, c22, c23, c30, c31, c32, c33 T
	aStride, aStep, bStride := s.aStride, s.aStep, s.bStride
	for left := s.depth; ; a, b = offset(a, aStep), offset(b, bStride) {
		b0, b1, b2, b3 := *b, *offset(b, 1), *offset(b, 2), *offset(b, 3)
		x := *a
		c00, c01, c02, c03 = c00+x*b0, c01+x*b1, c02+x*b2, c03+x*b3
		x = *offset(a, aStride)
		c10, c11, c12, c13 = c10+x*b0, c11+x*b1, c12+x*b2, c13+x*b3
		x = *offset(a, 2*aStride)
		c20, c21, c22, c23 = c20+x*b0, c21+x*b1, c22+x*b2, c23+x*b3
		x = *offset(a, 3*aStride)
		c30, c31, c32, c33 = c30+x*b0, c31+x*b1, c32+x*b2, c33+x*b3
		if left--; left == 0 {
			break // before the pointers leave their arrays
		}
	}
	s.put4(c, 1, c00, c01, c02, c03)
	s.put4(c[s.cStride:], 1, c10, c11, c12, c13)
	s.put4(c[2*s.cStride:], 1, c20, c21, c22, c23)
	s.put4(c[3*s.cStride:], 1, c30, c31, c32, c33)
}

// halfTile computes 2×4 elements. Go multiplies all terms of a step before it
// adds any, so a larger tile would not fit the 15 free registers of x86-64.
func (s *strip[T]) halfTile(c []T, a, b *T) {
	var c00, c01, c02, c03, c10, c11, c12, c13 T
	aStride, aStep, bStride := s.aStride, s.aStep, s.bStride
	for left := s.depth; ; a, b = offset(a, aStep), offset(b, bStride) {
		x := *a
		c00, c01, c02, c03 = c00+x**b, c01+x**offset(b, 1), c02+x**offset(b, 2), c03+x**offset(b, 3)
		if left == 0 {
			break // never taken: it keeps the two rows' products apart
		}
		x = *offset(a, aStride)
		c10, c11, c12, c13 = c10+x**b, c11+x**offset(b, 1), c12+x**offset(b, 2), c13+x**offset(b, 3)
		if left--; left == 0 {
			break
		}
	}
	s.put4(c, 1, c00, c01, c02, c03)
	s.put4(c[s.cStride:], 1, c10, c11, c12, c13)
}

// line computes four elements of a row or a column: the dot products of one
// vector with four others, which lie gap apart.
func (s *strip[T]) line(c []T, cStep int, one *T, oneStep int, four *T, fourStep, gap int) {
	var c0, c1, c2, c3 T
	for p := range s.depth {
		x, y := *offset(one, p*oneStep), offset(four, p*fourStep)
		c0 += x * *y
		c1 += x * *offset(y, gap)
		c2 += x * *offset(y, 2*gap)
		c3 += x * *offset(y, 3*gap)
	}
	s.put4(c, cStep, c0, c1, c2, c3)
}

func (s *strip[T]) put4(c []T, step int, c0, c1, c2, c3 T) {
	put(&c[0], s.alpha*c0, s.add)
	put(&c[step], s.alpha*c1, s.add)
	put(&c[2*step], s.alpha*c2, s.add)
	put(&c[3*step], s.alpha*c3, s.add)
}

func put[T Float](dst *T, value T, f form) {
	if f&add != 0 {
		value += *dst
	}
	*dst = value
}

func offset[T Float](p *T, elements int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(p), elements*int(unsafe.Sizeof(*p))))
}

func mulVecGo[T Float](dst []T, a Matrix[T], x []T) {
	s, i := strip[T]{depth: len(x), alpha: 1}, 0
	for ; i+4 <= len(dst) && len(x) > 0; i += 4 {
		s.line(dst[i:], 1, &x[0], 1, &a.Data[i*a.Stride], 1, a.Stride)
	}
	for ; i < len(dst); i++ {
		dst[i] = Dot(a.Row(i), x)
	}
}
