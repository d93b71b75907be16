package dense

import (
	"context"
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/lm"
	"github.com/noether/noether/transport/internal/linalg"
)

const (
	// maxNorm bounds the A that a search tries, well below overflow.
	maxNorm = 300
	// inferTolerance is the accuracy of the exponential inside a search.
	inferTolerance = 1e-7
	// looseFit is the unexplained share of a pair's change above which the
	// halfway and the exact objective can have different minima.
	looseFit = 0.005
)

// Inference says how to find coefficients.
type Inference struct {
	L1    float64 // the weight of |c|₁
	Noise float64 // a |residual|²/|x1|² that is no reason to search further
	Scan  *Scan   // looks along the orbits for pairs that fit badly; may be nil
	Quick bool    // skips the last steps, on the exact objective
}

// Infer improves the coefficients c of each pair in place, and returns each
// |residual|².
//
// It first lets the two items meet halfway, exp(A/2)·x0 = exp(−A/2)·x1. There
// the Jacobian is [Ψ_m·midpoint] to second order, so that a step needs no
// derivative of the exponential. Loose fits then finish on the exact objective.
func (o *Operators) Infer(ctx context.Context, c, before, after linalg.Matrix, how Inference) ([]float64, error) {
	costs := make([]float64, c.Rows)
	fitters := linalg.PerWorker(func() *fitter { return &fitter{tape: tape{Mover: o.NewMover(inferTolerance)}, Inference: how} })
	return costs, linalg.Blocks(ctx, c.Rows, o.BlockSize(before.Cols), func(worker, lo, hi int) error {
		fitters(worker).infer(block{linalg.Rows(before, lo, hi), linalg.Rows(after, lo, hi), linalg.Rows(c, lo, hi), costs[lo:hi]})
		return nil
	})
}

// A block is a few pairs with their coefficients and costs.
type block struct {
	before, after, c linalg.Matrix
	costs            []float64
}

// A fitter runs Levenberg-Marquardt on all pairs of a block in step.
type fitter struct {
	tape
	Inference
	solvers                            []*lm.Solver
	r, middle, end, trial, jacobian, g linalg.Matrix
}

func (f *fitter) infer(b block) {
	all := make([]int, b.c.Rows)
	for p := range all {
		all[p] = p
	}
	f.descend(b, all, false)
	var loose, lost []int
	for p, cost := range b.costs {
		if f.L1 > 0 || cost > looseFit*linalg.SquaredDistance(b.before.Row(p), b.after.Row(p)) {
			loose = append(loose, p)
		}
		if cost > max(f.Noise, 1e-3)*linalg.Square(b.after.Row(p)) {
			lost = append(lost, p)
		}
	}
	if f.Scan != nil && len(lost) > 0 {
		f.rescue(b, lost)
	}
	if !f.Quick {
		f.descend(b, loose, true)
	}
}

// descend minimises the halfway or the exact cost of the listed pairs.
func (f *fitter) descend(b block, pairs []int, exact bool) {
	settings := lm.Settings{Steps: 30, Tolerance: 1e-6, MinGain: 1e-3, L1: f.L1}
	if f.Scan != nil { // near a half turn, a full step would go round more than once
		settings.MaxStep = 6 * slices.Max(f.Scan.strides)
	}
	for len(f.solvers) < b.c.Rows {
		f.solvers = append(f.solvers, lm.New(b.c.Cols, settings))
	}
	active := append([]int(nil), pairs...)
	for _, p := range pairs {
		f.solvers[p].Start(b.c.Row(p))
	}
	for len(active) > 0 {
		f.evaluate(b, active, exact)
		going := active[:0]
		for i, p := range active {
			s, cost := f.solvers[p], linalg.Square(f.r.Row(i))
			if !(f.Norm(s.Trial) <= maxNorm) {
				cost = math.Inf(1)
			}
			if s.Judge(cost) {
				if normal(s.H, s.G, f.jacobian.Row(i), f.r.Row(i)); exact {
					copy(s.G, f.g.Row(i))
				}
			}
			if s.Propose() {
				going = append(going, p)
			}
		}
		active = going
	}
	for _, p := range pairs {
		copy(b.c.Row(p), f.solvers[p].X)
		b.costs[p] = f.solvers[p].Cost
	}
}

// evaluate sets r and jacobian at the solvers' trials, and g if exact.
func (f *fitter) evaluate(b block, active []int, exact bool) {
	trial := linalg.Resize(&f.trial, len(active), b.c.Cols)
	for i, p := range active {
		if copy(trial.Row(i), f.solvers[p].Trial); !(f.Norm(trial.Row(i)) <= maxNorm) {
			clear(trial.Row(i))
		}
	}
	if exact {
		before, after := linalg.Gather(&f.middle, b.before, active), linalg.Gather(&f.end, b.after, active)
		f.forward(linalg.Resize(&f.r, before.Rows, before.Cols), before, after, trial)
		linalg.Resize(&f.g, trial.Rows, trial.Cols).Zero()
		f.backward(f.g, linalg.Matrix{}, f.r)
		kernel.Copy(f.middle, after) // JᵀJ is taken where the path ends
		kernel.Axpy(f.middle.Data, 1, f.r.Data)
	} else {
		f.halfway(linalg.Gather(&f.r, b.before, active), linalg.Gather(&f.middle, b.after, active), trial)
	}
	f.Jacobians(&f.jacobian, f.middle)
}
