package live

import (
	"errors"
	"fmt"
	"time"

	"github.com/noether/noether"
)

// A Status says what became of a line.
type Status string

// Taken is the status of a row that has a result. A line of any other status
// gets a notice.
const (
	Taken     Status = "taken"
	Malformed Status = "malformed"
	Late      Status = "late"     // older than the device's latest row
	Repeated  Status = "repeated" // its time has been seen
	Early     Status = "early"    // a leap into the future
	Accepted  Status = "accepted" // a sensor's behaviour is the new normal
	Refused   Status = "refused"  // well formed, but not possible
)

// An Answer is the one reply to a line: a result or else a notice.
type Answer struct {
	Status  Status
	Result  *noether.Result // if Taken; the device's next row overwrites it
	Message string          // otherwise
	Line    int             // of the input, from 1; zero if there is none
	// Received, if set, is the Unix time in nanoseconds that a notice gives as
	// the line's arrival.
	Received int64
	// Pace, if set, is the time between the device's rows. It comes once for a run
	// of rows at another rate than the model learned from.
	Pace time.Duration
}

// Notice returns an answer without a result.
func Notice(status Status, format string, args ...any) Answer {
	return Answer{Status: status, Message: fmt.Sprintf(format, args...)}
}

// A Device is the state of one stream of rows.
type Device struct {
	tracker *noether.Tracker
	step    time.Duration
	seen    history
	offPace int  // rows in a run; it changes no answer, and is not stored
	unset   bool // its first row was far ahead; no device that is stored has one
}

// Use starts the device afresh on a model. It still knows which rows it has seen.
func (d *Device) Use(model *noether.Model, cfg noether.TrackerConfig) error {
	tracker, err := model.NewTracker(cfg)
	if err == nil {
		d.tracker, d.step, d.offPace = tracker, model.Step(), 0
	}
	return err
}

// Take answers a line that arrived at the Unix time now, in nanoseconds. A line
// that is not taken or accepted leaves the device as it was.
func (d *Device) Take(row *Row, now int64) Answer {
	if row.Err != nil {
		return Answer{Status: Malformed, Message: row.Err.Error()}
	}
	if row.Accept != "" {
		event, err := d.tracker.Accept(row.Accept)
		if err != nil {
			return Notice(Refused, "cannot accept: %.500s", err)
		}
		return Notice(Accepted, "the %s of %q, of size %.4g, now counts as normal", event.Kind, row.Accept, event.Size)
	}
	var at time.Time
	if row.Timed {
		if answer, ok := d.inOrder(row.Time, now); !ok {
			return answer
		}
		at = time.Unix(0, row.Time)
	}
	result, err := d.tracker.Step(row.Values, at)
	if err != nil {
		return Answer{Status: Malformed, Message: err.Error()}
	}
	answer := Answer{Status: Taken, Result: result}
	if row.Timed {
		d.unset = d.unset || d.StartsAhead(row, now)
		answer.Pace = d.pace(row.Time)
		d.seen.add(row.Time)
	}
	return answer
}

// pace returns the wait before a row if enough in a run were far from the model's step.
func (d *Device) pace(at int64) time.Duration {
	const enough, far = 20, 1.5
	latest, started := d.seen.latest()
	ratio := float64(at-latest) / float64(d.step)
	if !started || d.step == 0 || ratio <= far && ratio >= 1/far {
		d.offPace = 0
	} else if d.offPace++; d.offPace == enough {
		return time.Duration(at - latest)
	}
	return 0
}

// A day allows for local times without a zone. A year ahead is a clock that is not set.
const (
	day  = int64(24 * time.Hour)
	year = 365 * day
)

// StartsAhead tells whether a row would be the device's first, and is over a year
// in the future. [Device.Take] takes it, but goes back when a row of the present
// comes, so whoever keeps results in the order of their times must refuse it.
func (d *Device) StartsAhead(row *Row, now int64) bool {
	_, started := d.seen.latest()
	return !started && row.Err == nil && row.Accept == "" && row.Timed && row.Time > now+year
}

func (d *Device) inOrder(at, now int64) (refusal Answer, ok bool) {
	latest, started := d.seen.latest()
	if !started {
		return Answer{}, true
	}
	spelled := func() string { return time.Unix(0, latest).UTC().Format(time.RFC3339Nano) }
	if at > latest {
		// One stamp from a faulty clock would make all later rows late.
		if at-day > now && float64(at)-float64(latest) > max(float64(day), 100*float64(d.step)) {
			return Notice(Early, "the row's time is in the future, and far from the device's latest, %s", spelled()), false
		}
		return Answer{}, true
	}
	if d.unset && at <= now+day { // the device's clock has been set
		d.seen, d.unset = history{}, false
		return Answer{}, true
	}
	switch held, known := d.seen.holds(at); {
	case held:
		return Answer{Status: Repeated, Message: "a row of this time already has its result"}, false
	case known:
		return Notice(Late, "the row is older than the device's latest, %s", spelled()), false
	}
	return Notice(Late, "the row is older than the device's latest, %s, and may be a repeat", spelled()), false
}

// AppendState appends all that the device remembers. Whoever stores it gives it
// a version.
func (d *Device) AppendState(data []byte) ([]byte, error) {
	if data = d.seen.append(data); d.tracker == nil {
		return data, nil
	}
	return d.tracker.AppendBinary(data)
}

// Restore takes over a state from [Device.AppendState]. Of a state that another
// model left, or before [Device.Use], only the rows' times carry over.
func (d *Device) Restore(data []byte) error {
	rest, err := d.seen.read(data)
	if err != nil || d.tracker == nil || len(rest) == 0 {
		return err
	}
	if err := d.tracker.UnmarshalBinary(rest); !errors.Is(err, noether.ErrOtherModel) {
		return err
	}
	return nil
}
