package monitor

import "math"

// This file clears the running means of what faults have left in them.

// watchReturn ends a lasting fault as soon as the readings are plainly back,
// since the running means would take long to forget it. The evidence is a
// cumulative sum of log-likelihood ratios, of which one row gives at most half.
func (t *Tracker) watchReturn(c *cell) {
	const enough = 8
	state, n := c.state, c.norm
	home := state.Base
	if c.used || math.Abs(home) > n.Limit[levelStat] {
		home = 0
	}
	size := state.Level - home
	if fast := state.Fast - home; !c.used && math.Abs(fast) > math.Abs(size) {
		size = fast
	}
	if math.Abs(size) < n.Scatter/2 {
		state.Return = 0
		return
	}
	left := math.Abs((c.reading - c.law - home) / size)
	state.Return = max(state.Return+(0.5-left)*min(square(size/n.Scatter), enough), 0)
	if c.finding.back = state.Return > 0; state.Return > enough {
		state.Base, c.sensor.Episode.Returned = home, true
		t.forgive(c, math.Abs(size)/n.Limit[levelStat])
	}
}

// forgive clears the means that a fault of so many limits has moved. After a
// large one a plant seldom comes to rest just where it was, so it gets grace.
func (t *Tracker) forgive(c *cell, size float64) {
	const large, mostGrace = 2, 1.5
	state, grace := c.state, min((size-large)/5, mostGrace)
	upheaval := t.stream.Upheaval > 0 && size > large
	state.Fast, state.Level, state.Return, state.Trend = state.Base, state.Base, 0, 0
	state.Grace = max(state.Grace, grace)
	if upheaval {
		c.startOver()
	}
	for _, e := range c.readers {
		reader := &t.cells[e.channel]
		if reader.sensor.Detached && t.stream.Upheaval == 0 && reader.state.Return == 0 {
			continue // it has a fault of its own
		}
		state := reader.state
		state.Trend, state.Grace = 0, max(state.Grace, 0.7*grace)
		if !c.used && !c.sensor.Detached && reader.used {
			state.Fast, state.Level = state.Base, state.Base
		}
		if upheaval {
			reader.startOver()
		}
	}
}

// startOver forgets what a channel's means have taken up in a state that is over.
func (c *cell) startOver() {
	if state, n := c.state, c.norm; c.used {
		state.restartMeans()
		state.Past, state.Mean, state.Near, state.Far = steady(c.value), c.value, c.value, state.Centre
		state.Energy, state.Din, state.Cross, state.Contrast = 1, 1, n.Blend*n.Contrast, n.Contrast
	}
}

func (s *channelState) restartMeans() {
	s.Last, s.Fast, s.Level, s.Base, s.Seen, s.Return, s.Trend = 0, 0, 0, 0, 0, 0, 0
}

// detach takes a sensor's error out of the other channels' running means, once
// its blame is past doubt.
func (t *Tracker) detach(j int) {
	t.sensors[j].Detached = true
	cells := t.cellsOf(j)
	for i := range cells {
		own := cells[i].state
		for k := range cells[i].readers {
			e := &cells[i].readers[k]
			if reader := &t.cells[e.channel]; !reader.sensor.Detached {
				state, slope := reader.state, t.slope(e)
				state.Fast = towards(state.Fast, slope*(own.Fast-own.Base), state.Base)
				state.Level = towards(state.Level, slope*(own.Level-own.Base), state.Base)
				state.Energy, state.Trend = min(state.Energy, max(state.Energy/2, 1)), state.Trend/2
			}
		}
	}
}

// settleBase moves a sensor's baselines when the cause of its blame changes. A
// fault that only the level shows has crept into them. A shift that has come
// within the wander that the history showed is the new baseline.
func (t *Tracker) settleBase(j int) {
	cells := t.cellsOf(j)
	for i := range cells {
		switch c := &cells[i]; {
		case !c.read:
		case c.finding.causes == only(levelStat):
			for k := range c.readers {
				reader := &t.channels[c.readers[k].channel]
				reader.Base = towards(reader.Base, t.slope(&c.readers[k])*c.state.Base, 0)
			}
			c.state.Base, c.state.Last = 0, 0
		case c.finding.causes == 0 && c.state.Age > quietRows:
			c.state.Base = c.state.Fast
		}
	}
}

// towards adds a step to x only as far as that brings it nearer to the goal.
func towards(x, step, goal float64) float64 { return within(x+step, min(x, goal), max(x, goal)) }
