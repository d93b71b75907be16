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
	for i := range t.cells {
		c, state := &t.cells[i], t.cells[i].state
		if !t.teaches(c) {
			continue
		}
		state.Centre += t.rate * (c.reading - state.Centre)
		state.High += t.rate * most(state.Mean-state.High, 0)
		state.Low += t.rate * least(state.Mean-state.Low, 0)
		state.Tolerance = most(state.Tolerance*(1+t.rate*(least(square(c.surprise), 16)-1)), 1)
		scatter := square((c.reading - c.law - state.Base) / c.norm.Scatter)
		state.Slack = most(state.Slack+t.rate*(least(scatter, 4*state.Slack)-state.Slack), 1)
	}
}

func (t *Tracker) teaches(c *cell) bool { return c.used && !t.result.Blamed[c.owner] }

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
	p, s := &t.model.panels[index], &t.solver
	d := len(p.members)
	centre, offset, pull, direction := s.input[:d], s.errors[:d], s.pull[:d], s.lost[:d]
	learned, cov, whole := p.learning(t.learned[index])
	for k, member := range p.members {
		c := &t.cells[member]
		if c.used && !t.teaches(c) {
			return // blamed too late to be left out of this row
		}
		centre[k], offset[k] = c.state.Centre, c.linear-c.state.Centre
	}
	t.track(p, cov, whole, offset)
	precision := kernel.Wrap(d, d, s.factor)
	copy(precision.Data, whole.Data)
	for k, member := range p.members {
		if !t.cells[member].used {
			leaveOut(precision, k)
		}
	}
	kernel.MulVec(pull, precision, offset)
	for i, member := range p.members[:p.owned] {
		c, weights := &t.cells[member], learned.Row(i)
		if !c.used || c.doubt > square(c.norm.Scatter)/4 {
			continue
		}
		step := t.rate * (c.reading - c.law)
		if weights[0] += step; t.model.sensors[c.owner].Turn > 0 {
			continue // an angle's two channels must not come to explain each other
		}
		row := precision.Row(i)
		own, leverage, shift := pull[i]/row[i], 0.0, 0.0
		for k, x := range row {
			if x = pull[k] - own*x; k == i {
				x = 0
			}
			direction[k], leverage, shift = x, leverage+x*offset[k], shift+x*centre[k]
		}
		step /= 1 + t.rate*math.Abs(leverage)
		weights[0] -= step * shift
		kernel.Axpy(weights[1:], step, direction)
	}
}

// leaveOut turns a precision into that of all members but k: a Schur complement.
func leaveOut(precision matrix, k int) {
	pivot := precision.Row(k)
	for l := range precision.Rows {
		if row := precision.Row(l); l != k {
			kernel.Axpy(row, -row[k]/pivot[k], pivot)
			row[k] = 0
		}
	}
	clear(pivot)
}
