package noether

import (
	"context"
	"math"
	"slices"

	"github.com/noether/noether/internal/sensor"
	"github.com/noether/noether/series"
)

// A causalFill is one call of Fill that uses no later row.
type causalFill struct {
	cfg     FillConfig
	sensors []int // of each column in the model, or -1
	wanted  []bool
	summary *FillSummary
	gaps    []int     // the length of each column's present gap
	squares []float64 // sums of the filled values' variances
	rows    Rows
}

func (m *Model) fillCausally(ctx context.Context, src series.Source, cfg FillConfig, emit func(Rows) error) (*FillSummary, error) {
	const blockCells = 1 << 15
	names, own := m.Columns(src.Layout()), len(src.Layout().Sensors)
	wanted, err := chosen(cfg.Only, names)
	if err != nil {
		return nil, err
	}
	f := &causalFill{
		cfg: cfg, sensors: indices(names, m.names), wanted: wanted, summary: new(FillSummary),
		gaps: make([]int, len(names)), squares: make([]float64, len(names)),
	}
	for column, j := range f.sensors {
		f.summary.Sensors = append(f.summary.Sensors, FilledSensor{
			Name: names[column], Virtual: column >= own, Unlearned: j < 0 || m.profiles[j].Count == 0,
		})
	}
	_, err = m.track(ctx, src, CheckConfig{cfg.Tracker, cfg.Progress}, func(readings []float64, absent int, r *Result) error {
		if f.add(readings, absent, r); len(f.rows.Values) < blockCells {
			return nil
		}
		rows := f.rows
		f.rows = Rows{Values: make([]float64, 0, len(rows.Values)), Filled: make([]bool, 0, len(rows.Values))}
		return emit(rows)
	})
	if err == nil && f.rows.Len > 0 {
		err = emit(f.rows)
	}
	if err != nil {
		return nil, err
	}
	for column, j := range f.sensors {
		if s := &f.summary.Sensors[column]; s.Filled > 0 {
			s.Error = math.Sqrt(f.squares[column] / float64(s.Filled))
			s.Weak = s.Error > weakError*m.profiles[j].Scale
		}
	}
	return f.summary, nil
}

func (f *causalFill) add(readings []float64, absent int, r *Result) {
	const intervalWidth = 2 * sensor.Normal90 // in standard deviations
	f.rows.Len++
	f.summary.Rows++
	for column, j := range f.sensors {
		s, value := &f.summary.Sensors[column], math.NaN()
		if column < len(readings) {
			value = readings[column]
		}
		usable := f.wanted[column] && !s.Unlearned
		repaired := usable && f.cfg.Repair && r.Blamed[j] && known(value)
		if absent == series.Break || known(value) && !repaired {
			f.gaps[column] = 0
		}
		low, high, filled := value, value, false
		if !known(value) || repaired {
			f.gaps[column] += 1 + max(absent, 0)
			s.Missing, s.LongestGap = s.Missing+1, max(s.LongestGap, f.gaps[column])
			filled = usable && (f.cfg.MaxGap == 0 || f.gaps[column] <= f.cfg.MaxGap)
		}
		if filled {
			value, low, high = r.Values[j], r.Low[j], r.High[j]
			if repaired {
				value, low, high = r.Replacement(j)
				s.Repaired++
			}
			s.Filled++
			f.squares[column] += (high - low) * (high - low) / (intervalWidth * intervalWidth)
		}
		f.rows.Values, f.rows.Filled = append(f.rows.Values, value), append(f.rows.Filled, filled)
		if f.cfg.Intervals {
			f.rows.Low, f.rows.High = append(f.rows.Low, low), append(f.rows.High, high)
		}
	}
}

// fillRepairing fills the source as if the readings that Check blames were missing.
func (m *Model) fillRepairing(ctx context.Context, src series.Source, cfg FillConfig, emit func(Rows) error) (*FillSummary, error) {
	events, err := m.Check(ctx, src, CheckConfig{TrackerConfig: cfg.Tracker}, nil)
	if err != nil {
		return nil, err
	}
	events = slices.DeleteFunc(events, func(e Event) bool {
		return !e.Blames() || len(cfg.Only) > 0 && !slices.Contains(cfg.Only, e.Sensor)
	})
	cleared := hideEvents(src, events)
	cfg.Repair = false
	summary, err := m.Fill(ctx, cleared, cfg, emit)
	if err != nil {
		return nil, err
	}
	for column, n := range cleared.removed {
		summary.Sensors[column].Repaired = n
	}
	return summary, nil
}

// withoutFaults is a source from which the readings of some events are missing.
type withoutFaults struct {
	series.Source
	events  []Event // in the order of their starts
	columns []int   // of each event
	removed []int   // from each column, in the latest scan
}

func hideEvents(src series.Source, events []Event) *withoutFaults {
	sensors := make([]string, len(events))
	for i, e := range events {
		sensors[i] = e.Sensor
	}
	return &withoutFaults{Source: src, events: events, columns: indices(sensors, src.Layout().Names())}
}

func (s *withoutFaults) Scan(ctx context.Context, visit func(series.Block) error) error {
	width := len(s.Layout().Sensors)
	s.removed = make([]int, width)
	var values []float64
	var open []int
	first, next := 0, 0
	return scan(ctx, s.Source, func(b series.Block) error {
		for ; next < len(s.events) && s.events[next].StartRow < first+b.Rows; next++ {
			open = append(open, next)
		}
		if len(open) > 0 {
			values = append(values[:0], b.Values...)
			b.Values = values
		}
		for _, i := range open {
			for row := max(s.events[i].StartRow-first, 0); row < min(s.events[i].EndRow+1-first, b.Rows); row++ {
				if cell := &values[row*width+s.columns[i]]; known(*cell) {
					*cell = math.NaN()
					s.removed[s.columns[i]]++
				}
			}
		}
		first += b.Rows
		open = slices.DeleteFunc(open, func(i int) bool { return s.events[i].EndRow < first })
		return visit(b)
	})
}
