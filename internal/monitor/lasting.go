package monitor

import (
	"math"
	"slices"
)

// Rates of the running means, per row.
const (
	fastRate  = 1.0 / 6
	levelRate = 1.0 / 14
	trendRate = 1.0 / 24
)

// calm is the share of its limit below which a statistic looks healthy.
const calm = 0.25

// material is the least error, in a sensor's standard deviations, that is a fault.
const material = 0.15

// watchLasting finds bias and drift.
func (t *Tracker) watchLasting() {
	t.gatherResiduals()
	outside := t.followMeans()
	t.followFringes()
	t.isolate(shiftStat, outside)
	t.isolate(levelStat, outside)
	t.watchTrends()
	t.keepDisputes()
	t.clearPlant()
	for i := range t.cells {
		if c := &t.cells[i]; c.read && (c.finding.causes != 0 || c.finding.score > t.threshold/2) {
			t.watchReturn(c)
		} else if c.read {
			c.state.Return = 0
		}
	}
}

// gatherResiduals leaves in each cell the residual of its law. While a sensor's
// blame is open to doubt, the residuals are as its raw reading gives them, so
// that the blame is weighed afresh in each row and a mistake does not stick.
func (t *Tracker) gatherResiduals() {
	cells, blamed := t.cells, false
	for i := range cells {
		c := &cells[i]
		c.left = c.reading - c.law
		if doubt := c.doubt + c.guess; doubt > 0 && c.used {
			variance := square(c.norm.Scatter)
			c.left = c.state.Base + (c.left-c.state.Base)*variance/(variance+doubt/2)
		}
		blamed = blamed || c.finding.causes|c.sensor.Held != 0 || c.sensor.Detached
	}
	if !blamed {
		return
	}
	for j := range t.sensors {
		s, f := &t.sensors[j], &t.findings[j]
		if sure := f.causes&t.admissible() != 0 && f.rival < 0 || s.Held&^tolerated != 0 && s.Episode.Sure; sure && !s.Detached {
			t.detach(j)
		} else if !sure && s.Held == 0 {
			s.Detached = false
		}
	}
	for i := range cells {
		if c := &cells[i]; c.read && !c.used && !c.sensor.Detached {
			for k := range c.readers {
				cells[c.readers[k].channel].left += t.slope(&c.readers[k]) * (c.linear - c.reading)
			}
		}
	}
}

// followMeans moves the running means and sets the lasting statistics. It
// reports whether any channel is outside its range.
func (t *Tracker) followMeans() (outside bool) {
	const nearRate, farRate, graceRate, steepest = 1.0 / 12, 1.0 / 200, 1.0 / 300, 4
	cells, strain := t.cells, 0.0
	for i := range cells {
		c, state := &cells[i], cells[i].state
		raw, surprise := c.value, c.surprise
		if c.read && !c.sensor.Detached {
			raw = c.reading
		}
		state.Near += nearRate * (raw - state.Near)
		state.Far += farRate * (c.value - state.Far)
		// The first row of a jump may be all of it, and is no evidence of a lasting fault.
		if c.used || c.read && (c.sensor.Held != 0 || c.sensor.Episode.Rows > 0) {
			state.Fast += fastRate * (c.left - state.Fast)
			state.Level += levelRate * (c.left - state.Level)
		}
		if c.guess > 0 { // a curve's error is steady too
			surprise /= 1 + c.guess/square(c.norm.Surprise)
		}
		if state.Energy > 2 {
			surprise /= math.Sqrt(state.Energy / 2)
		}
		state.Trend = settle(state.Trend + trendRate*(clamp(surprise, steepest)-state.Trend))
		state.Swell = fade(state.Swell, c.swell)
		state.Grace = most(state.Grace-graceRate, 0)
		c.stat[shiftStat], c.stat[levelStat] = math.Abs(state.Fast-state.Base), math.Abs(state.Level)
		c.stat[trendStat], c.stat[rangeStat] = math.Abs(state.Trend), 0
		if c.used {
			strain += (square(c.materialTrend()*c.norm.TrendWeight) + square(state.Level*c.norm.LevelWeight/state.Swell)) / square(t.leeway(c))
		}

		if c.used {
			state.Mean += fastRate * (c.reading - state.Mean)
		}
		if state.Mean > state.High || state.Mean < state.Low {
			c.stat[rangeStat] = max(state.Mean-state.High, state.Low-state.Mean)
			if c.used && t.model.sensors[c.owner].Turn == 0 {
				outside, c.finding.beyond = true, c.stat[rangeStat]/(c.norm.Limit[rangeStat]*(1+state.Grace))
			}
		}
	}
	t.plant.Strain = math.Sqrt(strain / float64(len(cells)+1))
	return outside
}

