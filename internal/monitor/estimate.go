package monitor

import (
	"math"
	"math/bits"

	"github.com/noether/noether/internal/kernel"
)

// estimate fills the cells that are not used, and rates those that are.
func (t *Tracker) estimate() {
	m := t.model
	for i := range m.panels {
		t.relax(&m.panels[i])
	}
	for i := range m.panels {
		t.applyLaws(i)
	}
	cells, fresh := t.cells, t.stream.Unbroken == 0
	for i := range cells {
		cells[i].swell = t.swelling(&cells[i])
		cells[i].blend(fresh)
	}
}

// applyLaws evaluates a panel's laws on the row as the fields completed it.
func (t *Tracker) applyLaws(index int) {
	const trusted = 0.35 // of a channel's range, on either side of its middle
	p, s, cells := &t.model.panels[index], &t.solver, t.cells
	d := len(p.members)
	present, laws, unsure := s.input[:p.laws.Cols], s.errors[:p.owned], s.unknowns[:0]
	present[0] = 1
	members, variances := present[1:1+d], s.lost[:d]
	for k, c := range p.members {
		cell := &cells[c]
		members[k] = cell.linear
		if !cell.used {
			unsure, variances[k] = append(unsure, k), cell.variance
			continue
		}
		// A curve is a guess where the history has few rows, or none.
		span := cell.state.High - cell.state.Low
		if excess := math.Abs(cell.linear-cell.state.Low-span/2) - trusted*span; excess > 0 && len(p.bends) > 0 {
			unsure, variances[k] = append(unsure, k), square(excess/2)
		}
	}
	p.bend(present)
	kernel.MulVec(laws, p.laws, present)
	if t.learned != nil {
		added := s.pull[:p.owned]
		kernel.MulVec(added, kernel.Wrap(p.owned, 1+d, t.learned[index]), present[:1+d])
		kernel.Axpy(laws, 1, added)
	}
	for i, c := range p.members[:p.owned] {
		cell := &cells[c]
		cell.law, cell.doubt, cell.guess = laws[i], 0, 0
	}
	slopes := s.pull[:p.owned]
	for _, k := range unsure {
		p.slopesOn(slopes, k, members)
		straight, variance := p.straight.Row(k), variances[k]
		if !cells[p.members[k]].used {
			for i, slope := range slopes {
				cells[p.members[i]].doubt += slope * slope * variance
			}
			continue
		}
		for i, slope := range slopes {
			cells[p.members[i]].guess += square(slope-straight[i]) * variance
		}
	}
}

// blend joins the field's estimate and the law's. The law counts less as its
// inputs are in doubt, and more as the channel's own past grows stale.
func (c *cell) blend(fresh bool) {
	const staleRows = 32
	state, n := c.state, c.norm
	lawful := c.law + state.Base + n.Memory*state.Last
	share := within(state.Cross/(state.Contrast+1e-30), 0, 1)
	if !c.used {
		trust := c.variance / (c.variance + c.doubt)
		share += (1 - share) * float64(state.Age) / float64(state.Age+staleRows)
		// Left to itself a forecast can run away, so it stays near what was seen.
		low, high, span := least(state.Low, state.Anchor), most(state.High, state.Anchor), state.High-state.Low
		linear := within(c.linear, low-span/8, high+span/8)
		c.value = linear + share*trust*(within(lawful, low-span/2, high+span/2)-linear)
		c.margin = math.Sqrt(c.variance * (1 - trust*n.Gain))
		c.residual, c.surprise = 0, 0
		return
	}
	variance, doubt := square(n.Surprise)*state.Tolerance, c.doubt+c.guess
	if state.Age > 0 || fresh {
		doubt += square(n.Scatter * n.Memory)
	}
	if doubt > 0 {
		trust := variance / (variance + doubt*(1-n.Gain))
		variance += square(share) * trust * doubt
		share *= trust
	}
	c.value, c.share = c.reading, share
	c.residual = (1-share)*c.excess + share*(c.reading-lawful)
	c.surprise = ((1-share)*c.excess*c.damping + share*(c.reading-lawful)) / (c.swell * math.Sqrt(variance))
}

func ageClass(age int64) int { return min(bits.Len64(uint64(age)), ageClasses-1) }

// halfWidth is half the 90% interval of a cell that is not used. In time it
// covers all that the law's residual has wandered.
func (c *cell) halfWidth() float64 {
	half := c.margin * c.state.Width * c.swell * c.norm.Reach[ageClass(c.state.Age)]
	return most(half, 1.2*c.norm.Wander*math.Sqrt(least(float64(c.state.Age)/neverRead, 1)))
}

// advance makes the present row the past.
func (t *Tracker) advance() {
	cells, fresh := t.cells, t.stream.Unbroken == 0
	for i := range cells {
		c, state := &cells[i], cells[i].state
		switch {
		case fresh:
			state.Past, state.Settling = steady(c.value), lags
		case state.Age == 1:
			state.Past[0] += c.revision
		case state.Age > 1:
			for l, shape := range &pastShape {
				state.Past[l] += shape * c.revision
			}
		}
		remember(&state.Past, c.value)
		if c.used {
			c.follow(fresh)
			continue
		}
		state.Age, state.Variance = state.Age+1, most(c.variance, square(leastSpread))
		if !c.read {
			state.Variance = least(state.Variance, 4)
		}
		if fresh {
			state.Age = max(state.Age, lags)
		}
		state.Last = settle(state.Last * c.norm.Memory)
	}
	t.stream.Unbroken++
}

// follow moves the running means of a channel whose reading was used.
func (c *cell) follow(fresh bool) {
	const blendRate, baseRate, widthRate = 1.0 / 200, 1.0 / 200, 0.04
	state, n := c.state, c.norm
	deviation := c.reading - c.law - state.Base
	blendWeight, baseWeight := 1+square(c.surprise)/16, 1.0
	if c.doubt > 0 { // a residual that filled inputs have shaped says little
		blendWeight += c.doubt / square(n.Surprise)
		baseWeight = square(n.Scatter) / (square(n.Scatter) + c.doubt)
	}
	if state.Age == 0 && !fresh {
		// Cross/Contrast is the law's share that minimises the recent squared error.
		contrast, rate := c.excess-(deviation-n.Memory*state.Last), blendRate/blendWeight
		state.Cross += rate * (c.excess*contrast - state.Cross)
		state.Contrast += rate * (contrast*contrast - state.Contrast)
	}
	// Width rests where one surprise in ten exceeds it.
	if math.Abs(c.surprise) > state.Width {
		state.Width *= 1 + 0.9*widthRate
	} else if state.Width > 0.05 {
		state.Width *= 1 - 0.1*widthRate
	}
	rate := baseRate
	if state.Seen < 1/baseRate {
		state.Seen += baseWeight
		rate = most(rate, 1/(state.Seen+8))
	}
	step := baseWeight * rate * deviation
	state.Base, state.Last = state.Base+step, deviation-step

	state.Settling = max(state.Settling-1, 0)
	if state.Age > lags {
		state.Settling = lags - 1
	}
	state.Age, state.Anchor = 0, c.reading
}
