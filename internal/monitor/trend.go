package monitor

import "math"

// watchTrends finds a sensor that keeps leaving its forecast on one side. That
// shows a drift early, also where no law holds. A drift spreads through the
// forecasts in no simple pattern, so the laws have the last word on its source.
func (t *Tracker) watchTrends() {
	var worst *cell
	highest := 0.0
	for i := range t.cells {
		c := &t.cells[i]
		limit := c.norm.Limit[trendStat] * (t.leeway(c) + c.state.Grace)
		t.dateUnrest(c, trendStat, c.stat[trendStat] < calm*limit)
		if c.stat[trendStat] > highest*limit && c.used {
			worst, highest = c, c.stat[trendStat]/limit
		}
	}
	if worst == nil || t.stream.Upheaval > 0 {
		return
	}
	j, rival := worst.owner, -1
	if highest > hold*t.threshold {
		t.pose(shiftStat)
		if c, gain := t.likeliest(worst, -1); gain > 1 {
			j, rival = t.contest(c, worst)
		}
		// An error too small to matter stays below the alarm, however sure.
		own := t.cellsOf(j)
		highest = min(highest, max(own[0].stat[shiftStat], own[len(own)-1].stat[shiftStat])/material)
		// A fault that is known already upsets the forecasts around it.
		for _, member := range t.neighbours(worst) {
			if c := &t.cells[member]; c.owner != j && c.owner != rival && (c.finding.causes != 0 || c.sensor.Episode.Sure) {
				return
			}
		}
	}
	if f := &t.findings[j]; t.accuse(j, trendStat, highest) && f.causes == only(trendStat) {
		f.rival = rival
	}
}

// materialTrend discounts the trend while the error behind it is too small to matter.
func (c *cell) materialTrend() float64 {
	return c.stat[trendStat] * least(most(c.stat[shiftStat], c.stat[levelStat]/2)*(1/material), 1)
}

// clearPlant keeps the plant's statistics below their limits if one sensor
// explains them. That sensor takes the alarm instead, if its error is as large
// as its standard deviation.
func (t *Tracker) clearPlant() {
	const share = 0.55 // of the laws' weighted squares
	unrest, strain := t.threshold*t.model.plant.Unrest, t.threshold*t.model.plant.Strain
	if t.plant.Unrest <= unrest && t.plant.Strain <= strain {
		return
	}
	for _, stat := range [...]statistic{levelStat, shiftStat} {
		t.pose(stat)
		worst, total := &t.cells[0], 0.0
		for i := range t.cells {
			c := &t.cells[i]
			if total += square(c.left * c.weight); math.Abs(c.left)*c.weight > math.Abs(worst.left)*worst.weight {
				worst = c
			}
		}
		c, gain := t.likeliest(worst, -1)
		if !(gain > max(1, share*total)) {
			continue
		}
		ratio := t.threshold * max(t.plant.Unrest/unrest, t.plant.Strain/strain)
		if size, _ := t.fit(c); math.Abs(size) > 1 && t.stream.Upheaval == 0 {
			j, rival := t.contest(c, worst)
			if f := &t.findings[j]; f.causes == 0 && (rival < 0 || t.findings[rival].causes == 0) && t.accuse(j, trendStat, ratio) {
				f.rival = rival
			}
		}
		t.plant.Unrest, t.plant.Strain = min(t.plant.Unrest, 0.99*unrest), min(t.plant.Strain, 0.99*strain)
		return
	}
}

// keepDisputes withdraws the blame that one running mean puts on a sensor while
// another finds that nothing tells it from its rival.
func (t *Tracker) keepDisputes() {
	for j := range t.findings {
		if f := &t.findings[j]; f.causes != 0 && f.rival >= 0 {
			if other := &t.findings[f.rival]; other.causes&^lasting == 0 && other.rival < 0 && !t.sensors[f.rival].Episode.Sure {
				other.causes = 0
			}
		}
	}
}
