package lie

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/internal/kernel"
)

func random(rng *rand.Rand, n int, size float64) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = size * rng.NormFloat64()
	}
	return v
}

func reference(a []float64, n int) []float64 {
	var e mat.Dense
	e.Exp(mat.NewDense(n, n, a))
	return e.RawMatrix().Data
}

func eachMatrix(check func(rng *rand.Rand, a []float64, n int)) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{1, 2, 3, 4, 9, 33} {
		for _, size := range []float64{0, 1e-6, 0.1, 1, 6} {
			check(rng, random(rng, n*n, size/math.Sqrt(float64(n))), n)
		}
	}
}

func wantClose(t *testing.T, got, want []float64, tolerance float64) {
	t.Helper()
	if off := floats.Distance(got, want, 2) / floats.Norm(want, 2); !(off <= tolerance) {
		t.Errorf("%d values: relative error %g", len(got), off)
	}
}

func TestExpMatchesGonum(t *testing.T) {
	eachMatrix(func(_ *rand.Rand, a []float64, n int) {
		got := make([]float64, n*n)
		NewExponential(n).Exp(got, a)
		wantClose(t, got, reference(a, n), 1e-11)
	})
}

func TestDerivativeMatchesFiniteDifferences(t *testing.T) {
	eachMatrix(func(rng *rand.Rand, a []float64, n int) {
		const h = 1e-6
		direction := random(rng, n*n, 1)
		at := func(t float64) []float64 {
			return reference(floats.AddScaledTo(make([]float64, n*n), a, t, direction), n)
		}
		want := at(h)
		floats.Sub(want, at(-h))
		floats.Scale(0.5/h, want)
		value, slope := make([]float64, n*n), make([]float64, n*n)
		NewExponential(n).Derivative(value, slope, a, direction)
		wantClose(t, slope, want, 1e-6)
	})
}

func TestActionMatchesGonum(t *testing.T) {
	var action Action
	eachMatrix(func(rng *rand.Rand, a []float64, n int) {
		x, want := random(rng, n, 1), make([]float64, n)
		kernel.MulVec(want, kernel.Wrap(n, n, reference(a, n)), x)
		action.Apply(x, Norm(a, n), 1e-15, func(dst, src []float64) { kernel.MulVec(dst, kernel.Wrap(n, n, a), src) })
		wantClose(t, x, want, 1e-10)
	})
}

func TestExpOfInfinityIsNaN(t *testing.T) {
	got := make([]float64, 1)
	if NewExponential(1).Exp(got, []float64{math.Inf(1)}); !math.IsNaN(got[0]) {
		t.Errorf("got %v", got)
	}
}

func TestExpDoesNotAllocate(t *testing.T) {
	e, a, dst := NewExponential(3), []float64{0, -1, 0, 1, 0, 0, 0, 0, 0}, make([]float64, 9)
	if n := testing.AllocsPerRun(10, func() { e.Exp(dst, a) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}
