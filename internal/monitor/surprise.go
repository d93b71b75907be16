package monitor

import "math"

// rateSurprises sets the spike statistics. It returns the cell that is furthest
// over its limit, and by what ratio. Surprise counts less when it is everywhere,
// or has been for some rows.
func (t *Tracker) rateSurprises() (worst *cell, ratio float64) {
	const (
		usual   = 3 // imagined channels of ordinary surprise, which steady the mean
		loudest = 9 // caps a square, so that a second fault hides no first
	)
	cells := t.cells
	t.apportion()
	total, count := float64(usual), float64(usual-1)
	for i := range cells {
		if c := &cells[i]; c.used {
			total, count = total+least(square(c.own), loudest), count+1
		}
	}
	share, din := 1/count, 0.2
	if t.stream.Upheaval > 0 {
		din = 2
	}
	for i := range cells {
		c := &cells[i]
		c.tension = most((total-least(square(c.own), loudest))*share, 1)
		c.stat[spikeStat] = math.Abs(c.own) / math.Sqrt(c.tension+din*most(c.state.Din-1, 0))
		if limit := c.norm.Limit[spikeStat]; c.stat[spikeStat] > ratio*limit && !c.sensor.Held.has(spikeStat) {
			worst, ratio = c, c.stat[spikeStat]/limit
		}
	}
	return worst, ratio
}

// apportion finds each channel's own surprise: if one is large, the others lose
// the part that its likeliest source explains.
func (t *Tracker) apportion() {
	cells := t.cells
	var largest *cell
	size := 3.0
	for i := range cells {
		c := &cells[i]
		if c.state.Settling > 0 && t.model.ordered {
			c.surprise /= 4
		}
		c.own = c.surprise
		if z := math.Abs(c.surprise); z > size {
			largest, size = c, z
		}
	}
	if largest == nil {
		return
	}
	t.pose(spikeStat)
	if source, _ := t.likeliest(largest, -1); source != nil {
		t.assume(source, source.left)
		for _, e := range source.readers {
			if c := &cells[e.channel]; math.Abs(c.left*c.weight) < math.Abs(c.own) {
				c.own = c.left * c.weight
			}
		}
	}
}

// watchNoise follows the mean square of each channel's surprise, and of all.
func (t *Tracker) watchNoise() {
	const energyRate, dinRate, unrestRate, loudest = 1.0 / 12, 1.0 / 6, 1.0 / 8, 25
	cells, total, count := t.cells, 0.0, 0.0
	for i := range cells {
		c := &cells[i]
		if !c.read {
			continue
		}
		state, limit := c.state, c.norm.Limit[noiseStat]
		var power float64
		if c.used {
			// Steps of the surprise show noise, and ignore a model's steady error.
			power = square(c.own-state.Own) / (2 * c.tension)
			state.Din += dinRate * (square(c.own) - state.Din)
			total, count = total+least(square(c.own), loudest), count+1
			c.finding.notice(c.stat[spikeStat] / c.norm.Limit[spikeStat])
		} else {
			power = c.jitter()
		}
		state.Own = c.own
		state.Gaps, state.Readings = [2]float64{c.reading - c.value, state.Gaps[0]}, [2]float64{c.reading, state.Readings[0]}
		// A spike's echo in the next row's jitter is not more noise.
		if c.used || state.Age != 1 || c.sensor.Held.has(noiseStat) {
			state.Energy = settle(state.Energy + energyRate*(least(power, most(16, 2*limit*limit))-state.Energy))
		}
		t.dateUnrest(c, noiseStat, state.Energy < 1+limit*limit/10)
		c.finding.loud = c.finding.loud || power > limit*limit
		c.stat[noiseStat] = math.Sqrt(state.Energy)
		t.accuse(c.owner, noiseStat, c.stat[noiseStat]/limit)
	}
	if count > 0 {
		t.stream.Unrest += unrestRate * (total/count - t.stream.Unrest)
	}
	t.plant.Unrest = math.Sqrt(t.stream.Unrest)
}

// jitter is the noise power of a blamed reading, in the units of surprise. Its
// estimate strays, so only second differences count, and only if the reading
// has them too.
func (c *cell) jitter() float64 {
	const gain = 0.8 / 6 // a second difference has six times the power of white noise
	second := func(before *[2]float64, x float64) float64 { return square(x - 2*before[0] + before[1]) }
	state := c.state
	power := least(second(&state.Gaps, c.reading-c.value), second(&state.Readings, c.reading))
	return gain * power / (square(c.norm.Surprise*c.swell)*state.Tolerance + c.guess + 0.3*c.doubt)
}
