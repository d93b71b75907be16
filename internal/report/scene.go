package report

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/internal/report/figure"
	"github.com/noether/noether/scene"
	"github.com/noether/noether/som"
)

// SceneTables draws the tables that give V from G and F, as the model reads
// them: interpolated between their units.
func SceneTables(motion *scene.MotionStructure) []figure.Figure {
	const side = 48
	var figures []figure.Figure
	for _, t := range motion.Tables {
		across, up := motion.Ranges[t.A], motion.Ranges[t.B]
		values := mat.NewDense(side, side, nil)
		for row, b := range figure.Steps(up[0], up[1], side) {
			j, v := som.Tents(t.UnitsB).Locate(b, som.Extrapolate)
			for column, a := range figure.Steps(across[0], across[1], side) {
				i, u := som.Tents(t.UnitsA).Locate(a, som.Extrapolate)
				below, above := t.Weights[i], t.Weights[i+1]
				values.Set(row, column, (1-u)*((1-v)*below[j]+v*below[j+1])+u*((1-v)*above[j]+v*above[j+1]))
			}
		}
		figures = append(figures, figure.Heat{
			Title: t.A + " with " + t.B, Values: values, Signed: true, Label: "part of V",
			X: figure.Axis{Label: cueLabel(t.A), Min: across[0], Max: across[1]}, Y: figure.Axis{Label: cueLabel(t.B), Min: up[0], Max: up[1]},
			Caption: fmt.Sprintf("A table of %d × %d units. The product %.3g %s·%s explains %.0f%% of how the two interact.",
				len(t.UnitsA), len(t.UnitsB), t.Gain, t.A, t.B, 100*t.Purity),
		}.Draw())
	}
	return figures
}

func cueLabel(name string) string {
	if name == "Fx" || name == "Fy" {
		return name + " (pixels a frame)"
	}
	return name + " (grey levels a pixel)"
}

// Stencils draws a pair of stencils under the given titles.
func Stencils(pair *scene.StencilPair, titles ...string) []figure.Figure {
	var figures []figure.Figure
	for k, s := range pair.Stencils {
		figures = append(figures, figure.Heat{
			Title: titles[k], Values: mat.NewDense(3, 3, slices.Concat(s[0][:], s[1][:], s[2][:])), Signed: true, Numbers: true, Label: "weight",
			X: figure.Axis{Label: "Pixels to the right", Min: -1.5, Max: 1.5, Whole: true},
			Y: figure.Axis{Label: "Pixels down", Min: -1.5, Max: 1.5, Whole: true, Reversed: true},
		}.Draw())
	}
	return figures
}
