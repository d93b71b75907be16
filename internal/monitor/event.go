package monitor

import "math"

// A Kind is the shape of an event.
type Kind int

// The kinds of event.
const (
	Bias Kind = iota
	Drift
	Stuck
	Noise
	Spike
	Change // of the plant, not of a sensor
)

// An Event is a stretch of rows with one cause.
type Event struct {
	Kind Kind
	// Sensor is to blame, unless there is a Rival. For a Change it is the
	// sensor in which the change showed most.
	Sensor int
	Rival  int // a sensor that may as well be the wrong one, or -1
	// Start is the estimated first row, which can be before the first alarm.
	Start, Alarm, End Mark
	// Size is reading minus estimate in the sensor's unit: the mean of a bias,
	// the latest of a drift, the largest of a spike or a stuck reading, and the
	// standard deviation of noise.
	Size  float64
	Score float64 // the highest
	// Faded says that the reading never came back: the event ended only because
	// by then the sensor could have wandered as far by itself.
	Faded bool
	// Ongoing says that the sensor's latest reading is still part of the event.
	Ongoing bool
}

// quietRows without an alarm end a spike, and three times as many a longer event.
const quietRows = 8

// An episode gathers the rows of one sensor's event.
type episode struct {
	Rows, Quiet              int64
	Start, Alarm, End        Mark
	Sure                     bool    // more than the laws speak against the sensor
	Jumped                   bool    // it began with a jump
	Returned                 bool    // the reading was seen to come back
	Reading                  float64 // the latest
	Stuck, Disputed, Certain int64   // rows
	Rival                    int64
	Score                    float64
	Errors                   errorSums
}

// errorSums describe the errors e of an episode, over their count i and the
// expected values x.
type errorSums struct {
	N, Sum, Squares, Trend float64 // Σ1, Σe, Σe², Σi·e
	Steps, Last, Largest   float64 // Σ(Δe)²
	// Running means for a recalibration.
	X, E, XX, XE, EE float64
}

func (s *errorSums) add(e, x float64) {
	if s.N > 0 {
		s.Steps += square(e - s.Last)
	}
	s.Sum, s.Squares, s.Trend, s.Last = s.Sum+e, s.Squares+e*e, s.Trend+s.N*e, e
	if math.Abs(e) > math.Abs(s.Largest) {
		s.Largest = e
	}
	s.N++
	rate := max(1/s.N, 1.0/128)
	dx, de := x-s.X, e-s.E
	s.X, s.E = s.X+rate*dx, s.E+rate*de
	s.XX, s.XE, s.EE = (1-rate)*(s.XX+rate*dx*dx), (1-rate)*(s.XE+rate*dx*de), (1-rate)*(s.EE+rate*de*de)
}

// shape classifies the errors.
func (e *episode) shape() (Kind, float64) {
	s := &e.Errors
	if 4*e.Stuck > e.Rows {
		return Stuck, s.Largest
	}
	if e.Jumped && (e.End.Row-e.Start.Row < 2 || square(s.Largest) > 0.6*s.Squares) {
		return Spike, s.Largest
	}
	if s.N == 0 {
		return Bias, 0
	}
	mean := s.Sum / s.N
	variance := max(s.Squares/s.N-mean*mean, 0)
	if variance > mean*mean && s.Steps > 0.5*s.N*variance {
		return Noise, math.Sqrt(s.Squares / s.N)
	}
	// rise is that of a straight line through the errors, from first to last.
	rise := 12 * (s.Trend - s.Sum*(s.N-1)/2) / (s.N * (s.N + 1))
	least := 0.4
	if e.Jumped {
		least = 0.8
	}
	if rise*mean > least*mean*mean && rise*rise/12 > 0.3*variance {
		return Drift, mean + rise/2
	}
	return Bias, mean
}

func (e *episode) event(j int) Event {
	event := Event{Sensor: j, Rival: -1, Start: e.Start, Alarm: e.Alarm, End: e.End, Score: e.Score}
	event.Kind, event.Size = e.shape()
	if 4*e.Disputed > e.Rows && !e.Sure {
		event.Rival = int(e.Rival)
	}
	return event
}

// A changeEpisode gathers the rows of a change in the plant.
type changeEpisode struct {
	Rows, Quiet       int64
	Start, Alarm, End Mark
	Grave             bool // there was an upheaval
	Sensor            int64
	Score, Size       float64
}

func (e *changeEpisode) event() Event {
	return Event{Kind: Change, Sensor: int(e.Sensor), Rival: -1, Start: e.Start, Alarm: e.Alarm, End: e.End, Size: e.Size, Score: e.Score}
}

// absorb takes over a sensor's episode, as a first sign of the change.
func (e *changeEpisode) absorb(sign *episode, now Mark) {
	if sign.Rows == 0 || sign.Quiet > 0 && sign.Jumped {
		return
	}
	if e.Rows == 0 {
		*e = changeEpisode{Rows: 1, Start: now, Alarm: now, End: now}
	}
	if sign.Alarm.Row < e.Alarm.Row {
		e.Start, e.Alarm = sign.Alarm, sign.Alarm
	}
	*sign = episode{}
}