// isolate looks for the fewest sensors that explain one of the laws' running means.
func (t *Tracker) isolate(stat statistic, outside bool) {
	cells := t.cells
	var worst *cell
	for i := range cells {
		c := &cells[i]
		c.gate, c.ratio = 0, 0
		if !c.read {
			continue
		}
		limit := c.limit(stat)
		if outside {
			limit += t.extrapolation(c)
		}
		gate := 1 / limit
		ratio := c.stat[stat] * gate
		t.dateUnrest(c, stat, ratio < calm)
		if c.sensor.Detached {
			t.accuse(c.owner, stat, ratio)
			continue
		}
		if c.gate, c.ratio = gate, ratio; ratio > hold*t.threshold {
			worst = t.worse(c, worst)
		}
	}
	var picks []pick
	if worst != nil {
		picks = t.pursue(stat, worst)
	}
	for i := range cells {
		cells[i].finding.notice(cells[i].ratio)
	}
	for _, pick := range picks {
		const plain = 2.5 // limits, beyond which a lone explanation is past doubt
		c, size := pick.cell, pick.cell.size
		t.assume(c, -size)
		ratio := max(math.Abs(c.left)*c.gate, 0.8*t.echo(c))
		j, rival := t.contest(c, pick.target)
		t.assume(c, size)
		if rival >= 0 && t.findings[rival].rival == j {
			j, rival = rival, j // one dispute, not two
		}
		if f := &t.findings[j]; t.accuse(j, stat, ratio) && f.causes&^lasting == 0 {
			f.rival = rival
			f.plain = f.plain || rival < 0 && ratio > plain*t.threshold && len(picks) == 1
		}
	}
}

// worse returns c if its ratio would raise or hold an alarm and is higher than
// that of worst, which may be nil. Otherwise it returns worst.
func (t *Tracker) worse(c, worst *cell) *cell {
	exceeds := c.ratio > t.threshold || c.ratio > hold*t.threshold && c.sensor.Held&lasting != 0
	if exceeds && (worst == nil || c.ratio > worst.ratio) {
		return c
	}
	return worst
}

// pursue picks cells until no residual exceeds its limit. If that takes too
// many sensors, there is an upheaval.
func (t *Tracker) pursue(stat statistic, worst *cell) []pick {
	t.pose(stat)
	picks, sensors := t.picks[:0], 0
	for worst != nil {
		c, _ := t.likeliest(worst, -1)
		if c != nil && !slices.ContainsFunc(picks, func(p pick) bool { return p.cell.owner == c.owner }) {
			sensors++
		}
		if c == nil || sensors > t.model.mostFaults() || len(picks) == cap(picks) {
			t.stream.Upheaval = upheavalRows
			break
		}
		picks, worst = append(picks, pick{c, worst}), nil
		t.refit(picks)
		for i := range t.cells {
			c := &t.cells[i]
			if c.ratio = most(math.Abs(c.left)-c.slack, 0) * c.gate; c.size == 0 {
				worst = t.worse(c, worst)
			}
		}
	}
	return picks
}

// limit is that of the shift or the level. A shift's grows towards the level's
// while its baseline rests or has yet to form.
func (c *cell) limit(stat statistic) float64 {
	const formed, patience = 64, 30 // rows
	state, limit := c.state, c.norm.Limit[stat]
	if stat == shiftStat && (state.Age > 0 || state.Seen < formed) {
		stale := float64(state.Age) * (1.0 / patience)
		if c.sensor.Episode.Jumped {
			stale = float64(state.Age) * (1.0 / jumpPatience)
		}
		limit += within(stale, 1-state.Seen/formed, 1) * most(c.norm.Limit[levelStat]*(1/hold)-limit, 0)
	}
	if state.Slack != 1 {
		limit *= math.Sqrt(state.Slack)
	}
	return limit*(state.Swell+state.Grace) + state.Fringe
}

// extrapolation is the error to allow a law when its channel and its inputs
// have left their ranges together.
func (t *Tracker) extrapolation(c *cell) float64 {
	if c.stat[rangeStat] == 0 {
		return 0
	}
	home, sum := t.model.home[c.index], 0.0
	p := &t.model.panels[home.panel]
	for k, member := range p.members {
		if input := &t.cells[member]; input.used {
			sum += math.Abs(p.straight.At(k, home.member)) * least(input.stat[rangeStat], c.stat[rangeStat])
		}
	}
	return 0.3 * sum
}
