package main

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/stat"

	"github.com/noether/noether/depth"
	"github.com/noether/noether/depth/stimulus"
	"github.com/noether/noether/internal/report/figure"
)

var mentalRotation = experiment{
	id: "mental-rotation", nav: "Mental rotation", title: "Mental rotation", source: "Connor and Rozell, on Shepard and Metzler",
	claim: "Preliminary simulations account for reaction times in mental rotation, which in people grow in line with the angle.",
	changes: "The paper gives no mechanism. Ours walks along the learned rotations at a fixed speed, from figures whose depth and matching cubes are known. " +
		"The straight line follows from that speed limit, and its slope in milliseconds would be a calibration, not a prediction.",
	run: runMentalRotation,
}

func runMentalRotation(ctx context.Context, l *lab) (outcome, error) {
	const repeats, noise = 10, 0.1
	model, err := l.flatOperators(ctx)
	if err != nil {
		return outcome{}, err
	}
	random, angles := l.random(), figure.Steps(0, 180, 10)
	var allAngles, allSteps []float64
	var trials, right int
	var marks []figure.Mark
	for _, inPlane := range []bool{false, true} {
		means := make([]float64, len(angles))
		for k := range 2 * repeats * len(angles) {
			at, mirrored := k/2%len(angles), k%2 == 1
			c, err := model.Compare(stimulus.Trial(stimulus.TrialConfig{Angle: angles[at], InPlane: inPlane, Mirrored: mirrored, Noise: noise, Seed: random.Uint64()}))
			if err != nil {
				return outcome{}, err
			}
			if trials++; mirrored && c.Verdict == depth.Mirrored || !mirrored && c.Verdict == depth.Same {
				right++
			}
			if !mirrored {
				allAngles, allSteps = append(allAngles, angles[at]), append(allSteps, float64(c.Steps))
				means[at] += float64(c.Steps) / repeats
			}
		}
		if inPlane {
			marks = append(marks, figure.Dots{Name: "In the picture plane", X: angles, Y: means, Ink: figure.Blue, Bold: true})
		} else {
			marks = append(marks, figure.Line{Name: "In depth", X: angles, Y: means, Ink: figure.Orange})
		}
	}
	offset, slope := stat.LinearRegression(allAngles, allSteps, nil, false)
	fit, accuracy := stat.RSquared(allAngles, allSteps, nil, offset, slope), float64(right)/float64(trials)

	figures := []figure.Figure{figure.Plot{
		Title: "Steps to match two like figures", X: figure.Axis{Label: "Angle between them (degrees)"}, Y: figure.Axis{Label: "Mean steps"}, Marks: marks,
	}.Draw()}
	for _, mirrored := range []bool{false, true} {
		walk, err := drawWalk(model, stimulus.TrialConfig{Angle: 80, Mirrored: mirrored, Seed: l.seed})
		if err != nil {
			return outcome{}, err
		}
		figures = append(figures, walk)
	}
	return outcome{
		setup: fmt.Sprintf("%d pairs of ten-cube figures, turned by 0° to 180° in depth or in the picture plane, with noise of %g cubes. Half are mirror images.", trials, noise),
		score: fmt.Sprintf("R² %.3f between steps and angle, and %.1f%% right answers.", fit, 100*accuracy),
		bar:   "R² above 0.95, and 95% right.", holds: fit > 0.95 && accuracy >= 0.95, figures: figures,
	}, nil
}

func drawWalk(model *depth.Model, trial stimulus.TrialConfig) (figure.Figure, error) {
	first, second := stimulus.Trial(trial)
	c, err := model.Compare(first, second)
	if err != nil {
		return figure.Figure{}, err
	}
	beads := func(f depth.Figure, ink figure.Ink) figure.Path {
		path := figure.Path{Ink: ink, Beads: true}
		for _, cube := range f {
			path.Points = append(path.Points, cube[:])
		}
		return path
	}
	return figure.Space{
		Title: fmt.Sprintf("Judged %s after %d steps", c.Verdict, c.Steps), Labels: [3]string{"x", "y", "depth"},
		Paths:   []figure.Path{beads(c.Path[0], figure.Grey), beads(second, figure.Blue), beads(c.Path[len(c.Path)-1], figure.Orange)},
		Caption: "The cubes' centres. The grey figure turns towards the blue one and ends as the orange, which covers the blue if they are the same.",
	}.Draw(), nil
}
