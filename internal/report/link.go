package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/noether/noether/internal/report/figure"
	"github.com/noether/noether/pairwise"
)

// An End is one column of a pairwise network, whose value v stands for
// Centre + Scale·v.
type End struct {
	Column        int
	Label         string
	Centre, Scale float64
	Data          []float64 // in the sensor's unit, row for row with the other end; may be nil
}

// A Pair is a link of a pairwise network, seen with X across and Y upwards.
type Pair struct {
	Network *pairwise.Model
	Link    int
	X, Y    End
}

// NewPair returns link k of a network that learned from data as it is.
func NewPair(network *pairwise.Model, k int, data *mat.Dense, labels []string) Pair {
	end := func(j int) End { return End{Column: j, Label: labels[j], Scale: 1, Data: mat.Col(nil, j, data)} }
	return Pair{network, k, end(network.Links()[k][0]), end(network.Links()[k][1])}
}

// Strength is the correlation that a Gaussian pair would need to share as much
// information.
func (p Pair) Strength() float64 {
	return math.Sqrt(-math.Expm1(-2 * max(0, p.Network.Information(p.Link))))
}

// Figures draws the paper's figures 1 and 3 for the link.
func (p Pair) Figures() []figure.Figure {
	return []figure.Figure{p.Curve(), p.Hebbian(), p.Tuning(p.X), p.Tuning(p.Y)}
}

// A curve is what a model expects of one sensor, given only another.
type curve struct{ x, y, low, high []float64 }

func (c *curve) add(x, y, low, high float64) {
	c.x, c.y, c.low, c.high = append(c.x, x), append(c.y, y), append(c.low, low), append(c.high, high)
}

func (c curve) draw(across, up End) figure.Figure {
	const mostDots = 900
	plot := figure.Plot{
		Title: "Learned curve", X: figure.Axis{Label: across.Label}, Y: figure.Axis{Label: up.Label},
		Caption: fmt.Sprintf("What to expect of %s when only %s is known.", up.Label, across.Label),
	}
	plot.Marks = []figure.Mark{figure.Band{Name: "90% interval", X: c.x, Low: c.low, High: c.high, Ink: figure.Orange}}
	if n := min(len(across.Data), len(up.Data)); n > 0 {
		dots, shown := figure.Dots{Name: "Data", Ink: figure.Blue}, slices.Concat(c.low, c.high)
		for i := 0; i < n; i += 1 + n/mostDots {
			if near(across.Data[i], c.x) && near(up.Data[i], shown) {
				dots.X, dots.Y = append(dots.X, across.Data[i]), append(dots.Y, up.Data[i])
			}
		}
		plot.Title, plot.Marks = "Data and learned curve", append(plot.Marks, dots)
	}
	plot.Marks = append(plot.Marks, figure.Line{Name: "Learned", X: c.x, Y: c.y, Ink: figure.Orange})
	return plot.Draw()
}

// near keeps a wild reading from shrinking the curve to a dot.
func near(x float64, shown []float64) bool {
	low, high := slices.Min(shown), slices.Max(shown)
	return x >= low-(high-low) && x <= high+(high-low)
}

// infer reads the link from one end at its units' preferred values. It also
// returns the share of the other end's variance that stays unexplained.
func (p Pair) infer(from, to End) (c curve, unexplained float64) {
	const mostPoints = 50
	work, n := p.Network.NewWorkspace(), p.Network.Sensors()
	row, estimates := slices.Repeat([]float64{math.NaN()}, n), make([]pairwise.Estimate, n)
	preferred := p.Network.Population(from.Column).Preferred()
	places := figure.Steps(0, float64(len(preferred)-1), min(len(preferred), max(16, min(mostPoints, 1000/n))))
	for _, place := range places {
		row[from.Column] = preferred[int(math.Round(place))]
		work.Infer(estimates, row)
		e := estimates[to.Column]
		c.add(from.raw(row[from.Column]), to.raw(e.Value), to.raw(e.Lo), to.raw(e.Hi))
		unexplained += e.SD * e.SD / float64(len(places))
	}
	return c, unexplained / stat.Variance(p.Network.Population(to.Column).Preferred(), nil)
}

func (e End) raw(v float64) float64 { return e.Centre + e.Scale*v }

// oriented turns the pair so that Y is as nearly a function of X as it can be.
func (p Pair) oriented() Pair {
	_, forward := p.infer(p.X, p.Y)
	if _, backward := p.infer(p.Y, p.X); backward < 0.8*forward {
		p.X, p.Y = p.Y, p.X
	}
	return p
}

// Curve draws the data with the relation that the link has learned.
func (p Pair) Curve() figure.Figure {
	c, _ := p.infer(p.X, p.Y)
	return c.draw(p.X, p.Y)
}

// Hebbian draws the link's weights.
func (p Pair) Hebbian() figure.Figure {
	weights := p.Network.Hebbian(p.Link)
	// A value at which a sensor rests would outshine the rest of the ridge.
	peaks := make([]float64, weights.RawMatrix().Rows)
	for i := range peaks {
		peaks[i] = slices.Max(weights.RawRowView(i))
	}
	slices.Sort(peaks)
	if bright := max(peaks[len(peaks)*17/20], slices.Max(peaks)/100); bright > 0 {
		weights.Apply(func(_, _ int, w float64) float64 { return max(0, min(w/bright, 1)) }, weights)
	}
	heat := figure.Heat{
		Title: "Hebbian matrix", Values: weights, Label: "relative weight",
		X: figure.Axis{Label: "Unit of " + p.X.Label}, Y: figure.Axis{Label: "Unit of " + p.Y.Label},
		Caption: "Bright where two units are active together. A thin ridge is a tight relation.",
	}
	if p.Network.Links()[p.Link][0] == p.X.Column {
		heat.Values = weights.T()
	}
	return heat.Draw()
}

// Tuning draws some of the tuning curves of one end's population.
func (p Pair) Tuning(e End) figure.Figure {
	const mostCurves = 20
	population := p.Network.Population(e.Column)
	curves := figure.Line{Name: "Tuning curve", Ink: figure.Blue, Thin: true}
	units := figure.Dots{Name: "Preferred value", Ink: figure.Orange, Bold: true}
	every := (population.Len() + mostCurves - 1) / mostCurves
	for i, w := range population.Preferred() {
		if i%every != every/2 {
			continue
		}
		units.X, units.Y = append(units.X, e.raw(w)), append(units.Y, population.Tuning(i, w)/e.Scale)
		for _, z := range []float64{-3, -2.2, -1.6, -0.7, -0.35, 0, 0.35, 0.7, 1.6, 2.2, 3, math.NaN()} {
			v := w + z*population.Widths()[i]
			curves.X, curves.Y = append(curves.X, e.raw(v)), append(curves.Y, population.Tuning(i, v)/e.Scale)
		}
	}
	return figure.Plot{
		Title: "Tuning curves of " + e.Label, Marks: []figure.Mark{curves, units},
		X: figure.Axis{Label: e.Label}, Y: figure.Axis{Label: "Response"},
		Caption: fmt.Sprintf("%d of the %d units. They crowd and sharpen where values are common.", len(units.X), population.Len()),
	}.Draw()
}
