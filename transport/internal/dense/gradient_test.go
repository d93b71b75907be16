package dense

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/linalg"
)

// reference is the objective by gonum's exponential.
func reference(o Objective, psi, c linalg.Matrix) float64 {
	sum := 0.0
	for p := range c.Rows {
		var e, moved mat.Dense
		e.Exp(mat.NewDense(o.N, o.N, linalg.Product(linalg.Rows(c, p, p+1), psi).Data))
		moved.Mul(mat.NewDense(o.Before.Cols/o.N, o.N, o.Before.Row(p)), e.T())
		sum += linalg.SquaredDistance(moved.RawMatrix().Data, o.After.Row(p)) / 2
	}
	for m, decay := range o.Decay {
		sum += decay * linalg.Square(psi.Row(m)) / 2
	}
	return sum
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	const n, operators, pairs, points = 4, 3, 5, 2
	rng := rand.New(rand.NewPCG(1, 1))
	for _, size := range []float64{0.02, 0.3, 1} {
		o := Objective{N: n, Before: linalg.Random(rng, pairs, points*n), After: linalg.Random(rng, pairs, points*n), Decay: []float64{0, 0.5, 2}}
		psi, c := linalg.Random(rng, operators, n*n), linalg.Random(rng, pairs, operators)
		floats.Scale(size, c.Data)

		dPsi, dc, r := linalg.New(operators, n*n), linalg.New(pairs, operators), linalg.New(pairs, points*n)
		value, err := o.evaluate(t.Context(), dPsi, psi, c)
		if want := reference(o, psi, c); err != nil || math.Abs(value-want) > 1e-6*want {
			t.Fatalf("size %g: objective %g, want %g (%v)", size, value, want, err)
		}
		recorded := tape{Mover: New(n, psi).NewMover(inferTolerance)}
		recorded.forward(r, o.Before, o.After, c)
		recorded.backward(dc, linalg.Matrix{}, r)

		central := &fd.Settings{Formula: fd.Central}
		for name, both := range map[string][2][]float64{
			"operators":    {dPsi.Data, fd.Gradient(nil, func(x []float64) float64 { return reference(o, kernel.Wrap(operators, n*n, x), c) }, psi.Data, central)},
			"coefficients": {dc.Data, fd.Gradient(nil, func(x []float64) float64 { return reference(o, psi, kernel.Wrap(pairs, operators, x)) }, c.Data, central)},
		} {
			if off := floats.Distance(both[0], both[1], 2) / floats.Norm(both[1], 2); !(off < 1e-4) {
				t.Errorf("size %g, %s: relative error %g", size, name, off)
			}
		}
	}
}

func TestRefinementRemovesAnErrorOfTheStart(t *testing.T) {
	const n, pairs = 4, 60
	rng := rand.New(rand.NewPCG(2, 2))
	truth, c := linalg.Random(rng, 1, n*n), linalg.Random(rng, pairs, 1)
	floats.Scale(0.2, truth.Data)
	o := Objective{N: n, Before: linalg.Random(rng, pairs, n), After: linalg.New(pairs, n), Decay: []float64{0}}
	New(n, truth).NewMover(1e-14).Move(o.After, o.Before, c, 1)
	start := linalg.Clone(truth)
	kernel.Axpy(start.Data, 0.02, linalg.Random(rng, 1, n*n).Data)
	first := reference(o, start, c)
	psi, err := o.Refine(t.Context(), start, c, 10)
	if last := reference(o, psi, c); err != nil || last > 1e-4*first {
		t.Errorf("the objective went from %g to %g (%v)", first, last, err)
	}
}
