package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/noether/noether/internal/report/figure"
	"github.com/noether/noether/transport"
)

// Operators draws what each of a model's operators does: as arrows in a plane,
// as paths in space, or, if it acts on raw pixels, as a matrix. Names label the
// coordinates in place of the model's own.
func Operators(model *transport.Model, names ...string) ([]figure.Figure, error) {
	info := model.Info()
	if info.Shape.IsImage() && info.Form != transport.Field {
		return operatorMatrices(model)
	}
	r := newRegion(info, names)
	figures := make([]figure.Figure, model.Len())
	for m, op := range info.Operators {
		if len(r.centre) == 3 {
			figures[m] = r.paths(model, m)
		} else {
			figures[m] = r.arrows(model, m)
		}
		figures[m].Title = operatorTitle(m, op)
		if kept := op.Kind.Keeps(); kept != "" {
			figures[m].Caption += " It keeps " + kept + "."
		}
	}
	return figures, nil
}

func operatorTitle(m int, op transport.Operator) string {
	return fmt.Sprintf("Operator %d: %s", m+1, op.Kind)
}

func operatorMatrices(model *transport.Model) ([]figure.Figure, error) {
	const mostCells = 8 << 20
	if n := model.Info().Shape.Len(); n*n*model.Len() > mostCells || model.Len() == 0 {
		return nil, nil
	}
	matrices, err := model.Matrices()
	var figures []figure.Figure
	for m, matrix := range matrices {
		figures = append(figures, figure.Heat{
			Title: operatorTitle(m, model.Info().Operators[m]), Values: matrix, Signed: true, Label: "weight",
			X: figure.Axis{Label: "From pixel"}, Y: figure.Axis{Label: "To pixel", Reversed: true},
			Caption: "How each pixel changes every other. Pixels are counted row by row.",
		}.Draw())
	}
	return figures, err
}

// A region is the box in which a model's training data lay.
type region struct {
	centre, reach []float64
	names         []string
	isImage       bool
}

func newRegion(info transport.Info, names []string) region {
	if info.Shape.IsImage() {
		half := []float64{float64(info.Shape.Width-1) / 2, float64(info.Shape.Height-1) / 2}
		return region{half, half, []string{"x (pixels)", "y (pixels)"}, true}
	}
	n := info.Shape.Values
	r := region{centre: make([]float64, n), reach: slices.Repeat([]float64{1}, n)}
	copy(r.centre, info.Centre)
	for j, spread := range info.Spread[:min(n, len(info.Spread))] {
		r.reach[j] = cmp.Or(2*spread, 1)
	}
	for j := range n {
		switch {
		case j < len(names):
			r.names = append(r.names, names[j])
		case j < len(info.Names):
			r.names = append(r.names, info.Names[j])
		case n <= 3:
			r.names = append(r.names, "xyz"[j:j+1])
		default:
			r.names = append(r.names, fmt.Sprintf("x[%d]", j))
		}
	}
	return r
}

// busiestPlane returns the two coordinates of which one moves the other most.
func (r region) busiestPlane(model *transport.Model, m int) (a, b int) {
	most := -1.0
	for j := 0; len(r.centre) > 2 && j < len(r.centre); j++ {
		point := slices.Clone(r.centre)
		point[j] += r.reach[j]
		for i, v := range model.Velocity(m, point) {
			if speed := math.Abs(v) / r.reach[i]; i != j && speed > most {
				most, a, b = speed, min(i, j), max(i, j)
			}
		}
	}
	return a, max(b, 1)
}

func (r region) arrows(model *transport.Model, m int) figure.Figure {
	const side = 11
	if len(r.centre) == 1 {
		return r.rate(model, m)
	}
	a, b := r.busiestPlane(model, m)
	arrows := figure.Arrows{Ink: figure.Blue, Reach: 2 * r.reach[a] / side}
	point := slices.Clone(r.centre)
	for _, y := range figure.Steps(-1, 1, side) {
		for _, x := range figure.Steps(-1, 1, side) {
			point[a], point[b] = r.centre[a]+x*r.reach[a], r.centre[b]+y*r.reach[b]
			v := model.Velocity(m, point)
			arrows.X, arrows.Y = append(arrows.X, point[a]), append(arrows.Y, point[b])
			arrows.U, arrows.V = append(arrows.U, v[a]), append(arrows.V, v[b])
		}
	}
	plot := figure.Plot{
		X: r.axis(a), Y: r.axis(b), Marks: []figure.Mark{arrows}, Equal: max(r.reach[a], r.reach[b]) < 2*min(r.reach[a], r.reach[b]),
		Caption: "The way that each point moves.",
	}
	plot.Y.Reversed = r.isImage
	if len(r.centre) > 2 {
		plot.Caption = "The motion in the plane where it is strongest, with all other values at their means."
	}
	return plot.Draw()
}

func (r region) axis(j int) figure.Axis {
	return figure.Axis{Label: r.names[j], Min: r.centre[j] - 1.12*r.reach[j], Max: r.centre[j] + 1.12*r.reach[j]}
}

// rate draws an operator on a single value.
func (r region) rate(model *transport.Model, m int) figure.Figure {
	line := figure.Line{X: []float64{r.centre[0] - r.reach[0], r.centre[0] + r.reach[0]}, Ink: figure.Blue}
	for _, x := range line.X {
		line.Y = append(line.Y, model.Velocity(m, []float64{x})[0])
	}
	return figure.Plot{X: r.axis(0), Y: figure.Axis{Label: "Rate of change"}, Marks: []figure.Mark{line}}.Draw()
}

// paths follows points that start on a sphere around the data.
func (r region) paths(model *transport.Model, m int) figure.Figure {
	const starts, steps, goldenAngle = 14, 48, 2.39996
	space := figure.Space{Labels: [3]string(r.names), Centre: [3]float64(r.centre), Caption: "Where it carries points, which start at the dots."}
	points, fastest := make([][]float64, starts), 0.0
	for k, height := range figure.Steps(-0.93, 0.93, starts) {
		sin, cos := math.Sincos(goldenAngle * float64(k))
		ring := math.Sqrt(1 - height*height)
		points[k] = []float64{ring * cos, height, ring * sin}
		floats.Mul(points[k], r.reach)
		floats.Add(points[k], r.centre)
		fastest = max(fastest, floats.Norm(model.Velocity(m, points[k]), 2))
	}
	length := cmp.Or(model.Info().Operators[m].Period, 0.6*floats.Max(r.reach)/fastest)
	for _, point := range points {
		space.Paths = append(space.Paths, figure.Path{Points: model.Trajectory(m, point, length, steps), Ink: figure.Blue})
	}
	return space.Draw()
}
