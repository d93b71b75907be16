package noether

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/noether/noether/series"
)

// An Evaluation says how well hidden readings came back, on rows that the
// model did not learn from.
type Evaluation struct {
	Rows    int `json:"rows"`     // in which readings were hidden
	GapRows int `json:"gap_rows"` // the length of the long gaps
	// LearnedRows is set if a model was learned for the purpose, from so many
	// earlier rows of the log.
	LearnedRows int               `json:"learned_rows,omitempty"`
	Sensors     []EvaluatedSensor `json:"sensors"`
}

// EvaluatedSensor is one sensor's part of an [Evaluation].
type EvaluatedSensor struct {
	Name      string  `json:"name"`
	Unit      string  `json:"unit,omitempty"`
	SD        float64 `json:"sd"`
	Scattered Trial   `json:"scattered"`
	LongGaps  Trial   `json:"long_gaps"`
	Dead      Trial   `json:"dead"`
}

// A Trial holds root mean square errors, in the sensor's unit, over so many
// hidden Values. The Baseline is linear interpolation or, for a dead sensor,
// its mean.
type Trial struct {
	Values   int     `json:"values"`
	Error    float64 `json:"error"`
	Baseline float64 `json:"baseline"`
}

const leastTestRows = 15

// Evaluate learns from the first 70% of a log, and hides readings in the rest.
func Evaluate(ctx context.Context, src series.Source, cfg Config) (*Evaluation, error) {
	if err := checkLayout(src.Layout()); err != nil {
		return nil, err
	}
	kept, _, _, err := sample(ctx, src)
	if err != nil {
		return nil, err
	}
	return learnAndEvaluate(ctx, kept, src.Layout(), cfg)
}

func learnAndEvaluate(ctx context.Context, kept *chunk, layout series.Layout, cfg Config) (*Evaluation, error) {
	cut := kept.len() * 7 / 10
	if kept.len()-cut < leastTestRows {
		return nil, fmt.Errorf("%d rows are too few to learn from some and test on others; it takes 50", kept.len())
	}
	cfg.FillOnly = true
	m, err := Learn(ctx, kept.part(0, cut).source(layout), cfg)
	if err != nil {
		return nil, err
	}
	e, err := m.evaluate(ctx, kept.part(cut, kept.len()), layout)
	if err != nil {
		return nil, err
	}
	e.LearnedRows = cut
	return e, nil
}

// Evaluate hides readings in those rows of a log that the model did not learn
// from. If there are too few, it gives the result of [Evaluate] with the
// model's settings instead, since a model flatters itself on its own rows.
func (m *Model) Evaluate(ctx context.Context, src series.Source) (*Evaluation, error) {
	if err := m.Accepts(src.Layout()); err != nil {
		return nil, err
	}
	kept, _, _, err := sample(ctx, src)
	if err != nil {
		return nil, err
	}
	fresh := m.unseen(kept)
	if fresh.len() < min(kept.len(), max(leastTestRows, kept.len()/20)) {
		return learnAndEvaluate(ctx, kept, src.Layout(), m.settings(src.Layout().Names()))
	}
	return m.evaluate(ctx, fresh, src.Layout())
}

// unseen returns the rows that the model cannot have learned from.
func (m *Model) unseen(c *chunk) *chunk {
	fresh, all, digest := &chunk{width: c.width}, c.block(0, c.len()), c.footprint().Digest
	last := -1
	for i := range c.len() {
		if !slices.ContainsFunc(m.seen, func(f footprint) bool {
			return f.Digest == digest || all.Times != nil && f.First <= all.Times[i] && all.Times[i] <= f.Last
		}) {
			fresh.addRow(all, i, last == i-1)
			last = i
		}
	}
	return fresh
}

// settings returns a Config that learns the named sensors as m was learned.
func (m *Model) settings(names []string) Config {
	cfg := Config{Method: m.Method(), Ranges: map[string][2]float64{}, Angles: map[string]float64{}}
	columns := indices(m.names, names)
	for _, pair := range m.links {
		if columns[pair[0]] >= 0 && columns[pair[1]] >= 0 {
			cfg.Links = append(cfg.Links, [2]string{m.names[pair[0]], m.names[pair[1]]})
		}
	}
	for j, p := range m.profiles {
		if columns[j] >= 0 && p.Turn > 0 {
			cfg.Angles[m.names[j]] = p.Turn
		}
		if r := [2]float64{p.Clamp(math.Inf(-1)), p.Clamp(math.Inf(1))}; columns[j] >= 0 && (p.Floor != nil && p.Floor.Given || p.Ceiling != nil && p.Ceiling.Given) {
			cfg.Ranges[m.names[j]] = r
		}
	}
	return cfg
}
