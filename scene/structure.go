package scene

import (
	"math"
	"slices"
)

// Structure is what a model has found. A link that it lacks is nil.
type Structure struct {
	Steps    int              `json:"steps"`              // pairs of frames learned from
	Motion   *MotionStructure `json:"motion,omitempty"`   // V from G and F
	Gradient *StencilPair     `json:"gradient,omitempty"` // Gx and Gy from I
	Change   *StencilPair     `json:"change,omitempty"`   // V, summed over the earlier and the later frame
}

// A StencilPair is a linear link from 3 x 3 neighbourhoods.
type StencilPair struct {
	Stencils [2]Stencil `json:"stencils"`
	Fit
}

// MotionStructure is the sigma-pi link: V is Bias plus the sum of the tables.
type MotionStructure struct {
	// Tables are those of the six pairs of inputs that proved to be needed.
	Tables []Table `json:"tables"`
	Bias   float64 `json:"bias"`
	// Ranges holds 99% of what Gx, Gy, Fx and Fy were in training.
	Ranges map[string][2]float64 `json:"ranges"`
	Fit
}

// A Table holds a weight for each unit of input A with each unit of input B. It
// is read by bilinear interpolation, which goes straight on beyond the ends.
type Table struct {
	A       string      `json:"a"`
	B       string      `json:"b"`
	UnitsA  []float64   `json:"units_a"` // preferred values
	UnitsB  []float64   `json:"units_b"`
	Weights [][]float64 `json:"weights"` // a row for each unit of A
	// Gain·a·b is the product nearest to the table over the usual values, apart
	// from terms in a or b alone. Purity is the share that this product explains.
	Gain   float64 `json:"gain"`
	Purity float64 `json:"purity"`
}

// Structure returns a copy of the model's tables, stencils and scores.
func (m *Model) Structure() Structure {
	s := Structure{Steps: m.Steps, Gradient: m.Gradient.describe(), Change: m.Change.describe()}
	if m.Motion == nil {
		return s
	}
	s.Motion = &MotionStructure{Bias: m.Motion.Link.Bias, Fit: m.Motion.Fit, Ranges: map[string][2]float64{}}
	for column, limits := range m.Motion.Ranges {
		s.Motion.Ranges[columnNames[column]] = limits
	}
	for k := range m.Motion.Link.Terms {
		s.Motion.Tables = append(s.Motion.Tables, m.Motion.describe(k))
	}
	return s
}

func (l *stencilLink) describe() *StencilPair {
	if l == nil {
		return nil
	}
	return &StencilPair{l.Stencils, l.Fit}
}

func (l *motionLink) describe(k int) Table {
	term, weights := l.Link.Terms[k], l.Link.Tables[k]
	t := Table{
		A: columnNames[term.A.Column], B: columnNames[term.B.Column],
		UnitsA: slices.Clone(term.A.Units), UnitsB: slices.Clone(term.B.Units),
		Weights: slices.Collect(slices.Chunk(slices.Clone(weights), len(term.B.Units))),
	}
	// The interaction is what the table adds to its values along the two axes.
	at := func(a, b float64) float64 { return l.tableAt(k, term.A.Column, a, term.B.Column, b) }
	steps := []float64{-1, -0.5, 0.5, 1}
	var shared, products, interactions float64
	for _, i := range steps {
		for _, j := range steps {
			a, b := i*l.Spreads[term.A.Column], j*l.Spreads[term.B.Column]
			interaction := at(a, b) - at(a, 0) - at(0, b) + at(0, 0)
			shared += a * b * interaction
			products += a * b * a * b
			interactions += interaction * interaction
		}
	}
	if purity := shared * shared / (products * interactions); !math.IsNaN(purity) {
		t.Gain, t.Purity = shared/products, purity
	}
	return t
}

// ChangeAt is the V that the link predicts for one gradient and one flow, or NaN
// if the model has no such link.
func (m *Model) ChangeAt(gx, gy, fx, fy float64) float64 {
	if m.Motion == nil {
		return math.NaN()
	}
	return m.Motion.Link.Predict([]float64{gx, gy, fx, fy})
}
