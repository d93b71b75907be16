package conserve

import (
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/linalg"
)

// restore turns a quantity of z into one of x whose largest coefficient is 1.
func (s *standardized) restore(linear []float64, quadratic linalg.Matrix) Quantity {
	offset := make([]float64, len(linear))
	q := Quantity{Linear: linear, Quadratic: quadratic}
	drift := s.drift(q, offset)
	q = s.tidy(q, offset, drift)
	// The terms of x/unit = z + offset are still comparable in size.
	for i := range offset {
		offset[i] = s.centre[i] / s.unit[i]
	}
	for i := range quadratic.Rows {
		q.Linear[i] -= 2 * kernel.Dot(q.Quadratic.Row(i), offset)
	}
	q = s.tidy(q, offset, drift)
	q.Drift = s.drift(q, offset)
	for i, unit := range s.unit {
		q.Linear[i] /= unit
		for j := range q.Quadratic.Rows {
			q.Quadratic.Row(j)[i] /= unit * s.unit[j]
		}
	}
	lead := q.lead()
	kernel.Scale(q.Linear, 1/lead, q.Linear)
	kernel.Scale(q.Quadratic.Data, 1/lead, q.Quadratic.Data)
	return q
}

// lead returns the first of the largest coefficients of the highest degree.
func (q Quantity) lead() float64 {
	lead := 0.0
	consider := func(v float64) {
		if math.Abs(v) > 1.05*math.Abs(lead) {
			lead = v
		}
	}
	for i, v := range q.Linear {
		if q.Quadratic.Rows == 0 {
			consider(v)
			continue
		}
		consider(q.Quadratic.At(i, i))
		for _, v := range q.Quadratic.Row(i)[i+1:] {
			consider(2 * v)
		}
	}
	return lead
}

// tidy drops as many small terms of a quantity of z + offset as it can while
// the drift stays about the same. They are errors of the estimate.
func (s *standardized) tidy(q Quantity, offset []float64, drift float64) Quantity {
	for _, share := range []float64{0.2, 0.1, 0.03, 0.01, 0.003, 0.001} {
		if pruned := q.pruned(share); s.drift(pruned, offset) < 1.1*drift+1e-4 {
			return pruned
		}
	}
	return q
}

// pruned returns q without the terms below a share of the leading one.
func (q Quantity) pruned(share float64) Quantity {
	limit := share * math.Abs(q.lead())
	prune := func(values []float64) []float64 {
		kept := slices.Clone(values)
		for i, v := range values {
			if math.Abs(v) <= limit {
				kept[i] = 0
			}
		}
		return kept
	}
	return Quantity{Linear: prune(q.Linear), Quadratic: kernel.Wrap(q.Quadratic.Rows, q.Quadratic.Cols, prune(q.Quadratic.Data))}
}

// drift measures a quantity of z + offset.
func (s *standardized) drift(q Quantity, offset []float64) float64 {
	n := len(offset)
	at, gradient, actual, chance := make([]float64, n), make([]float64, n), 0.0, 0.0
	for p := range s.middle.Rows {
		if clear(gradient); q.Quadratic.Rows > 0 {
			copy(at, offset)
			kernel.Axpy(at, 1, s.middle.Row(p))
			kernel.MulVec(gradient, q.Quadratic, at)
		}
		kernel.Axpy(gradient, 0.5, q.Linear)
		step := kernel.Dot(gradient, s.change.Row(p))
		actual += step * step
		chance += linalg.Square(gradient) * linalg.Square(s.change.Row(p)) / float64(n)
	}
	return math.Sqrt(actual / (chance + 1e-300))
}

// Totals tests the two quantities that make sense for items of any size: the
// sum of the values and the sum of their squares. It returns their drifts, or
// NaN for one that is not conserved.
func Totals(before, after linalg.Matrix) (sum, squares float64) {
	var actual, chance [2]float64
	n := float64(before.Cols)
	for p := range before.Rows {
		total, length := 0.0, linalg.SquaredDistance(before.Row(p), after.Row(p))
		for i, v := range before.Row(p) {
			total += after.At(p, i) - v
		}
		a, b := linalg.Square(before.Row(p)), linalg.Square(after.Row(p))
		actual[0], chance[0] = actual[0]+total*total, chance[0]+length
		actual[1], chance[1] = actual[1]+(a-b)*(a-b), chance[1]+(2*(a+b)-length)*length/n
	}
	drift := func(i int) float64 {
		if before.Rows < 8 || !(actual[i] < steady*chance[i]) {
			return math.NaN()
		}
		return math.Sqrt(actual[i] / chance[i])
	}
	return drift(0), drift(1)
}
