package lie

import (
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
)

const (
	// substepNorm keeps the terms of a substep small enough not to cancel.
	substepNorm = 4
	maxTerms    = 60
)

// An Action computes exp(A)·x from products with A alone, which is far cheaper
// than exp(A) when A is large or x is a batch with one A for each row. The zero
// value is ready, and belongs to one goroutine.
type Action struct{ term, next []float64 }

// Substeps is the number of equal parts in which an A of the given 2-norm is
// applied.
func Substeps(norm float64) int { return max(1, int(math.Ceil(norm/substepNorm))) }

// Apply replaces x by exp(A)·x, where times sets dst = A·src. Norm is a finite
// estimate of the 2-norm of A, and sets the work. The series ends at a term
// whose length is below tolerance times that of x.
func (a *Action) Apply(x []float64, norm, tolerance float64, times func(dst, src []float64)) {
	a.term = slices.Grow(a.term[:0], len(x))[:len(x)]
	a.next = slices.Grow(a.next[:0], len(x))[:len(x)]
	substeps := Substeps(norm)
	for range substeps {
		small := tolerance * tolerance * kernel.Dot(x, x)
		copy(a.term, x)
		for k := 1; k <= maxTerms; k++ {
			times(a.next, a.term)
			kernel.Scale(a.term, 1/float64(k*substeps), a.next)
			kernel.Axpy(x, 1, a.term)
			if !(kernel.Dot(a.term, a.term) > small) { // also true for NaN
				break
			}
		}
	}
}
