package noether

import (
	"context"
	"slices"

	"github.com/noether/noether/internal/sensor"
	"github.com/noether/noether/series"
)

// A survey is what one pass tells about a log that a model is to work on.
type survey struct {
	rows    int
	columns []surveyed // as [Model.Columns] names them
}

// A surveyed column is one of the log's sensors, or a virtual one.
type surveyed struct {
	name    string
	sensor  int            // in the model, or -1
	profile sensor.Profile // the model's, as this log's readings leave it
	missing int
	wild    int
	longest int // gap, in rows, absent ones included
	// spared lists the runs of rows, in order, whose gaps are too long to fill.
	spared [][2]int

	gapFrom, gapLength int // of the gap in hand
}

// survey scans a log. Gaps of more than maxGap rows, if that is positive, are
// marked as spared.
func (m *Model) survey(ctx context.Context, src series.Source, maxGap int) (*survey, error) {
	names, width := m.Columns(src.Layout()), len(src.Layout().Sensors)
	s := &survey{columns: make([]surveyed, len(names))}
	for column, j := range indices(names, m.names) {
		s.columns[column] = surveyed{name: names[column], sensor: j}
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
				if c.gapLength > 0 && absent == series.Break {
					c.endGap(s.rows, maxGap)
				}
				if column >= width || !known(row[column]) {
					if c.gapLength == 0 {
						c.gapFrom = s.rows
					}
					c.missing, c.gapLength = c.missing+1, c.gapLength+1+max(absent, 0)
					continue
				}
				if c.gapLength > 0 {
					c.gapLength += absent
					c.endGap(s.rows, maxGap)
				}
				x, p := row[column], &c.profile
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
		s.columns[column].endGap(s.rows, maxGap)
	}
	return s, err
}

func (c *surveyed) endGap(row, maxGap int) {
	c.longest = max(c.longest, c.gapLength)
	if maxGap > 0 && c.gapLength > maxGap {
		c.spared = append(c.spared, [2]int{c.gapFrom, row})
	}
	c.gapLength = 0
}

func (c *surveyed) isSpared(row int) bool {
	i, _ := slices.BinarySearchFunc(c.spared, row+1, func(run [2]int, end int) int { return run[1] - end })
	return i < len(c.spared) && c.spared[i][0] <= row
}
