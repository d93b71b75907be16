package transport_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/transport"
)

// tumbling is the log of a magnetometer that turns about a wandering axis.
func tumbling(rows int, rate float64) transport.Set {
	rng, log := seeded(1), transport.Set{Shape: transport.Vectors(3), Data: []float64{20, 5, 40}}
	axis := normal(rng, 3, rate)
	for i := range rows - 1 {
		floats.AddScaledTo(axis, normal(rng, 3, 0.2*rate), 0.98, axis)
		var next mat.VecDense
		next.MulVec(exponential(spin[:3], axis), mat.NewVecDense(3, log.Item(i)))
		log.Data = append(log.Data, next.RawVector().Data...)
	}
	return noisy(rng, log, 0.2)
}

func formulas(model *transport.Model) []string {
	var all []string
	for _, q := range model.Info().Conserved {
		all = append(all, q.Formula)
	}
	return all
}

func learnSequence(t *testing.T, log transport.Set, want ...string) *transport.Model {
	t.Helper()
	model := must(transport.Learn(t.Context(), must(transport.Sequence(log, 0)), transport.Config{}))
	if got := formulas(model); !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	return model
}

func TestATumblingMagnetometerKeepsItsLength(t *testing.T) {
	log := tumbling(1000, 0.05)
	model := learnSequence(t, log, "x^2 + y^2 + z^2")
	wantNear(t, "value", []float64{model.Info().Conserved[0].At([]float64{1, 2, 2})}, []float64{9}, 0.1)
	wantNote(t, model, "cannot identify")
	if _, err := model.Apply(t.Context(), log, row(1)); model.Len() > 0 || !errors.Is(err, transport.ErrNoOperators) {
		t.Errorf("%d operators from single points in space; Apply gives %v", model.Len(), err)
	}
}

func TestOffsetsGapsAndSpikesLeaveTheLaw(t *testing.T) {
	log := tumbling(1000, 0.05)
	for i := range log.Len() {
		log.Item(i)[1] += 30
	}
	log.Data[50], log.Data[700], log.Data[1501] = math.NaN(), 400, -90
	wantNote(t, learnSequence(t, log, "x^2 + (y - 30)^2 + z^2"), "Left out 1 of 1000")
}

func circle(rate, noise float64, names []string, point func(sin, cos float64) []float64) transport.Set {
	log := transport.Set{Shape: transport.Vectors(len(names)), Names: names}
	for i := range 1500 {
		log.Data = append(log.Data, point(math.Sincos(rate*float64(i)))...)
	}
	return noisy(seeded(2), log, noise)
}

func TestASteadyTurnKeepsHeightAndRadius(t *testing.T) {
	log := circle(0.05, 0.002, []string{"u", "v", "w"}, func(sin, cos float64) []float64 { return []float64{cos, sin, 0.5} })
	wantKinds(t, learnSequence(t, log, "w", "u^2 + v^2"), transport.Rotation)
}

func TestALargeUnitDoesNotDrownASmallOne(t *testing.T) {
	log := circle(0.05, 0.002, []string{"q", "p"}, func(sin, cos float64) []float64 { return []float64{cos, 100 * sin} })
	model := learnSequence(t, log, "q^2 + 0.0001*p^2")
	wantKinds(t, model, transport.Rotation)
	wantNear(t, "matrix", must(model.Matrices())[0].RawMatrix().Data, []float64{0, -0.01, 100, 0}, 2)
	wantNear(t, "quarter turn", model.Trajectory(0, []float64{1, 0}, math.Pi/2, 1)[1], []float64{0, 100}, 2)
}

func TestSlowMotionInNoiseGetsALongerLag(t *testing.T) {
	log := circle(0.005, 0.01, []string{"u", "v"}, func(sin, cos float64) []float64 { return []float64{cos, sin} })
	model := learnSequence(t, log, "u^2 + v^2")
	wantKinds(t, model, transport.Rotation)
	wantNote(t, model, "steps apart")
}

func TestNoPairCrossesABreak(t *testing.T) {
	if n := must(transport.Sequence(tumbling(10, 0.1), 2, 5)).Len(); n != 6 {
		t.Errorf("%d pairs, want 6", n)
	}
}

func TestRigidMotionKeepsDistancesBetweenPoints(t *testing.T) {
	rng := seeded(3)
	before, after := keypoints(normal(rng, 100, 0.1))
	shifts := normal(rng, 200, 10)
	for k := range after.Data {
		after.Data[k] += shifts[k/10*2+k%2]
	}
	model := learn(t, before, after, transport.Config{})
	wantKinds(t, model, transport.Rotation, transport.Shift, transport.Shift)
	if got := formulas(model); !slices.Equal(got, []string{"dx^2 + dy^2 between any two points"}) {
		t.Errorf("got %q", got)
	}
}

func TestGrowthConservesNothing(t *testing.T) {
	rng := seeded(4)
	before, after := movedPairs(rng, transport.Points(4, 3), 100, spin, func() []float64 { return normal(rng, 4, 0.1) })
	if got := formulas(learn(t, before, after, transport.Config{})); got != nil {
		t.Errorf("got %q", got)
	}
}
