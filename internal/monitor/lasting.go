package monitor

import "math"

var (
	kWiden    = 200.0
	kWiden2   = 30.0
	kTCap     = 4.0
	trendRate = 1 / 16.0
	kEcho     = 0.7
	kDoubt    = 0.5
	kPlain    = 2.5
	kExtra    = 0.3
	kReturn   = 8.0
	kRival    = 0.25
)

// watchLasting finds bias and drift. The running means hold the laws'
// residuals as the raw readings give them, so that blame is weighed afresh in
// each row and an early mistake does not stick.
func (t *Tracker) watchLasting() {
	m, p := t.model, &t.pursuit
	p.reset(false)
	for c := range t.cells {
		// Filled inputs shape a residual, so it then counts for less.
		cell, base := &t.cells[c], t.channels[c].Base
		p.left[c] = cell.reading - cell.law
		if cell.doubt > 0 && cell.used {
			p.left[c] = base + (p.left[c]-base)/(1+kDoubt*cell.doubt/square(m.norms[c].Scatter))
		}
	}
	for j := range t.sensors {
		s, f := &t.sensors[j], &t.findings[j]
		if sure := f.causes&t.admissible() != 0 && f.rival < 0 || s.Held&^tolerated != 0 && s.Episode.Sure; sure && !s.Detached {
			t.detach(j)
		} else if !sure && s.Held == 0 {
			s.Detached = false
		}
	}
	outside := 0.0
	for c := range t.cells {
		cell, state := &t.cells[c], &t.channels[c]
		if cell.read && !cell.used && !t.sensors[m.owner[c]].Detached {
			own := p.left[c]
			t.assume(c, cell.linear-cell.reading)
			p.left[c] = own
		}
		if cell.used {
			state.Mean += fastRate * (cell.reading - state.Mean)
		}
		cell.stat[rangeStat] = max(state.Mean-state.High, state.Low-state.Mean, 0)
		if cell.used && cell.stat[rangeStat] > 0 && m.sensors[m.owner[c]].Turn == 0 {
			outside += square(cell.stat[rangeStat])
			t.findings[m.owner[c]].beyond = cell.stat[rangeStat] / m.norms[c].Limit[rangeStat]
		}
	}
	for c := range t.cells {
		// The first row of a jump may be all of it, and is no evidence of a lasting fault.
		j := m.owner[c]
		if cell, state := &t.cells[c], &t.channels[c]; cell.read && (cell.used || t.sensors[j].Held != 0 || t.sensors[j].Episode.Rows > 0) {
			state.Fast += fastRate * (p.left[c] - state.Fast)
			state.Level += levelRate * (p.left[c] - state.Level)
		}
	}
	for c := range t.cells {
		cell, state := &t.cells[c], &t.channels[c]
		state.Trend += trendRate * (clamp(cell.surprise, kTCap) - state.Trend)
		cell.stat[trendStat] = math.Abs(state.Trend)
		cell.stat[shiftStat], cell.stat[levelStat] = math.Abs(state.Fast-state.Base), math.Abs(state.Level)
	}
	t.isolate(shiftStat, outside > 0)
	t.isolate(levelStat, outside > 0)
	t.isolate(trendStat, false)
	for c := range t.cells {
		if f := &t.findings[m.owner[c]]; t.cells[c].read && (f.causes != 0 || f.score > 0.5*t.threshold) {
			t.watchReturn(c)
		} else if t.cells[c].read {
			t.channels[c].Return = 0
		}
	}
}

// isolate looks for the fewest sensors that explain one of the lasting statistics.
func (t *Tracker) isolate(stat statistic, outside bool) {
	m, p := t.model, &t.pursuit
	p.reset(stat == trendStat)
	for c := range t.cells {
		state := &t.channels[c]
		p.left[c], p.weight[c] = state.Level, 0
		switch stat {
		case shiftStat:
			p.left[c] = state.Fast - state.Base
		case trendStat:
			p.left[c] = state.Trend * m.norms[c].Surprise
		}
		if t.cells[c].read {
			p.weight[c] = 1 / t.lastingLimit(c, stat, outside)
			if p.ratio(c) < 0.25 {
				state.Calm[stat] = t.stream.Now
			}
		}
	}
	over := false
	for c := range t.cells {
		j, ratio := m.owner[c], p.ratio(c)
		if t.sensors[j].Detached {
			if stat != trendStat {
				t.accuse(j, stat, ratio)
			}
			p.weight[c] = 0
		} else if ratio > hold*t.threshold {
			over = true
		}
	}
	for over && t.overLimit() {
		c, _, _ := t.likeliest(-1)
		if c < 0 || t.culprits(c) > m.mostFaults() {
			t.stream.Upheaval = upheavalRows
			break
		}
		t.choose(c)
	}
	strain := 0.0
	for c := range t.cells {
		t.findings[m.owner[c]].notice(p.ratio(c))
		strain += square(max(p.ratio(c), 0))
	}
	if stat == levelStat {
		t.plant.Strain = math.Sqrt(strain)
	}
	if len(p.chosen) > 0 {
		clear(p.slack)
	}
	for _, c := range p.chosen {
		size := p.size[c]
		t.assume(c, -size)
		ratio, rival := max(p.ratio(c), kEcho*t.echo(c)), -1
		_, gain := t.fit(c)
		if k, _, other := t.likeliest(m.owner[c]); k >= 0 && other > gain*0.98-kRival {
			rival = m.owner[k]
		}
		t.assume(c, size)
		j := m.owner[c]
		if rival >= 0 && t.sensors[rival].Episode.Rows > t.sensors[j].Episode.Rows {
			j, rival = rival, j
		}
		if f := &t.findings[j]; t.accuse(j, stat, ratio) && f.causes&^lasting == 0 {
			f.rival = rival
			f.plain = f.plain || rival < 0 && ratio > kPlain*t.threshold && len(p.chosen) == 1
		}
	}
}

