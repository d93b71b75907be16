package noether

import (
	"math"
	"slices"
	"time"

	"github.com/noether/noether/internal/blend"
)

// A Description says what a model holds.
type Description struct {
	Method  Method        `json:"method"`
	Rows    int           `json:"rows"` // learned from
	Step    time.Duration `json:"step_ns,omitempty"`
	Ordered bool          `json:"ordered"`
	Sensors []SensorFacts `json:"sensors"`
	Periods []Period      `json:"periods,omitempty"`
	Delays  []Delay       `json:"delays,omitempty"`
}

// SensorFacts are what a model knows of one sensor, in the sensor's own unit.
type SensorFacts struct {
	Name    string  `json:"name"`
	Unit    string  `json:"unit,omitempty"`
	Learned bool    `json:"learned"` // false if it had no readings
	Mean    float64 `json:"mean"`
	SD      float64 `json:"sd"`
	Lowest  float64 `json:"lowest"`
	Highest float64 `json:"highest"`

	Floor    *float64  `json:"floor,omitempty"`
	Ceiling  *float64  `json:"ceiling,omitempty"`
	Rest     *float64  `json:"rest,omitempty"`   // where it mostly stays
	Turn     float64   `json:"turn,omitempty"`   // a full circle, if it is an angle
	Levels   []float64 `json:"levels,omitempty"` // the only values it takes
	Decimals int       `json:"decimals"`         // that its readings need
	Whole    bool      `json:"whole,omitempty"`

	// Related lists the sensors that tell most about this one, best first.
	Related []string `json:"related,omitempty"`
	// Root mean square errors on values that were hidden while learning: lone
	// ones, runs of them, and the whole sensor. Zero if not tried.
	LoneError float64 `json:"lone_error,omitempty"`
	GapError  float64 `json:"gap_error,omitempty"`
	DeadError float64 `json:"dead_error,omitempty"`
}

// A Period is a cycle, so many Rows long, that some sensors go through.
type Period struct {
	Rows    float64  `json:"rows"`
	Sensors []string `json:"sensors"`
}

// A Delay says that a sensor follows another one so many Rows later.
type Delay struct {
	Sensor  string `json:"sensor"`
	Follows string `json:"follows"`
	Rows    int    `json:"rows"`
}

// Describe says what the model holds.
func (m *Model) Describe() Description {
	d := Description{Method: m.Method(), Rows: m.rows, Step: m.step, Ordered: m.Ordered()}
	for j, found := range m.findings() {
		p := &m.profiles[j]
		facts := SensorFacts{
			Name: m.names[j], Unit: m.units[j], Learned: p.Count > 0,
			Mean: p.Centre, SD: p.Scale, Lowest: p.Lowest, Highest: p.Highest,
			Turn: p.Turn, Levels: slices.Clone(p.Levels), Whole: p.Whole, Decimals: p.Decimals,
			Related:   m.namesOf(found.Inputs),
			LoneError: found.Lone.Error, GapError: found.Block.Error, DeadError: found.Dead.Error,
		}
		if p.Floor != nil {
			facts.Floor = new(p.Floor.Value)
		}
		if p.Ceiling != nil {
			facts.Ceiling = new(p.Ceiling.Value)
		}
		if p.Rest != nil {
			facts.Rest = new(*p.Rest)
		}
		d.Sensors = append(d.Sensors, facts)

		// Of the lags at which one cause shows, the strongest comes first.
		var causes []int
		for _, delay := range found.Delays {
			if cause := m.owners[delay.Cause]; !slices.Contains(causes, cause) {
				if causes = append(causes, cause); delay.Rows > 0 {
					d.Delays = append(d.Delays, Delay{m.names[j], m.names[cause], delay.Rows})
				}
			}
		}
	}
	if m.blend != nil {
		for _, period := range m.blend.Periods {
			d.Periods = append(d.Periods, Period{period.Rows, m.namesOf(period.Channels)})
		}
	}
	return d
}

// namesOf names the sensors of some channels, each once.
func (m *Model) namesOf(channels []int) []string {
	var names []string
	for _, c := range channels {
		if name := m.names[m.owners[c]]; !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// findings returns what was learned about each sensor, with errors in its unit.
func (m *Model) findings() []blend.Findings {
	bySensor := make([]blend.Findings, len(m.names))
	if m.pairwise != nil {
		for _, pair := range m.pairwise.Links() {
			for end, c := range pair {
				bySensor[m.owners[c]].Inputs = append(bySensor[m.owners[c]].Inputs, pair[1-end])
			}
		}
		return bySensor
	}
	for c, found := range m.blend.Findings(len(m.owners)) {
		j := m.owners[c]
		all, scale := &bySensor[j], m.profiles[j].Scale
		join := func(sum *blend.Score, s blend.Score) {
			*sum = blend.Score{Values: s.Values, Error: math.Hypot(sum.Error, scale*s.Error)}
		}
		join(&all.Lone, found.Lone)
		join(&all.Block, found.Block)
		join(&all.Dead, found.Dead)
		all.Inputs, all.Delays = append(all.Inputs, found.Inputs...), append(all.Delays, found.Delays...)
	}
	return bySensor
}
