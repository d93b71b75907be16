package live

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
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
}

// Use starts the device afresh on a model. It still knows which rows it has seen.
func (d *Device) Use(model *noether.Model, cfg noether.TrackerConfig) error {
	tracker, err := model.NewTracker(cfg)
	if err == nil {
		d.tracker, d.step = tracker, model.Step()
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
	if row.Timed {
		d.seen.add(row.Time)
	}
	return Answer{Status: Taken, Result: result}
}

func (d *Device) inOrder(at, now int64) (refusal Answer, ok bool) {
	latest, started := d.seen.latest()
	if !started {
		return Answer{}, true
	}
	spelled := func() string { return time.Unix(0, latest).UTC().Format(time.RFC3339Nano) }
	if at > latest {
		// One stamp from a faulty clock would make all later rows late. A day
		// allows for local times without a zone.
		const day = int64(24 * time.Hour)
		if at-day > now && float64(at)-float64(latest) > max(float64(day), 100*float64(d.step)) {
			return Notice(Early, "the row's time is in the future, and far from the device's latest, %s", spelled()), false
		}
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

// ParseSpan reads a positive length of time such as 90s, 30min, 12h or 7d.
func ParseSpan(text string) (time.Duration, bool) {
	scale := int64(1)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		text, scale = days+"h", 24
	}
	span, err := time.ParseDuration(strings.NewReplacer("min", "m", "sec", "s", " ", "").Replace(text))
	return time.Duration(int64(span) * scale), err == nil && span > 0 && int64(span) <= math.MaxInt64/scale
}

// ShortestHalfLife is the fewest rows in which a tracker may be asked to adapt.
const ShortestHalfLife = 10

// ParseHalfLife turns a number of rows, or a time, into rows. Empty text is zero.
func ParseHalfLife(text string, step time.Duration) (int, error) {
	rows, err := strconv.Atoi(cmp.Or(text, "0"))
	if err != nil {
		span, ok := ParseSpan(text)
		if !ok {
			return 0, fmt.Errorf("a half-life is a number of rows or a time such as 7d, not %q", text)
		}
		if step == 0 {
			return 0, fmt.Errorf("the model learned from rows without times, so give the half-life in rows, not as %s", text)
		}
		rows = int(min(span/step, math.MaxInt32))
	}
	if text != "" && rows < ShortestHalfLife {
		return 0, fmt.Errorf("a half-life of %s is too short: it must span %d rows or more", text, ShortestHalfLife)
	}
	return rows, nil
}
