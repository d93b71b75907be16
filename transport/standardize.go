package transport

import (
	"cmp"
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/linalg"
)

// standardize settles what the pairs leave open: each operator's scale, its
// sign, and their order. Motion gives row m of ops as an affine motion, and
// otherRate the rate of one without a name. It changes ops, and returns them
// in order with the matching coefficients and descriptions.
func standardize(ops, c linalg.Matrix, motion func(m int) affine, otherRate func(m int) float64) (newOps, newC linalg.Matrix, described []Operator) {
	columns := linalg.Transposed(c)
	for m := range ops.Rows {
		a := motion(m)
		op := a.describe()
		rate := a.rate(op.Kind)
		if op.Kind == Other {
			rate = otherRate(m)
		}
		if !(rate > 0) {
			rate = 1
		}
		if reversed(op, a, columns.Row(m)) {
			rate = -rate
		}
		kernel.Scale(ops.Row(m), 1/rate, ops.Row(m))
		kernel.Scale(columns.Row(m), rate, columns.Row(m))
		op = motion(m).describe()
		op.Typical = math.Sqrt(linalg.Square(columns.Row(m)) / float64(c.Rows))
		described = append(described, op)
	}
	order := make([]int, ops.Rows)
	for m := range order {
		order[m] = m
	}
	slices.SortStableFunc(order, func(i, j int) int { return compareOperators(described[i], described[j]) })
	slices.SortStableFunc(described, compareOperators)
	return linalg.Pick(ops, order), linalg.Transposed(linalg.Pick(columns, order)), described
}

// reversed reports whether an operator's sign should change: to go the way
// that the pairs mostly go, or else to have a positive direction.
func reversed(op Operator, a affine, coefficients []float64) bool {
	sum, size := 0.0, 0.0
	for _, c := range coefficients {
		sum, size = sum+c, size+math.Abs(c)
	}
	switch {
	case math.Abs(sum) > 0.7*size:
		return sum < 0
	case op.Direction != nil:
		return leading(op.Direction) < 0
	}
	return leading(a.matrix.Data) < 0
}

// compareOperators orders by kind, and then x before y before z.
func compareOperators(a, b Operator) int {
	kinds := []Kind{Rotation, Shift, Scale, Shear, Other}
	return cmp.Or(
		cmp.Compare(slices.Index(kinds, a.Kind), slices.Index(kinds, b.Kind)),
		cmp.Compare(slices.Index(a.Direction, leading(a.Direction)), slices.Index(b.Direction, leading(b.Direction))))
}
