package monitor

import (
	"math"
	"slices"
)

// inherit weighs the earlier model's norms in by its share of the rows. Limits
// and ranges must suit both histories, so the wider counts for more.
func (m *Model) inherit(earlier *Model) {
	share := earlier.rows / m.rows
	wider := func(now, before float64) float64 {
		if now > before {
			return before + min(5*(1-share), 1)*(now-before)
		}
		return now + min(5*share, 1)*(before-now)
	}
	for c := range m.norms {
		n, old := &m.norms[c], earlier.norms[c]
		if n.Contrast == 0 { // the new history lacks this channel
			*n = old
			continue
		}
		// The earlier rows cannot be rehearsed again, but their sums tell how
		// much worse the new law fits them.
		home := m.home[c]
		was := &earlier.panels[home.panel]
		misfit := math.Sqrt(max(was.lawError(m.panels[home.panel].laws, home.member)-was.lawError(was.laws, home.member), 0))
		old.Limit[shiftStat] += 4 * misfit
		old.Limit[levelStat] += 4 * misfit
		old.Limit[trendStat] += 2 * misfit / old.Surprise

		fresh, before := *n, old.numbers()
		for i, number := range n.numbers() {
			*number += share * (*before[i] - *number)
		}
		for stat := range n.Limit {
			n.Limit[stat] = wider(fresh.Limit[stat], old.Limit[stat])
		}
		if n.Swell = fresh.Swell; share > 0.5 {
			n.Swell = old.Swell
		}
		n.TrendWeight, n.LevelWeight = headroom/n.Limit[trendStat], headroom/n.Limit[levelStat]
		n.Low, n.High = min(fresh.Low, old.Low), max(fresh.High, old.High)
	}
	now, before := m.plant, earlier.plant
	m.plant = plantNorm{wider(now.Unrest, before.Unrest), wider(now.Strain, before.Strain), wider(now.Frozen, before.Frozen)}
}

// lawError is the mean square error of member i's law over the rows of the panel's sums.
func (p *panel) lawError(laws matrix, i int) float64 {
	return p.squaredError(p.sums, slices.Clone(laws.Row(i)), i)
}
