package noether

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/noether/noether/internal/monitor"
	"github.com/noether/noether/series"
)

// TrackerConfig steers a [Tracker]. The zero value suits most streams.
type TrackerConfig struct {
	// Sensitivity divides every limit: above 1 there are fewer misses and more
	// false alarms. Zero means 1.
	Sensitivity float64
	// HalfLife, if positive, makes the tracker adapt: it learns half of a change
	// in the relations in this many rows. It never learns from a filled value or
	// a blamed sensor.
	HalfLife int
}

// A Verdict says what a row's alarm means.
type Verdict string

// The verdicts.
const (
	Healthy   Verdict = "healthy"   // no alarm
	Faulty    Verdict = "faulty"    // the suspect is wrong
	Undecided Verdict = "undecided" // the suspect or its rival is wrong
	Changed   Verdict = "changed"   // the plant is not as it was; no sensor is to blame
)

var verdicts = [...]Verdict{monitor.Healthy: Healthy, monitor.Faulty: Faulty, monitor.Undecided: Undecided, monitor.Changed: Changed}

// A Result describes one row. Its sensors are in the order of [Model.Names].
// The tracker's next step overwrites it.
type Result struct {
	// Values holds the readings, with the gaps filled. A sensor that neither the
	// model nor the stream has ever read stays NaN.
	Values []float64
	Filled []bool
	// Low and High bound the 90% intervals. For a reading they equal it.
	Low, High []float64
	// Expected holds what the other sensors and the past suggest for each sensor.
	Expected []float64
	// Blamed marks the readings taken to be wrong. They stay in Values.
	Blamed []bool

	// Score is higher for a worse row, and above 1 exactly if there is an alarm.
	Score   float64
	Alarm   bool
	Verdict Verdict
	Suspect int // the most suspect sensor, on every row
	Rival   int // the other sensor of an Undecided verdict, or -1
	// Ended lists the events that closed with this row, a few rows after their last.
	Ended []Event

	source *monitor.Tracker
}

// Replacement returns what would be filled in for a blamed sensor's reading,
// and its 90% interval.
func (r *Result) Replacement(sensor int) (value, low, high float64) { return r.source.Estimate(sensor) }

// A Tracker follows one stream row by row: it fills gaps and finds faults from
// past and present rows only, in constant memory and without allocating. It is
// not safe for concurrent use, but any number can share a model.
type Tracker struct {
	model  *Model
	inner  *monitor.Tracker
	result Result
}

// ErrOtherModel reports a saved state that belongs to another model.
var ErrOtherModel = monitor.ErrOtherModel

// NewTracker starts a stream.
func (m *Model) NewTracker(cfg TrackerConfig) (*Tracker, error) {
	switch {
	case m.monitor == nil:
		return nil, errors.New("the model was learned for filling only, and has no limits to track a stream by")
	case !(cfg.Sensitivity >= 0) || math.IsInf(cfg.Sensitivity, 1):
		return nil, fmt.Errorf("the sensitivity must be a positive number, not %g", cfg.Sensitivity)
	case cfg.HalfLife < 0:
		return nil, fmt.Errorf("a half-life cannot be %d rows", cfg.HalfLife)
	}
	settings := monitor.Settings{HalfLife: float64(cfg.HalfLife)}
	if cfg.Sensitivity > 0 {
		settings.Threshold = 1 / cfg.Sensitivity
	}
	return &Tracker{model: m, inner: m.monitor.NewTracker(settings), result: Result{Ended: make([]Event, 0, min(len(m.names)+1, 16))}}, nil
}

// noTime stands for the zero time among Unix nanoseconds.
const noTime = math.MinInt64

// Step takes the next row: a reading for each of [Model.Names], NaN if missing.
// From its time and [Model.Step] the tracker sees how many rows are absent; with
// the zero time, the row simply follows the last. If time runs backwards, the
// recent past is forgotten.
func (t *Tracker) Step(row []float64, at time.Time) (*Result, error) {
	if len(row) != len(t.model.names) {
		return nil, fmt.Errorf("the row has %d readings, and the model %d sensors", len(row), len(t.model.names))
	}
	if at.IsZero() {
		return t.step(row, noTime, 0), nil
	}
	now, last, absent := at.UnixNano(), t.inner.Last(), 0
	if step := float64(t.model.step); last.Row >= 0 && last.Time != noTime {
		if wait := float64(now - last.Time); wait < 0 {
			absent = series.Break
		} else if step > 0 && wait > 1.5*step {
			absent = int(min(math.Round(wait/step)-1, math.MaxInt32))
		}
	}
	return t.step(row, now, absent), nil
}

func (t *Tracker) step(row []float64, now int64, absent int) *Result {
	r, ended := t.inner.Step(row, now, absent), t.result.Ended[:0]
	for _, e := range r.Ended {
		ended = append(ended, t.model.event(e))
	}
	t.result = Result{
		r.Values, r.Filled, r.Low, r.High, r.Expected, r.Blamed,
		r.Score, r.Alarm, verdicts[r.Verdict], r.Suspect, r.Rival, ended, t.inner,
	}
	return &t.result
}

// Last returns the number of rows taken so far, and the time of the latest.
func (t *Tracker) Last() (rows int, at time.Time) {
	last := t.inner.Last()
	return int(last.Row) + 1, timeOf(last)
}

// Open returns the events that have not yet been in [Result.Ended], as they stand.
func (t *Tracker) Open() []Event {
	var events []Event
	for _, e := range t.inner.Open() {
		events = append(events, t.model.event(e))
	}
	return events
}

// Accept takes a blamed sensor's present behaviour for its new normal, as after
// a recalibration: the offset, gain or noise that its open event has shown.
// Later fills of it are on the new scale. Accept ends and returns that event.
func (t *Tracker) Accept(sensor string) (Event, error) {
	j, err := find(sensor, t.model.names)
	if err != nil {
		return Event{}, err
	}
	e, ok := t.inner.Accept(j)
	if !ok {
		return Event{}, fmt.Errorf("%q does not stand blamed, so there is nothing to accept", sensor)
	}
	return t.model.event(e), nil
}

// AppendBinary appends all that the tracker remembers, its configuration aside.
// The size is the same after any number of rows.
func (t *Tracker) AppendBinary(data []byte) ([]byte, error) { return t.inner.AppendState(data), nil }

// MarshalBinary is [Tracker.AppendBinary] to a new slice.
func (t *Tracker) MarshalBinary() ([]byte, error) { return t.AppendBinary(nil) }

// UnmarshalBinary restores a saved state into a tracker from [Model.NewTracker],
// which then gives the very results that the saved one would have. It returns
// [ErrOtherModel] if the models differ. After an error the tracker is unchanged.
func (t *Tracker) UnmarshalBinary(data []byte) error {
	if t.inner == nil {
		return errors.New("a state can be restored only into a tracker from NewTracker")
	}
	return t.inner.Restore(data)
}
