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

const probePoints = 13

// probe draws the links for which there are no data, by asking the model to
// fill in each one's sensor B from values of its sensor A alone.
func (d drawer) probe(ctx context.Context, links []*Link) error {
	var sensors []int
	for _, l := range links {
		sensors = append(sensors, l.A, l.B)
	}
	slices.Sort(sensors)
	sensors = slices.Compact(sensors)
	names := make([]string, len(sensors))
	for column, j := range sensors {
		names[column] = d.sensors[j].Name
	}
	values := slices.Repeat([]float64{math.NaN()}, len(links)*probePoints*len(sensors))
	for k, l := range links {
		for i, x := range probeValues(d.sensors[l.A]) {
			values[(k*probePoints+i)*len(sensors)+slices.Index(sensors, l.A)] = x
		}
	}
	questions, err := series.NewMatrix(names, values)
	if err != nil {
		return err
	}

	curves, row := make([]curve, len(links)), 0
	_, err = d.model.Fill(ctx, loneRows{questions}, noether.FillConfig{Intervals: true, Only: names}, func(rows noether.Rows) error {
		for first := 0; first < len(rows.Values); first += len(rows.Values) / rows.Len {
			k := row / probePoints
			a, b := first+slices.Index(sensors, links[k].A), first+slices.Index(sensors, links[k].B)
			curves[k].add(rows.Values[a], rows.Values[b], rows.Low[b], rows.High[b])
			row++
		}
		return nil
	})
	if err != nil {
		return err
	}
	for k, l := range links {
		from, to := d.sensors[l.A], d.sensors[l.B]
		if strength := curves[k].spread(from) / to.SD; strength >= 0 {
			l.Strength, l.Figures = min(1, strength), []figure.Figure{curves[k].draw(End{Label: Label(from)}, End{Label: Label(to)})}
		}
	}
	return nil
}

func probeValues(s noether.SensorFacts) []float64 {
	const reach = 2.5
	return figure.Steps(max(s.Lowest, s.Mean-reach*s.SD), min(s.Highest, s.Mean+reach*s.SD), probePoints)
}

// spread is the standard deviation of the curve's height, if its sensor is normal.
func (c curve) spread(s noether.SensorFacts) float64 {
	weights := make([]float64, len(c.x))
	for i, x := range c.x {
		z := (x - s.Mean) / s.SD
		weights[i] = math.Exp(-z * z / 2)
	}
	return stat.PopStdDev(c.y, weights)
}

// loneRows are rows of which none continues the one before.
type loneRows struct{ *series.Matrix }

func (l loneRows) Scan(ctx context.Context, visit func(series.Block) error) error {
	return l.Matrix.Scan(ctx, func(b series.Block) error {
		b.Absent = slices.Repeat([]int{series.Break}, b.Rows)
		return visit(b)
	})
}
