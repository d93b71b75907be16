package noether

import (
	"context"
	"math"
	"slices"

	"github.com/noether/noether/internal/blend"
	"github.com/noether/noether/series"
)

// FillConfig steers [Model.Fill]. The zero value fills every gap.
type FillConfig struct {
	Intervals bool     // also give 90% intervals
	Only      []string // the sensors to fill; nil means all
	MaxGap    int      // gaps of more rows stay empty; zero means no limit
	// Causal fills each row as a [Tracker] does, from no later row. Of a gap
	// longer than MaxGap, the first MaxGap rows are then filled.
	Causal bool
	// Repair treats as missing the readings that [Model.Check] blames: whole
	// events or, with Causal, the rows from each alarm on.
	Repair  bool
	Tracker TrackerConfig // for Causal and Repair
	// Progress, if set, is told the share of the rows that is done.
	Progress func(done float64)
}

// Rows are a block of results. Each slice holds one row after another, with
// the columns that [Model.Columns] names.
type Rows struct {
	Len    int
	Values []float64
	// Filled marks the values that are not readings.
	Filled []bool
	// Low and High bound the 90% intervals, if they were asked for. For a
	// reading they equal it. For an angle they may pass the ends of its range.
	Low, High []float64
}

// Fill estimates the source's gaps from the rows before and after them, and
// passes all rows to emit, in order and in bounded memory. Readings pass
// unchanged. Columns meet the model's sensors by name; those that it does not
// know keep their gaps. The source is scanned twice.
func (m *Model) Fill(ctx context.Context, src series.Source, cfg FillConfig, emit func(Rows) error) (*FillSummary, error) {
	switch {
	case cfg.Causal:
		return m.fillCausally(ctx, src, cfg, emit)
	case cfg.Repair:
		return m.fillRepairing(ctx, src, cfg, emit)
	}
	job, err := m.newFilling(ctx, src, cfg)
	if err != nil {
		return nil, err
	}
	summary, done := job.newSummary(), 0
	err = inWindows(ctx, src, job.rows, job.fill, func(part filledWindow) error {
		summary.add(part.tallies)
		if done += part.Len; cfg.Progress != nil {
			cfg.Progress(float64(done) / float64(job.rows))
		}
		return emit(part.Rows)
	})
	if err != nil {
		return nil, err
	}
	return summary, nil
}

// FillAll is [Model.Fill] for a result that fits in memory.
func (m *Model) FillAll(ctx context.Context, src series.Source, cfg FillConfig) (Rows, error) {
	var all Rows
	_, err := m.Fill(ctx, src, cfg, all.add)
	return all, err
}

func (r *Rows) add(more Rows) error {
	r.Len += more.Len
	r.Values, r.Filled = append(r.Values, more.Values...), append(r.Filled, more.Filled...)
	r.Low, r.High = append(r.Low, more.Low...), append(r.High, more.High...)
	return nil
}

// A filling is one call of Fill.
type filling struct {
	*survey
	model     *Model
	places    []int // of the model's sensors in the log
	wanted    []bool
	intervals bool
}

func (m *Model) newFilling(ctx context.Context, src series.Source, cfg FillConfig) (*filling, error) {
	places, err := m.match(src.Layout())
	if err != nil {
		return nil, err
	}
	f := &filling{model: m, places: places, intervals: cfg.Intervals}
	if f.wanted, err = chosen(cfg.Only, m.Columns(src.Layout())); err != nil {
		return nil, err
	}
	f.survey, err = m.survey(ctx, src, cfg.MaxGap)
	return f, err
}

// chosen marks the names that are among only, or all if that is empty.
func chosen(only, names []string) ([]bool, error) {
	wanted := slices.Repeat([]bool{len(only) == 0}, len(names))
	for _, name := range only {
		column, err := find(name, names)
		if err != nil {
			return nil, err
		}
		wanted[column] = true
	}
	return wanted, nil
}

type filledWindow struct {
	Rows
	tallies []tally
}

