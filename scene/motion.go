package scene

import (
	"math"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/link"
	"github.com/noether/noether/som"
)

// A motion is the link V = f(G, F), read off into forms that take whole rows.
type motion struct {
	bias     float32
	products []product
	// flow gives -∂f/∂F as a function of G, and gradient -∂f/∂G as one of F.
	flow, gradient slopes
	invertible     bool
	typicalChange  float64
	spreads        [colV]float64
}

// A product is one unit's share of a table: its activity for input a, times its
// row of the table read at input b.
type product struct {
	a, b          int
	activity, row kernel.Polyline
}

// slopes maps one vector cue to the slopes of the link along the other. A part
// is nil where no table joins the two inputs.
type slopes [2][2]*kernel.Polyline

func newMotion(l *motionLink) *motion {
	m := &motion{bias: float32(l.Link.Bias), spreads: l.Spreads}
	for k, term := range l.Link.Terms {
		for i := range term.A.Units {
			m.products = append(m.products, product{
				a: term.A.Column, b: term.B.Column,
				activity: polyline(term.A.Units, func(unit int) float64 {
					if unit == i {
						return 1
					}
					return 0
				}),
				row: polyline(term.B.Units, func(j int) float64 { return l.Link.Tables[k][i*len(term.B.Units)+j] }),
			})
		}
		if g, f := term.A, term.B; g.Column <= colGy && f.Column >= colFx {
			m.flow[f.Column-colFx][g.Column] = l.slope(k, f, g)
			m.gradient[g.Column][f.Column-colFx] = l.slope(k, g, f)
		}
	}
	moving, rest := l.changes()
	var none [2]*kernel.Polyline
	m.typicalChange, m.invertible = moving/10, rest < moving/5 && m.flow[0] != none && m.flow[1] != none
	return m
}

// slope is the negative slope of table k along one input, across that input's
// usual values, as a function of the other. It is taken relative to the slope
// where the other is zero, which the tables share among them arbitrarily.
func (l *motionLink) slope(k int, along, other link.Input) *kernel.Polyline {
	step := max(l.Spreads[along.Column], 1e-9)
	value := func(a, b float64) float64 { return l.tableAt(k, along.Column, a, other.Column, b) }
	at := func(b float64) float64 { return (value(-step, b) - value(step, b)) / (2 * step) }
	line := polyline(other.Units, func(unit int) float64 { return at(other.Units[unit]) - at(0) })
	return &line
}

// tableAt reads table k, given the values of its two columns in either order.
func (l *motionLink) tableAt(k, columnA int, a float64, columnB int, b float64) float64 {
	var row [colV]float64
	row[columnA], row[columnB] = a, b
	return l.Link.Terms[k].Value(l.Link.Tables[k], row[:])
}

// polyline joins the values at the units, and goes straight on beyond them.
func polyline(units som.Tents, value func(unit int) float64) kernel.Polyline {
	var p kernel.Polyline
	for k := range p.Starts {
		if k >= len(units)-1 {
			p.Starts[k] = float32(math.Inf(1))
			continue
		}
		slope := (value(k+1) - value(k)) / (units[k+1] - units[k])
		p.Starts[k], p.Slopes[k], p.Intercepts[k] = float32(units[k]), float32(slope), float32(value(k)-slope*units[k])
	}
	return p
}

// apply sets (ex, ey) to the slopes at (x, y). spare is one row.
func (s *slopes) apply(ex, ey, spare, x, y []float32) {
	for k, dst := range [2][]float32{ex, ey} {
		switch ofX, ofY := s[k][0], s[k][1]; {
		case ofX != nil && ofY != nil:
			ofX.Apply(dst, x)
			ofY.Apply(spare[:len(dst)], y)
			kernel.Axpy(dst, 1, spare[:len(dst)])
		case ofX != nil:
			ofX.Apply(dst, x)
		case ofY != nil:
			ofY.Apply(dst, y)
		default:
			clear(dst)
		}
	}
}

// over applies the slopes to a whole field.
func (s *slopes) over(dst, at Field) Field {
	inBands(dst.X, func(scratch *scratch, top, bottom int) {
		spare := scratch.floats(dst.X.Width)
		for y := top; y < bottom; y++ {
			s.apply(dst.X.row(y), dst.Y.row(y), spare, at.X.row(y), at.Y.row(y))
		}
	})
	return dst
}

// predict sets dst = f(G, F).
func (m *motion) predict(dst Image, g, f Field) Image {
	inputs := [colV]Image{g.X, g.Y, f.X, f.Y}
	inBands(dst, func(s *scratch, top, bottom int) {
		const run = 1024 // pixels that stay in the first-level cache
		activity, row := s.floats(run), s.floats(run)
		for first, end := top*dst.Width, bottom*dst.Width; first < end; first += run {
			out := dst.Pix[first:min(first+run, end)]
			activity, row := activity[:len(out)], row[:len(out)]
			clear(out)
			addConstant(out, m.bias)
			for k := range m.products {
				p := &m.products[k]
				p.activity.Apply(activity, inputs[p.a].Pix[first:])
				p.row.Apply(row, inputs[p.b].Pix[first:])
				kernel.MulAddElem(out, activity, row)
			}
		}
	})
	return dst
}
