package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/internal/report"
	"github.com/noether/noether/internal/report/figure"
	"github.com/noether/noether/pairwise"
	"github.com/noether/noether/som"
)

// A law ties sensors to one hidden quantity between -1 and 1.
type law struct {
	names []string
	links [][2]int
	at    func(x float64) []float64
}

var (
	cubeLaw = law{[]string{"x", "y = x³"}, [][2]int{{0, 1}}, func(x float64) []float64 { return []float64{x, x * x * x} }}
	treeLaw = law{
		[]string{"a", "b = a³", "c = b²", "d = sin 3a", "e = exp a"}, [][2]int{{0, 1}, {1, 2}, {0, 3}, {0, 4}},
		func(x float64) []float64 {
			return []float64{x, x * x * x, math.Pow(x, 6), math.Sin(3 * x), math.Exp(x)}
		},
	}
	circleLaw = law{
		[]string{"a", "b = exp a", "c = b²", "d = 1/(1 + c)"}, [][2]int{{0, 1}, {1, 2}, {2, 3}, {3, 0}},
		func(x float64) []float64 { return []float64{x, math.Exp(x), math.Exp(2 * x), 1 / (1 + math.Exp(2*x))} },
	}
)

func (w law) over(xs []float64) *mat.Dense {
	data := mat.NewDense(len(xs), len(w.names), nil)
	for i, x := range xs {
		data.SetRow(i, w.at(x))
	}
	return data
}

func (w law) sample(random *rand.Rand, rows int) *mat.Dense {
	xs := make([]float64, rows)
	for i := range xs {
		xs[i] = 2*random.Float64() - 1
	}
	return w.over(xs)
}

// inferred returns the rows as the model fills them when only some sensors are given.
func inferred(model *pairwise.Model, rows *mat.Dense, given ...int) *mat.Dense {
	filled, work := mat.DenseCopyOf(rows), model.NewWorkspace()
	for i := range filled.RawMatrix().Rows {
		row := filled.RawRowView(i)
		for j := range row {
			if !slices.Contains(given, j) {
				row[j] = math.NaN()
			}
		}
		work.Fill(row)
	}
	return filled
}

func columnErrors(estimate, truth *mat.Dense) []float64 {
	errors := make([]float64, truth.RawMatrix().Cols)
	for j := range errors {
		errors[j] = relativeError(mat.Col(nil, j, estimate), mat.Col(nil, j, truth))
	}
	return errors
}

const lawRows = 3000

var powerLaw = experiment{
	id: "power-law", nav: "Power law", title: "A power law and its tuning curves", source: "Du et al., figures 1 and 3",
	claim: "Two self-organising maps and a Hebbian matrix find a hidden power law with no bounds given, and the maps put more and sharper tuning curves where values are common.",
	run: func(ctx context.Context, l *lab) (outcome, error) {
		random := l.random()
		data, test := cubeLaw.sample(random, lawRows), cubeLaw.sample(random, 1000)
		model, err := pairwise.Learn(ctx, data, pairwise.Config{Links: cubeLaw.links, Units: 50})
		if err != nil {
			return outcome{}, err
		}
		forward, backward := columnErrors(inferred(model, test, 0), test)[1], columnErrors(inferred(model, test, 1), test)[0]
		population := model.Population(1)
		width := func(y float64) float64 {
			i, _ := population.Preferred().Locate(y, som.Clamp)
			return population.Widths()[i]
		}
		sharper := (width(-0.8) + width(0.8)) / 2 / width(0)
		pair := report.NewPair(model, 0, data, cubeLaw.names)
		figures := []figure.Figure{pair.Curve(), pair.Hebbian(), pair.Tuning(pair.Y), pair.Tuning(pair.X)}
		return outcome{
			setup: fmt.Sprintf("%d samples of y = x³ with x uniform, so that y is mostly near 0. Each map has %d units.", lawRows, population.Len()),
			score: fmt.Sprintf("Error %.3f for y from x and %.3f for x from y. Tuning curves are %.0f times as sharp at y = 0 as at ±0.8.", forward, backward, sharper),
			bar:   "Both errors below 0.1, and curves at least twice as sharp.", holds: max(forward, backward) < 0.1 && sharper >= 2,
			figures: figures, picture: figures[:3],
		}, nil
	},
}

var tree = experiment{
	id: "tree", nav: "Tree", title: "A tree of relations", source: "Du et al., figure 4",
	claim: "Links that form a tree each learn their own relation, and decoding gives the data back.",
	run:   treeLaw.runNetwork,
}

var circle = experiment{
	id: "circle", nav: "Circle", title: "A circle of relations", source: "Du et al., figure 5",
	claim: "The same holds when the links form a circle.",
	run:   circleLaw.runNetwork,
}

func (w law) runNetwork(ctx context.Context, l *lab) (outcome, error) {
	random := l.random()
	data, test := w.sample(random, lawRows), w.sample(random, 1000)
	model, err := pairwise.Learn(ctx, data, pairwise.Config{Links: w.links})
	if err != nil {
		return outcome{}, err
	}
	decoded := inferred(model, test, 0)
	worst := floats.Max(columnErrors(decoded, test))

	ring := figure.Ring{Title: "The links", Nodes: w.names}
	var figures []figure.Figure
	for k, link := range model.Links() {
		pair := report.NewPair(model, k, data, w.names)
		ring.Edges = append(ring.Edges, figure.Edge{A: link[0], B: link[1], Strength: pair.Strength()})
		curve, matrix := pair.Curve(), pair.Hebbian()
		curve.Title = w.names[link[0]][:1] + " and " + w.names[link[1]][:1]
		curve.Caption, matrix.Title, matrix.Caption = "", "Hebbian matrix of "+curve.Title, ""
		figures = append(figures, curve, matrix)
	}
	return outcome{
		setup: fmt.Sprintf("%d sensors, %d links and %d samples. In the test only a is given, and the rest are decoded through the links.", len(w.names), len(w.links), lawRows),
		score: fmt.Sprintf("Error %.3f in the worst sensor.", worst),
		bar:   "An error below 0.1.", holds: worst < 0.1,
		figures: slices.Insert(figures, 0, ring.Draw()),
	}, nil
}
