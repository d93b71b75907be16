package transport_test

import (
	"math"
	"math/cmplx"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
	"pgregory.net/rapid"

	"github.com/noether/noether/internal/property"
	"github.com/noether/noether/transport"
)

func TestMixedMotionsOfPointsArePulledApart(t *testing.T) {
	rng := seeded(1)
	before, after := movedPairs(rng, transport.Points(4, 3), 400, spin, func() []float64 { return sparse(rng, 2, 0.2, 0.2, 0.2, 0.2) })
	model := learn(t, before, noisy(rng, after, 0.005), transport.Config{})
	wantKinds(t, model, transport.Rotation, transport.Rotation, transport.Rotation, transport.Scale)
	for m, op := range must(model.Matrices()) {
		wantNear(t, "operator", op.RawMatrix().Data, spin[m].RawMatrix().Data, 0.02)
	}
}

func TestInferenceFindsLargeRotations(t *testing.T) {
	rng, model := seeded(2), must(transport.FromMatrices(spin[:3]))
	var want []float64
	before, after := movedPairs(rng, transport.Points(5, 3), 100, spin[:3], func() []float64 {
		c := mat.NewVecDense(3, normal(rng, 3, 1))
		c.ScaleVec(0.97*math.Pi*rng.Float64()/c.Norm(2), c)
		want = append(want, c.RawVector().Data...)
		return c.RawVector().Data
	})
	c := must(model.Infer(t.Context(), before, after, 0))
	wantNear(t, "moved", must(model.Apply(t.Context(), before, c)).Data, after.Data, 1e-4)
	wantNear(t, "coefficients", c.RawMatrix().Data, want, 1e-4)
}

func TestNumberOfRandomOperatorsIsFound(t *testing.T) {
	skipIfShort(t)
	rng := seeded(3)
	want := randomOperators(rng, 7, 14)
	before, after := movedPairs(rng, transport.Vectors(14), 700, want, func() []float64 { return sparse(rng, 2, 1, 1, 1, 1, 1, 1, 1) })
	wantOperators(t, learn(t, before, noisy(rng, after, 0.005), transport.Config{}), want, 0.99)
}

func TestLargeStepsGiveExactOperators(t *testing.T) {
	rng := seeded(4)
	before, after := movedPairs(rng, transport.Points(6, 3), 100, spin[:3], func() []float64 { return normal(rng, 3, 0.6) })
	wantOperators(t, learn(t, before, after, transport.Config{}), spin[:3], 0.9999)
}

func TestWrongPairsAreSetAside(t *testing.T) {
	rng := seeded(5)
	before, after := movedPairs(rng, transport.Points(6, 3), 300, spin, func() []float64 { return sparse(rng, 2, 0.2, 0.2, 0.2, 0.2) })
	copy(after.Data, normal(rng, 15*18, 1))
	model := learn(t, before, noisy(rng, after, 0.005), transport.Config{})
	wantOperators(t, model, spin, 0.9995)
	wantNote(t, model, "Set aside 5%")
}

// keypoints turns points about (320, 240).
func keypoints(angles []float64) (before, after transport.Set) {
	before = transport.Set{Shape: transport.Points(5, 2), Data: normal(seeded(6), 10*len(angles), 100)}
	after = transport.Set{Shape: before.Shape}
	for k := 0; k < len(before.Data); k += 2 {
		z := complex(before.Data[k]-320, before.Data[k+1]-240) * cmplx.Rect(1, angles[k/10])
		after.Data = append(after.Data, real(z)+320, imag(z)+240)
	}
	return before, after
}

func TestKeypointsTurnAboutTheirOwnCentre(t *testing.T) {
	rng := seeded(6)
	before, after := keypoints(normal(rng, 200, 0.1))
	model := learn(t, before, noisy(rng, after, 0.1), transport.Config{})
	wantKinds(t, model, transport.Rotation)
	wantNear(t, "centre", model.Info().Operators[0].Centre, []float64{320, 240}, 0.5)
	wantNear(t, "arrow", model.Velocity(0, []float64{420, 240}), []float64{0, 100}, 0.5)
	wantNear(t, "half a turn", model.Trajectory(0, []float64{420, 240}, math.Pi, 8)[8], []float64{220, 240}, 1)
	wantNear(t, "matrix", must(model.Matrices())[0].RawMatrix().Data, []float64{0, -1, 240, 1, 0, -320, 0, 0, 0}, 0.5)
}

// embedded has two operators on 6 values, which lie in a space of n.
func embedded(n int) (before, after transport.Set) {
	rng := seeded(7)
	before, after = movedPairs(rng, transport.Vectors(6), 200, randomOperators(rng, 2, 6), func() []float64 { return sparse(rng, 1, 1, 1) })
	basis := mat.NewDense(6, n, normal(rng, 6*n, 1/math.Sqrt(float64(n))))
	lift := func(s transport.Set) transport.Set {
		var long mat.Dense
		long.Mul(mat.NewDense(s.Len(), 6, s.Data), basis)
		return noisy(rng, transport.Set{Shape: transport.Vectors(n), Data: long.RawMatrix().Data}, 1e-4)
	}
	return lift(before), lift(after)
}

