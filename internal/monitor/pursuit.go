package monitor

import "math"

// A pursuit explains the channels' residuals by errors in a few of them. An
// error in one channel shows in its own residual and, with the opposite sign,
// in that of every estimate that reads it: its signature.
type pursuit struct {
	left   []float64 // the residuals that the errors so far leave
	weight []float64 // 1/scale for each residual; zero if there is none
	size   []float64 // the errors
	slack  []float64 // by how much each signature may be off
	chosen []int     // the channels that have one
	dirty  bool
	sudden bool // the residuals are the blend's, not the law's
}

func newPursuit(channels int) pursuit {
	return pursuit{
		left: make([]float64, channels), weight: make([]float64, channels),
		size: make([]float64, channels), slack: make([]float64, channels), chosen: make([]int, 0, channels),
	}
}

func (p *pursuit) reset(sudden bool) {
	if p.dirty {
		clear(p.size)
		clear(p.slack)
	}
	p.dirty = false
	p.chosen, p.sudden = p.chosen[:0], sudden
}

// ratio is the size of what is left in channel c.
func (p *pursuit) ratio(c int) float64 { return (math.Abs(p.left[c]) - p.slack[c]) * p.weight[c] }

// worst returns the highest ratio.
func (p *pursuit) worst() float64 {
	worst := 0.0
	for c := range p.left {
		if ratio := p.ratio(c); ratio > worst {
			worst = ratio
		}
	}
	return worst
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
	weights := p.laws.Row(home.member)[1:]
	slope := weights[e.member] - e.slope
	for i := p.firstBend[home.member]; i < p.firstBend[home.member+1]; i++ {
		b, weight := &p.bends[i], weights[len(p.members)+i]
		switch a := t.cells[p.members[b.a]].linear; {
		case b.b == e.member && b.a == e.member:
			slope += 2 * weight * a
		case b.b == e.member:
			slope += weight * a
		case b.a != e.member:
		case b.b != noFactor:
			slope += weight * t.cells[p.members[b.b]].linear
		case a > b.knot:
			slope += weight
		}
	}
	return slope
}

// effect is the slope in the residuals that the pursuit is explaining.
func (t *Tracker) effect(e *edge) float64 {
	if t.pursuit.sudden {
		return e.pull + t.cells[e.channel].share*(t.slope(e)+t.curvature(e)-e.pull)
	}
	return t.slope(e)
}

// fit returns the error in channel c that best explains what is left, and by
// how much that lowers the sum of squared ratios.
func (t *Tracker) fit(c int) (size, gain float64) {
	p := &t.pursuit
	norm := square(p.weight[c])
	along := norm * p.left[c]
	for i := range t.model.readers[c] {
		e := &t.model.readers[c][i]
		effect := t.effect(e) * p.weight[e.channel]
		along, norm = along-effect*p.weight[e.channel]*p.left[e.channel], norm+effect*effect
	}
	if p.weight[c] == 0 {
		return 0, 0
	}
	return along / norm, along * along / norm
}

// assume adds an error in channel c to the explanation.
func (t *Tracker) assume(c int, size float64) {
	p := &t.pursuit
	p.size[c], p.dirty = p.size[c]+size, true
	p.left[c] -= size
	for i := range t.model.readers[c] {
		e := &t.model.readers[c][i]
		p.left[e.channel] += t.effect(e) * size
	}
}

// likeliest returns the channel not yet chosen that explains most, or -1. Only
// those with a residual of their own can, and not those of the barred sensor.
func (t *Tracker) likeliest(barred int) (best int, size, gain float64) {
	p := &t.pursuit
	best = -1
	least := p.worst() / 8
	for c := range p.left {
		if j := t.model.owner[c]; p.ratio(c) > least && p.size[c] == 0 && j != barred {
			if s, g := t.fit(c); g > gain {
				best, size, gain = c, s, g
			}
		}
	}
	return best, size, gain
}

// choose adds channel c to the explanation, and refits all its errors together.
func (t *Tracker) choose(c int) {
	p := &t.pursuit
	p.chosen = append(p.chosen, c)
	size, _ := t.fit(c)
	t.assume(c, size)
	for sweep := 0; sweep < 20 && len(p.chosen) > 1; sweep++ {
		total := 0.0
		for _, c := range p.chosen {
			size, gain := t.fit(c)
			t.assume(c, size)
			total += gain
		}
		if total < 0.01 {
			break
		}
	}
	for i := range t.model.readers[c] {
		e := &t.model.readers[c][i]
		p.slack[e.channel] += math.Abs(p.size[c]) * (kSlack*math.Abs(t.effect(e)) + math.Abs(t.curvature(e)))
	}
}

var kSlack = 0.15
