package noether

import (
	"math"

	"github.com/noether/noether/internal/blend"
)

// A course counts the steps between a sensor's readings, to tell a total such
// as an energy meter, which only rises until it is reset.
type course struct{ rises, falls, resets int }

func (c *course) step(from, to float64) {
	switch {
	case to > from:
		c.rises++
	case to >= 0 && to < from/10:
		c.resets++
	case to < from:
		c.falls++
	}
}

// risesOver tells whether the sensor, in a log of so many rows, is a total that
// is unlikely to have been reset unseen within a gap of that length.
func (c *course) risesOver(length, rows int) bool {
	const leastRises = 50
	return c.rises >= leastRises*(1+c.falls) && c.rises >= 5*c.resets && 10*length*c.resets <= rows
}

// keepRising mends the estimates of a gap, if its sensor is a total, so that
// they never fall and stay between the readings on either side.
func (f *filling) keepRising(values []float64, w *window, column int, g gap) {
	c := &f.columns[column]
	o := c.outageAt(w.first + g.from)
	if o.length == 0 {
		o = outage{from: w.first + g.from, to: w.first + g.to, before: math.NaN(), after: math.NaN()}
		if g.before {
			o.before = w.row(g.from - 1)[column]
		}
		if g.after {
			o.after = w.row(g.to)[column]
		}
	}
	if !c.course.risesOver(o.to-o.from, f.rows) || o.before > o.after || c.profile.Turn > 0 || c.profile.Wild(o.before) || c.profile.Wild(o.after) {
		return
	}
	low, high := math.Inf(-1), math.Inf(1)
	if known(o.before) {
		low = o.before
	}
	if known(o.after) {
		high = o.after
	}
	if o.to-o.from > blend.Margin && known(high-low) {
		// No window sees such a gap whole, and only on a line do they all agree.
		for i := range values {
			values[i] = c.profile.Possible(low + (high-low)*float64(w.first+g.from+i-o.from+1)/float64(o.to-o.from+1))
		}
		return
	}
	// The highest value so far errs upwards as the lowest to come errs downwards.
	lowest := make([]float64, len(values))
	for i, least := len(values)-1, high; i >= 0; i-- {
		least = max(low, min(least, values[i]))
		lowest[i] = least
	}
	highest := low
	for i, x := range values {
		highest = min(high, max(highest, x))
		values[i] = c.profile.Possible(lowest[i]/2 + highest/2)
	}
}

// isExact tells a total that never falls, and so has no noise to remove.
func (c *course) isExact() bool { return c.falls == 0 && c.risesOver(0, 0) }
