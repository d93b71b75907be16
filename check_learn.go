package noether

import (
	"context"
	"slices"

	"github.com/noether/noether/series"
)

// LearnHealthy is [Learn] for a log that may itself hold faults. It checks the
// log with what it has learned, and if a sensor was wrong for long, learns once
// more without those readings, which would bend the relations and widen the limits.
func LearnHealthy(ctx context.Context, src series.Source, cfg Config) (*Model, error) {
	const (
		fewestRows = 30 // of a fault, which must also be a hundredth of the log
		doubtful   = 8  // rows by which its ends may be misjudged
	)
	m, err := Learn(ctx, src, cfg)
	if err != nil || cfg.FillOnly {
		return m, err
	}
	rows := 0
	events, err := m.Check(ctx, src, CheckConfig{}, func(*Result) error { rows++; return nil })
	if err != nil {
		return nil, err
	}
	events = slices.DeleteFunc(events, func(e Event) bool {
		return !e.Blames() || e.rows() < max(fewestRows, rows/100) || 2*e.rows() > rows
	})
	if len(events) == 0 {
		return m, nil
	}
	for i := range events {
		events[i].StartRow, events[i].EndRow = events[i].StartRow-doubtful, events[i].EndRow+doubtful
	}
	return Learn(ctx, hideEvents(src, events), cfg)
}
