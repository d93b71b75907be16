package monitor

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/noether/noether/internal/sensor"
)

func (e Event) String() string {
	kind := []string{"bias", "drift", "stuck", "noise", "spike", "change"}[e.Kind]
	return fmt.Sprintf("(%s of %d/%d, rows %d-%d, size %.2f)", kind, e.Sensor, e.Rival, e.Start.Row, e.End.Row, e.Size)
}

// A table is a log, row by row.
type table [][]float64

// simulate makes rows from three slow, independent causes of unit variance.
func simulate(seed uint64, rows int, sensors func(a, b, c float64, noise func() float64) []float64) table {
	random := rand.New(rand.NewPCG(seed, 0))
	var causes [3]float64
	log := make(table, rows)
	for i := range log {
		for k := range causes {
			causes[k] = 0.95*causes[k] + math.Sqrt(1-0.95*0.95)*random.NormFloat64()
		}
		log[i] = sensors(causes[0], causes[1], causes[2], func() float64 { return 0.05 * random.NormFloat64() })
	}
	return log
}

// plant has eight sensors, each of which the others determine.
func plant(a, b, c float64, noise func() float64) []float64 {
	return []float64{
		20 + a + noise(), b + noise(), c + noise(), a + b + noise(),
		10 * (b - c + noise()), a - 0.5*c + noise(), a + b + c + noise(), 0.5*a*a + b + noise(),
	}
}

func pair(a, _, _ float64, noise func() float64) []float64 {
	return []float64{a + noise(), 2*a + noise()}
}

// spoil returns a copy in which sensor j reads fault(i, x) in the i-th row from start to end.
func (log table) spoil(j, start, end int, fault func(i int, x float64) float64) table {
	spoiled := slices.Clone(log)
	for i := start; i < end; i++ {
		spoiled[i] = slices.Clone(log[i])
		spoiled[i][j] = fault(i-start, log[i][j])
	}
	return spoiled
}

func offset(size float64) func(int, float64) float64 {
	return func(_ int, x float64) float64 { return x + size }
}

var missing = offset(math.NaN())

// history completes the gaps by holding the last value.
func (log table) history(sensors sensor.Set) History {
	h := History{Sensors: sensors, Ordered: true, Readings: slices.Concat(log...)}
	for j := len(sensors); j < len(log[0]); j++ {
		column := make([]float64, len(log))
		for i := range log {
			column[i] = log[i][j]
		}
		h.Sensors = append(h.Sensors, sensor.Describe(column, sensor.Hints{}))
	}
	held, channels := make([]float64, h.Sensors.Channels()), make([]float64, h.Sensors.Channels())
	for i, row := range log {
		h.Sensors.Encode(channels, row)
		for c, x := range channels {
			if known(x) {
				held[c] = x
			}
		}
		h.Completed, h.Run = append(h.Completed, held...), append(h.Run, i)
	}
	return h
}

func mustLearn(t testing.TB, h History, config Config) *Model {
	t.Helper()
	m, err := Learn(t.Context(), h, config)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func (log table) learn(t testing.TB) *Model {
	t.Helper()
	return mustLearn(t, log.history(nil), Config{})
}

// watch returns the events of the log, and the verdict of each row.
func (log table) watch(tracker *Tracker) (events []Event, verdicts []Verdict) {
	for _, row := range log {
		result := tracker.Step(row, 0, 0)
		events, verdicts = append(events, result.Ended...), append(verdicts, result.Verdict)
	}
	return append(events, tracker.Open()...), verdicts
}

func (log table) events(m *Model) []Event {
	events, _ := log.watch(m.NewTracker(Settings{}))
	return events
}

// fillError shows the holed log to the tracker, and returns the root mean
// square error of its fills and the share of them inside their intervals.
func (log table) fillError(tracker *Tracker, holed table) (rms, covered float64) {
	n := 0.0
	for i, row := range holed {
		result := tracker.Step(row, 0, 0)
		for j, truth := range log[i] {
			if result.Filled[j] {
				n, rms = n+1, rms+square(tracker.model.sensors[j].Difference(result.Values[j], truth))
				if result.Low[j] <= truth && truth <= result.High[j] {
					covered++
				}
			}
		}
	}
	return math.Sqrt(rms / n), covered / n
}

func (log table) scatterGaps(share float64) table {
	random := rand.New(rand.NewPCG(7, 7))
	for j := range log[0] {
		log = log.spoil(j, 0, len(log), func(_ int, x float64) float64 {
			if random.Float64() < share {
				return math.NaN()
			}
			return x
		})
	}
	return log
}

func share(verdicts []Verdict, want Verdict) float64 {
	n := 0.0
	for _, verdict := range verdicts {
		if verdict == want {
			n++
		}
	}
	return n / float64(len(verdicts))
}
