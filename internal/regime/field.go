package regime

import (
	"math"
	"sync"

	"github.com/noether/noether/internal/kernel"
)

// Units follow Student-t laws, so that a jump or a spike counts for less than
// its square. These are their degrees of freedom.
const (
	competingTails = 8  // when they compete for a row
	weighingTails  = 25 // when a row is weighed against other rows
)

// A Field is a set of units made ready to judge rows. It is safe for
// concurrent use.
type Field struct {
	stack *Stack
	sums  Sums
	// An adapted field has added earlierShare of the earlier one's sums.
	earlier      *Field
	earlierShare float64
	uses         [][]use
	links        []*localLink // nil for an empty unit

	// Stacked over units: what whitens a row given its context, and what
	// whitens the near context, by which a unit knows its own ground.
	predict, gate  kernel.Matrix[float32]
	bias, gateBias []float64 // logarithms of the constants of the joint and the gate's density

	// The pooled unit's link for each length of context, for rows whose
	// context is cut short.
	short []func() *localLink
}

// A localLink gives a row's energy |A·z|² = zᵀQz.
type localLink struct {
	at        Matrix // Aᵀ
	precision func() Matrix
}

func newLocalLink(at Matrix) *localLink {
	return &localLink{at, sync.OnceValue(func() Matrix {
		q := kernel.New[float64](at.Rows, at.Rows)
		kernel.MulTB(q, at, at)
		return q
	})}
}

// NewField prepares the units that sums describe.
func NewField(stack *Stack, sums Sums) *Field {
	size, channels, present := stack.Size(), stack.Channels, stack.present()
	f := &Field{
		stack: stack, sums: sums, uses: stack.uses(),
		links: make([]*localLink, len(sums)), bias: make([]float64, len(sums)), gateBias: make([]float64, len(sums)),
		predict: kernel.New[float32](len(sums)*channels, size),
	}
	near := stack.within(1)
	gated := near - 1
	if len(sums) == 1 {
		gated = 0
	}
	f.gate = kernel.New[float32](len(sums)*gated, near)
	all := units(stack, sums, stack.shrink())
	for k, u := range all {
		if u.share == 0 {
			f.bias[k], f.gateBias[k] = math.Inf(-1), math.Inf(-1)
			continue
		}
		at, logDet := u.innovation(present, channels, present)
		f.links[k] = newLocalLink(at)
		transposeInto(f.predict, k*channels, at)
		f.bias[k], f.gateBias[k] = math.Log(u.share)+logDet, math.Log(u.share)
		if gated > 0 {
			at, logDet = u.innovation(1, gated, 1)
			transposeInto(f.gate, k*gated, at)
			f.bias[k], f.gateBias[k] = f.bias[k]+logDet, f.gateBias[k]+logDet
		}
	}

	pooled := sync.OnceValue(func() unit {
		if len(sums) == 1 {
			return all[0]
		}
		return units(stack, sums.Pooled(), 0)[0]
	})
	f.short = make([]func() *localLink, present+1)
	for known := range f.short {
		f.short[known] = sync.OnceValue(func() *localLink {
			u := pooled()
			at, _ := u.innovation(present, channels, known)
			return newLocalLink(at)
		})
	}
	return f
}

func transposeInto(dst kernel.Matrix[float32], top int, at Matrix) {
	for i := range at.Rows {
		for j, x := range at.Row(i) {
			dst.Set(top+j, i, float32(x))
		}
	}
}

// Units counts the units.
func (f *Field) Units() int { return len(f.links) }

// Span is the longest lag that the field reads.
func (f *Field) Span() int { return f.stack.Span() }
