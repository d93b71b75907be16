package noether_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/simulate"
	"github.com/noether/noether/series"
)

func TestOddSensorsGetValuesTheyCanTake(t *testing.T) {
	t.Parallel()
	for _, method := range []noether.Method{noether.Auto, noether.Pairwise} {
		step := simulate.Wander(seeded(1), 20)
		truth := made(600, "x twin constant empty switch count capped", func(int) []float64 {
			x := step()
			return []float64{x, x, 5.5, math.NaN(), max(0, math.Copysign(3, x)), math.Round(7 * x), max(-1, min(x, 0.5))}
		})
		holed := truth.Scatter(0.2, 1)
		filled := fill(t, learn(t, holed, noether.Config{Method: method, FillOnly: true}), holed)
		for row := range filled.Rows() {
			r := filled.Row(row)
			if math.IsNaN(r[0]+r[1]) || r[2] != 5.5 || !math.IsNaN(r[3]) || r[4] != 0 && r[4] != 3 || r[5] != math.Round(r[5]) || !(r[6] >= -1 && r[6] <= 0.5) {
				t.Fatalf("%s: row %d = %v", method, row, r)
			}
		}
	}
}

func TestGivenRangeOverrules(t *testing.T) {
	t.Parallel()
	holed := without(simulate.Pump(300, 1), "flow")
	model := learn(t, simulate.Pump(300, 1), noether.Config{Ranges: map[string][2]float64{"flow": {math.Inf(-1), 90}}, FillOnly: true})
	filled, highest := fill(t, model, holed), 0.0
	for row := range filled.Rows() {
		highest = max(highest, filled.Row(row)[2])
	}
	if highest != 90 {
		t.Errorf("highest fill = %v, want the ceiling of 90", highest)
	}
}

func TestRainStaysDry(t *testing.T) {
	heavy(t)
	random := seeded(2)
	cloud := simulate.Wander(random, 10)
	truth := made(3000, "rain humidity", func(int) []float64 {
		c := cloud()
		return []float64{max(0, c-1.2) * random.ExpFloat64(), 60 + 10*c + 3*random.NormFloat64()}
	})
	holed := truth.Hide(func(t, j int) bool { return j == 0 && t/40%5 == 2 })
	filled := selfFill(t, holed)
	var dry, drizzle, wet, found float64
	for i, x := range holed.Values {
		switch rains := min(1, math.Ceil(filled.Values[i])); {
		case !math.IsNaN(x):
		case truth.Values[i] == 0:
			dry, drizzle = dry+1, drizzle+math.Abs(rains)
		default:
			wet, found = wet+1, found+rains
		}
	}
	atMost(t, "share of dry rows with rain", drizzle/dry, 0.05)
	atMost(t, "share of wet rows without", 1-found/wet, 0.6)
}

func TestAngleIsFilledOnTheCircle(t *testing.T) {
	t.Parallel()
	step := simulate.Wander(seeded(3), 50)
	truth := made(1000, "heading", func(int) []float64 { return []float64{math.Mod(720+40*step(), 360)} })
	holed := truth.Scatter(0.2, 3)
	for i, x := range selfFill(t, holed).Values {
		if !(x >= 0 && x < 360) || math.Abs(math.Remainder(x-truth.Values[i], 360)) > 30 {
			t.Errorf("row %d: %v, truly %v", i, x, truth.Values[i])
		}
	}
	if turn := learn(t, holed, noether.Config{Angles: map[string]float64{"heading": noether.NoTurn}, FillOnly: true}).Describe().Sensors[0].Turn; turn != 0 {
		t.Errorf("a sensor said to be no angle has a turn of %v", turn)
	}
}

func TestWildReadingsStayAndSpoilNothing(t *testing.T) {
	heavy(t)
	truth := simulate.Pump(1000, 4)
	holed := truth.Scatter(0.15, 4)
	usual := miss(selfFill(t, holed), truth, holed)
	for _, wild := range []float64{1e7, -1e300, 400} {
		spoiled := holed.Map(func(t, j int, x float64) float64 {
			if t == 500 && j == 2 {
				return wild
			}
			return x
		})
		filled := selfFill(t, spoiled)
		if filled.Row(500)[2] != wild {
			t.Errorf("the reading %v became %v", wild, filled.Row(500)[2])
		}
		atMost(t, "error / usual", miss(filled, truth, spoiled)/usual, 1.1)
	}
}

