package monitor

import (
	"context"
	"math"

	"github.com/noether/noether/internal/parallel"
	"github.com/noether/noether/internal/sensor"
	"github.com/noether/noether/series"
)

// A rehearsal runs trackers over the folds of the history, each on a model
// that has not seen its fold.
type rehearsal struct {
	*History
	model   *Model
	lessons []lesson
	unseen  [folds]*Model
}

// rehearsedCells bounds the work of one pass.
const rehearsedCells = 1_500_000

// calibrate sets the norms: first the blend, then the limits of the statistics
// that rest on it, then the intervals.
func (m *Model) calibrate(ctx context.Context, h *History, lessons []lesson, earlier *Model) error {
	m.norms = make([]norm, len(m.owner))
	never := math.Inf(1)
	for c := range m.norms {
		m.norms[c] = norm{Surprise: 1, Scatter: 1, Low: -farthest, High: farthest}
		m.norms[c].Limit = [statistics]float64{never, never, never, never, never, never, never}
	}
	parallel.For(len(m.panels), func(i int) { m.findSwells(&m.panels[i], h, lessons[i].weights) })
	r := rehearsal{History: h, model: m, lessons: lessons}
	err := parallel.Try(ctx, folds, func(_, f int) error {
		r.unseen[f] = m.without(f, lessons)
		return nil
	})
	for _, pass := range []func(context.Context) error{r.setBlends, r.setLimits, r.setReaches} {
		if err == nil {
			err = pass(ctx)
		}
	}
	if err == nil && earlier != nil {
		m.inherit(earlier)
	}
	return err
}

// length is the number of rows that a pass takes from each fold.
func (r *rehearsal) length(cells int) int {
	return min((len(r.Run)+folds-1)/folds, max(cells/(folds*max(len(r.model.owner), 1)), 500))
}

// play calls step for up to length rows of each fold. The tracker has crossed
// any break, and the readings of rows that looked faulty are missing.
func (r *rehearsal) play(ctx context.Context, length int, step func(f, i int, t *Tracker, row []float64)) error {
	m := r.model
	return parallel.Try(ctx, folds, func(_, f int) error {
		t, row := r.unseen[f].NewTracker(Settings{}), make([]float64, len(m.sensors))
		start, end := fold(f, len(r.Run))
		start = max(start, end-length)
		for i := start; i < end; i++ {
			copy(row, r.readings(i))
			for p := range m.panels {
				if r.lessons[p].weights[i] == 0 {
					for _, c := range m.panels[p].members[:m.panels[p].owned] {
						row[m.owner[c]] = math.NaN()
					}
				}
			}
			for j, x := range row {
				if m.sensors[j].Wild(x) {
					row[j] = math.NaN()
				}
			}
			if r.Run[i] == 0 {
				t.bridge(series.Break)
			}
			step(f, i-start, t, row)
			t.advance()
		}
		return nil
	})
}

// blendSums are products of the field's error a, the law's deviation from its
// baseline d, the deviation l of the row before, and the law's residual s.
type blendSums struct{ n, aa, ad, al, dd, dl, ll, ss float64 }

func (r *rehearsal) setBlends(ctx context.Context) error {
	m := r.model
	var sums [folds][]blendSums
	for f := range sums {
		sums[f] = make([]blendSums, len(m.norms))
	}
	err := r.play(ctx, r.length(rehearsedCells/2), func(f, _ int, t *Tracker, row []float64) {
		t.read(row)
		t.estimate()
		for c := range t.cells {
			cell, state, s := &t.cells[c], &t.channels[c], &sums[f][c]
			state.Cross = 0 // the field alone
			if cell.used && (state.Settling == 0 || state.Age > 0) && t.stream.Unbroken > 0 {
				w := square(square(cell.damping)) + 1e-6
				a, d, l := cell.excess*cell.damping/cell.swell, (cell.reading-cell.law-state.Base)/cell.swell, state.Last/cell.swell
				*s = blendSums{
					s.n + w, s.aa + w*a*a, s.ad + w*a*d, s.al + w*a*l,
					s.dd + w*d*d, s.dl + w*d*l, s.ll + w*l*l, s.ss + w*square(cell.reading-cell.law),
				}
			}
		}
	})
	for c := range m.norms {
		var s blendSums
		for f := range sums {
			o := sums[f][c]
			s = blendSums{s.n + o.n, s.aa + o.aa, s.ad + o.ad, s.al + o.al, s.dd + o.dd, s.dl + o.dl, s.ll + o.ll, s.ss + o.ss}
		}
		m.norms[c].setBlend(s, m.ordered)
	}
	for c := range m.norms {
		m.norms[c].Low, m.norms[c].High = r.span(c)
	}
	return err
}

func (n *norm) setBlend(s blendSums, ordered bool) {
	if s.n == 0 {
		n.Wander = sensor.Normal90
		return
	}
	least := square(leastSpread)
	if ordered {
		n.Memory = min(max(s.dl/(s.ll+least*s.n), 0), 0.999)
	}
	ab, bb := s.ad-n.Memory*s.al, s.dd-2*n.Memory*s.dl+square(n.Memory)*s.ll
	n.Contrast = max(s.aa-2*ab+bb, 0)/s.n + least
	n.Blend = min(max((s.aa-ab)/s.n/n.Contrast, 0), 1)
	variance := max(square(1-n.Blend)*s.aa+2*n.Blend*(1-n.Blend)*ab+square(n.Blend)*bb, 0)/s.n + least
	n.Surprise, n.Gain = math.Sqrt(variance), min(max(1-variance/(s.aa/s.n+least), 0), 1-1e-6)
	n.Scatter, n.Wander = math.Sqrt(s.dd/s.n+least), sensor.Normal90*math.Sqrt(s.ss/s.n+least)
}

// span returns the range of a channel over the rows that looked healthy.
func (r *rehearsal) span(c int) (low, high float64) {
	weights := r.lessons[r.model.home[c].panel].weights
	for i := 0; i < len(weights); i += 1 + len(r.Completed)/(4*rehearsedCells) {
		if x := r.completed(i)[c]; weights[i] > 0 {
			low, high = min(low, x), max(high, x)
		}
	}
	return low, high
}
