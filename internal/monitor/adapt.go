package monitor

import (
	"math"

	"github.com/noether/noether/internal/kernel"
)

// adapt moves the laws, ranges and scales a step towards the present row.
// Readings that are missing or blamed teach nothing, and nor does a law that
// leans on their estimates.
func (t *Tracker) adapt() {
	for index := range t.model.panels {
		t.adaptLaws(index)
	}
	for c := range t.cells {
		cell, state, n := &t.cells[c], &t.channels[c], &t.model.norms[c]
		if !t.teaches(c) {
			continue
		}
		state.Centre += t.rate * (cell.reading - state.Centre)
		state.High += t.rate * max(state.Mean-state.High, 0)
		state.Low += t.rate * min(state.Mean-state.Low, 0)
		state.Tolerance = max(state.Tolerance*(1+t.rate*(min(square(cell.surprise), 16)-1)), 1)
		scatter := square((cell.reading - cell.law - state.Base) / n.Scatter)
		state.Slack = max(state.Slack+t.rate*(min(scatter, 4*state.Slack)-state.Slack), 1)
	}
}

func (t *Tracker) teaches(c int) bool {
	j := t.model.owner[c]
	return t.cells[c].read && !t.result.Blamed[j] && (t.cells[c].used || t.findings[j].rival >= 0)
}

// adaptLaws takes a Newton step on each law's squared residual, with the
// history's precision for a Hessian, so that every weight has the same half-life.
func (t *Tracker) adaptLaws(index int) {
	m, s := t.model, &t.solver
	p := &m.panels[index]
	d := len(p.members)
	centre, offset, pull, direction := s.input[:d], s.errors[:d], s.pull[:d], s.lost[:d]
	precision := p.still.pull.View(0, 0, d, d)
	for k, c := range p.members {
		if t.result.Blamed[m.owner[c]] && t.cells[c].used {
			return // blamed too late to be left out of this row
		}
		centre[k] = t.channels[c].Centre
		offset[k] = t.cells[c].linear - centre[k]
	}
	kernel.MulVec(pull, precision, offset)
	for i, c := range p.members[:p.owned] {
		cell := &t.cells[c]
		if !t.teaches(c) || cell.doubt > square(m.norms[c].Scatter)/4 {
			continue
		}
		// The precision of the inputs alone is the Schur complement of member i.
		copy(direction, pull)
		kernel.Axpy(direction, -pull[i]/precision.At(i, i), precision.Row(i))
		for k, input := range p.members {
			if m.owner[input] == m.owner[c] || !t.teaches(input) {
				direction[k] = 0
			}
		}
		leverage := math.Abs(kernel.Dot(direction, offset))
		step := t.rate * (cell.reading - cell.law)
		slopes := step / (1 + leverage/float64(4*d) + t.rate*leverage)
		weights := t.learned[index][i*(1+d):][:1+d]
		weights[0] += step - slopes*kernel.Dot(direction, centre)
		kernel.Axpy(weights[1:], slopes, direction)
	}
}

// Accept takes the present behaviour of sensor j for its normal: the offset,
// gain or noise that its open event has shown. It ends and returns that event,
// and reports false if there is none. The sensor may be either side of a dispute.
func (t *Tracker) Accept(j int) (Event, bool) {
	m, s := t.model, &t.sensors[j]
	holder := j
	for k := range t.sensors {
		if e := &t.sensors[k].Episode; s.Episode.Rows == 0 && e.Disputed > 0 && int(e.Rival) == j {
			holder = k
		}
	}
	e := &t.sensors[holder].Episode
	if e.Rows == 0 {
		return Event{}, false
	}
	event := e.event(holder)
	switch sums := &e.Errors; {
	case holder != j:
		s.Offset += t.channels[m.first[j]].Level * m.sensors[j].Scale * s.Gain
	case sums.N >= 20 && square(sums.XE) > 0.7*sums.XX*sums.EE && sums.XE > -0.9*sums.XX && m.sensors[j].Turn == 0:
		slope := sums.XE / sums.XX
		s.Gain, s.Offset = s.Gain*(1+slope), s.Offset*(1+slope)+sums.E-slope*sums.X
	case event.Kind == Drift:
		s.Offset += event.Size
	case event.Kind == Noise:
		t.tolerate(j, square(event.Size/(m.sensors[j].Scale*s.Gain)))
	case event.Kind != Stuck:
		s.Offset += sums.E
	}
	*e, s.Held, s.Run, s.Detached, t.sensors[holder].Held = episode{}, 0, 0, false, 0
	for c := m.first[j]; c < m.first[j+1]; c++ {
		t.channels[c].Energy, t.channels[c].Gap = 1, 0
		t.channels[c].Age = max(t.channels[c].Age, lags+1)
		t.channels[c].Variance = 1
		t.restartMeans(c)
		for _, e := range m.readers[c] {
			if t.sensors[m.owner[e.channel]].Held == 0 {
				t.restartMeans(e.channel)
			}
		}
	}
	return event, true
}

func (t *Tracker) restartMeans(c int) {
	state := &t.channels[c]
	state.Last, state.Fast, state.Level, state.Base, state.Seen, state.Return = 0, 0, 0, 0, 0, 0
}

// tolerate widens the scales of sensor j, and of all that read it, for added noise.
func (t *Tracker) tolerate(j int, variance float64) {
	m := t.model
	widen := func(c int, variance float64) {
		t.channels[c].Tolerance += variance / square(m.norms[c].Surprise) * 2
		t.channels[c].Slack += variance / square(m.norms[c].Scatter)
	}
	for c := m.first[j]; c < m.first[j+1]; c++ {
		widen(c, variance)
		for _, e := range m.readers[c] {
			widen(e.channel, variance*max(square(e.slope), square(e.pull)))
		}
	}
}
