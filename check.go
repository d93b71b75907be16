package noether

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/noether/noether/series"
)

// CheckConfig steers [Model.Check]. The zero value suits most logs.
type CheckConfig struct {
	TrackerConfig
	// Progress, if set, is told the share of the rows that is done.
	Progress func(done float64)
}

// Check runs a [Tracker] over the source, and returns the events in the order
// of their starts, with rows counted through the whole source. Visit, if not
// nil, sees each row's result, whose sensors are the model's. Columns meet the
// model's sensors by name. Each device in the source has a tracker of its own.
func (m *Model) Check(ctx context.Context, src series.Source, cfg CheckConfig, visit func(*Result) error) ([]Event, error) {
	return m.track(ctx, src, cfg, func(_ []float64, _ int, r *Result) error {
		if visit == nil {
			return nil
		}
		return visit(r)
	})
}

// track shows visit each row as the source has it, the count of rows absent
// before it, and its result.
func (m *Model) track(ctx context.Context, src series.Source, cfg CheckConfig, visit func([]float64, int, *Result) error) ([]Event, error) {
	layout := src.Layout()
	columns, err := m.match(layout)
	if err != nil {
		return nil, err
	}
	tracker, err := m.NewTracker(cfg.TrackerConfig)
	if err != nil {
		return nil, err
	}
	var events, own []Event // of the devices that are done, and of the present one
	done, first := 0, 0     // rows so far, and the first of the present tracker
	inSource := func(some []Event) []Event {
		for i := range some {
			e := &some[i]
			e.StartRow, e.AlarmRow, e.EndRow = first+e.StartRow, first+e.AlarmRow, first+e.EndRow
		}
		return some
	}
	finish := func() {
		own = append(own, inSource(tracker.Open())...)
		slices.SortStableFunc(own, func(a, b Event) int { return cmp.Compare(a.StartRow, b.StartRow) })
		events, own, first = append(events, tidyEvents(own)...), own[:0], done
	}
	row, width := slices.Repeat([]float64{math.NaN()}, len(columns)), len(layout.Sensors)
	err = scan(ctx, src, func(b series.Block) error {
		for i := range b.Rows {
			readings, now, absent := b.Values[i*width:][:width], int64(noTime), 0
			if b.Times != nil {
				now = b.Times[i]
			}
			if b.Absent != nil {
				absent = b.Absent[i]
			}
			if absent == series.Break && now != noTime && now == tracker.inner.Last().Time {
				absent = 0 // a repeated time stamp is no other device
			}
			if absent == series.Break && done > first {
				finish()
				tracker.inner.Reset()
			}
			for j, column := range columns {
				if column >= 0 {
					row[j] = readings[column]
				}
			}
			result := tracker.step(row, now, absent)
			own, done = append(own, inSource(result.Ended)...), done+1
			if err := visit(readings, absent, result); err != nil {
				return err
			}
		}
		if cfg.Progress != nil && layout.Rows > 0 {
			cfg.Progress(float64(done) / float64(layout.Rows))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	finish()
	return events, nil
}
