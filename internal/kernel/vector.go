package kernel

import "math"

// In this file dst may be the very same slice as an operand.

// Dot returns Σ x[i]·y[i].
func Dot[T Float](x, y []T) T {
	must(len(x) == len(y))
	var sum T
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

// Axpy sets dst += alpha·x.
func Axpy[T Float](dst []T, alpha T, x []T) {
	must(len(dst) == len(x))
	for i, v := range x {
		dst[i] += alpha * v
	}
}

// Scale sets dst = alpha·x.
func Scale[T Float](dst []T, alpha T, x []T) {
	must(len(dst) == len(x))
	for i, v := range x {
		dst[i] = alpha * v
	}
}

// MulElem sets dst[i] = x[i]·y[i].
func MulElem[T Float](dst, x, y []T) {
	must(len(dst) == len(x) && len(dst) == len(y))
	for i, v := range x {
		dst[i] = v * y[i]
	}
}

// MulAddElem sets dst[i] += x[i]·y[i].
func MulAddElem[T Float](dst, x, y []T) {
	must(len(dst) == len(x) && len(dst) == len(y))
	for i, v := range x {
		dst[i] += v * y[i]
	}
}

// Exp sets dst[i] = exp(x[i]). NaN stays NaN.
func Exp[T Float](dst, x []T) {
	must(len(dst) == len(x))
	for i, v := range x {
		dst[i] = T(math.Exp(float64(v)))
	}
}

// Convert copies x to dst, which may have the other precision.
func Convert[To, From Float](dst []To, x []From) {
	must(len(dst) == len(x))
	for i, v := range x {
		dst[i] = To(v)
	}
}
