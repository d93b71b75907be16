package kernel

import "math"

// In this file dst may be the very same slice as an operand.

// Dot returns Σ x[i]·y[i].
func Dot[T Float](x, y []T) T {
	must(len(x) == len(y))
	if Vectorised() {
		return T(dotAsm(Variant[T](), address(x), address(y), len(x)))
	}
	var s0, s1, s2, s3 T
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		s0, s1, s2, s3 = s0+x[0]*y[0], s1+x[1]*y[1], s2+x[2]*y[2], s3+x[3]*y[3]
	}
	for i, v := range x {
		s0 += v * y[i]
	}
	return (s0 + s1) + (s2 + s3)
}

// Axpy sets dst += alpha·x.
func Axpy[T Float](dst []T, alpha T, x []T) {
	must(len(dst) == len(x))
	if Vectorised() {
		axpyAsm(Variant[T](), address(dst), address(x), len(x), float64(alpha))
		return
	}
	for i, v := range x {
		dst[i] += alpha * v
	}
}

// Scale sets dst = alpha·x.
func Scale[T Float](dst []T, alpha T, x []T) {
	must(len(dst) == len(x))
	if Vectorised() {
		scaleAsm(Variant[T](), address(dst), address(x), len(x), float64(alpha))
		return
	}
	for i, v := range x {
		dst[i] = alpha * v
	}
}

// MulElem sets dst[i] = x[i]·y[i].
func MulElem[T Float](dst, x, y []T) {
	must(len(dst) == len(x) && len(dst) == len(y))
	if Vectorised() {
		mulElemAsm(Variant[T](), address(dst), address(x), address(y), len(x))
		return
	}
	for i, v := range x {
		dst[i] = v * y[i]
	}
}

// MulAddElem sets dst[i] += x[i]·y[i].
func MulAddElem[T Float](dst, x, y []T) {
	must(len(dst) == len(x) && len(dst) == len(y))
	if Vectorised() {
		mulAddElemAsm(Variant[T](), address(dst), address(x), address(y), len(x))
		return
	}
	for i, v := range x {
		dst[i] += v * y[i]
	}
}

// Exp sets dst[i] = exp(x[i]). NaN stays NaN.
func Exp[T Float](dst, x []T) {
	must(len(dst) == len(x))
	if Vectorised() {
		expAsm(Variant[T](), address(dst), address(x), len(x))
		return
	}
	for i, v := range x {
		dst[i] = T(math.Exp(float64(v)))
	}
}

// Convert copies x to dst, which may have the other precision.
func Convert[To, From Float](dst []To, x []From) {
	must(len(dst) == len(x))
	if Vectorised() && sizeOf[To]() != sizeOf[From]() {
		whole := len(x) &^ 7
		convertAsm(Variant[To](), address(dst), address(x), whole)
		dst, x = dst[whole:], x[whole:]
	}
	for i, v := range x {
		dst[i] = To(v)
	}
}
