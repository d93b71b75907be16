package noether

import (
	"iter"
	"math"

	"github.com/noether/noether/series"
)

// A gap is a run of a chunk's rows on which a sensor has no reading.
type gap struct {
	from, to      int
	before, after bool // whether a reading adjoins it there
}

// gaps yields a column's gaps. None spans a break. A column that the chunk
// lacks is all gaps.
func (c *chunk) gaps(column int) iter.Seq[gap] {
	missing := func(i int) bool { return column >= c.width || !known(c.values[i*c.width+column]) }
	return func(yield func(gap) bool) {
		for i := 0; i < c.len(); i++ {
			if !missing(i) {
				continue
			}
			g := gap{from: i, before: i > 0 && c.absent[i] != series.Break}
			for i+1 < c.len() && c.absent[i+1] != series.Break && missing(i+1) {
				i++
			}
			g.to = i + 1
			g.after = g.to < c.len() && c.absent[g.to] != series.Break
			if !yield(g) {
				return
			}
		}
	}
}

// line returns row i's value on the straight line through a gap, and half the
// rise between its ends. It is NaN if no reading adjoins the gap.
func (c *chunk) line(column int, g gap, i int) (value, rise float64) {
	switch {
	case g.before && g.after:
		a, b := c.row(g.from - 1)[column], c.row(g.to)[column]
		share := float64(i-g.from+1) / float64(g.to-g.from+1)
		return a + 2*share*(b/2-a/2), math.Abs(b/2 - a/2) // halves cannot overflow
	case g.before:
		return c.row(g.from - 1)[column], 0
	case g.after:
		return c.row(g.to)[column], 0
	}
	return math.NaN(), 0
}