func TestShutdown(t *testing.T) {
	heavy(t)
	random, all := seeded(5), simulate.Pump(3000, 5)
	sds := deviations(all)
	for _, depth := range []float64{6, 300} {
		truth := all.Part(1500, 3000).Map(func(t, j int, x float64) float64 {
			if t >= 500 && t < 800 {
				return all.Row(0)[j] + sds[j]*(0.02*random.NormFloat64()-depth)
			}
			return x
		})
		holed := truth.Scatter(0.15, 5)
		ratio := func(filled simulate.Log, from, to int) float64 {
			return miss(filled.Part(from, to), truth.Part(from, to), holed.Part(from, to)) /
				miss(interpolated(holed).Part(from, to), truth.Part(from, to), holed.Part(from, to))
		}
		unseen := fill(t, learn(t, all.Part(0, 1500), noether.Config{FillOnly: true}), holed)
		atMost(t, "never seen: error / interpolation's", ratio(unseen, 510, 790), 1.5)
		atMost(t, "learned from: error while running / interpolation's", ratio(selfFill(t, holed), 900, 1500), 0.7)
	}
}

func TestLongGapInACounterIsALineAcrossWindows(t *testing.T) {
	heavy(t)
	random, total := seeded(6), 0.0
	other := simulate.Wander(random, 20)
	truth := made(9000, "counter other", func(int) []float64 { total += random.Float64(); return []float64{total, other()} })
	holed := truth.Hide(func(t, j int) bool { return j == 0 && (t >= 2500 && t < 3700 || t >= 7000 && t < 7050) })
	atMost(t, "error", miss(selfFill(t, holed), truth, holed), 0.02)
}

func TestTotalOutageStaysInTheKnownRange(t *testing.T) {
	heavy(t)
	truth := simulate.Pump(2500, 7)
	holed := truth.Hide(func(t, _ int) bool { return t >= 800 && t < 2000 })
	model := learn(t, holed, noether.Config{FillOnly: true})
	facts := model.Describe().Sensors
	for i, x := range fill(t, model, holed).Values {
		if s := facts[i%7]; !(x >= s.Lowest && x <= s.Highest) {
			t.Fatalf("%s = %v in row %d", s.Name, x, i/7)
		}
	}
}

// marked is a log with marks of absent rows.
type marked struct {
	simulate.Log
	absent []int
}

func (m marked) Layout() series.Layout { return m.Source().Layout() }

func (m marked) Scan(_ context.Context, visit func(series.Block) error) error {
	for t := range m.Rows() {
		if err := visit(series.Block{Rows: 1, Values: m.Row(t), Absent: m.absent[t : t+1]}); err != nil {
			return err
		}
	}
	return nil
}

func TestNoGapIsBridgedAcrossABreak(t *testing.T) {
	t.Parallel()
	step := simulate.Wander(seeded(8), 200)
	model := learn(t, made(1000, "level", func(int) []float64 { return []float64{step()} }), noether.Config{FillOnly: true})
	log := marked{simulate.Log{Names: []string{"level"}, Values: []float64{-1, -1, -1, math.NaN(), 1, 1, 1}}, make([]int, 7)}
	for absent, want := range map[int]float64{0: 0, 2: -0.5, series.Break: -1} {
		log.absent[4] = absent
		rows, err := model.FillAll(t.Context(), log, noether.FillConfig{})
		if err != nil || math.Abs(rows.Values[3]-want) > 0.2 {
			t.Errorf("with %d rows absent the fill is %v, want %v; %v", absent, rows.Values, want, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	log := simulate.Pump(100, 9)
	refusal := func(log simulate.Log, cfg noether.Config) error {
		_, err := noether.Learn(t.Context(), log.Source(), cfg)
		return err
	}
	renamed := func(names ...string) simulate.Log {
		return simulate.Log{Names: slices.Concat(names, log.Names[len(names):]), Values: log.Values}
	}
	wantError(t, refusal(log, noether.Config{Method: "forest"}), `"forest"`)
	wantError(t, refusal(log, noether.Config{Links: [][2]string{{"flow", "Head"}}}), `no sensor "Head"`)
	wantError(t, refusal(log, noether.Config{Ranges: map[string][2]float64{"flow": {2, 1}}}), `"flow"`, "floor")
	wantError(t, refusal(renamed("flow"), noether.Config{}), `two sensors are named "flow"`)
	wantError(t, refusal(without(log, log.Names...), noether.Config{}), "no readings")

	model := learn(t, log, noether.Config{})
	wantError(t, model.Accepts(renamed("Speed").Source().Layout()), `"Speed"`, `"speed"`)
	wantError(t, model.Accepts(renamed("a", "b", "c", "d", "e", "f", "g").Source().Layout()), "none of the model's sensors")
	wantError(t, refusal(renamed("new"), noether.Config{From: model}), `no sensor "new"`)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := model.FillAll(ctx, log.Source(), noether.FillConfig{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled fill gave %v", err)
	}
	full := errors.New("disk full")
	if _, err := model.Fill(t.Context(), simulate.Pump(30000, 9).Source(), noether.FillConfig{}, func(noether.Rows) error { return full }); !errors.Is(err, full) {
		t.Errorf("a failed write gave %v", err)
	}
}