// readings returns the window's own rows as results, with nothing filled.
func (f *filling) readings(w *window) Rows {
	width, n := len(f.columns), w.to-w.from
	rows := Rows{Len: n, Values: make([]float64, n*width), Filled: make([]bool, n*width)}
	for i := range n {
		row := rows.Values[i*width:][:width]
		for column := copy(row, w.row(w.from+i)); column < width; column++ {
			row[column] = math.NaN()
		}
	}
	if f.intervals {
		rows.Low, rows.High = slices.Clone(rows.Values), slices.Clone(rows.Values)
	}
	return rows
}

// longGap is the length in rows from which a gap's own interval counts in the
// summary. Such a gap may take the sensors that tell this one with it, which
// the trials of learning do not show.
const longGap = 9

func (f *filling) fill(w *window) filledWindow {
	out := filledWindow{f.readings(w), make([]tally, len(f.columns))}
	width := len(f.columns)
	var (
		estimates      blend.Estimates
		places         []int
		values, halves []float64
	)
	for column := range f.columns {
		c := &f.columns[column]
		if !f.fills(column) {
			continue
		}
		for gap := range w.gaps(column) {
			if places == nil {
				var stretch blend.Stretch
				stretch, places = f.model.encode(&w.chunk, f.places, f.model.Ordered())
				stretch.Beyond = f.beyond(f.model, w)
				estimates = f.model.estimate(stretch, f.intervals || f.hasLongGap(w))
			}
			strange := f.strange(w, column, gap)
			values, halves = values[:0], halves[:0]
			for i := gap.from; i < gap.to; i++ {
				var value, half float64
				if strange {
					value, half = w.line(column, gap, i)
				} else {
					value, half = f.possible(c, estimates, places[i], !slices.ContainsFunc(w.row(i), known))
				}
				values, halves = append(values, value), append(halves, half)
			}
			if !strange {
				f.keepRising(values, w, column, gap)
			}
			for i := max(gap.from, w.from); i < min(gap.to, w.to); i++ {
				if c.outageAt(w.first+i).length > f.maxGap {
					continue
				}
				cell, value, half := (i-w.from)*width+column, values[i-gap.from], halves[i-gap.from]
				out.Values[cell], out.Filled[cell] = value, true
				if f.intervals {
					out.Low[cell], out.High[cell] = value-half, value+half
					if !strange {
						out.Low[cell], out.High[cell] = c.profile.Interval(value, half)
					}
				}
				out.tallies[column].count(gap, i, half)
			}
		}
	}
	return out
}

func (f *filling) fills(column int) bool {
	c := &f.columns[column]
	return f.wanted[column] && c.sensor >= 0 && c.profile.Count > 0
}

func (f *filling) hasLongGap(w *window) bool {
	for column := range f.columns {
		if !f.fills(column) || f.columns[column].longest < longGap {
			continue
		}
		for gap := range w.gaps(column) {
			if gap.to-gap.from >= longGap {
				return true
			}
		}
	}
	return false
}

// possible returns the estimate for row t as a value that the sensor can take,
// and half its interval. With no reading in its row, nothing supports a value
// outside the known range.
func (f *filling) possible(c *surveyed, estimates blend.Estimates, t int, alone bool) (value, half float64) {
	m, p := f.model, &c.profile
	value = m.decode(estimates.Values, c.sensor, t)
	if p.Turn == 0 {
		reach := p.Highest - p.Lowest
		if alone {
			reach = 0
		}
		value = max(p.Lowest-reach, min(value, p.Highest+reach))
	}
	if estimates.Widths.Rows > 0 {
		for i := range p.Channels() {
			half = math.Hypot(half, p.Scale*estimates.Widths.At(m.firstChannel[c.sensor]+i, t))
		}
	}
	return p.Possible(value), half
}

// strange reports whether a gap lies among readings so far outside those
// learned that the relations say nothing about it.
func (f *filling) strange(w *window, column int, g gap) bool {
	c := &f.columns[column]
	if c.wild < 2 || !g.before && !g.after {
		return false
	}
	wild := func(i int) bool {
		return i >= 0 && i < w.len() && known(w.row(i)[column]) && f.model.profiles[c.sensor].Wild(w.row(i)[column])
	}
	switch {
	case g.before && g.after:
		return wild(g.from-1) && wild(g.to)
	case g.before:
		return wild(g.from-1) && (wild(g.from-2) || wild(g.from-3))
	}
	return wild(g.to) && (wild(g.to+1) || wild(g.to+2))
}
