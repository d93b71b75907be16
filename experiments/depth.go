package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/noether/noether/depth"
	"github.com/noether/noether/depth/stimulus"
	"github.com/noether/noether/internal/report"
	"github.com/noether/noether/internal/report/figure"
)

// flatOperators learns, once, the operators that the experiments on depth share.
func (l *lab) flatOperators(ctx context.Context) (model *depth.Model, err error) {
	if l.operators == nil {
		clips := stimulus.Clips(stimulus.ClipsConfig{Clips: 60, Frames: 8, Points: 20, Others: [][9]float64{stimulus.Scaling()}, Noise: 0.01, Seed: l.seed})
		l.operators, err = depth.Learn(ctx, clips, depth.Config{Seed: l.seed})
	}
	return l.operators, err
}

var flatViews = experiment{
	id: "flat-views", nav: "2D views", title: "Operators in 3D from 2D views", source: "Connor and Rozell, figure 2",
	claim:   "From flat views of moving points alone, four operators emerge: three rotations and a scaling.",
	changes: "The paper's equation takes two views, but two flat views fit any three operators. Here each clip has eight frames of one steady motion.",
	run: func(ctx context.Context, l *lab) (outcome, error) {
		model, err := l.flatOperators(ctx)
		if err != nil {
			return outcome{}, err
		}
		truth := [][9]float64{stimulus.Rotation(1, 0, 0), stimulus.Rotation(0, 1, 0), stimulus.Rotation(0, 0, 1), stimulus.Scaling()}
		var kinds []string
		worst := 0.0
		for m, matrix := range model.Matrices() {
			kinds, worst = append(kinds, string(model.Info().Operators[m].Kind)), max(worst, degreesFrom(matrix.RawMatrix().Data, truth))
		}
		figures, err := report.Operators(model.Transport(), "x", "y", "depth")
		slices.Sort(kinds)
		return outcome{
			setup: "60 clips of 20 points that turn about random axes and change in size, with noise of 0.01. Neither depth nor the number of operators is given.",
			score: fmt.Sprintf("%d operators (%s), each within %.1f° of the true motions.", len(kinds), strings.Join(kinds, ", "), worst),
			bar:   "Three rotations and a scaling, within 5°.", holds: worst < 5 && slices.Equal(kinds, []string{"rotation", "rotation", "rotation", "scale"}),
			figures: figures,
		}, err
	},
}

// degreesFrom is the angle between a matrix and the span of orthogonal ones.
func degreesFrom(matrix []float64, span [][9]float64) float64 {
	inside := 0.0
	for _, basis := range span {
		inside = math.Hypot(inside, floats.Dot(matrix, basis[:])/floats.Norm(basis[:], 2))
	}
	return math.Acos(min(1, inside/floats.Norm(matrix, 2))) * 180 / math.Pi
}

var kinematogram = experiment{
	id: "kinematogram", nav: "Kinematogram", title: "The random-dot kinematogram", source: "Connor and Rozell, figure 3",
	claim: "The same operators see a cylinder in moving dots, and give each dot's depth to within a scale factor.",
	run:   runKinematogram,
}

func runKinematogram(ctx context.Context, l *lab) (outcome, error) {
	const dots, length = 200, 60
	model, err := l.flatOperators(ctx)
	if err != nil {
		return outcome{}, err
	}
	cylinder := stimulus.Cylinder(stimulus.CylinderConfig{Dots: dots, Frames: length, Turn: 2, Noise: 0.02, Seed: l.seed})
	found, err := model.Infer(ctx, cylinder.Tracks)
	if err != nil {
		return outcome{}, err
	}
	truth := centred(cylinder.Depth)
	var trueDepths, depths []float64
	for cell, z := range found.Depth.RawMatrix().Data {
		if !math.IsNaN(z) {
			trueDepths, depths = append(trueDepths, truth.RawMatrix().Data[cell]), append(depths, z)
		}
	}
	_, slope := stat.LinearRegression(trueDepths, depths, nil, false)
	found.Depth.Scale(math.Copysign(1, slope), found.Depth) // flat views cannot tell the sign

	view := figure.Dots{Ink: figure.Grey, Bold: true}
	halves := []figure.Dots{{Name: "Truly behind", Ink: figure.Blue, Bold: true}, {Name: "Truly in front", Ink: figure.Orange, Bold: true}}
	for p := range dots {
		x, y, _ := cylinder.At(0, p)
		half := &halves[0]
		if truth.At(0, p) > 0 {
			half = &halves[1]
		}
		view.X, view.Y, half.X, half.Y = append(view.X, x), append(view.Y, y), append(half.X, x), append(half.Y, found.Depth.At(0, p))
	}
	figures := []figure.Figure{
		figure.Plot{Title: "One frame, as it is seen", X: figure.Axis{Label: "x"}, Y: figure.Axis{Label: "y"}, Equal: true, Marks: []figure.Mark{view}}.Draw(),
		figure.Plot{Title: "From above, with inferred depth", X: figure.Axis{Label: "x"}, Y: figure.Axis{Label: "Inferred depth"}, Equal: true, Marks: []figure.Mark{halves[0], halves[1]}}.Draw(),
		drawCourses(found.Depth, truth),
	}
	agreement := cylinder.Agreement(found.Depth)
	return outcome{
		setup: fmt.Sprintf("%d dots on a transparent cylinder of radius 1, over %d frames of 2° each, with noise of 0.02. The operators are those learned above. No view can tell the sign of depth, so the figures take the true one.", dots, length),
		score: fmt.Sprintf("Correlation with the true depth %.5f, at %.3f times its scale.", agreement, math.Abs(slope)),
		bar:   "A correlation above 0.99.", holds: agreement > 0.99,
		figures: figures, picture: figures,
	}, nil
}

func drawCourses(depths, truth *mat.Dense) figure.Figure {
	const followed, every = 4, 4
	line, dots := figure.Line{Name: "Inferred", Ink: figure.Orange}, figure.Dots{Name: "Truth", Ink: figure.Blue, Bold: true}
	for p := range followed {
		for frame, z := range mat.Col(nil, p, depths) {
			line.X, line.Y = append(line.X, float64(frame)), append(line.Y, z)
			if frame%every == 0 {
				dots.X, dots.Y = append(dots.X, float64(frame)), append(dots.Y, truth.At(frame, p))
			}
		}
		line.X, line.Y = append(line.X, math.NaN()), append(line.Y, math.NaN())
	}
	return figure.Plot{Title: "Depth of four dots over time", X: figure.Axis{Label: "Frame"}, Y: figure.Axis{Label: "Depth"}, Marks: []figure.Mark{line, dots}}.Draw()
}

// centred measures each frame's depths from their mean.
func centred(depths *mat.Dense) *mat.Dense {
	result := mat.DenseCopyOf(depths)
	for frame := range result.RawMatrix().Rows {
		row := result.RawRowView(frame)
		floats.AddConst(-stat.Mean(row, nil), row)
	}
	return result
}
