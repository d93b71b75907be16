package kernel

import (
	"sync"
	"unsafe"
)

//go:generate go run -C gen .

// An instructionSet is a family of kernels. The values are those that the
// generated functions expect for float64; float32 adds one.
type instructionSet int

const (
	avx512   instructionSet = 0
	avx2     instructionSet = 2
	portable instructionSet = 4
)

// active is the family in use. Only tests change it.
var active = detect()

// Vectorised reports whether generated assembly may be called.
func Vectorised() bool { return hasAssembly && active != portable }

// Variant is the first argument of every generated function.
func Variant[T Float]() int { return int(active) + 8/sizeOf[T]() - 1 }

func sizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

func address[T Float](x []T) *byte { return (*byte)(unsafe.Pointer(unsafe.SliceData(x))) }

// A scratch is reusable memory for either precision.
type scratch struct{ words []uint64 }

// Each use has its own pool, so that a buffer keeps to one range of sizes.
var stripPool, inversePool sync.Pool

// borrow returns n elements of unspecified value, and what to put back in the pool.
func borrow[T Float](pool *sync.Pool, n int) ([]T, *scratch) {
	s, ok := pool.Get().(*scratch)
	if words := (n*sizeOf[T]() + 7) / 8; !ok || len(s.words) < words {
		const pageWords = 512 // whole pages come aligned to cache lines
		s = &scratch{make([]uint64, (words/pageWords+1)*pageWords)}
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&s.words[0])), n), s
}
