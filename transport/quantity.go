package transport

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/conserve"
	"github.com/noether/noether/transport/internal/linalg"
)

// A Quantity is the same in both items of a pair. It is Linear·x + xᵀ·Quadratic·x
// of a vector or a point; both are nil for a plain sum over a large item.
type Quantity struct {
	// Formula spells the quantity with rounded coefficients: "x^2 + y^2 + z^2".
	Formula   string    `json:"formula"`
	Linear    []float64 `json:"linear,omitempty"`
	Quadratic []float64 `json:"quadratic,omitempty"` // symmetric, row by row
	// Between says that x is the difference between two points of a set.
	Between bool `json:"between,omitempty"`
	// Drift is the quantity's change within pairs, as a share of what changes
	// of the same size in random directions would cause.
	Drift float64 `json:"drift"`
}

// At evaluates the quantity. It is NaN if x does not match the coefficients.
func (q Quantity) At(x []float64) float64 {
	if len(x) != len(q.Linear) {
		return math.NaN()
	}
	value := kernel.Dot(q.Linear, x)
	for k, v := range q.Quadratic {
		value += v * x[k/len(x)] * x[k%len(x)]
	}
	return value
}

// conserved finds what the pairs keep fixed.
func (p Pairs) conserved(rng *rand.Rand) []Quantity {
	const maxPoints, maxValues = 10000, 2 << 20
	shape, found := p.before.Shape, []Quantity{}
	enough := max(16, min(maxPoints/max(shape.Points, 1), maxValues/shape.Len()))
	before, after := p.gather(p.choose(p.distant(), enough, rng))
	n, names := shape.order(), valueNames(p.before)
	if before.Rows == 0 {
		return found
	}
	add := func(before, after linalg.Matrix, between bool) {
		before, after = linalg.Reshape(before, n), linalg.Reshape(after, n)
		var units []float64
		if shape.Points == 0 {
			units = conserve.Units(p.gather(p.choose(p.links, enough, rng)))
		} else { // coordinates share one unit
			units = slices.Repeat([]float64{slices.Max(conserve.Units(before, after))}, n)
		}
		for _, q := range conserve.Find(before, after, units) {
			found = append(found, Quantity{formula(q, names, between), q.Linear, q.Quadratic.Data, between, q.Drift})
		}
	}
	if !shape.IsImage() && n <= conserve.MaxLinear {
		add(before, after, false)
	}
	if len(found) == 0 && shape.Points > 1 { // shifts spare only what lies between points
		add(differences(before, n), differences(after, n), true)
	}
	if len(found) == 0 && (shape.IsImage() || n > 3) {
		sum, squares := conserve.Totals(before, after)
		if !math.IsNaN(sum) {
			found = append(found, Quantity{Formula: "the sum of all values", Drift: sum})
		}
		if !math.IsNaN(squares) {
			found = append(found, Quantity{Formula: "the sum of the squares of all values", Drift: squares})
		}
	}
	return found
}

// differences returns the steps from each point of an item to its next.
func differences(x linalg.Matrix, n int) linalg.Matrix {
	steps := linalg.Clone(x.View(0, n, x.Rows, x.Cols-n))
	for i := range x.Rows {
		kernel.Axpy(steps.Row(i), -1, x.Row(i)[:steps.Cols])
	}
	return steps
}

func valueNames(s Set) []string {
	if s.Names != nil {
		return s.Names
	}
	if s.Shape.Values <= 3 {
		return []string{"x", "y", "z"}[:s.Shape.Values]
	}
	names := make([]string, s.Shape.Values)
	for i := range names {
		names[i] = fmt.Sprintf("x[%d]", i)
	}
	return names
}

// formula spells q. A square without cross terms absorbs its linear term,
// which shows the centre: (x - 0.2)^2.
func formula(q conserve.Quantity, names []string, between bool) string {
	const maxTerms = 12
	var terms []string
	add := func(coefficient float64, factor string) {
		if coefficient == 0 {
			return
		}
		if size := math.Abs(coefficient); math.Abs(size-1) > 0.015+q.Drift/4 {
			factor = formatNumber(size) + "*" + factor
		}
		terms = append(terms, signOf(coefficient)+factor)
	}
	name := func(i int) string {
		if between {
			return "d" + names[i]
		}
		return names[i]
	}
	linear := slices.Clone(q.Linear)
	for i := range q.Quadratic.Rows {
		row := q.Quadratic.Row(i)
		if base := name(i); linear[i] != 0 && row[i] != 0 && linalg.Square(row) == row[i]*row[i] {
			add(row[i], "("+base+signOf(linear[i]/row[i])+formatNumber(math.Abs(linear[i]/row[i]/2))+")^2")
			linear[i] = 0
		} else {
			add(row[i], base+"^2")
		}
		for j := i + 1; j < len(row); j++ {
			add(2*row[j], name(i)+"*"+name(j))
		}
	}
	for i, v := range linear {
		add(v, name(i))
	}
	if len(terms) > maxTerms {
		terms = append(terms[:maxTerms-4], fmt.Sprintf(" + %d more terms", len(terms)-maxTerms+4))
	}
	text := strings.TrimPrefix(strings.Join(terms, ""), " + ")
	if rest, negative := strings.CutPrefix(text, " - "); negative {
		text = "-" + rest
	}
	if between {
		text += " between any two points"
	}
	return text
}

func signOf(v float64) string {
	if v < 0 {
		return " - "
	}
	return " + "
}

// formatNumber keeps three digits.
func formatNumber(v float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', 2, 64), 64)
	return strconv.FormatFloat(rounded, 'g', -1, 64)
}
