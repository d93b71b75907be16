package span

import (
	"context"
	"math/rand/v2"

	"github.com/noether/noether/depth/internal/space"
	"github.com/noether/noether/internal/kernel"
)

// Any clip may as well show its mirror image. A span that holds the mirror
// image of each of its generators should be fitted as such: otherwise each clip
// picks the sign of depth that suits its noise, and together they bend the span.
// Such a span has a basis of operators that the mirror keeps or negates.

// negated reports whether the mirror negates an entry of a generator.
func negated(entry int) bool { return (entry/3 == 2) != (entry%3 == 2) }

// odd reports whether the mirror negates most of an operator.
func odd(op space.Matrix) bool { return op.Dot(conjugate(space.Mirror, op)) < 0 }

// trySymmetric moves to the nearest symmetric span if that fits about as well.
func (s *search) trySymmetric(ctx context.Context, n int) {
	from, f := s.best[n], s.fitters[0]
	from.settleGauge()
	moment := kernel.New[float64](9, 9)
	for _, op := range from.ops {
		kernel.GramAdd(moment, 1, kernel.Wrap(1, 9, op[:]))
	}
	for i := range moment.Data {
		if negated(i/9) != negated(i%9) {
			moment.Data[i] = 0
		} else if negated(i / 9) {
			moment.Data[i] *= 0.9 // so that no eigenvector mixes the two kinds
		}
	}
	next, rng := newFit(s.clips, leading(moment, n)), rand.New(rand.NewPCG(s.Seed, 0))
	next.symmetric, f.ridge = true, s.ridge
	for range 2 {
		next.refit(f, rng)
		next.descend(ctx, f, 10, 0.003)
	}
	if next.refit(f, rng); next.explains() || next.misfit() < 1.5*from.misfit() {
		s.best[n] = next
	}
}

// leading returns the n principal directions of a 9×9 moment.
func leading(moment kernel.Matrix[float64], n int) []space.Matrix {
	_, axes := space.Eigen(moment.Data, 9)
	ops := make([]space.Matrix, n)
	for m := range ops {
		ops[m] = space.Matrix(axes.Row(8 - m))
	}
	return ops
}

// keepSymmetric pins the entries whose change would break the symmetry.
func (s *fit) keepSymmetric(sys system) {
	stiffest := 0.0
	for i := range sys.g {
		stiffest = max(stiffest, sys.h.At(i, i))
	}
	for i := range sys.g {
		if negated(i%9) != odd(s.ops[i/9]) {
			clear(sys.h.Row(i))
			sys.h.View(0, i, sys.h.Rows, 1).Zero()
			sys.h.Set(i, i, stiffest)
			sys.g[i] = 0
		}
	}
}

// invariances counts the changes of the operators that no clip can feel: those
// of the basis and the gauge.
func (s *fit) invariances() int {
	n, odds := len(s.ops), 0
	if !s.symmetric {
		return n*n + 3
	}
	for _, op := range s.ops {
		if odd(op) {
			odds++
		}
	}
	return odds*odds + (n-odds)*(n-odds) + 1
}
