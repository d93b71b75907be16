package monitor

import (
	"math"

	"github.com/noether/noether/series"
)

// Settings adjust a [Tracker].
type Settings struct {
	// Threshold is the score above which a row raises an alarm. Zero means one.
	Threshold float64
	// HalfLife, if positive, is the number of rows in which the tracker learns
	// half of a change in the relations.
	HalfLife float64
}

// A Mark is the place of a row: its number in the stream, and its time as given.
type Mark struct{ Row, Time int64 }

// A Result describes the latest row. Its slices have an element for each
// sensor, Ended aside, and the next step overwrites them.
type Result struct {
	Values    []float64 // the readings, with the gaps filled
	Filled    []bool
	Low, High []float64 // 90% intervals; a reading is its own
	Expected  []float64 // what the other sensors and the past suggest
	Blamed    []bool

	Score   float64
	Alarm   bool
	Verdict Verdict
	Suspect int     // the sensor with the highest score
	Rival   int     // the other sensor of an Undecided verdict, or -1
	Ended   []Event // the events that this row closed
}

// A Tracker follows one stream. It is not safe for concurrent use.
type Tracker struct {
	model     *Model
	threshold float64
	rate      float64 // of adaptation, per row
	state
	result Result

	// The rest is scratch for one row.
	cells    []cell    // by channel
	findings []finding // by sensor
	solver   solver
	picks    []pick
	sudden   bool      // the pursuit is of the blend's residuals, not the laws'
	plant    plantNorm // this row's statistics
}

// NewTracker starts a stream.
func (m *Model) NewTracker(settings Settings) *Tracker {
	n := len(m.sensors)
	t := &Tracker{
		model: m, threshold: 1,
		findings: make([]finding, n),
		solver:   newSolver(m), picks: make([]pick, 0, 2*m.mostFaults()),
		result: Result{
			Values: make([]float64, n), Low: make([]float64, n), High: make([]float64, n),
			Expected: make([]float64, n),
			Filled:   make([]bool, n), Blamed: make([]bool, n), Ended: make([]Event, 0, n+1),
		},
	}
	if settings.Threshold > 0 {
		t.threshold = settings.Threshold
	}
	if settings.HalfLife > 0 {
		t.rate = 1 - math.Exp2(-1/settings.HalfLife)
	}
	t.Reset()
	return t
}

// longestBridge is the number of absent rows that the past is carried across.
const longestBridge = 16

// Step takes the next row, in which NaN is missing. Absent counts the rows that
// the stream lacks before it, or is [series.Break]; time only labels events.
func (t *Tracker) Step(row []float64, time int64, absent int) *Result {
	t.result.Ended = t.result.Ended[:0]
	t.stream.Before, t.stream.Now = t.stream.Now, Mark{t.stream.Now.Row + 1, time}
	if t.stream.Now.Row == 0 {
		t.begin()
	}
	t.bridge(absent)
	t.read(row)
	t.watchRuns(row)
	t.estimate()
	t.watchSudden()
	t.watchLasting()
	t.decide()
	t.followLeaps()
	t.report(row)
	t.recordEpisodes(row)
	if t.rate > 0 {
		t.adapt()
	}
	t.advance()
	return &t.result
}

// begin dates a fault that is there from the start to the first row.
func (t *Tracker) begin() {
	for c := range t.channels {
		for stat := range stuckStat {
			t.channels[c].Since[stat] = t.stream.Now
		}
	}
	for j := range t.sensors {
		t.sensors[j].RunStart = t.stream.Now
	}
}

// bridge carries the past over absent rows, or forgets it.
func (t *Tracker) bridge(absent int) {
	switch {
	case absent == 0 || !t.model.ordered:
	case absent == series.Break || absent > longestBridge:
		t.stream.Unbroken = 0
	default:
		for c := range t.cells {
			t.cells[c].read, t.cells[c].used = false, false
		}
		for range absent {
			t.estimate()
			t.advance()
		}
	}
}

func (t *Tracker) read(row []float64) {
	profiles, cells := t.model.sensors, t.cells
	for j := range t.findings {
		t.findings[j] = finding{rival: -1}
	}
	for i := range cells {
		c := &cells[i]
		p, s, x := &profiles[c.owner], c.sensor, row[c.owner]
		if c.read = known(x); !c.read {
			c.reading, c.used = math.NaN(), false
			continue
		}
		if p.Turn == 0 {
			// Unlike the profile's own encoding, this keeps wild readings.
			c.reading = clamp((x-s.Offset-p.Centre*s.Gain)/(p.Scale*s.Gain), farthest)
		} else {
			c.reading = t.model.channel(i, p.Origin+math.Mod(x-s.Offset-p.Origin, p.Turn))
		}
		c.used = s.Held&^tolerated == 0
	}
}

// report turns the channels' estimates into the sensors' values.
func (t *Tracker) report(row []float64) {
	m, r := t.model, &t.result
	for j := range m.sensors {
		p, s, x := &m.sensors[j], &t.sensors[j], row[j]
		switch cells := t.cellsOf(j); len(cells) {
		case 0:
			r.Expected[j] = s.Reading
		case 1:
			r.Expected[j] = (p.Centre+p.Scale*(cells[0].value-cells[0].residual))*s.Gain + s.Offset
		default:
			r.Expected[j] = p.Decode([]float64{cells[0].value - cells[0].residual, cells[1].value - cells[1].residual}) + s.Offset
		}
		if known(x) {
			r.Values[j], r.Low[j], r.High[j], r.Filled[j] = x, x, x, false
			continue
		}
		r.Values[j], r.Low[j], r.High[j] = t.Estimate(j)
		r.Filled[j] = !math.IsNaN(r.Values[j])
	}
}

// Estimate returns a possible value for sensor j in the latest row, without
// regard to its reading, and the 90% interval.
func (t *Tracker) Estimate(j int) (value, low, high float64) {
	p, s := &t.model.sensors[j], &t.sensors[j]
	value, half := t.result.Expected[j], 0.0
	cells := t.cellsOf(j)
	for i := range cells {
		if c := &cells[i]; c.used {
			half += square(c.norm.Surprise * c.state.Width * c.swell)
		} else {
			half += square(c.halfWidth())
		}
	}
	half = math.Sqrt(half) * p.Scale * s.Gain
	// A recalibration, or a reading beyond them, voids the bounds that were learned.
	if p.Turn == 0 && (p.Scale == 0 || s.Offset != 0 || s.Reading != p.Clamp(s.Reading)) {
		return value, value - half, value + half
	}
	possible := p.Possible(value)
	if p.Turn > 0 {
		value = possible
	}
	low, high = p.Interval(value, half)
	return possible, min(low, possible), max(high, possible)
}

// Last returns the place of the latest row, which is row -1 at the start.
func (t *Tracker) Last() Mark { return t.stream.Now }

// Reset starts a new stream.
func (t *Tracker) Reset() { t.setState(newState(t.model, t.rate > 0)) }

func (t *Tracker) setState(s state) {
	t.state = s
	t.makeCells()
}

// Open returns the events that have not been closed, as they stand.
func (t *Tracker) Open() []Event {
	var events []Event
	add := func(e Event, quiet int64) {
		e.Ongoing = quiet == 0
		events = append(events, e)
	}
	for j := range t.sensors {
		if e := &t.sensors[j].Episode; e.Rows > 0 {
			add(e.event(j), e.Quiet)
		}
	}
	if e := &t.stream.Change; e.Rows > 0 {
		add(e.event(), e.Quiet)
	}
	return events
}
