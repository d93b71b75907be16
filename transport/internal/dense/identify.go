package dense

import (
	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/linalg"
)

// Ambiguous reports whether some matrix outside the span of the operators
// moves every item of x only in directions that the operators offer too. The
// pairs then cannot tell the two apart: any two rotations of space, say, can
// take a single point wherever a third would. Unexplained, the share of the
// change that the operators leave, says how exact they are.
//
// That needs nearly as many operators as an item has values, so large items
// are not tested.
func (o *Operators) Ambiguous(x linalg.Matrix, unexplained float64) bool {
	const maxOrder, maxItems = 12, 1000
	n, m := o.N, o.Psi.Rows
	if m < 2 || n > maxOrder || x.Cols > 4*m {
		return false
	}
	x = linalg.Rows(x, 0, min(x.Rows, maxItems))
	var jacobians, everything linalg.Matrix
	o.Jacobians(&jacobians, x)
	units := New(n, linalg.Identity(n*n))
	total, offered := linalg.New(n*n, n*n), linalg.New(n*n, n*n)
	for p := range x.Rows {
		units.Jacobians(&everything, linalg.Rows(x, p, p+1))
		all, own := kernel.Wrap(x.Cols, n*n, everything.Data), kernel.Wrap(x.Cols, m, jacobians.Row(p))
		gram := linalg.New(m, m)
		kernel.GramAdd(gram, 1, own)
		directions := linalg.Product(linalg.Whitener(gram, 1e-6), linalg.Transposed(own))
		kernel.GramAdd(total, 1, all)
		kernel.GramAdd(offered, 1, linalg.Product(directions, all))
	}
	shares, _ := linalg.RelativeEigen(offered, total)
	return len(shares) > m && shares[m] > 0.97-2*unexplained
}
