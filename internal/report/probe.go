package report

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/report/figure"
	"github.com/noether/noether/series"
)

// probe draws a link for which there are no data, by asking the model to fill
// in sensor b from values of sensor a alone.
func (d drawer) probe(ctx context.Context, a, b int) (Link, error) {
	const points, reach = 17, 2.5
	link, from, to := Link{Edge: figure.Edge{A: a, B: b}}, d.sensors[a], d.sensors[b]
	xs := figure.Steps(max(from.Lowest, from.Mean-reach*from.SD), min(from.Highest, from.Mean+reach*from.SD), points)
	var values, weights []float64
	for _, x := range xs {
		values = append(values, x, math.NaN())
		weights = append(weights, math.Exp(-math.Pow((x-from.Mean)/from.SD, 2)/2))
	}
	matrix, err := series.NewMatrix([]string{from.Name, to.Name}, values)
	if err != nil {
		return link, err
	}
	rows, err := d.model.FillAll(ctx, loneRows{matrix}, noether.FillConfig{Intervals: true, Only: []string{to.Name}})
	if err != nil {
		return link, err
	}
	var c curve
	for i, x := range xs {
		cell := i*len(rows.Values)/rows.Len + 1
		c.add(x, rows.Values[cell], rows.Low[cell], rows.High[cell])
	}
	if spread := stat.PopStdDev(c.y, weights) / to.SD; spread >= 0 {
		link.Strength = min(1, spread)
		link.Figures = []figure.Figure{c.draw(End{Label: Label(from)}, End{Label: Label(to)})}
	}
	return link, nil
}

// loneRows are rows of which none continues the one before.
type loneRows struct{ *series.Matrix }

func (l loneRows) Scan(ctx context.Context, visit func(series.Block) error) error {
	return l.Matrix.Scan(ctx, func(b series.Block) error {
		b.Absent = slices.Repeat([]int{series.Break}, b.Rows)
		return visit(b)
	})
}
