package noether_test

import (
	"math"
	"testing"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/simulate"
)

func noisy(log simulate.Log, share float64) simulate.Log {
	random, sds := seeded(7), deviations(log)
	return log.Map(func(_, j int, x float64) float64 { return x + share*sds[j]*random.NormFloat64() })
}

func TestDenoiseOnACurve(t *testing.T) {
	heavy(t)
	random := seeded(1)
	truth := made(2000, "a b c d e", func(int) []float64 {
		x := 2*random.Float64() - 1
		return []float64{x, x * x * x, math.Pow(x, 6), math.Sin(3 * x), math.Exp(x)}
	})
	for method, bound := range map[noether.Method]float64{noether.Auto: 0.55, noether.Pairwise: 0.7} {
		model := learn(t, noisy(truth, 0.1), noether.Config{Method: method, FillOnly: true})
		atMost(t, string(method)+": noise left", distance(denoise(t, model, noisy(truth, 0.1)), truth)/0.1, bound)
		model = learn(t, truth, noether.Config{Method: method, FillOnly: true})
		atMost(t, string(method)+": change of a clean log", distance(denoise(t, model, truth), truth), 0.02)
	}
}

func TestDenoiseKeepsAStep(t *testing.T) {
	t.Parallel()
	truth := made(1000, "setpoint wave", func(t int) []float64 {
		return []float64{float64(t/300%2) + 0.1*math.Sin(float64(t)/50), math.Cos(float64(t) / 55)}
	})
	for _, noise := range []float64{0, 0.05} {
		log := noisy(truth, noise)
		clean := denoise(t, learn(t, log, noether.Config{FillOnly: true}), log)
		atMost(t, "error", distance(clean, truth), 0.6*noise+1e-3)
		atMost(t, "loss of the step's height", 1-(clean.Row(300)[0]-clean.Row(299)[0]), 2*noise+0.01)
	}
}

func TestDenoiseLeavesGapsAndLooselyTiedSensors(t *testing.T) {
	t.Parallel()
	random := seeded(2)
	log := made(600, "a b loner", func(int) []float64 {
		x := random.NormFloat64()
		return []float64{x + 0.1*random.NormFloat64(), x + 0.1*random.NormFloat64(), x + random.NormFloat64()}
	}).Scatter(0.05, 2)
	for i, x := range denoise(t, learn(t, log, noether.Config{FillOnly: true}), log).Values {
		if was := log.Values[i]; math.IsNaN(x) != math.IsNaN(was) || i%3 == 2 && !math.IsNaN(x) && x != was {
			t.Fatalf("cell %d went from %v to %v", i, was, x)
		}
	}
}
