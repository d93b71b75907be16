package noether_test

import (
	"math"
	"testing"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/simulate"
)

func TestEvaluateGivesErrorsInTheSensorsUnit(t *testing.T) {
	heavy(t)
	random, step := seeded(1), simulate.Wander(seeded(2), 10)
	log := made(4000, "a b white", func(int) []float64 {
		x := step()
		return []float64{x, 100*x + 5*random.NormFloat64(), 3 * random.NormFloat64()}
	})
	e, err := noether.Evaluate(t.Context(), log.Source(), noether.Config{})
	if err != nil {
		t.Fatal(err)
	}
	if e.LearnedRows != 2800 || e.Rows != 1200 {
		t.Errorf("learned from %d rows and tested on %d", e.LearnedRows, e.Rows)
	}
	for what, ratio := range map[string]float64{
		"b, dead":                  e.Sensors[1].Dead.Error / 5,
		"b's mean":                 e.Sensors[1].Dead.Baseline / 100,
		"white, scattered":         e.Sensors[2].Scattered.Error / 3,
		"white, by straight lines": e.Sensors[2].Scattered.Baseline / (3 * math.Sqrt(1.5)),
		"white, in long gaps":      e.Sensors[2].LongGaps.Error / 3,
	} {
		atMost(t, what+": distance from the true error", math.Abs(ratio-1), 0.2)
	}
}

func TestEvaluateNeverUsesRowsThatWereLearned(t *testing.T) {
	t.Parallel()
	all := simulate.Pump(400, 1)
	model := learn(t, all.Part(0, 200), noether.Config{FillOnly: true})
	for first, learnedRows := range map[int]int{0: 140, 200: 0} {
		e, err := model.Evaluate(t.Context(), all.Part(first, first+200).Source())
		if err != nil || e.LearnedRows != learnedRows || e.Rows != 200-learnedRows {
			t.Errorf("from row %d: %+v, %v", first, e, err)
		}
	}
	_, err := noether.Evaluate(t.Context(), all.Part(0, 10).Source(), noether.Config{})
	wantError(t, err, "10 rows are too few")
}
