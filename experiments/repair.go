package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/noether/noether/internal/report/figure"
	"github.com/noether/noether/pairwise"
)

var denoising = experiment{
	id: "denoising", nav: "Denoising", title: "Denoising, and a missing sensor", source: "Du et al., sections I and IV",
	claim:   "Once learned, the same network cleans noisy sensors and infers missing ones.",
	changes: "The paper says that the network settles, but gives no rule for it. Ours is belief propagation over the Hebbian links.",
	run:     runDenoising,
}

func runDenoising(ctx context.Context, l *lab) (outcome, error) {
	const noise, shown, lost = 0.15, 150, 3
	random := l.random()
	model, err := pairwise.Learn(ctx, withNoise(random, treeLaw.sample(random, 5000), noise), pairwise.Config{Links: treeLaw.links})
	if err != nil {
		return outcome{}, err
	}
	rows, xs := figure.Steps(1, 1000, 1000), make([]float64, 1000)
	for i, t := range rows {
		xs[i] = 2 / math.Pi * math.Asin(math.Sin(t/22)) // sweeps the range evenly
	}
	truth := treeLaw.over(xs)
	noisy := withNoise(random, truth, noise)
	cleaned, work := mat.DenseCopyOf(noisy), model.NewWorkspace()
	for i := range rows {
		work.Denoise(cleaned.RawRowView(i))
	}
	filled := inferred(model, noisy, 0, 1, 2, 4)
	before, after := stat.Mean(columnErrors(noisy, truth), nil), stat.Mean(columnErrors(cleaned, truth), nil)
	missing := columnErrors(filled, truth)[lost]

	plot := func(title, name string, values *mat.Dense, j int, ink figure.Ink) figure.Figure {
		return figure.Plot{Title: title, X: figure.Axis{Label: "Row"}, Y: figure.Axis{Label: treeLaw.names[j], Min: -1.4, Max: 1.4}, Marks: []figure.Mark{
			figure.Line{Name: "Truth", X: rows[:shown], Y: mat.Col(nil, j, truth)[:shown], Ink: figure.Grey, Dashed: true},
			figure.Line{Name: name, X: rows[:shown], Y: mat.Col(nil, j, values)[:shown], Ink: ink, Thin: true},
		}}.Draw()
	}
	return outcome{
		setup: fmt.Sprintf("The tree, with noise of %g standard deviations on every sensor, in learning as in the test. Each row is treated alone, with no smoothing over time.", noise),
		score: fmt.Sprintf("Denoising takes the mean error from %.3f to %.3f. A missing sensor comes back from the noisy others with an error of %.3f.", before, after, missing),
		bar:   "A fifth of the noise removed, and an error below 0.3 for the missing sensor.", holds: after < 0.8*before && missing < 0.3,
		figures: []figure.Figure{
			plot("A noisy sensor", "Reading", noisy, 0, figure.Blue),
			plot("The same, denoised", "Denoised", cleaned, 0, figure.Orange),
			plot("A missing sensor", "Inferred", filled, lost, figure.Orange),
		},
	}, nil
}

func withNoise(random *rand.Rand, clean *mat.Dense, level float64) *mat.Dense {
	noisy := mat.DenseCopyOf(clean)
	rows, sensors := clean.Dims()
	for j := range sensors {
		sd := level * stat.StdDev(mat.Col(nil, j, clean), nil)
		for i := range rows {
			noisy.Set(i, j, clean.At(i, j)+sd*random.NormFloat64())
		}
	}
	return noisy
}
