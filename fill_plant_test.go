package noether_test

import (
	"math"
	"slices"
	"testing"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/simulate"
)

// metered is a wandering load with its energy meter and a status code.
func metered(rows int, codes []float64) simulate.Log {
	random, load, energy := seeded(5), 0.0, 1000.0
	return made(rows, "load current energy status", func(int) []float64 {
		load = 0.98*load + 0.2*random.NormFloat64()
		energy += max(load, 0)
		code := codes[int(float64(len(codes))*(0.5+0.499*math.Tanh(load)))]
		return []float64{load, 2*load + 0.05*random.NormFloat64(), energy, code}
	})
}

func TestTotalsNeverFallAndCodesStayCodes(t *testing.T) {
	t.Parallel()
	codes := []float64{0, 1, 2, 4, 16, 64, 128, 192}
	truth := metered(1500, codes)
	holed := truth.Scatter(0.1, 1).Hide(func(t, j int) bool { return j >= 2 && (t/40%5 == 1 || t > 900 && t < 1200) })
	model := learn(t, holed, noether.Config{FillOnly: true})
	filled := fill(t, model, holed)
	for i := 1; i < filled.Rows(); i++ {
		if before, row := filled.Row(i-1), filled.Row(i); row[2] < before[2] || !slices.Contains(codes, row[3]) {
			t.Fatalf("row %d is %v after %v", i, row, before)
		}
	}
	for i, x := range denoise(t, model, truth).Values {
		if i%4 >= 2 && x != truth.Values[i] {
			t.Fatalf("denoising made %v of %v", x, truth.Values[i])
		}
	}
}

func TestSummaryOwnsUpToAnOutageOfAllSensors(t *testing.T) {
	t.Parallel()
	truth := metered(1500, []float64{0})
	holed := truth.Hide(func(t, _ int) bool { return t >= 600 && t < 900 })
	model := learn(t, holed, noether.Config{FillOnly: true})
	var errors []float64
	for _, intervals := range []bool{false, true} {
		summary, err := model.Fill(t.Context(), holed.Source(), noether.FillConfig{Intervals: intervals}, func(noether.Rows) error { return nil })
		if err != nil {
			t.Fatal(err)
		}
		errors = append(errors, summary.Sensors[0].Error)
	}
	if sd := deviations(truth)[0]; errors[0] < sd/2 || errors[0] > 2*sd || errors[0] != errors[1] {
		t.Errorf("the errors are given as %v, where nothing beats %v", errors, sd)
	}
}

func TestEvaluateInterpolatesAnglesOnTheCircle(t *testing.T) {
	t.Parallel()
	log := made(600, "heading speed", func(t int) []float64 {
		return []float64{math.Mod(360+20*math.Sin(float64(t)/3), 360), math.Cos(float64(t) / 3)}
	})
	e, err := noether.Evaluate(t.Context(), log.Source(), noether.Config{Angles: map[string]float64{"heading": 360}})
	if err != nil {
		t.Fatal(err)
	}
	atMost(t, "interpolation's error", e.Sensors[0].Scattered.Baseline, 5)
}

func TestGapBesideATripFollowsItsRow(t *testing.T) {
	t.Parallel()
	random, load, wear := seeded(3), 0.0, 0.0
	truth := made(2000, "flow head power", func(t int) []float64 {
		load, wear = 0.99*load+0.14*random.NormFloat64(), 0.99*wear+0.14*random.NormFloat64()
		if t%1000 >= 600 && t%1000 < 800 {
			return []float64{0, 0, 0}
		}
		return []float64{50 + 8*load + 0.2*random.NormFloat64(), 30 - 3*load + wear + 0.1*random.NormFloat64(), 12 + 2*load + 0.05*random.NormFloat64()}
	})
	edges := []int{598, 599, 800, 1599, 1800, 1801}
	filled := selfFill(t, truth.Hide(func(t, j int) bool { return j == 1 && slices.Contains(edges, t) }))
	for _, row := range edges {
		atMost(t, "error beside a step of 30", math.Abs(filled.Row(row)[1]-truth.Row(row)[1]), 5)
	}
}

func TestSummaryGivesNoErrorForASensorInAnotherUnit(t *testing.T) {
	t.Parallel()
	truth := metered(300, []float64{0})
	shifted := made(300, "load current energy status", func(t int) []float64 {
		return append([]float64{truth.Row(t)[0] + 273}, truth.Row(t)[1:]...)
	}).Scatter(0.1, 1)
	model := learn(t, truth, noether.Config{FillOnly: true})
	summary, err := model.Fill(t.Context(), shifted.Source(), noether.FillConfig{}, func(noether.Rows) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	if load, current := summary.Sensors[0], summary.Sensors[1]; load.Error != 0 || load.Wild == 0 || current.Error == 0 {
		t.Errorf("the summary has %+v and %+v", load, current)
	}
}