// culprits counts the sensors in the explanation, were channel c added.
func (t *Tracker) culprits(c int) int {
	n := 1
	for _, chosen := range t.pursuit.chosen {
		if owner := t.model.owner; owner[chosen] != owner[c] && (chosen == 0 || owner[chosen-1] != owner[chosen] || t.pursuit.size[chosen-1] == 0) {
			n++
		}
	}
	return n
}

// overLimit reports whether a residual is left that would raise or hold an alarm.
func (t *Tracker) overLimit() bool {
	for c := range t.cells {
		if ratio := t.pursuit.ratio(c); ratio > hold*t.threshold && t.pursuit.size[c] == 0 {
			if ratio > t.threshold || t.sensors[t.model.owner[c]].Held&lasting != 0 {
				return true
			}
		}
	}
	return false
}

// echo is the highest ratio that an error in channel c would explain elsewhere.
func (t *Tracker) echo(c int) float64 {
	p := &t.pursuit
	size, _ := t.fit(c)
	echo := 0.0
	for i := range t.model.readers[c] {
		e := &t.model.readers[c][i]
		echo = max(echo, min(p.ratio(e.channel), math.Abs(size*t.effect(e))*p.weight[e.channel]))
	}
	return echo
}

// lastingLimit widens a limit by what the history cannot vouch for: a baseline
// that has rested for long or has yet to form, and inputs beyond their range.
func (t *Tracker) lastingLimit(c int, stat statistic, outside bool) float64 {
	m := t.model
	state, n := &t.channels[c], &m.norms[c]
	limit := n.Limit[stat]
	if stat == trendStat {
		return limit * n.Surprise
	}
	patience := kWiden2
	if t.sensors[m.owner[c]].Episode.Jumped {
		patience = kWiden
	}
	if stat == shiftStat && (state.Age > 0 || state.Seen < 64) {
		stale := min(max(float64(state.Age)/patience, 1-state.Seen/64), 1)
		limit += stale * max(n.Limit[levelStat]/hold-limit, 0)
	}
	if state.Slack != 1 {
		limit *= math.Sqrt(state.Slack)
	}
	if outside {
		home := m.home[c]
		p := &m.panels[home.panel]
		for k, slope := range p.slopes.Row(home.member) {
			if input := &t.cells[p.members[k]]; input.used {
				limit += kExtra * math.Abs(slope) * min(input.stat[rangeStat], t.cells[c].stat[rangeStat])
			}
		}
	}
	return limit
}

// watchReturn ends a lasting fault as soon as the readings are plainly back,
// since the running means would take long to forget it. The evidence is a
// cumulative sum of log-likelihood ratios.
func (t *Tracker) watchReturn(c int) {
	cell, state := &t.cells[c], &t.channels[c]
	home := state.Base
	astray := math.Abs(home) > t.model.norms[c].Limit[levelStat]
	if cell.used || astray {
		home = 0
	}
	size := state.Level - home
	if fast := state.Fast - home; !cell.used && math.Abs(fast) > math.Abs(size) {
		size = fast
	}
	if math.Abs(size) < t.model.norms[c].Scatter/2 {
		state.Return = 0
		return
	}
	left := math.Abs((cell.reading - cell.law - home) / size)
	evidence := (0.5 - left) * min(square(size/t.model.norms[c].Scatter), 8)
	state.Return = max(state.Return+evidence, 0)
	t.findings[t.model.owner[c]].back = state.Return > 0
	if state.Return > kReturn {
		state.Base = home
		t.forgive(c)
	}
}

// forgive clears the running means of a channel, and of those that read it if
// it was blamed.
func (t *Tracker) forgive(c int) {
	state := &t.channels[c]
	state.Fast, state.Level, state.Return = state.Base, state.Base, 0
	s := &t.sensors[t.model.owner[c]]
	if t.cells[c].used || s.Detached {
		return
	}
	for _, e := range t.model.readers[c] {
		if reader := &t.channels[e.channel]; t.cells[e.channel].used {
			reader.Fast, reader.Level = reader.Base, reader.Base
		}
	}
}

// detach takes a sensor's error out of the other channels' running means, once
// its blame is past doubt.
func (t *Tracker) detach(j int) {
	m := t.model
	t.sensors[j].Detached = true
	for c := m.first[j]; c < m.first[j+1]; c++ {
		own := &t.channels[c]
		for i := range m.readers[c] {
			e := &m.readers[c][i]
			if reader := &t.channels[e.channel]; !t.sensors[m.owner[e.channel]].Detached {
				slope := t.slope(e)
				reader.Fast = towards(reader.Fast, slope*(own.Fast-own.Base), reader.Base)
				reader.Level = towards(reader.Level, slope*(own.Level-own.Base), reader.Base)
				reader.Energy, reader.Trend = min(reader.Energy, max(reader.Energy/2, 1)), reader.Trend/2
			}
		}
	}
}

// towards adds a step to x only as far as that brings it nearer to the goal.
func towards(x, step, goal float64) float64 {
	return min(max(x+step, min(x, goal)), max(x, goal))
}

// rebase takes out of the baselines what they have followed of a slow drift in
// channel c.
func (t *Tracker) rebase(c int) {
	size := t.channels[c].Base
	t.channels[c].Base, t.channels[c].Last = 0, 0
	for i := range t.model.readers[c] {
		e := &t.model.readers[c][i]
		reader := &t.channels[e.channel]
		reader.Base = towards(reader.Base, t.slope(e)*size, 0)
	}
}
