package link

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/parallel"
)

// Config steers [Fit]. The zero value is plain least squares with a small ridge.
type Config struct {
	Ridge     float64 // as in [Sums.Solve]; zero means 1e-4
	Reweights int     // refits that discount rows with large residuals; 5 is ample
	Prune     bool    // drop the terms that held-out rows do not need
}

const (
	folds       = 5    // runs of rows that are summed apart; pruning holds out the last
	judgedRows  = 4096 // rows that a median residual is taken from
	cauchyWidth = 3.54 // in median residuals: 95% efficient on Gaussian noise
	allowedRise = 1.1  // of the held-out error, by all pruning together
)

// Fit learns the link from terms to the target column of rows.
func Fit(ctx context.Context, rows kernel.Matrix[float64], target int, terms []Term, cfg Config) (*Link, error) {
	f := fitter{rows: rows, column: target, ridge: cmp.Or(cfg.Ridge, 1e-4)}
	origin := 0.0
	for i := range rows.Rows {
		if y := rows.At(i, target); finite(y) {
			origin = y
			break
		}
	}
	f.terms = append(slices.Clone(terms), Linear(target, origin))
	inputs := make([]int, len(terms))
	for k := range inputs {
		inputs[k] = k
	}
	var l *Link
	for pass := 0; ; pass++ {
		learned, held, err := f.sum(ctx, l)
		if err != nil {
			return nil, err
		}
		last := pass >= cfg.Reweights
		if last && cfg.Prune {
			inputs = f.prune(learned, inputs)
		}
		learned.Add(held, 1)
		if l, err = f.solve(learned, inputs); err != nil || last {
			return l, err
		}
	}
}

type fitter struct {
	rows   kernel.Matrix[float64]
	column int
	terms  []Term // the last is the target
	ridge  float64
}

func (f *fitter) solve(s *Sums, inputs []int) (*Link, error) {
	links, err := s.Solve([]int{len(f.terms) - 1}, inputs, f.ridge)
	if err != nil {
		return nil, err
	}
	return links[0], nil
}

// sum adds up the rows, weighted by how well an earlier link (if any) explains
// them, and keeps the last fold apart.
func (f *fitter) sum(ctx context.Context, earlier *Link) (learned, held *Sums, err error) {
	width := 0.0
	if earlier != nil {
		median, mean := f.residuals(earlier, 0)
		width = cauchyWidth * max(median, mean/100) // most residuals may be zero
	}
	var parts [folds]*Sums
	err = parallel.Try(ctx, folds, func(_, fold int) error {
		parts[fold] = NewSums(f.terms)
		for i := fold * f.rows.Rows / folds; i < (fold+1)*f.rows.Rows/folds; i++ {
			row, weight := f.rows.Row(i), 1.0
			if width > 0 {
				r := (row[f.column] - earlier.Predict(row)) / width
				weight = 1 / (1 + r*r)
			}
			parts[fold].AddRow(row, weight)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	for _, part := range parts[1 : folds-1] {
		parts[0].Add(part, 1)
	}
	return parts[0], parts[folds-1], nil
}

// residuals returns the median and mean absolute residual of the rows from
// first on, or NaN if none is complete.
func (f *fitter) residuals(l *Link, first int) (median, mean float64) {
	sizes := make([]float64, 0, judgedRows)
	for i := first; i < f.rows.Rows; i += 1 + (f.rows.Rows-first)/judgedRows {
		row := f.rows.Row(i)
		if r := math.Abs(row[f.column] - l.Predict(row)); finite(r) {
			sizes = append(sizes, r)
			mean += r
		}
	}
	if len(sizes) == 0 {
		return math.NaN(), math.NaN()
	}
	slices.Sort(sizes)
	return sizes[len(sizes)/2], mean / float64(len(sizes))
}

// prune drops the least needed term again and again, while both the median and
// the mean held-out residual stay near those of the whole link.
func (f *fitter) prune(learned *Sums, inputs []int) []int {
	judge := func(inputs []int) (median, mean float64) {
		l, err := f.solve(learned, inputs)
		if err != nil {
			return math.NaN(), math.NaN()
		}
		return f.residuals(l, (folds-1)*f.rows.Rows/folds)
	}
	_, spread := judge(nil)
	negligible := spread / 1000
	wholeMedian, wholeMean := judge(inputs)
	for len(inputs) > 0 {
		without := func(k int) []int { return slices.Delete(slices.Clone(inputs), k, k+1) }
		rises := make([]float64, len(inputs))
		parallel.For(len(inputs), func(k int) {
			median, mean := judge(without(k))
			rises[k] = max(median/(wholeMedian+negligible), mean/(wholeMean+negligible))
		})
		least := slices.Min(rises)
		if !(least <= allowedRise) {
			break
		}
		inputs = without(slices.Index(rises, least))
	}
	return inputs
}
