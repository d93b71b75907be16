package noether

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/noether/noether/internal/simulate"
)

func biased(log simulate.Log, sensor string, start, end int, size float64) simulate.Log {
	j := slices.Index(log.Names, sensor)
	return log.Map(func(t, k int, x float64) float64 {
		if k == j && t >= start && t < end {
			return x + size
		}
		return x
	})
}

func TestALogThatHoldsAFaultIsCheckedAgainstItsHealthyRows(t *testing.T) {
	if testing.Short() {
		t.Skip("heavy")
	}
	for sensor, size := range map[string]float64{"head": 3, "ambient": 8} {
		src := biased(simulate.Pump(700, 1), sensor, 300, 400, size).Source()
		m, err := LearnHealthy(t.Context(), src, Config{})
		if err != nil {
			t.Fatal(err)
		}
		events, err := m.Check(t.Context(), src, CheckConfig{}, nil)
		if err != nil || len(events) != 1 {
			t.Fatalf("%s: %+v, %v", sensor, events, err)
		}
		if e := events[0]; !e.Blames() || e.Sensor != sensor || e.StartRow != 300 || e.EndRow != 399 || math.Abs(e.Size/size-1) > 0.2 {
			t.Errorf("%s: %+v", sensor, e)
		}
	}
}

func TestHealthySitesAreLeftAlone(t *testing.T) {
	if testing.Short() {
		t.Skip("heavy")
	}
	for name, site := range map[string]func(int, uint64) simulate.Log{
		"weather": simulate.Weather, "batch": simulate.Batch, "metered": simulate.Metered, "assays": simulate.Assays,
	} {
		log := site(4000, 4)
		m, err := Learn(t.Context(), log.Part(0, 2500).Source(), Config{})
		if err != nil {
			t.Fatal(err)
		}
		events, err := m.Check(t.Context(), log.Part(2500, 4000).Source(), CheckConfig{}, nil)
		rows := 0
		for _, e := range events {
			if e.Blames() {
				rows += e.rows()
			}
		}
		if err != nil || rows > 15 {
			t.Errorf("%s: %d readings would be replaced: %+v, %v", name, rows, events, err)
		}
	}
}

func TestTidyEvents(t *testing.T) {
	event := func(kind EventKind, sensor, rival string, start, alarm, end int) Event {
		return Event{Kind: kind, Sensor: sensor, Rival: rival, StartRow: start, AlarmRow: alarm, EndRow: end}
	}
	for name, test := range map[string]struct{ given, want []Event }{
		"noise in pieces": {
			[]Event{event(Spike, "a", "", 10, 10, 10), event(Noise, "a", "", 12, 20, 90), event(Noise, "a", "", 100, 110, 200), event(Spike, "a", "", 900, 900, 900)},
			[]Event{event(Noise, "a", "", 10, 10, 200), event(Spike, "a", "", 900, 900, 900)},
		},
		"blame within a dispute": {
			[]Event{event(Drift, "a", "b", 10, 30, 600), event(Bias, "b", "", 500, 500, 600)},
			[]Event{event(Drift, "a", "b", 10, 30, 600)},
		},
		"a dispute within blame": {
			[]Event{event(Bias, "b", "a", 10, 20, 30), event(Drift, "a", "", 12, 25, 600)},
			[]Event{event(Drift, "a", "", 10, 20, 600)},
		},
		"a step back": {
			[]Event{event(Spike, "a", "", 10, 10, 11), event(Bias, "a", "", 10, 10, 600)},
			[]Event{event(Bias, "a", "", 10, 10, 600)},
		},
	} {
		if got := tidyEvents(test.given); !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
