package monitor

import (
	"context"
	"errors"
	"slices"

	"github.com/noether/noether/internal/parallel"
	"github.com/noether/noether/internal/sensor"
)

// A History is a sample of a mostly healthy log, in runs of neighbouring rows.
type History struct {
	Sensors sensor.Set
	// Readings holds the rows in the sensors' own units. NaN is missing.
	Readings []float64
	// Completed holds the same rows as channels, with every gap filled.
	Completed []float64
	// Run counts, for each row, the unbroken rows just before it.
	Run []int
	// Ordered is false if a row says nothing about the next.
	Ordered bool
	// Neighbours, if set, lists for each sensor the only ones it may draw on.
	Neighbours [][]int
}

func (h *History) readings(i int) []float64 {
	return h.Readings[i*len(h.Sensors) : (i+1)*len(h.Sensors)]
}

func (h *History) completed(i int) []float64 {
	n := len(h.Completed) / len(h.Run)
	return h.Completed[i*n : (i+1)*n]
}

// Config adjusts [Learn]. The zero value is the right one.
type Config struct {
	// Earlier is a model to go on from. It is ignored unless its sensors have
	// the same channels as the history's.
	Earlier *Model
}

// A lesson is a panel's part in learning.
type lesson struct {
	held    [folds]matrix // the sums of each fold
	weights []float64     // of each row; zero where it looks faulty
}

// Learn finds the relations in a history, and how far healthy rows stray from them.
func Learn(ctx context.Context, h History, config Config) (*Model, error) {
	rows := len(h.Run)
	if rows == 0 || len(h.Readings) != rows*len(h.Sensors) || len(h.Completed) != rows*h.Sensors.Channels() {
		return nil, errors.New("monitor: the history is empty or its parts differ in size")
	}
	if slices.ContainsFunc(h.Completed, func(x float64) bool { return !known(x) }) {
		return nil, errors.New("monitor: the completed history has gaps")
	}
	starts := 0
	for _, run := range h.Run {
		starts += 1 - min(run, 1)
	}
	h.Ordered = h.Ordered && 2*starts <= rows

	m := &Model{sensors: h.Sensors, ordered: h.Ordered, rows: float64(rows)}
	m.index()
	earlier := config.Earlier
	if earlier != nil && slices.Equal(earlier.first, m.first) {
		m.rows += earlier.rows
		m.ordered, h.Ordered = earlier.ordered, earlier.ordered
		m.panels = slices.Clone(earlier.panels)
	} else {
		earlier = nil
		m.panels = arrange(&h, m.first)
	}

	// Wide logs are thinned, to bound the work on the sums.
	const affordable = 2e10
	work := 0.0
	for i := range m.panels {
		work += float64(rows) * square(float64(m.panels[i].stacked()))
	}
	lessons := make([]lesson, len(m.panels))
	err := parallel.Try(ctx, len(m.panels), func(_, i int) error {
		lessons[i] = m.panels[i].learn(&h, m.owner, 1+int(work/affordable))
		return nil
	})
	if err != nil {
		return nil, err
	}
	m.index()
	if err := m.calibrate(ctx, &h, lessons, earlier); err != nil {
		return nil, err
	}
	m.fingerprint = m.checksum()
	return m, nil
}

// learn adds the history to the panel's sums, and solves it. A panel without
// sums chooses its bends first.
func (p *panel) learn(h *History, owner []int, stride int) lesson {
	fresh := p.sums.Rows == 0
	l := lesson{weights: p.weigh(h, owner)}
	p.screen(h, l.weights, owner)
	if fresh {
		sample, weights := p.sample(h, l.weights)
		p.chooseBends(sample, weights, owner)
	}
	l.held = p.sumFolds(h, l.weights, stride)
	for _, sums := range l.held {
		if p.sums.Rows > 0 {
			sums = plus(p.sums, 1, sums)
		}
		p.sums = sums
	}
	// A log too short to outweigh the earlier ones leaves their ridges alone.
	if one := p.one(); fresh || 2*folds*l.held[0].At(one, one) > p.sums.At(one, one) {
		var rest [folds]moments
		for f := range rest {
			rest[f] = momentsOf(plus(p.sums, -1, l.held[f]), one)
		}
		p.tuneField(l.held, rest)
		if curved := p.tuneLaws(l.held, rest, owner); fresh {
			p.straighten(curved, &l.held)
		}
	}
	p.solve(owner, h.Ordered)
	return l
}

// without returns the model as it would be without one fold. It shares the norms.
func (m *Model) without(f int, lessons []lesson) *Model {
	rest := *m
	rest.panels = slices.Clone(m.panels)
	for i := range rest.panels {
		p := &rest.panels[i]
		p.sums = plus(p.sums, -1, lessons[i].held[f])
		p.solve(m.owner, m.ordered)
	}
	rest.index()
	return &rest
}
