package monitor

import (
	"math"
	"slices"
)

// An atom is a channel's part in a matching pursuit, which explains the
// residuals of all channels by errors in a few. An error in one channel shows
// in its own residual and, with the opposite sign, in that of every estimate
// that reads it: its signature.
type atom struct {
	left   float64 // the residual that the errors so far leave
	weight float64 // one over the residual's scale; zero if it takes no part
	size   float64 // the channel's own error
	slack  float64 // by how much the signatures may be off here
	gate   float64 // one over the residual's limit
	ratio  float64 // of what is left to that limit
}

// pose starts a pursuit of one statistic: spike, shift or level.
func (t *Tracker) pose(stat statistic) {
	t.sudden = stat == spikeStat
	for i := range t.cells {
		c := &t.cells[i]
		c.size, c.slack = 0, 0
		switch stat {
		case spikeStat:
			c.left, c.weight = c.surprise*c.norm.Surprise*c.swell, 1/(c.norm.Surprise*c.swell)
		case shiftStat:
			c.left, c.weight = c.state.Fast-c.state.Base, 0.5/(c.norm.Scatter*c.state.Swell)
		default:
			c.left, c.weight = c.state.Level, 0.7/c.norm.Wander
		}
		if !c.read || t.sudden && !c.used || !t.sudden && c.sensor.Detached {
			c.weight = 0
		}
	}
}

// slope is how much a law, taken as a straight line, rises with the channel that it reads.
func (t *Tracker) slope(e *edge) float64 {
	if t.learned == nil {
		return e.slope
	}
	home := t.model.home[e.channel]
	return e.slope + t.learned[home.panel][home.member*(1+len(t.model.panels[home.panel].members))+1+e.member]
}

// curvature is what the law's bends add to its slope in the present row.
func (t *Tracker) curvature(e *edge) float64 {
	if !e.curved {
		return 0
	}
	home := t.model.home[e.channel]
	p := &t.model.panels[home.panel]
	slope := p.weights.At(e.member, home.member) - e.slope
	for i := range p.leans[e.member] {
		if lean := &p.leans[e.member][i]; lean.law == home.member {
			slope += lean.slope(t.cells[p.members[lean.by]].linear)
		}
	}
	return slope
}

// effect is the slope in the residuals that the pursuit is explaining.
func (t *Tracker) effect(e *edge) float64 {
	if t.sudden {
		return e.pull + t.cells[e.channel].share*(t.slope(e)+t.curvature(e)-e.pull)
	}
	return t.slope(e)
}

// fit returns the error in a cell that best explains what is left, and by how
// much that lowers the weighted sum of squares.
func (t *Tracker) fit(c *cell) (size, gain float64) {
	if c.weight == 0 {
		return 0, 0
	}
	norm := square(c.weight)
	along := norm * c.left
	for i := range c.readers {
		reader := &t.cells[c.readers[i].channel]
		effect := t.effect(&c.readers[i]) * reader.weight
		along, norm = along-effect*reader.weight*reader.left, norm+effect*effect
	}
	return along / norm, along * along / norm
}

// assume adds an error in a cell to the explanation.
func (t *Tracker) assume(c *cell, size float64) {
	c.size, c.left = c.size+size, c.left-size
	for i := range c.readers {
		t.cells[c.readers[i].channel].left += t.effect(&c.readers[i]) * size
	}
}

// likeliest returns the cell whose error explains most, among those that explain
// much of the target's residual, or nil. Cells that have an error already and
// those of the barred sensor are left out.
func (t *Tracker) likeliest(target *cell, barred int) (best *cell, gain float64) {
	const much = 0.35
	floor := math.Abs(target.left) * target.weight / 4
	for _, member := range t.neighbours(target) {
		c := &t.cells[member]
		if math.Abs(c.left)*c.weight <= floor || c.owner == barred || c.size != 0 {
			continue
		}
		size, g := t.fit(c)
		if g <= gain {
			continue
		}
		i := slices.IndexFunc(c.readers, func(e edge) bool { return e.channel == target.index })
		if c == target || i >= 0 && -t.effect(&c.readers[i])*size/target.left > much {
			best, gain = c, g
		}
	}
	return best, gain
}

// A pick is a cell in an explanation, and the one that it was picked to explain.
type pick struct{ cell, target *cell }

// refit fits the errors of the picks together, the last of which is new.
func (t *Tracker) refit(picks []pick) {
	const slack = 0.15 // of a straight signature
	c := picks[len(picks)-1].cell
	size, gain := t.fit(c)
	t.assume(c, size)
	for sweep := 0; sweep < 20 && len(picks) > 1 && (gain > 0.01 || sweep == 0); sweep++ {
		gain = 0
		for _, pick := range picks {
			size, g := t.fit(pick.cell)
			t.assume(pick.cell, size)
			gain += g
		}
	}
	for i := range c.readers {
		e := &c.readers[i]
		t.cells[e.channel].slack += math.Abs(c.size) * (slack*math.Abs(t.effect(e)) + math.Abs(t.curvature(e)))
	}
}

// echo is the highest ratio to a limit that an error in a cell would explain elsewhere.
func (t *Tracker) echo(c *cell) float64 {
	size, _ := t.fit(c)
	echo := 0.0
	for i := range c.readers {
		reader := &t.cells[c.readers[i].channel]
		echo = most(echo, least(math.Abs(reader.left), math.Abs(size*t.effect(&c.readers[i])))*reader.gate)
	}
	return echo
}

// contest weighs a cell against the next best explanation of the target. Where
// the laws hardly tell them apart, the one that has strayed further is the
// likelier. It returns the winning sensor, and the loser if the lead is small,
// or else -1.
func (t *Tracker) contest(c, target *cell) (winner, rival int) {
	_, gain := t.fit(c)
	other, second := t.likeliest(target, c.owner)
	if other == nil || second < 0.6*gain-0.25 {
		return c.owner, -1
	}
	lead := (gain-second)/(0.1*gain+1.25) + (t.stray(c)-t.stray(other))/6
	if lead < 0 {
		c, other = other, c
	}
	if math.Abs(lead) > 1 {
		return c.owner, -1
	}
	return c.owner, other.owner
}

// stray is how much of the squared Mahalanobis distance between the recent
// readings and the earlier ones goes if a cell is left out.
func (t *Tracker) stray(c *cell) float64 {
	home := t.model.home[c.index]
	p := &t.model.panels[home.panel]
	precision, pull := p.still.pull.Row(home.member), 0.0
	for k, member := range p.members {
		pull += precision[k] * (t.channels[member].Near - t.channels[member].Far)
	}
	return pull * pull / precision[home.member]
}