func TestLongVectorsAreLearnedInASubspace(t *testing.T) {
	for n, config := range map[int]transport.Config{768: {Dims: 6}, 140: {}} {
		before, after := embedded(n)
		model := learn(t, before, after, config)
		if model.Len() != 2 || model.Info().Dims != 6 {
			t.Fatalf("%d values: %d operators in %d dimensions", n, model.Len(), model.Info().Dims)
		}
		moved := must(model.Apply(t.Context(), before, must(model.Infer(t.Context(), before, after, 0))))
		wantNear(t, "moved", moved.Data, after.Data, 2e-3)
	}
}

func TestSparsityZeroesIdleCoefficients(t *testing.T) {
	rng, model := seeded(8), must(transport.FromMatrices(spin))
	before, after := movedPairs(rng, transport.Points(8, 3), 1, spin, func() []float64 { return []float64{0, 0.5, 0, 0} })
	c := must(model.Infer(t.Context(), before, noisy(rng, after, 0.01), 0.2)).RawRowView(0)
	if c[0] != 0 || c[2] != 0 || c[3] != 0 || c[1] < 0.45 || c[1] >= 0.5 {
		t.Errorf("got %v", c)
	}
}

// Where no coefficient fits, the halfway objective has another minimum than the paper's.
func TestInferenceEndsAtTheMinimumOfTheExactObjective(t *testing.T) {
	rng := seeded(9)
	operators := randomOperators(rng, 2, 5)
	model := must(transport.FromMatrices(operators))
	before, after := movedPairs(rng, transport.Vectors(5), 20, operators, func() []float64 { return normal(rng, 2, 1) })
	after = noisy(rng, after, 0.2)
	c := must(model.Infer(t.Context(), before, after, 0))
	for p := range before.Len() {
		cost := func(c []float64) float64 {
			var r mat.VecDense
			r.MulVec(exponential(operators, c), mat.NewVecDense(5, before.Item(p)))
			return math.Pow(floats.Distance(r.RawVector().Data, after.Item(p), 2), 2)
		}
		best := must(optimize.Minimize(optimize.Problem{Func: cost}, c.RawRowView(p), nil, nil))
		if got := cost(c.RawRowView(p)); got > 1.02*best.F {
			t.Errorf("pair %d: cost %g, but %g is near", p, got, best.F)
		}
	}
}

func TestSparsityAndDecayKeepTheOperators(t *testing.T) {
	rng := seeded(10)
	before, after := movedPairs(rng, transport.Points(4, 3), 200, spin, func() []float64 { return sparse(rng, 1, 0.3, 0.3, 0.3, 0.3) })
	after = noisy(rng, after, 0.005)
	plain, shrunk := learn(t, before, after, transport.Config{}), learn(t, before, after, transport.Config{Sparsity: 0.05, Decay: 1e-3})
	wantOperators(t, shrunk, spin, 0.999)
	if a, b := shrunk.Info().Operators[0].Typical, plain.Info().Operators[0].Typical; a > 0.99*b {
		t.Errorf("typical coefficient %g with the weights, %g without", a, b)
	}
}

func TestGradientDescentLearnsARotation(t *testing.T) {
	rng := seeded(11)
	before, after := movedPairs(rng, transport.Points(4, 3), 100, spin[2:3], func() []float64 { return []float64{0.2} })
	model := must(transport.LearnByDescent(t.Context(), must(transport.Paired(before, after)), transport.DescentConfig{Steps: 100}))
	wantOperators(t, model, spin[2:3], 0.999)
}

func TestClassifyPointSetsInAnyPose(t *testing.T) {
	rng, model := seeded(12), must(transport.FromMatrices(spin[:3]))
	examples, queries := movedPairs(rng, transport.Points(6, 3), 10, spin[:3], func() []float64 { return normal(rng, 3, 1) })
	for q, match := range must(model.Classify(t.Context(), examples, queries)) {
		if match.Example != q || match.Distance > 1e-3 {
			t.Errorf("query %d: got %+v", q, match)
		}
	}
}

func TestApplyIsTheExponential(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		rng, n, count := seeded(rapid.Uint64().Draw(t, "seed")), rapid.IntRange(1, 20).Draw(t, "order"), rapid.IntRange(1, 7).Draw(t, "operators")
		shape := transport.Points(rapid.IntRange(0, 3).Draw(t, "points"), n)
		operators, c := randomOperators(rng, count, n), normal(rng, count, rapid.Float64Range(0, 3).Draw(t, "size"))
		before, want := movedPairs(rng, shape, 3, operators, func() []float64 { return c })
		got := must(must(transport.FromMatrices(operators)).Apply(t.Context(), before, row(c...)))
		if off := floats.Distance(got.Data, want.Data, 2); !(off < 1e-9*(1+floats.Norm(want.Data, 2))) {
			t.Fatalf("off by %g", off)
		}
	})
}
