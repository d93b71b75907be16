package noether

import (
	"time"

	"github.com/noether/noether/internal/monitor"
)

// An EventKind is the shape of an [Event].
type EventKind string

// The kinds of event.
const (
	Bias  EventKind = "bias"  // a steady offset
	Drift EventKind = "drift" // an offset that grows
	Stuck EventKind = "stuck" // a reading that has stopped changing
	Noise EventKind = "noise"
	Spike EventKind = "spike" // one or two wrong readings
	// Change is of the plant: a state never seen, or more broken relations than
	// a few faulty sensors explain.
	Change EventKind = "change"
)

var eventKinds = [...]EventKind{
	monitor.Bias: Bias, monitor.Drift: Drift, monitor.Stuck: Stuck,
	monitor.Noise: Noise, monitor.Spike: Spike, monitor.Change: Change,
}

// An Event is a stretch of rows that are wrong for one reason.
type Event struct {
	Kind EventKind `json:"kind"`
	// Sensor is the one to blame, unless there is a Rival. For a Change it is
	// only the one in which the change showed most.
	Sensor string `json:"sensor"`
	// Rival, if set, disagrees with Sensor, and nothing tells which is wrong.
	Rival string `json:"rival,omitempty"`
	// Witnesses are the sensors that contradict Sensor, the strongest first.
	// There are none if only its own past does. The slice must not be changed.
	Witnesses []string `json:"witnesses,omitempty"`

	// Rows count from zero, and the last one belongs to the event. The start is
	// an estimate, and can lie before the first alarm.
	StartRow int `json:"start_row"`
	AlarmRow int `json:"alarm_row"`
	EndRow   int `json:"end_row"`
	// Start and End are the times of those rows, in UTC; zero if unknown.
	Start time.Time `json:"start,omitzero"`
	End   time.Time `json:"end,omitzero"`
	// Ongoing says that the event had not ended with the last row seen.
	Ongoing bool `json:"ongoing,omitempty"`

	// Faded says that the reading never came back: the event ended only because
	// by then the sensor could have wandered as far by itself.
	Faded bool `json:"faded,omitempty"`

	// Size is the reading less its estimate, in the sensor's unit: the mean of a
	// bias, the last of a drift, the largest of a spike or a stuck reading, and
	// the standard deviation of noise. For a Change it is the reading less the
	// sensor's mean.
	Size  float64 `json:"size"`
	Unit  string  `json:"unit,omitempty"`
	Score float64 `json:"score"` // the highest of its rows
}

// Blames reports whether the event finds Sensor's readings wrong.
func (e Event) Blames() bool { return e.Kind != Change && e.Rival == "" }

func (m *Model) event(e monitor.Event) Event {
	event := Event{
		Kind: eventKinds[e.Kind], Sensor: m.names[e.Sensor],
		StartRow: int(e.Start.Row), AlarmRow: int(e.Alarm.Row), EndRow: int(e.End.Row),
		Start: timeOf(e.Start), End: timeOf(e.End),
		Size: e.Size, Unit: m.units[e.Sensor], Score: e.Score, Faded: e.Faded, Ongoing: e.Ongoing,
	}
	if e.Rival >= 0 {
		event.Rival = m.names[e.Rival]
	}
	if event.Blames() {
		event.Witnesses = m.witnesses[e.Sensor]
	}
	return event
}

func timeOf(mark monitor.Mark) time.Time {
	if mark.Row < 0 || mark.Time == noTime {
		return time.Time{}
	}
	return time.Unix(0, mark.Time).UTC()
}
