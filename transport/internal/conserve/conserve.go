// Package conserve finds the linear and quadratic quantities that are the same
// in both items of every pair.
//
// For such a q, q(x1) − q(x0) = ∇q(m)·d exactly, with m the midpoint and d the
// change. The search compares that with what a change of the same length in a
// random direction would do, by a generalised eigenproblem. It needs no operator.
package conserve

import (
	"math"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/linalg"
)

const (
	// MaxQuadratic is the most values among which all quadratics are tried.
	MaxQuadratic = 32
	// MaxLinear is the most values among which all linear quantities are tried.
	MaxLinear = 256
	// maxFound bounds the list; more only means that the items fill a subspace.
	maxFound = 16
	// steady is the largest squared drift of a conserved quantity.
	steady = 0.02
)

// A Quantity is Linear·x + xᵀ·Quadratic·x.
type Quantity struct {
	Linear    []float64
	Quadratic linalg.Matrix // symmetric; no rows for a linear quantity
	// Drift is the change within pairs, as a share of that under random changes.
	Drift float64
}

// Find returns the conserved quantities of the paired rows. Each column is
// measured in its unit.
func Find(before, after linalg.Matrix, units []float64) []Quantity {
	n := before.Cols
	if n < 2 || n > MaxLinear || before.Rows < 4*n {
		return nil
	}
	s := standardize(before, after, units)
	var found []Quantity
	values, axes := linalg.Eigen(linalg.Moment(s.change))
	for i := range values {
		values[i] /= s.chance
	}
	moving := n - countSteady(values, s.change.Rows)
	if n-moving > maxFound {
		return nil
	}
	for _, row := range simplify(linalg.Rows(axes, moving, n)) {
		found = append(found, s.restore(row, linalg.Matrix{}))
	}
	if n <= MaxQuadratic && moving > 1 {
		found = append(found, s.quadratics(axes, moving)...)
	}
	return found
}

// countSteady counts the last of the falling squared drifts that are small and
// stand well apart from the others. Few pairs make small ones by luck.
func countSteady(drifts []float64, pairs int) int {
	luck := math.Pow(1-math.Sqrt(float64(len(drifts))/float64(pairs)), 2)
	for i := 1; i < len(drifts); i++ {
		if drifts[i] < steady*luck && drifts[i-1] > 8*drifts[i] {
			return len(drifts) - i
		}
	}
	return 0
}

// simplify returns the basis of the span of rows that has the fewest terms.
func simplify(rows linalg.Matrix) [][]float64 {
	var simple [][]float64
	if rows.Rows > 0 {
		rows = linalg.Product(linalg.Echelon(rows), rows)
		for i := range rows.Rows {
			simple = append(simple, rows.Row(i))
		}
	}
	return simple
}

// quadratics searches in the coordinates of axes, of which the first moving
// change. Terms in the others alone would only repeat the linear quantities.
func (s *standardized) quadratics(axes linalg.Matrix, moving int) []Quantity {
	n, pairs := axes.Rows, s.middle.Rows
	middle, change := linalg.Product(s.middle, linalg.Transposed(axes)), linalg.Product(s.change, linalg.Transposed(axes))
	// Term {i, j} is z_i·z_j, where z_n = 1.
	var terms [][2]int
	spread := linalg.Moment(middle)
	for i := range moving {
		for j := i; j <= n; j++ {
			if j < moving || j == n || spread.At(j, j) > steady*linalg.Trace(spread)/float64(n) {
				terms = append(terms, [2]int{i, j})
			}
		}
	}
	if pairs < 4*len(terms) {
		return nil
	}
	drift, lifted := linalg.New(pairs, len(terms)), linalg.New(pairs, n+1)
	d := make([]float64, n+1)
	for p := range pairs {
		m := lifted.Row(p)
		copy(d, change.Row(p))
		m[copy(m, middle.Row(p))] = 1
		for k, t := range terms {
			drift.Set(p, k, m[t[0]]*d[t[1]]+m[t[1]]*d[t[0]])
		}
		kernel.Scale(m, math.Sqrt(linalg.Square(d)/float64(moving)), m)
	}
	values, vectors := linalg.RelativeEigen(linalg.Moment(drift), gradientMoment(terms, linalg.Moment(lifted), moving))
	count := countSteady(values, pairs)
	if count == 0 || count > maxFound {
		return nil
	}
	// Each form goes back to z, as the symmetric matrix over (z, 1).
	turn, forms := linalg.Identity(n+1), linalg.New(count, (n+1)*(n+1))
	kernel.Copy(turn.View(0, 0, n, n), axes)
	for q := range count {
		form := linalg.New(n+1, n+1)
		for k, t := range terms {
			form.Row(t[0])[t[1]] += vectors.At(len(values)-1-q, k) / 2
			form.Row(t[1])[t[0]] += vectors.At(len(values)-1-q, k) / 2
		}
		copy(forms.Row(q), linalg.Product(linalg.Transposed(turn), linalg.Product(form, turn)).Data)
	}
	var found []Quantity
	for _, row := range simplify(forms) {
		form, linear := kernel.Wrap(n+1, n+1, row), make([]float64, n)
		kernel.Scale(linear, 2, form.Row(n)[:n])
		found = append(found, s.restore(linear, linalg.Clone(form.View(0, 0, n, n))))
	}
	return found
}

// gradientMoment returns the mean product of the terms' gradients along the
// moving coordinates, given the moments of (z, 1).
func gradientMoment(terms [][2]int, moments linalg.Matrix, moving int) linalg.Matrix {
	g := linalg.New(len(terms), len(terms))
	for k, a := range terms {
		for l, b := range terms {
			for i := range 2 {
				for j := range 2 {
					if a[i] == b[j] && a[i] < moving {
						g.Row(k)[l] += moments.At(a[1-i], b[1-j])
					}
				}
			}
		}
	}
	return g
}
