package noether

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/noether/noether/internal/blend"
	"github.com/noether/noether/internal/sensor"
	"github.com/noether/noether/series"
)

// A survey is what one pass tells about a log that a model is to work on.
type survey struct {
	rows    int
	maxGap  int
	columns []surveyed // as [Model.Columns] names them
}

// A surveyed column is one of the log's sensors, or a virtual one.
type surveyed struct {
	name    string
	sensor  int            // in the model, or -1
	profile sensor.Profile // the model's, as this log's readings leave it
	missing int
	wild    int
	course  course
	longest int // gap, in rows, absent ones included
	// outages lists, in order, the gaps that one window may not see whole, and
	// those that are too long to fill.
	outages []outage
	open    outage // the gap in hand, or before one, just its last reading
}

// An outage is a gap in the rows from and up to to. The readings that adjoin
// it are NaN where there are none.
type outage struct {
	from, to      int
	length        int // with absent rows
	before, after float64
}

// survey scans a log. Gaps of more than maxGap rows, if that is positive, are
// to be spared.
func (m *Model) survey(ctx context.Context, src series.Source, maxGap int) (*survey, error) {
	names, width := m.Columns(src.Layout()), len(src.Layout().Sensors)
	s := &survey{maxGap: cmp.Or(max(maxGap, 0), math.MaxInt), columns: make([]surveyed, len(names))}
	for column, j := range indices(names, m.names) {
		s.columns[column] = surveyed{name: names[column], sensor: j, open: outage{before: math.NaN()}}
		if j >= 0 {
			s.columns[column].profile = m.profiles[j]
		}
	}
	err := scan(ctx, src, func(b series.Block) error {
		for i := range b.Rows {
			absent := 0
			if b.Absent != nil {
				absent = b.Absent[i]
			}
			row := b.Values[i*width:][:width]
			for column := range s.columns {
				c := &s.columns[column]
				if absent == series.Break {
					s.endGap(c, math.NaN())
				}
				if column >= width || !known(row[column]) {
					if c.open.length == 0 {
						c.open.from = s.rows
					}
					c.missing, c.open.length = c.missing+1, c.open.length+1+max(absent, 0)
					continue
				}
				x, p := row[column], &c.profile
				c.course.step(c.open.before, x)
				if c.open.length > 0 {
					c.open.length += absent
					s.endGap(c, x)
				}
				c.open.before = x
				if c.sensor >= 0 && (x < p.Lowest || x > p.Highest || p.Whole || p.Levels != nil) {
					*p = p.Observe(x)
				}
				if c.sensor >= 0 && p.Count > 0 && m.profiles[c.sensor].Wild(x) {
					c.wild++
				}
			}
			s.rows++
		}
		return nil
	})
	for column := range s.columns {
		s.endGap(&s.columns[column], math.NaN())
	}
	return s, err
}

// endGap closes the column's gap, if there is one, at the row in hand.
func (s *survey) endGap(c *surveyed, reading float64) {
	c.longest = max(c.longest, c.open.length)
	if c.open.length > min(s.maxGap, blend.Margin) {
		c.open.to, c.open.after = s.rows, reading
		c.outages = append(c.outages, c.open)
	}
	c.open = outage{before: reading}
}

// outageAt returns the outage that holds a row, or one of length zero.
func (c *surveyed) outageAt(row int) outage {
	i, _ := slices.BinarySearchFunc(c.outages, row+1, func(o outage, end int) int { return o.to - end })
	if i < len(c.outages) && c.outages[i].from <= row {
		return c.outages[i]
	}
	return outage{}
}

// beyond returns, for each channel, the readings outside a window that end
// the outages at its edges.
func (s *survey) beyond(m *Model, w *window) [][2]blend.Reading {
	beyond := make([][2]blend.Reading, len(m.owners))
	note := func(j, side int, x float64, rows int) {
		var channels [2]float64
		m.profiles[j].Encode(channels[:], x)
		for i, value := range channels[:m.profiles[j].Channels()] {
			if !math.IsNaN(value) {
				beyond[m.firstChannel[j]+i][side] = blend.Reading{Value: value, Rows: rows}
			}
		}
	}
	last := w.first + w.len() - 1
	for column := range s.columns {
		c := &s.columns[column]
		if o := c.outageAt(w.first); c.sensor >= 0 && o.length > 0 {
			note(c.sensor, 0, o.before, w.first-o.from+1)
		}
		if o := c.outageAt(last); c.sensor >= 0 && o.length > 0 {
			note(c.sensor, 1, o.after, o.to-last)
		}
	}
	return beyond
}
