// Package monitor follows a plant row by row, from past and present rows only.
// It fills what is missing, and finds the sensor that lies.
//
// Each channel is estimated twice: by a [field], which is linear in the other
// channels and the recent past, and by a law, which is a curved function of
// the other channels in the same row. Sudden faults show in the surprise left
// by a blend of the two; lasting ones in running means of the law's residual.
// Every statistic has a limit, taken from held-out stretches of the history.
package monitor

import (
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/sensor"
)

type matrix = kernel.Matrix[float64]

// A Model is what a [Tracker] knows of a healthy plant. It is immutable.
type Model struct {
	sensors sensor.Set
	ordered bool
	rows    float64 // learned from, earlier models included
	panels  []panel
	norms   []norm // by channel
	plant   plantNorm

	// The rest is derived.
	owner       []int    // the sensor of each channel
	first       []int    // sensor j has channels first[j] to first[j+1]
	home        []seat   // where each channel is estimated
	readers     [][]edge // the laws that read each channel
	caution     float64  // the share of a law's fringe that may be error
	fingerprint uint32
}

// A seat is a channel's place in a panel.
type seat struct{ panel, member int }

// An edge says that the law of a channel reads a member of its panel.
type edge struct {
	channel, member int
	slope           float64 // in the law, taken as a straight line
	pull            float64 // in the moving field
	curved          bool    // the law has bends
}

// A statistic is one way in which a channel can look wrong.
type statistic int

const (
	spikeStat statistic = iota // surprise in this row
	noiseStat                  // running root mean square of the surprise's steps
	shiftStat                  // recent mean of the law's residual, less its baseline
	levelStat                  // longer mean of the law's residual
	trendStat                  // running mean of the surprise
	stuckStat                  // rows without a change
	rangeStat                  // how far the readings' recent mean is outside their range
	statistics
)

// ageClasses sorts the rows since a channel was last read by powers of two.
const ageClasses = 9

// A norm is how a healthy channel behaves on rows not learned from. Its fields
// are exported to be stored.
type norm struct {
	Surprise float64 // standard deviation of the blend's error
	Scatter  float64 // standard deviation of the law's residual about its baseline
	Memory   float64 // correlation of that residual with the one before
	Blend    float64 // the law's share in the blend
	Contrast float64 // mean square of the two estimates' difference
	Gain     float64 // the share of the field's variance that the blend removes
	Wander   float64 // half of a 90% interval by the law alone
	// The weights of trend and level in the plant's strain.
	TrendWeight, LevelWeight float64
	Low, High                float64 // the range of the readings
	Swell                    swell
	Limit                    [statistics]float64
	// Reach is half of a 90% interval over the field's standard deviation, by
	// class of age.
	Reach [ageClasses]float64
}

// A plantNorm holds the limits of the statistics over all channels.
type plantNorm struct {
	Unrest float64 // running root mean square of all surprises
	Strain float64 // root mean square of all trends and levels
	Frozen float64 // rows in which no reading changed
}

const (
	// leastSpread is the smallest standard deviation, in channel units, that
	// any estimate is credited with. It keeps exact relations invertible.
	leastSpread = 1e-3
	// farthest bounds a channel, so that no sum of squares can overflow.
	farthest = 1e6
)

// index derives the tables that lead from channels to panels.
func (m *Model) index() {
	m.owner = m.sensors.Owners()
	m.first = make([]int, len(m.sensors)+1)
	for j := range m.sensors {
		m.first[j+1] = m.first[j] + m.sensors[j].Channels()
	}
	// Among more sensors, some are always in a rarer state.
	m.caution = 0.1 * math.Log(1+float64(len(m.owner))/4)
	m.home = make([]seat, len(m.owner))
	m.readers = make([][]edge, len(m.owner))
	for p := range m.panels {
		panel := &m.panels[p]
		for i, c := range panel.members[:panel.owned] {
			m.home[c] = seat{p, i}
			precision := panel.moving.pull.Row(i)
			curved := slices.ContainsFunc(panel.bends, func(b bend) bool { return b.target == i })
			for k, input := range panel.members {
				if m.owner[input] != m.owner[c] {
					m.readers[input] = append(m.readers[input], edge{c, k, panel.meanSlope(k, i), -precision[k] / precision[i], curved})
				}
			}
		}
	}
}

// channel returns channel c of a reading of its sensor.
func (m *Model) channel(c int, reading float64) float64 {
	var channels [2]float64
	j := m.owner[c]
	m.sensors[j].Encode(channels[:], reading)
	return channels[c-m.first[j]]
}

// bursty reports whether leaps are the nature of a sensor, as with rain or a switch.
func bursty(p *sensor.Profile) bool { return p.Rest != nil || len(p.Levels) == 2 }

// The built-in min and max attend to NaN and signed zeros, which makes them
// slower than least, most and within.

func least(a, b float64) float64 {
	if b < a {
		return b
	}
	return a
}

func most(a, b float64) float64 {
	if b > a {
		return b
	}
	return a
}

// settle rounds a fading number to zero before it turns subnormal, and slow.
func settle(x float64) float64 { return x + 1e-100 - 1e-100 }

func within(x, low, high float64) float64 {
	if x > high {
		return high
	}
	if x < low {
		return low
	}
	return x
}

func clamp(x, bound float64) float64 { return within(x, -bound, bound) }

func square(x float64) float64 { return x * x }

func known(x float64) bool { return math.Abs(x) <= sensor.Largest }

// numbers lists the fields of a norm.
func (n *norm) numbers() []*float64 {
	numbers := []*float64{
		&n.Surprise, &n.Scatter, &n.Memory, &n.Blend, &n.Contrast, &n.Gain, &n.Wander, &n.TrendWeight, &n.LevelWeight, &n.Low, &n.High,
		&n.Swell.Driver, &n.Swell.Knot, &n.Swell.Rise,
	}
	for i := range n.Limit {
		numbers = append(numbers, &n.Limit[i])
	}
	for i := range n.Reach {
		numbers = append(numbers, &n.Reach[i])
	}
	return numbers
}
