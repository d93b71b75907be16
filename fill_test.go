package noether_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/simulate"
)

func TestFillBeatsInterpolation(t *testing.T) {
	heavy(t)
	truth := simulate.Pump(1500, 1)
	for name, c := range map[string]struct {
		holed simulate.Log
		ratio float64
	}{
		"scattered":       {truth.Scatter(0.2, 1), 0.5},
		"runs":            {truth.Hide(func(t, j int) bool { return t/24%10 == j }), 0.25},
		"no complete row": {truth.Hide(func(t, j int) bool { return t%7 == j }).Scatter(0.4, 2), 0.75},
	} {
		atMost(t, name+": error / interpolation's", miss(selfFill(t, c.holed), truth, c.holed)/miss(interpolated(c.holed), truth, c.holed), c.ratio)
	}
}

func TestDeadSensorComesBackAndIsAddedIfAbsent(t *testing.T) {
	heavy(t)
	all := simulate.Pump(3000, 2)
	model, truth := learn(t, all.Part(0, 2000), noether.Config{FillOnly: true}), all.Part(2000, 3000)
	holed := without(truth, "bearing")
	filled := fill(t, model, holed)
	atMost(t, "error", miss(filled, truth, holed), 0.1)

	lacking := simulate.New(truth.Rows(), truth.Names[:6], func(t int) []float64 { return truth.Row(t)[:6] })
	if virtual := fill(t, model, lacking); !slices.Equal(virtual.Names, truth.Names) || !slices.Equal(virtual.Values, filled.Values) {
		t.Error("a sensor that the log lacks differs from an empty one")
	}
}

func TestIntervalsCoverNineInTenAndWidenInLongGaps(t *testing.T) {
	heavy(t)
	const ambient = 5
	all := simulate.Pump(6000, 3)
	model, truth := learn(t, all.Part(0, 3000), noether.Config{FillOnly: true}), all.Part(3000, 6000)
	holed := truth.Scatter(0.1, 3).Hide(func(t, j int) bool { return j >= ambient && t >= 1000 && t < 1200 })
	rows := fillWith(t, model, holed, noether.FillConfig{Intervals: true})
	var covered, gaps, usualWidth float64
	for i, x := range truth.Values {
		if rows.Filled[i] != math.IsNaN(holed.Values[i]) || rows.Low[i] > rows.Values[i] || rows.Values[i] > rows.High[i] {
			t.Fatalf("cell %d: %v in [%v, %v], filled %v", i, rows.Values[i], rows.Low[i], rows.High[i], rows.Filled[i])
		}
		if !rows.Filled[i] || i/7 >= 1000 && i/7 < 1200 {
			continue // one long gap is a single chance
		}
		if gaps++; rows.Low[i] <= x && x <= rows.High[i] {
			covered++
		}
		if i%7 == ambient && i < 7*900 {
			usualWidth = max(usualWidth, rows.High[i]-rows.Low[i])
		}
	}
	atMost(t, "distance of the coverage from 0.9", math.Abs(covered/gaps-0.9), 0.06)
	atMost(t, "widest short gap / long gap", usualWidth/(rows.High[7*1100+ambient]-rows.Low[7*1100+ambient]), 0.7)
}

func TestLaws(t *testing.T) {
	heavy(t)
	random := seeded(1)
	uniform := func() float64 { return 2*random.Float64() - 1 }
	tree := func(int) []float64 {
		x := uniform()
		return []float64{20 + x/10, 1e3 * x * x * x, math.Pow(x, 6), math.Sin(3 * x)}
	}
	links := [][2]string{{"a", "b"}, {"b", "c"}, {"a", "d"}}
	for method, bound := range map[noether.Method]float64{noether.Auto: 0.02, noether.Pairwise: 0.06} {
		model, truth := learn(t, made(1500, "a b c d", tree), noether.Config{Method: method, Links: links, FillOnly: true}), made(300, "a b c d", tree)
		holed := without(truth, "b", "c", "d")
		atMost(t, fmt.Sprint(method, ": tree from its root"), miss(fill(t, model, holed), truth, holed), bound)

		model = learn(t, made(1500, "x y", func(int) []float64 { x := uniform(); return []float64{x, x * x} }), noether.Config{Method: method, FillOnly: true})
		filled := fill(t, model, made(50, "x y", func(t int) []float64 { return []float64{math.NaN(), 0.1 + float64(t)/60} }))
		for row := range filled.Rows() {
			atMost(t, fmt.Sprint(method, ": distance from a root"), math.Abs(math.Abs(filled.Row(row)[0])-math.Sqrt(filled.Row(row)[1])), 0.03)
		}
	}

	product := func(int) []float64 { x, y := uniform(), uniform(); return []float64{x, y, x * y} }
	model, truth := learn(t, made(2000, "a b c", product), noether.Config{FillOnly: true}), made(300, "a b c", product)
	if model.Ordered() {
		t.Error("independent rows were taken to be in order")
	}
	atMost(t, "product", miss(fill(t, model, without(truth, "c")), truth, without(truth, "c")), 0.03)
}

