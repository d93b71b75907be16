package noether

import (
	"cmp"
	"slices"
	"time"

	"github.com/noether/noether/internal/blend"
	"github.com/noether/noether/internal/monitor"
	"github.com/noether/noether/internal/sensor"
	"github.com/noether/noether/pairwise"
)

// A Model holds what was learned about a log's sensors. It keeps sums, not rows.
type Model struct {
	names    []string
	units    []string
	profiles sensor.Set
	links    [][2]int // of sensors, as the user gave them
	rows     int
	step     time.Duration
	seen     []footprint

	// One of the two is set, by the method.
	blend    *blend.Model
	pairwise *pairwise.Model

	monitor   *monitor.Model // nil if learned for filling only
	witnesses [][]string     // the sensors that can contradict each

	// The learners see channels, in the order of the sensors' names, so that
	// the order of a file's columns changes nothing.
	firstChannel []int
	owners       []int
}

// arrange numbers the channels.
func (m *Model) arrange() {
	byName := make([]int, len(m.names))
	for j := range byName {
		byName[j] = j
	}
	slices.SortFunc(byName, func(a, b int) int { return cmp.Compare(m.names[a], m.names[b]) })
	m.firstChannel, m.owners = make([]int, len(m.names)), nil
	for _, j := range byName {
		m.firstChannel[j] = len(m.owners)
		for range m.profiles[j].Channels() {
			m.owners = append(m.owners, j)
		}
	}
}

// Names lists the model's sensors, in the order of the log it learned from.
func (m *Model) Names() []string { return slices.Clone(m.names) }

// Method is the method that learned the model.
func (m *Model) Method() Method {
	if m.pairwise != nil {
		return Pairwise
	}
	return Auto
}

// Step is the usual time between the rows learned from, or zero if unknown.
func (m *Model) Step() time.Duration { return m.step }

// Ordered reports whether the model makes use of the order of rows.
func (m *Model) Ordered() bool { return m.blend != nil && m.blend.Ordered }

// estimate fills the gaps of a stretch of channels.
func (m *Model) estimate(s blend.Stretch, intervals bool) blend.Estimates {
	if m.pairwise != nil {
		return inferPairwise(m.pairwise, s, intervals)
	}
	return m.blend.Fill(s, intervals)
}
