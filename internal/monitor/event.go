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
}

// quietRows without an alarm end an event.
const quietRows = 8

// An episode gathers the rows of one sensor's event.
type episode struct {
	Rows, Quiet       int64
	Start, Alarm, End Mark
	Sure              bool  // more than the laws speak against the sensor
	Jumped            bool  // it began with a jump
	Stuck, Disputed   int64 // rows
	Rival             int64
	Score             float64
	Errors            errorSums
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
	if s.N == 0 || e.Jumped && (e.End.Row-e.Start.Row < 2 || square(s.Largest) > 0.6*s.Squares) {
		return Spike, s.Largest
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
	if 2*e.Disputed > e.Rows {
		event.Rival = int(e.Rival)
	}
	return event
}

// A changeEpisode gathers the rows of a change in the plant.
type changeEpisode struct {
	Rows, Quiet       int64
	Start, Alarm, End Mark
	Grave             bool // there was an upheaval
	Early             bool // Start and Alarm are taken from sensors' episodes
	Sensor            int64
	Score, Size       float64
}

func (e *changeEpisode) event() Event {
	return Event{Change, int(e.Sensor), -1, e.Start, e.Alarm, e.End, e.Size, e.Score}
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

// recordEpisodes enters the row in the open events, and closes those gone quiet.
func (t *Tracker) recordEpisodes(row []float64) {
	r := &t.result
	for j := range t.sensors {
		switch e := &t.sensors[j].Episode; {
		case t.findings[j].causes != 0:
			t.extend(j, row[j])
		case e.Rows > 0 && known(row[j]):
			if e.Quiet++; e.Quiet >= quietRows {
				r.Ended, *e = append(r.Ended, e.event(j)), episode{}
			}
		}
	}
	switch e := &t.stream.Change; {
	case r.Verdict == Changed || r.Alarm && t.stream.Upheaval == upheavalRows-1:
		if e.Rows == 0 {
			e.Start, e.Alarm = t.stream.Now, t.stream.Now
		}
		e.Rows, e.Quiet, e.End = e.Rows+1, 0, t.stream.Now
		e.Grave = e.Grave || t.stream.Upheaval > 0
		if j := r.Suspect; r.Score > e.Score && r.Verdict == Changed {
			e.Score, e.Sensor, e.Size = r.Score, int64(j), t.departure(j, row[j])
		}
	case e.Rows == 0:
	case r.Alarm && !e.Grave && e.Rows < establishedRows:
		*e = changeEpisode{} // it was the first sign of a sensor's fault
	default:
		if e.Quiet++; e.Quiet >= upheavalRows {
			r.Ended, *e = append(r.Ended, e.event()), changeEpisode{}
		}
	}
}

// departure is how far a reading lies from the centre of the history.
func (t *Tracker) departure(j int, reading float64) float64 {
	if p := &t.model.sensors[j]; known(reading) {
		return p.Difference(reading, p.Centre)
	}
	return 0
}

func (t *Tracker) extend(j int, reading float64) {
	m, f, s, now := t.model, &t.findings[j], &t.sensors[j], t.stream.Now
	e := &s.Episode
	if e.Rows == 0 {
		*e = episode{Start: t.onset(j), Alarm: now, End: now, Jumped: f.causes.has(spikeStat)}
	}
	e.Rows, e.Quiet, e.Score = e.Rows+1, 0, max(e.Score, t.result.Scores[j])
	if f.causes.has(stuckStat) {
		if e.Stuck++; e.Stuck == 1 && s.RunStart.Row <= e.Alarm.Row {
			e.Start = s.RunStart
		}
	}
	t.dismissEchoes(j)
	if f.rival >= 0 {
		e.Disputed, e.Rival = e.Disputed+1, int64(f.rival)
	} else if f.causes&^lasting != 0 || f.plain {
		e.Sure = true
	}
	if !(f.causes.has(spikeStat) || f.causes.has(stuckStat) || f.causes.has(noiseStat) && f.loud || f.causes&lasting != 0 && !f.back) {
		return // only the running means still remember
	}
	expected := t.result.Expected[j]
	if !e.Jumped || f.rival >= 0 {
		// The past has followed the fault, so only the law can measure it.
		var lawful [2]float64
		for i, c := 0, m.first[j]; c < m.first[j+1]; i, c = i+1, c+1 {
			lawful[i] = t.cells[c].law
			if f.rival < 0 {
				lawful[i] += t.channels[c].Base
			}
		}
		expected = m.sensors[j].Decode(lawful[:])*s.Gain + s.Offset
	}
	miss := m.sensors[j].Difference(reading, expected)
	if e.Errors.add(miss, expected); f.causes != only(noiseStat) || 4*square(miss)*e.Errors.N > e.Errors.Squares {
		e.End = now
	}
}

// dismissEchoes drops the brief, unproven episodes of sensors that read sensor
// j and have fallen silent now that it is blamed.
func (t *Tracker) dismissEchoes(j int) {
	m := t.model
	if t.sensors[j].Episode.Rows > quietRows {
		return
	}
	for c := m.first[j]; c < m.first[j+1]; c++ {
		for _, reader := range m.readers[c] {
			k := m.owner[reader.channel]
			if e := &t.sensors[k].Episode; !e.Sure && e.Rows < establishedRows && t.findings[k].causes == 0 {
				*e = episode{}
			}
		}
	}
}

// onset estimates when the fault just found in sensor j began.
func (t *Tracker) onset(j int) Mark {
	start, causes := t.stream.Now, t.findings[j].causes
	if causes.has(spikeStat) {
		return start
	}
	for c := t.model.first[j]; c < t.model.first[j+1]; c++ {
		for stat := range stuckStat {
			if calm := t.channels[c].Calm[stat]; causes.has(stat) && calm.Row < start.Row {
				start = calm
			}
		}
	}
	return start
}
