package monitor

import (
	"math"

	"github.com/noether/noether/internal/kernel"
)

// A swell is how a channel's errors grow with the state of the plant, as a gust
// scatters more in a strong wind, or a law is rougher where it curves. They are
// 1 + Rise·(x − Knot) times their usual size wherever that exceeds one.
type swell struct {
	// Driver is the channel that gives x. The channel itself stands for the value
	// of its law, so that no reading excuses its own error.
	Driver     float64
	Knot, Rise float64
}

// swelling is the factor by which a cell's errors are larger in this row.
func (t *Tracker) swelling(c *cell) float64 {
	s, x := &c.norm.Swell, c.law
	if s.Rise == 0 {
		return 1
	}
	driver := &t.cells[int(s.Driver)]
	if driver != c {
		x = driver.linear
	}
	return most(1+s.Rise*(within(x, driver.norm.Low-1, driver.norm.High+1)-s.Knot), 1)
}

// findSwells gives each law of a panel the swell that best explains the size
// of its residuals.
func (m *Model) findSwells(p *panel, h *History, weights []float64) {
	const fewestRows = 300
	sample, weights := p.sample(h, weights)
	if sample.Rows < fewestRows {
		return
	}
	d := len(p.members)
	members, laws := kernel.New[float64](d, sample.Rows), kernel.New[float64](p.owned, sample.Rows)
	present, values := make([]float64, p.laws.Cols), make([]float64, p.owned)
	for i := range sample.Rows {
		present[0] = 1
		copy(present[1:], sample.Row(i))
		p.bend(present)
		kernel.MulVec(values, p.laws, present)
		for k, x := range sample.Row(i) {
			members.Set(k, i, x)
		}
		for k, x := range values {
			laws.Set(k, i, x)
		}
	}
	sizes := make([]float64, sample.Rows)
	for i, c := range p.members[:p.owned] {
		for row := range sizes {
			sizes[row] = math.Abs(members.At(i, row) - laws.At(i, row))
		}
		best := 0.0
		for k, driver := range p.members {
			x := members.Row(k)
			if k == i {
				x = laws.Row(i)
			} else if m.owner[driver] == m.owner[c] {
				continue
			}
			for _, side := range []float64{-1, 1} {
				if rise, gain := fitSwell(x, sizes, weights, side); gain > best {
					m.norms[c].Swell, best = swell{float64(driver), side * swellKnot, side * rise}, gain
				}
			}
		}
	}
}

// swellKnot is how far from its centre a driver begins to matter.
const swellKnot = 0.5

// fitSwell fits sizes = usual·(1 + rise·max(side·x − swellKnot, 0)), and returns
// the variance that this explains. The rise must show in three of the folds, or
// one fault in the history could pass for it.
func fitSwell(x, sizes, weights []float64, side float64) (rise, gain float64) {
	const leastRise = 0.3
	var rises [folds]float64
	for f := range rises {
		var n, h, s, hh, hs float64
		start, end := fold(f, len(x))
		for i := start; i < end; i++ {
			w, hinge := weights[i], most(side*x[i]-swellKnot, 0)
			n, h, s, hh, hs = n+w, h+w*hinge, s+w*sizes[i], hh+w*hinge*hinge, hs+w*hinge*sizes[i]
		}
		if n == 0 {
			continue
		}
		slope := (hs - h*s/n) / (hh - h*h/n + 1)
		rises[f] = slope / most((s-slope*h)/n, s/n/4+leastSpread)
		gain += most(slope, 0) * (hs - h*s/n)
	}
	if quantile(rises[:], 0.25) < leastRise {
		return 0, 0
	}
	return (rises[1] + rises[2]) / 2, gain
}

// followFringes widens the lasting limits of the laws whose inputs are at rare
// values. A law is fitted where the rows are, and errs steadily in the tails,
// which a history is too short to show for each of many sensors.
func (t *Tracker) followFringes() {
	const usual = 2 // standard deviations
	cells := t.cells
	for i := range cells {
		c := &cells[i]
		if excess := math.Abs(c.linear-c.state.Centre) - usual; excess > 0 && c.used && t.stream.Upheaval == 0 {
			for k := range c.readers {
				cells[c.readers[k].channel].fringe += math.Abs(c.readers[k].slope) * least(excess, usual)
			}
		}
	}
	for i := range cells {
		c := &cells[i]
		c.state.Fringe, c.fringe = settle(fade(c.state.Fringe, t.model.caution*c.fringe)), 0
	}
}

// fade moves an allowance up quickly, and down no faster than the level forgets.
func fade(allowance, goal float64) float64 {
	if goal > allowance {
		return allowance + 2*fastRate*(goal-allowance)
	}
	return allowance + levelRate*(goal-allowance)
}

// leeway is the factor by which a cell's fringe widens the limits of its trend
// and of the plant's strain. In a narrow plant a rare state is worth reporting,
// but some part of a wide one is always in one.
func (t *Tracker) leeway(c *cell) float64 {
	if len(t.model.panels) == 1 {
		return 1
	}
	return 1 + c.state.Fringe*c.norm.LevelWeight
}
