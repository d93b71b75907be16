package kernel

import (
	"sync"
	"unsafe"
)

// An Arena lends matrices that all end together. A learner that makes many
// short-lived ones then reuses memory that is in the cache, and leaves no garbage.
type Arena struct {
	words []uint64
	used  int // may exceed len(words)
}

var arenas = sync.Pool{New: func() any { return new(Arena) }}

// NewArena returns an empty arena, for use by one goroutine.
func NewArena() *Arena { return arenas.Get().(*Arena) }

// Release ends the arena and every matrix that it has lent.
func (a *Arena) Release() {
	if a.used > len(a.words) {
		a.words = make([]uint64, a.used+a.used/4)
	}
	a.used = 0
	arenas.Put(a)
}

// Lend returns a matrix whose elements have unspecified values.
func Lend[T Float](a *Arena, rows, cols int) Matrix[T] {
	const lineWords = 8
	from, words := a.used, (rows*cols*sizeOf[T]()+7)/8
	a.used += (words + lineWords - 1) / lineWords * lineWords
	if words == 0 || a.used > len(a.words) {
		return New[T](rows, cols)
	}
	return Wrap(rows, cols, unsafe.Slice((*T)(unsafe.Pointer(&a.words[from])), rows*cols))
}
