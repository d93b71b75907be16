package main

import (
	"context"
	"fmt"
	"image"
	"slices"

	"golang.org/x/image/font/gofont/gomedium"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/noether/noether/internal/report"
	"github.com/noether/noether/internal/report/figure"
	"github.com/noether/noether/transport"
)

var transfer = experiment{
	id: "eight-to-m", nav: "8 to M", title: "From eights to an M", source: "Connor and Rozell, figure 1",
	claim: "An operator learned from eights that are turned by 2.5° turns the letter M by nearly 45°, with little distortion.",
	run:   runTransfer,
}

const stepDegrees = 2.5

var glyphShape = transport.Images(glyphSide, glyphSide, 1)

func runTransfer(ctx context.Context, l *lab) (outcome, error) {
	before, after := transport.Set{Shape: glyphShape}, transport.Set{Shape: glyphShape}
	for _, g := range l.eights {
		before.Data, after.Data = append(before.Data, g.render(0)...), append(after.Data, g.render(stepDegrees)...)
	}
	pairs, err := transport.Paired(before, after)
	if err != nil {
		return outcome{}, err
	}
	field, err := transport.Learn(ctx, pairs, transport.Config{})
	if err != nil {
		return outcome{}, err
	}
	matrix, err := transport.Learn(ctx, pairs, transport.Config{Form: transport.Dense, Operators: 1})
	if err != nil {
		return outcome{}, err
	}
	letter, err := fontGlyph(gomedium.TTF, 'M')
	if err != nil {
		return outcome{}, err
	}

	angles := []float64{0, 15, 30, 45, 90, 135, 180}
	const claimed = 3 // the place of 45°
	gallery := figure.Gallery{
		Title: "An M turned by operators that have seen only eights", Rows: []string{"Truth", "Full matrix", "Flow field"}, Side: 84, Pictures: make([][]image.Image, 3),
		Caption: "The full matrix is the paper's operator. The flow field is Noether's default for images.",
	}
	for _, angle := range angles {
		gallery.Columns, gallery.Pictures[0] = append(gallery.Columns, fmt.Sprintf("%g°", angle)), append(gallery.Pictures[0], inkImage(letter.render(angle)))
	}
	plot := figure.Plot{Title: "Likeness to the true M", X: figure.Axis{Label: "Angle (degrees)"}, Y: figure.Axis{Label: "Correlation", Min: 0, Max: 1.05}}
	unturned := figure.Line{Name: "Unturned", X: figure.Steps(0, 180, 37), Ink: figure.Grey, Thin: true}
	for _, angle := range unturned.X {
		unturned.Y = append(unturned.Y, stat.Correlation(letter.render(0), letter.render(angle), nil))
	}
	plot.Marks = []figure.Mark{unturned}
	var scores [2][]float64
	for k, model := range []*transport.Model{matrix, field} {
		turned, err := turn(ctx, model, before, after, letter, angles)
		if err != nil {
			return outcome{}, err
		}
		for i, angle := range angles {
			scores[k] = append(scores[k], stat.Correlation(turned.Item(i), letter.render(angle), nil))
			gallery.Pictures[k+1] = append(gallery.Pictures[k+1], inkImage(turned.Item(i)))
		}
		plot.Marks = append(plot.Marks, figure.Line{Name: gallery.Rows[k+1], X: angles, Y: scores[k], Ink: []figure.Ink{figure.Orange, figure.Blue}[k], Dashed: k == 1})
	}
	operators, err := report.Operators(field)
	for m := range operators {
		operators[m].Title = "The learned flow field"
	}
	figures := slices.Concat([]figure.Figure{gallery.Draw(), plot.Draw(), trainingGallery(before, after)}, operators)
	return outcome{
		setup: fmt.Sprintf("%d eights from %s, slightly blurred and free of noise, each paired with itself turned by %g°. The operator is solved for, not found by the paper's gradient descent. "+
			"The coefficient for each angle comes from the pairs, and is not fitted to the M.", len(l.eights), l.eightsSource, stepDegrees),
		score: fmt.Sprintf("Correlation with the true M: %.3f at 45° and %.3f at 180°. A flow field gets %.3f and %.3f.",
			scores[0][claimed], scores[0][len(angles)-1], scores[1][claimed], scores[1][len(angles)-1]),
		bar: "A correlation above 0.9 at 45°, with the full matrix.", holds: scores[0][claimed] > 0.9,
		figures: figures, picture: slices.Concat(figures[:1], operators),
	}, err
}

// turn moves a glyph by multiples of the training pairs' mean coefficients.
func turn(ctx context.Context, model *transport.Model, before, after transport.Set, g glyph, angles []float64) (transport.Set, error) {
	n := min(50, before.Len())
	steps, err := model.Infer(ctx, before.Slice(0, n), after.Slice(0, n), 0)
	if err != nil {
		return transport.Set{}, err
	}
	coefficients := mat.NewDense(len(angles), model.Len(), nil)
	coefficients.Apply(func(i, m int, _ float64) float64 {
		return stat.Mean(mat.Col(nil, m, steps.Dense), nil) * angles[i] / stepDegrees
	}, coefficients)
	return model.Apply(ctx, transport.Set{Shape: glyphShape, Data: g.render(0)}, coefficients)
}

func trainingGallery(before, after transport.Set) figure.Figure {
	gallery := figure.Gallery{Title: "Some training pairs", Rows: []string{"Before", "After"}, Side: 84, Pictures: make([][]image.Image, 2)}
	for i := range min(3, before.Len()) {
		gallery.Columns = append(gallery.Columns, fmt.Sprintf("Pair %d", i+1))
		gallery.Pictures[0], gallery.Pictures[1] = append(gallery.Pictures[0], inkImage(before.Item(i))), append(gallery.Pictures[1], inkImage(after.Item(i)))
	}
	return gallery.Draw()
}

// inkImage paints ink white on black.
func inkImage(pixels []float64) image.Image {
	picture := image.NewGray(image.Rect(0, 0, glyphSide, glyphSide))
	for i, ink := range pixels {
		picture.Pix[i] = uint8(255 * max(0, min(ink, 1)))
	}
	return picture
}
