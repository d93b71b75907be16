package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/noether/noether/internal/report"
	"github.com/noether/noether/internal/report/figure"
	"github.com/noether/noether/pairwise"
)

var adaptation = experiment{
	id: "adaptation", nav: "Adaptation", title: "Adapting after a relation changes", source: "Du et al., sections I and II",
	claim:   "Learning goes on as data arrive, so that a network can follow a relation that drifts or shifts. The paper argues this and shows no run.",
	changes: "The paper's Hebbian rule only adds, at a falling rate, so an old relation would never fade. Here the weights also decay, over a chosen memory.",
	run:     runAdaptation,
}

func runAdaptation(ctx context.Context, l *lab) (outcome, error) {
	const batch, batches, memory, bar = 256, 32, 1000, 0.1
	first, second := cubeLaw, cubeLaw
	first.names = []string{"x", "y"}
	second.at = func(x float64) []float64 { return []float64{x, -math.Sin(2.5 * x)} }
	random := l.random()
	network, err := pairwise.NewNetwork(ctx, first.sample(random, batch), pairwise.Config{Links: first.links, Memory: memory, Units: 50})
	if err != nil {
		return outcome{}, err
	}

	var rows, adapting, frozen []float64
	var matrices []figure.Figure
	var old *pairwise.Model
	for phase, w := range []law{first, second} {
		test := w.sample(random, 500)
		errorOf := func(m *pairwise.Model) float64 { return columnErrors(inferred(m, test, 0), test)[1] }
		for range batches {
			if err := network.Learn(w.sample(random, batch).RawMatrix().Data); err != nil {
				return outcome{}, err
			}
			model := network.Model()
			if phase == 0 {
				old = model
			}
			rows, adapting, frozen = append(rows, float64(batch*(len(rows)+1))), append(adapting, errorOf(model)), append(frozen, errorOf(old))
		}
		matrix := report.NewPair(network.Model(), 0, test, first.names).Hebbian()
		matrix.Title, matrix.Caption = []string{"Hebbian matrix before the change", "Hebbian matrix at the end"}[phase], ""
		matrices = append(matrices, matrix)
	}

	last := len(rows) - 1
	score := fmt.Sprintf("The error ends at %.3f, against %.2f for a network that stopped learning.", adapting[last], frozen[last])
	if k := slices.IndexFunc(adapting[batches:], func(e float64) bool { return e < bar }); k >= 0 {
		score += fmt.Sprintf(" It is below %g again after %d rows.", bar, batch*(k+1))
	}
	plot := figure.Plot{Title: "Error along the stream", X: figure.Axis{Label: "Rows seen"}, Y: figure.Axis{Label: "Error of y from x"}, Marks: []figure.Mark{
		figure.Line{Name: "Stops learning", X: rows, Y: frozen, Ink: figure.Grey, Dashed: true},
		figure.Line{Name: "Goes on", X: rows, Y: adapting, Ink: figure.Orange},
	}}
	return outcome{
		setup: fmt.Sprintf("After %d rows of a stream, y = x³ becomes y = −sin 2.5x. The network remembers about %d rows.", batch*batches, memory),
		score: score, bar: fmt.Sprintf("An error below %g at the end.", bar), holds: adapting[last] < bar,
		figures: slices.Insert(matrices, 0, plot.Draw()),
	}, nil
}
