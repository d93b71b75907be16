package noether

import (
	"math"

	"github.com/noether/noether/internal/blend"
	"github.com/noether/noether/internal/sensor"
)

// A FillSummary says what a fill did, for each of [Model.Columns].
type FillSummary struct {
	Rows    int            `json:"rows"`
	Sensors []FilledSensor `json:"sensors"`

	tallies []tally
	errors  [][tallyKinds]float64
	scales  []float64
}

// FilledSensor is one sensor's part of a [FillSummary].
type FilledSensor struct {
	Name       string `json:"name"`
	Missing    int    `json:"missing"`
	Filled     int    `json:"filled"`
	LongestGap int    `json:"longest_gap"` // in rows
	// Repaired counts the blamed readings among the missing.
	Repaired int `json:"repaired,omitempty"`
	// Error is the root mean square error that the filled values can be
	// expected to have, in the sensor's unit, going by how well hidden values
	// came back in gaps as long while learning and, in long gaps, by the width
	// of their intervals. Zero if unknown.
	Error float64 `json:"error,omitempty"`
	// Weak says that the filled values are little better than the sensor's mean.
	Weak bool `json:"weak,omitempty"`
	// Wild counts readings far outside those learned. They stay, but inform
	// no other value.
	Wild int `json:"wild,omitempty"`
	// Virtual says that the log lacks the sensor. Unlearned says that the
	// model never saw a reading of it, and so cannot fill it.
	Virtual   bool `json:"virtual,omitempty"`
	Unlearned bool `json:"unlearned,omitempty"`
}

// A tally counts filled values by their distance from the sensor's readings:
// next to one, within a gap, and out of reach of any.
type tally [tallyKinds]struct {
	values, inLongGaps int
	squares            float64 // of the errors that the long gaps' intervals imply
}

const tallyKinds = 3

func (t *tally) count(g gap, row int, half float64) {
	const near, far = 1, 50
	distance := math.MaxInt
	if g.before {
		distance = row - g.from + 1
	}
	if g.after {
		distance = min(distance, g.to-row)
	}
	kind := &t[2]
	switch {
	case distance <= near && g.to-g.from <= 3:
		kind = &t[0]
	case distance <= far || g.before && g.after && g.to-g.from <= blend.Margin:
		kind = &t[1]
	}
	if kind.values++; g.to-g.from >= longGap {
		spread := min(half/sensor.Normal90, sensor.Largest)
		kind.inLongGaps++
		kind.squares += spread * spread
	}
}

func (f *filling) newSummary() *FillSummary {
	m := f.model
	s := &FillSummary{Rows: f.rows, tallies: make([]tally, len(f.columns))}
	findings := m.findings()
	for _, c := range f.columns {
		s.Sensors = append(s.Sensors, FilledSensor{
			Name: c.name, Missing: c.missing, LongestGap: c.longest, Wild: c.wild,
			Virtual: c.sensor >= 0 && f.places[c.sensor] < 0, Unlearned: c.profile.Count == 0,
		})
		var errors [tallyKinds]float64
		if c.sensor >= 0 {
			found := findings[c.sensor]
			// A kind of gap that was never tried takes the next one's error.
			scores := []blend.Score{found.Lone, found.Block, found.Dead}
			for kind := range errors {
				for _, other := range []int{kind, 1, 2, 0} {
					if errors[kind] == 0 && scores[other].Values >= leastTrials {
						errors[kind] = scores[other].Error
					}
				}
			}
		}
		s.errors, s.scales = append(s.errors, errors), append(s.scales, c.profile.Scale)
	}
	return s
}

const (
	leastTrials = 8
	// An error of this many standard deviations is little better than the mean's.
	weakError = 0.85
)

func (s *FillSummary) add(tallies []tally) {
	for column, more := range tallies {
		out, squares := &s.Sensors[column], 0.0
		for kind, n := range more {
			all, tried := &s.tallies[column][kind], s.errors[column][kind]*s.errors[column][kind]
			all.values, all.inLongGaps, all.squares = all.values+n.values, all.inLongGaps+n.inLongGaps, all.squares+n.squares
			out.Filled += n.values
			squares += float64(all.values-all.inLongGaps)*tried + max(float64(all.inLongGaps)*tried, all.squares)
		}
		// The trials say nothing of a sensor that has left the range they were in.
		if out.Filled > 0 && 2*out.Wild <= s.Rows-out.Missing {
			out.Error = math.Sqrt(squares / float64(out.Filled))
			out.Weak = out.Error > weakError*s.scales[column]
		}
	}
}
