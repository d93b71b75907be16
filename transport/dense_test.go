package transport_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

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
