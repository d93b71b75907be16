package monitor

import (
	"math"
	"math/bits"

	"github.com/noether/noether/internal/kernel"
)

// normal90 is half of a unit Gaussian's 90% interval.
const normal90 = 1.645

// Rates of the running means, per row.
var (
	fastRate  = 1 / 6.0
	levelRate = 1 / 16.0
	baseRate  = 1 / 100.0
	blendRate = 1 / 200.0
	widthRate = 0.04
	kAge      = 1.0
	kAgeN     = 16.0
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
	for c := range t.cells {
		t.blend(c)
	}
}

// applyLaws evaluates a panel's laws on the row as the fields completed it.
func (t *Tracker) applyLaws(index int) {
	p := &t.model.panels[index]
	d := len(p.members)
	present, laws, filled := t.solver.input[:p.laws.Cols], t.solver.errors[:p.owned], t.solver.unknowns[:0]
	present[0] = 1
	members := present[1 : 1+d]
	for k, c := range p.members {
		members[k] = t.cells[c].linear
		if !t.cells[c].used {
			filled = append(filled, k)
		}
	}
	p.bend(present)
	kernel.MulVec(laws, p.laws, present)
	bends, slopes := p.bends, t.solver.pull[:d]
	for i, c := range p.members[:p.owned] {
		cell := &t.cells[c]
		cell.law, cell.doubt = laws[i], 0
		if t.learned != nil {
			cell.law += kernel.Dot(t.learned[index][i*(1+d):][:1+d], present[:1+d])
		}
		if len(filled) == 0 {
			continue
		}
		weights := p.laws.Row(i)
		copy(slopes, weights[1:])
		for ; len(bends) > 0 && bends[0].target == i; bends = bends[1:] {
			bends[0].addSlopes(slopes, members, weights[len(weights)-len(bends)])
		}
		for _, k := range filled {
			cell.doubt += square(slopes[k]) * t.cells[p.members[k]].variance
		}
	}
}

// blend joins the field's estimate of channel c and its law's. The law counts
// less as its inputs are in doubt, and more as the channel's past grows stale.
func (t *Tracker) blend(c int) {
	cell, state, n := &t.cells[c], &t.channels[c], &t.model.norms[c]
	lawful := cell.law + state.Base + n.Memory*state.Last
	share := 0.0
	if state.Cross >= state.Contrast {
		share = 1
	} else if state.Cross > 0 {
		share = state.Cross / state.Contrast
	}
	if !cell.used {
		trust := cell.variance / (cell.variance + cell.doubt)
		share += (1 - share) * kAge * float64(state.Age) / (float64(state.Age) + kAgeN)
		cell.value = cell.linear + share*trust*(lawful-cell.linear)
		// Left to itself a forecast can run away, so it stays near what was seen.
		slack := (state.High - state.Low) / 8
		cell.value = min(max(cell.value, min(state.Low, state.Mean, state.Anchor)-slack), max(state.High, state.Mean, state.Anchor)+slack)
		cell.margin = math.Sqrt(cell.variance * (1 - trust*n.Gain))
		cell.residual, cell.surprise = 0, 0
		return
	}
	variance := square(n.Surprise) * state.Tolerance
	doubt := cell.doubt
	if state.Age > 0 || t.stream.Unbroken == 0 {
		doubt += square(n.Scatter * n.Memory)
	}
	if doubt > 0 {
		own := variance / (1 - n.Gain)
		share *= own / (own + doubt)
		variance += square(share) * doubt
	}
	cell.value, cell.share = cell.reading, share
	cell.residual = (1-share)*cell.excess + share*(cell.reading-lawful)
	cell.surprise = ((1-share)*cell.excess*cell.damping + share*(cell.reading-lawful)) / math.Sqrt(variance)
}

func ageClass(age int64) int { return min(bits.Len64(uint64(age)), ageClasses-1) }

// halfWidth is half the 90% interval of a channel that is not used.
func (t *Tracker) halfWidth(c int) float64 {
	state, n := &t.channels[c], &t.model.norms[c]
	half := t.cells[c].margin * state.Width * n.Reach[ageClass(state.Age)]
	return max(half, n.Wander*math.Sqrt(min(float64(state.Age)/neverRead, 1)))
}

// advance makes the present row the past.
func (t *Tracker) advance() {
	fresh := t.stream.Unbroken == 0
	for c := range t.cells {
		cell, state := &t.cells[c], &t.channels[c]
		switch {
		case fresh:
			state.Past, state.Settling = steady(cell.value), lags
		case state.Age == 1:
			state.Past[0] += cell.revision
		case state.Age > 1:
			for l, shape := range pastShape {
				state.Past[l] += shape * cell.revision
			}
		}
		remember(&state.Past, cell.value)
		if !cell.used {
			state.Age, state.Variance = state.Age+1, min(max(cell.variance, square(leastSpread)), 4)
			state.Last *= t.model.norms[c].Memory
			if fresh {
				state.Age = max(state.Age, lags)
			}
			continue
		}
		t.follow(c)
		state.Settling = max(state.Settling-1, 0)
		if state.Age > lags {
			state.Settling = lags - 1
		}
		state.Age, state.Anchor = 0, cell.reading
	}
	t.stream.Unbroken++
}

// follow moves the running means of a channel whose reading was used.
func (t *Tracker) follow(c int) {
	cell, state, n := &t.cells[c], &t.channels[c], &t.model.norms[c]
	deviation := cell.reading - cell.law - state.Base
	if state.Age == 0 && t.stream.Unbroken > 0 {
		// The blend's weights minimise the recent squared error.
		contrast := cell.excess - (deviation - n.Memory*state.Last)
		rate := blendRate / (1 + square(cell.surprise)/16 + cell.doubt/square(n.Surprise))
		state.Cross += rate * (cell.excess*contrast - state.Cross)
		state.Contrast += rate * (contrast*contrast - state.Contrast)
	}
	if math.Abs(cell.surprise) > state.Width {
		state.Width *= 1 + 0.9*widthRate
	} else if state.Width > 0.05 {
		state.Width *= 1 - 0.1*widthRate
	}
	// A residual that filled inputs have shaped says little about the law.
	weight := 1 / (1 + cell.doubt/square(n.Scatter))
	state.Seen += weight
	step := weight * max(baseRate, 1/(state.Seen+8)) * deviation
	state.Base, state.Last = state.Base+step, deviation-step
}
