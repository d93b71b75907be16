package regime

import (
	"math"
	"slices"
	"testing"
)

func TestTailsMatchTheLogarithm(t *testing.T) {
	for n := range 40 {
		energy, narrow, gate := make([]float64, n), make([]float32, n), make([]float32, n)
		for i := range energy {
			energy[i] = math.Pow(2.7, float64(i-8))
			narrow[i], gate[i] = float32(energy[i]), float32(i)
		}
		sums, odds, best := slices.Repeat([]float64{3}, n), make([]float32, n), slices.Repeat([]float32{-9}, n)
		addTailLogs(sums, energy, -2)
		logOdds(odds, best, narrow, gate, 3, -2)
		for i, e := range energy {
			one := 3 - 2*math.Log1p(e/competingTails)
			both := one - 2*math.Log1p(float64(i)/competingTails)
			if math.Abs(sums[i]-one) > 2e-4 || math.Abs(float64(odds[i])-both) > 2e-4 || best[i] != max(-9, odds[i]) {
				t.Fatalf("%d of %d: got %v and %v with best %v, want %v and %v", i, n, sums[i], odds[i], best[i], one, both)
			}
		}
	}
}
