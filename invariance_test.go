package noether_test

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/property"
	"github.com/noether/noether/internal/simulate"
)

// A restatement is the same log in another unit, origin and column order.
type restatement struct {
	order        []int
	unit, offset float64
}

func drawRestatement(t *rapid.T) restatement {
	return restatement{
		rapid.Permutation([]int{0, 1, 2, 3}).Draw(t, "order"),
		math.Pow(10, rapid.Float64Range(-9, 9).Draw(t, "unit")),
		rapid.Float64Range(20, 1e4).Draw(t, "offset"),
	}
}

func (r restatement) apply(log simulate.Log) simulate.Log {
	moved := log.Map(func(t, j int, _ float64) float64 { return (log.Row(t)[r.order[j]] + r.offset) * r.unit })
	moved.Names = nil
	for _, j := range r.order {
		moved.Names = append(moved.Names, log.Names[j])
	}
	return moved
}

func (r restatement) undo(moved simulate.Log) simulate.Log {
	return moved.Map(func(t, j int, _ float64) float64 { return moved.Row(t)[slices.Index(r.order, j)]/r.unit - r.offset })
}

func TestUnitsOffsetsAndColumnOrderChangeNoJob(t *testing.T) {
	truth := simulate.Wide(300, 4, 1)
	holed := truth.Scatter(0.15, 1)
	filling := func(cfg noether.Config, how noether.FillConfig) func(*testing.T, simulate.Log) simulate.Log {
		return func(t *testing.T, log simulate.Log) simulate.Log {
			return simulate.Log{Names: log.Names, Values: fillWith(t, learn(t, log, cfg), log, how).Values}
		}
	}
	for name, c := range map[string]struct {
		log simulate.Log
		job func(*testing.T, simulate.Log) simulate.Log
	}{
		"fill":     {holed, filling(noether.Config{}, noether.FillConfig{})},
		"causal":   {holed, filling(noether.Config{}, noether.FillConfig{Causal: true})},
		"pairwise": {holed, filling(noether.Config{Method: noether.Pairwise}, noether.FillConfig{})},
		"denoise": {truth, func(t *testing.T, log simulate.Log) simulate.Log {
			return denoise(t, learn(t, log, noether.Config{}), log)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			want := c.job(t, c.log)
			property.Check(t, 5, func(rt *rapid.T) {
				r := drawRestatement(rt)
				if d := distance(r.undo(c.job(t, r.apply(c.log))), want); !(d < 1e-4) {
					rt.Fatalf("the result moved by %v deviations", d)
				}
			})
		})
	}
}

func TestEventsSurviveRestatingAndSaving(t *testing.T) {
	whole := simulate.Wide(900, 4, 1)
	history := whole.Part(0, 600)
	faulty := whole.Part(600, 900).Map(func(t, j int, x float64) float64 {
		if j == 2 && t >= 100 && t < 160 {
			return x + 4*deviations(history)[j]
		}
		return x
	})
	events := func(model *noether.Model, log simulate.Log) []noether.Event {
		found, err := model.Check(t.Context(), log.Source(), noether.CheckConfig{}, nil)
		if err != nil || len(found) == 0 {
			t.Fatalf("no event was found: %v", err)
		}
		return found
	}
	live := learn(t, history, noether.Config{})
	want, file := events(live, faulty), saved(t, live)
	loaded, err := noether.Read(bytes.NewReader(file), int64(len(file)))
	if err != nil || !reflect.DeepEqual(events(loaded, faulty), want) {
		t.Fatalf("the saved model finds other events: %v", err)
	}
	property.Check(t, 5, func(rt *rapid.T) {
		r := drawRestatement(rt)
		got := events(learn(t, r.apply(history), noether.Config{}), r.apply(faulty))
		if !slices.EqualFunc(got, want, func(a, b noether.Event) bool {
			return a.Sensor == b.Sensor && a.Kind == b.Kind && a.AlarmRow == b.AlarmRow && a.EndRow == b.EndRow
		}) {
			rt.Fatalf("got %+v, want %+v", got, want)
		}
	})
}
