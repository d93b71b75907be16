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

// learning divides what a tracker adapts of a panel: the additions to each
// law's weights of [1, members], and the members' covariance and its inverse.
func (p *panel) learning(numbers []float64) (weights, cov, precision matrix) {
	d := len(p.members)
	n := p.owned * (1 + d)
	return kernel.Wrap(p.owned, 1+d, numbers), kernel.Wrap(d, d, numbers[n:]), kernel.Wrap(d, d, numbers[n+d*d:])
}

func (p *panel) newLearning() []float64 {
	d := len(p.members)
	numbers := make([]float64, p.owned*(1+d)+2*d*d)
	_, _, precision := p.learning(numbers)
	kernel.Copy(precision, p.still.pull.View(0, 0, d, d))
	return numbers
}

// track moves the covariance towards the row's. A tenth of the history's
// stays in it, so that a plant at rest cannot make it singular.
func (t *Tracker) track(p *panel, cov, precision matrix, offset []float64) {
	const every, kept = 16, 0.1
	// Only the part beyond the history's is stored, so that it starts at zero.
	for k, x := range offset {
		row, usual := cov.Row(k)[:k+1], p.cov.Row(k)
		for l := range row {
			row[l] += t.rate * (x*offset[l] - (1-kept)*usual[l] - row[l])
		}
	}
	if t.stream.Now.Row%every == 0 {
		copy(precision.Data, cov.Data)
		kernel.Axpy(precision.Data, 1, p.cov.Data)
		if !kernel.Invert(precision) {
			kernel.Copy(precision, p.still.pull.View(0, 0, cov.Rows, cov.Rows))
		}
	}
}

// adaptLaws takes a Newton step on each law's squared residual, which gives
// every weight the same half-life.
func (t *Tracker) adaptLaws(index int) {
	m, s := t.model, &t.solver
	p := &m.panels[index]
	d := len(p.members)
	centre, offset, pull, direction := s.input[:d], s.errors[:d], s.pull[:d], s.lost[:d]
	learned, cov, precision := p.learning(t.learned[index])
	for k, c := range p.members {
		if t.result.Blamed[m.owner[c]] && t.cells[c].used {
			return // blamed too late to be left out of this row
		}
		centre[k] = t.channels[c].Centre
		offset[k] = t.cells[c].linear - centre[k]
	}
	t.track(p, cov, precision, offset)
	// Each Schur complement leaves the precision of the members that remain.
	remaining := kernel.Wrap(d, d, s.factor)
	copy(remaining.Data, precision.Data)
	for k, c := range p.members {
		if !t.teaches(c) {
			copy(pull, remaining.Row(k))
			for l, x := range pull {
				kernel.Axpy(remaining.Row(l), -x/pull[k], pull)
			}
		}
	}
	precision = remaining
	kernel.MulVec(pull, precision, offset)
	for i, c := range p.members[:p.owned] {
		cell := &t.cells[c]
		if !t.teaches(c) || cell.doubt > square(m.norms[c].Scatter)/4 {
			continue
		}
		copy(direction, pull)
		kernel.Axpy(direction, -pull[i]/precision.At(i, i), precision.Row(i))
		for k, input := range p.members {
			if k == i || !t.teaches(input) || m.sensors[m.owner[c]].Turn > 0 {
				direction[k] = 0
			}
		}
		leverage := math.Abs(kernel.Dot(direction, offset))
		step := t.rate * (cell.reading - cell.law)
		slopes := step / (1 + t.rate*leverage)
		weights := learned.Row(i)
		weights[0] += step - slopes*kernel.Dot(direction, centre)
		kernel.Axpy(weights[1:], slopes, direction)
	}
}
