package noether

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/noether/noether/internal/parallel"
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
	cut := kept.len() * 7 / 10
	if kept.len()-cut < leastTestRows {
		return nil, fmt.Errorf("%d rows are too few to learn from some and test on others; it takes 50", kept.len())
	}
	cfg.FillOnly = true
	m, err := Learn(ctx, kept.part(0, cut).source(src.Layout()), cfg)
	if err != nil {
		return nil, err
	}
	e, err := m.evaluate(ctx, kept.part(cut, kept.len()), src.Layout())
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
		return Evaluate(ctx, src, m.settings(src.Layout().Names()))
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

func (m *Model) evaluate(ctx context.Context, test *chunk, layout series.Layout) (*Evaluation, error) {
	const (
		hiddenShare, longestGap = 0.1, 24
		mostCells, mostTurns    = 1 << 20, 64
	)
	test = test.part(max(0, test.len()-max(1024, mostCells/test.width)), test.len())
	e := &Evaluation{Rows: test.len(), GapRows: max(2, min(longestGap, test.len()/10))}
	sensors := indices(layout.Names(), m.names)
	found := make([]EvaluatedSensor, test.width)

	// Sensors die one at a time or, in a wide log, a few far apart at once.
	turns := test.width
	if turns > mostTurns {
		turns = mostTurns / 4
	}
	last := test.part(max(0, test.len()-max(512, mostCells/(turns*test.width))), test.len())
	err := parallel.Try(ctx, 2+turns, func(_, task int) error {
		random := rand.New(rand.NewPCG(uint64(task), 4))
		truth, record := last, func(column int, t Trial) { found[column].Dead = t }
		hide := func(column, _ int) bool { return column%turns == task-2 }
		switch task {
		case 0:
			truth, record = test, func(column int, t Trial) { found[column].Scattered = t }
			hide = func(_, _ int) bool { return random.Float64() < hiddenShare }
		case 1:
			truth, record = test, func(column int, t Trial) { found[column].LongGaps = t }
			period, start := int(float64(e.GapRows)/hiddenShare), 0
			hide = func(_, row int) bool {
				if row%period == 0 {
					start = row + 1 + random.IntN(period-e.GapRows-1)
				}
				return row >= start && row < start+e.GapRows
			}
		}
		return m.try(ctx, truth, layout, hide, record)
	})
	for column, j := range sensors {
		if j >= 0 && m.profiles[j].Count > 0 {
			s := found[column]
			s.Name, s.Unit, s.SD = m.names[j], m.units[j], m.profiles[j].Scale
			e.Sensors = append(e.Sensors, s)
		}
	}
	return e, err
}

// try hides the cells that hide picks, column by column, and records how they
// come back.
func (m *Model) try(ctx context.Context, truth *chunk, layout series.Layout, hide func(column, row int) bool, record func(int, Trial)) error {
	holed := truth.part(0, truth.len())
	for column := range holed.width {
		for i := range holed.len() {
			if hide(column, i) {
				holed.row(i)[column] = math.NaN()
			}
		}
	}
	filled, err := m.FillAll(ctx, holed.source(layout), FillConfig{})
	if err != nil {
		return err
	}
	width := len(m.Columns(layout))
	for column, j := range indices(layout.Names(), m.names) {
		if j < 0 || m.profiles[j].Count == 0 {
			continue
		}
		p := &m.profiles[j]
		var t Trial
		for g := range holed.gaps(column) {
			for i := g.from; i < g.to; i++ {
				x := truth.row(i)[column]
				if !known(x) || p.Wild(x) {
					continue
				}
				line, _ := holed.line(column, g, i)
				if p.Turn > 0 && g.before && g.after { // the short way round
					a, b := holed.row(g.from - 1)[column], holed.row(g.to)[column]
					line = a + p.Difference(b, a)*float64(i-g.from+1)/float64(g.to-g.from+1)
				}
				if math.IsNaN(line) {
					line = p.Centre
				}
				t = Trial{t.Values + 1, math.Hypot(t.Error, p.Difference(filled.Values[i*width+column], x)), math.Hypot(t.Baseline, p.Difference(line, x))}
			}
		}
		if root := math.Sqrt(float64(t.Values)); t.Values > 0 {
			record(column, Trial{t.Values, t.Error / root, t.Baseline / root})
		}
	}
	return nil
}