func TestLinksKeepOtherSensorsOut(t *testing.T) {
	t.Parallel()
	random := seeded(2)
	row := func(int) []float64 { x := random.NormFloat64(); return []float64{x, x, random.NormFloat64()} }
	model := learn(t, made(300, "a twin other", row), noether.Config{Links: [][2]string{{"a", "other"}}, FillOnly: true})
	filled := fill(t, model, made(2, "a twin other", func(t int) []float64 { return []float64{math.NaN(), float64(4*t - 2), 0} }))
	if filled.Row(0)[0] != filled.Row(1)[0] {
		t.Errorf("a sensor without a link moved the fill from %v to %v", filled.Row(0)[0], filled.Row(1)[0])
	}
}

func TestRareLabValueBehindADelay(t *testing.T) {
	heavy(t)
	random := seeded(3)
	var steps []func() float64
	for range 12 {
		steps = append(steps, simulate.Wander(random, 8))
	}
	var past []float64
	truth := made(5000, "a b c d e f g h i j k l lab", func(t int) []float64 {
		var row []float64
		for _, step := range steps {
			row = append(row, step())
		}
		past = append(past, row[4])
		return append(row, past[max(0, t-17)]-row[1]+0.05*random.NormFloat64())
	})
	holed := truth.Hide(func(t, j int) bool { return j == 12 && t%50 != 0 })
	model := learn(t, holed, noether.Config{FillOnly: true})
	atMost(t, "error", miss(fill(t, model, holed), truth, holed), 0.1)
	if delays := model.Describe().Delays; !slices.Equal(delays, []noether.Delay{{Sensor: "lab", Follows: "e", Rows: 17}}) {
		t.Errorf("delays = %v", delays)
	}
}

func TestFindsThePeriod(t *testing.T) {
	t.Parallel()
	periods := learn(t, simulate.Pump(1000, 4), noether.Config{FillOnly: true}).Describe().Periods
	if len(periods) != 1 || math.Abs(periods[0].Rows-simulate.PumpDay) > 2 || slices.Contains(periods[0].Sensors, "valve") {
		t.Errorf("periods = %v", periods)
	}
}

func TestFollowsADriftingRelation(t *testing.T) {
	heavy(t)
	const flow = 2
	all := simulate.Pump(4000, 5)
	model := learn(t, all.Part(0, 2000), noether.Config{FillOnly: true})
	errorOn := func(truth simulate.Log) float64 {
		holed := truth.Hide(func(t, j int) bool { return j == flow && t/20%8 == 3 })
		return miss(fill(t, model, holed), truth, holed)
	}
	worn := all.Part(2000, 4000).Map(func(_, j int, x float64) float64 {
		if j == flow {
			return 0.85 * x
		}
		return x
	})
	// The old relation would put the flow about one deviation too high.
	atMost(t, "error on a worn pump", errorOn(worn), 0.2)
}

func TestWideLog(t *testing.T) {
	heavy(t)
	truth := simulate.Wide(800, 80, 6)
	holed := truth.Scatter(0.2, 6)
	atMost(t, "error / interpolation's", miss(selfFill(t, holed), truth, holed)/miss(interpolated(holed), truth, holed), 0.35)
}

func TestOnlyAndMaxGap(t *testing.T) {
	t.Parallel()
	holed := simulate.Pump(300, 7).Hide(func(t, j int) bool { return j < 2 && (t >= 50 && t < 53 || t >= 100 && t < 104) })
	model := learn(t, holed, noether.Config{FillOnly: true})
	var marks []bool
	summary, err := model.Fill(t.Context(), holed.Source(), noether.FillConfig{Only: []string{"valve"}, MaxGap: 3}, func(rows noether.Rows) error {
		marks = append(marks, rows.Filled...)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for i, filled := range marks {
		if want := i%7 == 1 && i/7 >= 50 && i/7 < 53; filled != want {
			t.Errorf("row %d, sensor %d: filled = %v", i/7, i%7, filled)
		}
	}
	if s := summary.Sensors[1]; s.Missing != 7 || s.Filled != 3 || s.LongestGap != 4 || s.Error <= 0 || s.Weak {
		t.Errorf("summary = %+v", s)
	}
}

func TestSaysWhenASensorCannotBeTold(t *testing.T) {
	t.Parallel()
	random := seeded(8)
	all := made(900, "a twin loner", func(int) []float64 { x := random.NormFloat64(); return []float64{x, 2 * x, random.NormFloat64()} })
	summary, err := learn(t, all, noether.Config{FillOnly: true}).Fill(t.Context(), all.Scatter(0.05, 8).Source(), noether.FillConfig{}, func(noether.Rows) error { return nil })
	if err != nil || summary.Sensors[0].Weak || !summary.Sensors[2].Weak {
		t.Errorf("summary = %+v, %v", summary, err)
	}
}
