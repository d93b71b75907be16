package scene

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/link"
	"github.com/noether/noether/som"
)

// Config steers [Learn]. The zero value is the right one.
type Config struct {
	// Units is the size of the population for each of Gx, Gy, Fx and Fy, from 2
	// to 9. Zero lets held-out pixels choose.
	Units int
}

const mostUnits = len(kernel.Polyline{}.Starts) + 1

var (
	// ErrStill reports that there was no motion to learn from.
	ErrStill = errors.New("nothing moves in these frames, or they are blank; learning needs a textured scene in motion")

	errTooFewPixels = fmt.Errorf("there are too few pixels to learn from: it takes %d away from the border", fewestPixels)
)

// Learn finds the links that the cues allow: V from G and F, G from the
// neighbourhood in I, and V from the neighbourhoods in two frames. It is told
// which cue each link predicts, and nothing of how.
func Learn(ctx context.Context, streams []Stream, cfg Config) (*Model, error) {
	if cfg.Units != 0 && (cfg.Units < 2 || cfg.Units > mostUnits) {
		return nil, fmt.Errorf("a population has 2 to %d units, not %d", mostUnits, cfg.Units)
	}
	s, err := sampleStreams(ctx, streams)
	if err != nil {
		return nil, err
	}
	if !s.seen.Has(V|G|F) && !s.seen.Has(I|G) && !s.seen.Has(I|V) {
		return nil, fmt.Errorf("no relation can be learned from %s; give V, G and F, or I with G or V", s.seen)
	}
	uniform := s.uniform.rows(s.random)
	if uniform.Rows < fewestPixels {
		return nil, errTooFewPixels
	}
	learned := stored{Steps: s.steps, Brightness: s.brightness / float64(max(s.stepsWithI, 1))}
	if s.seen.Has(V | G | F) {
		active, err := s.motionRows()
		if err != nil {
			return nil, err
		}
		if learned.Motion, err = learnMotion(ctx, active, uniform, cfg.Units); err != nil {
			return nil, err
		}
	}
	learned.Gradient = learnStencils(uniform, [2]int{colPatch, colPatch + 9}, colGx, colGy)
	learned.Change = learnStencils(uniform, [2]int{colPair, colPair + 18}, colChange)
	if learned.Motion == nil && learned.Gradient == nil && learned.Change == nil {
		return nil, fmt.Errorf("no relation holds among %s in these frames", s.seen)
	}
	return newModel(learned), nil
}

// leastR2 is the share of a cue's variance below which a link is none.
const leastR2 = 0.3

func learnMotion(ctx context.Context, active, uniform kernel.Matrix[float64], units int) (*motionLink, error) {
	sizes := []int{units}
	if units == 0 {
		sizes = []int{3, 5, mostUnits}
	}
	split := active.Rows * 7 / 8
	training, held := active.View(0, 0, split, active.Cols), active.View(split, 0, active.Rows-split, active.Cols)
	var best *link.Link
	var bestMiss float64
	for _, size := range sizes {
		l, err := link.Fit(ctx, training, colV, allProducts(training, size), link.Config{Reweights: 4, Prune: true})
		if err != nil {
			return nil, err
		}
		// More units extrapolate worse, so they must earn their place.
		miss := stat.Mean(misses(l, held, colV), nil)
		if best != nil && !(miss < 0.97*bestMiss) {
			break
		}
		best, bestMiss = l, miss
	}

	m := &motionLink{Link: *best, Fit: score(uniform, []*link.Link{best}, colV)}
	for column := range m.Ranges {
		values := columnOf(active, column)
		slices.Sort(values)
		m.Ranges[column] = [2]float64{values[len(values)/200], values[len(values)-1-len(values)/200]}
		m.Spreads[column] = (values[len(values)*9/10] - values[len(values)/10]) / 2
	}
	// Scene cuts ruin R² but not the median; a mostly still scene does the reverse.
	typical := middle(misses(best, held, colV)) / max(middle(misses(&link.Link{}, held, colV)), 1e-30)
	explained, needed := max(m.Fit.R2, 1-typical), leastR2
	if max(m.Spreads[colFx], m.Spreads[colFy]) < 0.1 {
		needed *= 2 // flow this small may be fitted to the very noise that it explains
	}
	if len(best.Terms) == 0 || !(explained >= needed) {
		return nil, errors.New("little of V follows from G and F in these frames: " +
			"the scene is still but for noise, or moves too fast to be followed")
	}
	return m, nil
}

// allProducts gives each input a self-organising map, and each two a table.
func allProducts(rows kernel.Matrix[float64], units int) []link.Term {
	var inputs []link.Input
	var terms []link.Term
	for column := range colV {
		b := link.Input{Column: column, Units: som.Learn(columnOf(rows, column), units).Preferred()}
		for _, a := range inputs {
			terms = append(terms, link.SigmaPi(a, b))
		}
		inputs = append(inputs, b)
	}
	return terms
}

// learnStencils fits linear links from a span of columns to the targets on half
// of the rows, and scores them on the rest. It returns nil if there is no link.
func learnStencils(rows kernel.Matrix[float64], span [2]int, targets ...int) *stencilLink {
	var terms []link.Term
	for column := span[0]; column < span[1]; column++ {
		terms = append(terms, link.Linear(column, 0))
	}
	inputs := len(terms)
	for _, column := range targets {
		terms = append(terms, link.Linear(column, 0))
	}
	sums, half := link.NewSums(terms), rows.Rows/2
	for i := range half {
		sums.AddRow(rows.Row(i), 1)
	}
	// Neighbours in a smooth image are so alike that any more ridge bends the stencil.
	links, err := sums.Solve(countTo(len(terms))[inputs:], countTo(inputs), 1e-13)
	if err != nil {
		return nil
	}
	found := &stencilLink{Fit: score(rows.View(half, 0, rows.Rows-half, rows.Cols), links, targets...)}
	if !(found.Fit.R2 >= leastR2) {
		return nil
	}
	for k, weight := range slices.Concat(slices.Concat(links[0].Tables...), slices.Concat(links[len(links)-1].Tables...))[:18] {
		found.Stencils[k/9][k%9/3][k%3] = weight
	}
	for k, l := range links {
		found.Biases[k] = l.Bias
	}
	return found
}

// score measures links against their target columns, pooled.
func score(rows kernel.Matrix[float64], links []*link.Link, targets ...int) Fit {
	var squared, variance float64
	for k, l := range links {
		missed := misses(l, rows, targets[k])
		squared += kernel.Dot(missed, missed) / float64(max(len(missed), 1))
		variance += stat.PopVariance(slices.DeleteFunc(columnOf(rows, targets[k]), math.IsNaN), nil)
	}
	if !(variance > 0) {
		return Fit{}
	}
	return Fit{R2: 1 - squared/variance, RMSE: math.Sqrt(squared / float64(len(links)))}
}

// misses returns the sizes of a link's errors on the rows that it can read.
func misses(l *link.Link, rows kernel.Matrix[float64], target int) []float64 {
	sizes := make([]float64, 0, rows.Rows)
	for i := range rows.Rows {
		if miss := rows.At(i, target) - l.Predict(rows.Row(i)); !math.IsNaN(miss) {
			sizes = append(sizes, math.Abs(miss))
		}
	}
	return sizes
}

func columnOf(rows kernel.Matrix[float64], column int) []float64 {
	values := make([]float64, rows.Rows)
	for i := range values {
		values[i] = rows.At(i, column)
	}
	return values
}

// middle sorts values and returns their median, or 0 if there are none.
func middle(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}
