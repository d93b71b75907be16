package noether

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/noether/noether/internal/parallel"
	"github.com/noether/noether/series"
)

// evaluate hides readings of the test rows in three ways, and scores the fills.
func (m *Model) evaluate(ctx context.Context, test *chunk, layout series.Layout) (*Evaluation, error) {
	const (
		hiddenShare, longestGap = 0.1, 24
		mostCells, mostTurns    = 1 << 20, 64
		wantedRows, mostRepeats = 8000, 10
	)
	test = test.part(max(0, test.len()-max(1024, mostCells/test.width)), test.len())
	e := &Evaluation{Rows: test.len(), GapRows: max(2, min(longestGap, test.len()/10))}

	// An exam hides some cells of some rows. A short log holds few long gaps, so
	// it is used several times over, with other cells hidden.
	type exam struct {
		truth *chunk
		hide  func(column, row int) bool
		trial func(*EvaluatedSensor) *Trial
	}
	var exams []exam
	period := int(float64(e.GapRows) / hiddenShare)
	for repeat := range max(1, min(mostRepeats, min(wantedRows, mostCells/test.width)/test.len())) {
		points, runs, start := rand.New(rand.NewPCG(uint64(repeat), 4)), rand.New(rand.NewPCG(uint64(repeat), 5)), 0
		exams = append(exams,
			exam{test, func(_, _ int) bool { return points.Float64() < hiddenShare }, func(s *EvaluatedSensor) *Trial { return &s.Scattered }},
			exam{test, func(_, row int) bool {
				if row%period == 0 {
					start = row + 1 + runs.IntN(period-e.GapRows-1)
				}
				return row >= start && row < start+e.GapRows
			}, func(s *EvaluatedSensor) *Trial { return &s.LongGaps }})
	}
	// Sensors die one at a time or, in a wide log, a few far apart at once.
	turns := test.width
	if turns > mostTurns {
		turns = mostTurns / 4
	}
	last := test.part(max(0, test.len()-max(512, mostCells/(turns*test.width))), test.len())
	for turn := range turns {
		exams = append(exams, exam{last, func(column, _ int) bool { return column%turns == turn }, func(s *EvaluatedSensor) *Trial { return &s.Dead }})
	}

	trials := make([][]Trial, len(exams))
	err := parallel.Try(ctx, len(exams), func(_, i int) (err error) {
		trials[i], err = m.try(ctx, exams[i].truth, layout, exams[i].hide)
		return err
	})
	if err != nil {
		return nil, err
	}
	for column, j := range indices(layout.Names(), m.names) {
		if j >= 0 && m.profiles[j].Count > 0 {
			s := EvaluatedSensor{Name: m.names[j], Unit: m.units[j], SD: m.profiles[j].Scale}
			for i, exam := range exams {
				exam.trial(&s).add(trials[i][column])
			}
			e.Sensors = append(e.Sensors, s)
		}
	}
	return e, nil
}

// add pools another trial's values with those of t.
func (t *Trial) add(other Trial) {
	if other.Values == 0 {
		return
	}
	share := float64(other.Values) / float64(t.Values+other.Values)
	pool := func(a, b float64) float64 { return math.Hypot(math.Sqrt(1-share)*a, math.Sqrt(share)*b) }
	*t = Trial{t.Values + other.Values, pool(t.Error, other.Error), pool(t.Baseline, other.Baseline)}
}

// try hides the cells that hide picks, column by column, and returns how each
// column's come back.
func (m *Model) try(ctx context.Context, truth *chunk, layout series.Layout, hide func(column, row int) bool) ([]Trial, error) {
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
		return nil, err
	}
	width, trials := len(m.Columns(layout)), make([]Trial, truth.width)
	for column, j := range indices(layout.Names(), m.names) {
		if j < 0 || m.profiles[j].Count == 0 {
			continue
		}
		p := &m.profiles[j]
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
				trials[column].add(Trial{1, p.Difference(filled.Values[i*width+column], x), p.Difference(line, x)})
			}
		}
	}
	return trials, nil
}
