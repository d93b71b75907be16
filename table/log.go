// Package table reads sensor logs as people have them, and writes them back with
// new values. It takes delimited text, xlsx, Parquet and JSON Lines, finds the
// time and the sensors, and gives the readings to learners as a [series.Source].
//
// A file is parsed once, on all cores. Its numbers are kept in memory up to a
// few megabytes and beyond that in a temporary file.
package table

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/noether/noether/series"
	"github.com/noether/noether/table/internal/cell"
	"github.com/noether/noether/table/internal/spool"
	"github.com/noether/noether/table/internal/timeline"
)

const oneDay = 24 * time.Hour

// A Precision tells how finely a column is written. The zero value keeps every
// digit, and Precision{Known: true} is that of whole numbers. It can be stored
// as JSON.
type Precision = cell.Precision

// A Log is one or more files as a single table of readings: oldest row first,
// one device after another. Its methods may be called at the same time.
type Log struct {
	files   []*part
	part    *part // the only file, or the table composed of them
	long    *longIndex
	sensors []*column
	notes   []string
	pace    timeline.Pace

	values, times *spool.Spool // in the order of Scan
	order         []int        // the part's row for each row of Scan; nil if they are the same
	starts        []int        // the first row of each stretch that does not continue the one before
	devices       []string     // of each stretch
}

// Close frees the files and the memory of the log.
func (l *Log) Close() {
	for _, p := range l.files {
		p.close()
	}
	if l.part != nil {
		l.part.close()
	}
	if l.values != nil {
		l.values.Close()
	}
	if l.times != nil {
		l.times.Close()
	}
}

// Notes tell how the files were read, where a user should know.
func (l *Log) Notes() []string { return slices.Clone(l.notes) }

// Layout describes the sensors, in the order of the columns.
func (l *Log) Layout() series.Layout {
	layout := series.Layout{Rows: l.part.rows, Step: time.Duration(l.pace.Step)}
	for _, c := range l.sensors {
		s := series.Sensor{Name: c.name, Unit: c.unit}
		if s.Unit == "" {
			s.Unit = strings.TrimSpace(c.reading.suffix)
		}
		if c.reading.kind == cell.Compass {
			s.Turn, s.Unit = 360, "°"
		}
		layout.Sensors = append(layout.Sensors, s)
	}
	return layout
}

// A Summary describes the readings of one sensor.
type Summary struct {
	Missing        int
	Min, Mean, Max float64 // NaN if there are no readings
	Precision      Precision
}

// Summaries describes each sensor of the layout.
func (l *Log) Summaries() []Summary {
	all := make([]Summary, len(l.sensors))
	for j, c := range l.sensors {
		n, t := c.readings(), &c.tally
		all[j] = Summary{l.part.rows - n, t.min, t.sum / float64(n), t.max, c.precision()}
		if n == 0 {
			all[j].Min, all[j].Mean, all[j].Max = math.NaN(), math.NaN(), math.NaN()
		}
	}
	return all
}

// blockValues is the size of a block, which fits a core's cache.
const blockValues = 1 << 15

// Scan visits the rows in blocks.
func (l *Log) Scan(ctx context.Context, visit func(series.Block) error) error {
	rows := l.part.rows
	size := min(rows, max(64, blockValues/len(l.part.stored)))
	values := make([]float64, size*len(l.part.stored))
	times, absent := make([]int64, size), make([]int, size)
	starts, previous := l.starts, int64(0)
	for first := 0; first < rows; first += size {
		block := series.Block{Rows: min(size, rows-first)}
		err := ctx.Err()
		if err == nil {
			block.Values, err = l.loadSensors(values, l.values, first, block.Rows)
		}
		if err == nil && l.times != nil {
			block.Times = times[:block.Rows]
			err = spool.Load(block.Times, l.times, first)
		}
		if err != nil {
			return err
		}
		clear(absent)
		for i, t := range block.Times {
			if first+i > 0 {
				absent[i] = l.pace.Absent(previous, t)
			}
			previous = t
		}
		for ; len(starts) > 0 && starts[0] < first+block.Rows; starts = starts[1:] {
			if starts[0] > 0 {
				absent[starts[0]-first] = series.Break
			}
		}
		if slices.ContainsFunc(absent, func(n int) bool { return n != 0 }) {
			block.Absent = absent[:block.Rows]
		}
		if err := visit(block); err != nil {
			return err
		}
	}
	return nil
}

// AbsentRows counts the rows that the log lacks between its first and last time.
func (l *Log) AbsentRows() (int, error) {
	times, absent, previous := make([]int64, min(l.part.rows, blockValues)), 0, int64(0)
	for first := 0; first < l.part.rows && l.times != nil; first += len(times) {
		times = times[:min(len(times), l.part.rows-first)]
		if err := spool.Load(times, l.times, first); err != nil {
			return 0, err
		}
		for i, t := range times {
			if n := l.pace.Absent(previous, t); n > 0 && first+i > 0 {
				if _, starts := slices.BinarySearch(l.starts, first+i); !starts {
					absent += n
				}
			}
			previous = t
		}
	}
	return absent, nil
}

// loadSensors reads stored rows into buffer, and keeps the sensors' readings.
func (l *Log) loadSensors(buffer []float64, from *spool.Spool, first, rows int) ([]float64, error) {
	stride, width := len(l.part.stored), len(l.sensors)
	buffer = slices.Grow(buffer[:0], rows*stride)[:rows*stride]
	if err := spool.Load(buffer, from, first*stride); err != nil {
		return nil, err
	}
	if width < stride {
		for i := range rows {
			for j, c := range l.sensors {
				buffer[i*width+j] = buffer[i*stride+c.slot]
			}
		}
	}
	buffer = buffer[:rows*width]
	for j, c := range l.sensors {
		for _, marker := range c.markers {
			for i := j; i < len(buffer); i += width {
				if buffer[i] == marker {
					buffer[i] = math.NaN()
				}
			}
		}
	}
	return buffer, nil
}

// A Label tells a user which row is meant.
type Label struct {
	Text   string // the time or id as it is written, or else "row N" counted from 1
	Device string // empty unless the log has devices
}

// Label names a row of Scan, counted from 0. It reads a piece of the file, so
// it suits events rather than every row.
func (l *Log) Label(row int) (Label, error) {
	p := l.part
	if row < 0 || row >= p.rows {
		return Label{}, fmt.Errorf("the log has no row %d", row)
	}
	var label Label
	if len(l.devices) > 0 {
		label.Device = l.devices[sort.SearchInts(l.starts, row+1)-1]
	}
	if l.order != nil {
		row = l.order[row]
	}
	if columns := p.labelColumns(); len(columns) > 0 {
		var c cursor
		if err := c.open(p, p.chunkOf(row)); err != nil {
			return label, err
		}
		for c.scan() && c.row != row {
		}
		c.Split()
		label.Text = (&clock{columns: columns}).text(&c.Records)
	}
	if strings.TrimSpace(label.Text) == "" {
		label.Text = fmt.Sprintf("row %d", row+1)
	}
	return label, nil
}

// labelColumns are those that tell rows apart: the time, or else an id.
func (p *part) labelColumns() []*column {
	if len(p.clock.columns) > 0 {
		return p.clock.columns
	}
	for _, c := range p.columns {
		if c.role == counter || c.role == prose && (isIDName(c.name) || c.index == 0) && c.strays() > 0 {
			return []*column{c}
		}
	}
	return nil
}
