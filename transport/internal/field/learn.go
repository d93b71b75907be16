package field

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/latent"
	"github.com/noether/noether/transport/internal/linalg"
)

const (
	autoDegree = 3
	emSteps    = 6
	// mostCurved is the number of a homography's fields. Pairs that ask for more
	// differ in shape, and what they share of motion is best kept affine.
	mostCurved = 8
)

// Pairs holds reduced pairs of images for learning.
type Pairs struct {
	grid          Grid
	before, after linalg.Matrix
	affine        linalg.Matrix // each pair's own best affine motion
	// costs and changes are each pair's blurred |residual|² under it, and |change|².
	costs, changes []float64
}

// MaxPairs is the number of pairs of this size beyond which more add nothing but time.
func (g Grid) MaxPairs() int { return min(max(4<<20/newReducer(g).len(), 200), 3000) }

// Reduce takes the listed pairs of a row of before and a row of after.
func (g Grid) Reduce(ctx context.Context, before, after linalg.Matrix, rows [][2]int) (*Pairs, error) {
	r := newReducer(g)
	p := &Pairs{grid: r.to, before: linalg.New(len(rows), r.len()), after: linalg.New(len(rows), r.len()), affine: linalg.New(len(rows), Len(1))}
	return p, linalg.Blocks(ctx, len(rows), 8, func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			r.reduce(p.before.Row(i), before.Row(rows[i][0]))
			r.reduce(p.after.Row(i), after.Row(rows[i][1]))
		}
		return nil
	})
}

// Align gives each pair an affine motion of its own, from which learning
// starts, and returns the share of the change that these leave. With turns, it
// looks for rotations of any size.
func (p *Pairs) Align(ctx context.Context, turns bool) (unexplained float64, err error) {
	motions := kernel.Wrap(6, 6, []float64{
		0, 0, 0, 1, -1, 0, // rotation
		1, 0, 0, 0, 0, 0,
		0, 1, 0, 0, 0, 0,
		0, 0, 1, 0, 0, 1,
		0, 0, 1, 0, 0, -1,
		0, 0, 0, 1, 1, 0,
	})
	how := Inference{rough: true}
	if turns {
		how.Periods = []float64{2 * math.Pi}
	}
	c := linalg.New(p.before.Rows, motions.Rows)
	costs, changes, err := p.register(ctx, c, motions, how)
	kernel.Mul(p.affine, c, motions)
	p.costs, p.changes = costs, changes
	return floats.Sum(costs) / floats.Sum(changes), err
}

func (p *Pairs) register(ctx context.Context, c, fields linalg.Matrix, how Inference) (costs, changes []float64, err error) {
	return register(ctx, p.grid, c, fields, p.before, p.after, how, func(planes, row []float64) { copy(planes, row) })
}

// DropCuts follows Align. It removes the pairs that differ far more than most,
// and by no motion, as at a cut in a film. It returns their number.
func (p *Pairs) DropCuts() int {
	limit := max(30*linalg.Quantile(p.costs, 0.5), 0.1*linalg.Quantile(p.changes, 0.5))
	var kept []int
	for i, cost := range p.costs {
		if cost <= limit || cost < 0.02*p.changes[i] {
			kept = append(kept, i)
		}
	}
	p.before, p.after, p.affine = linalg.Pick(p.before, kept), linalg.Pick(p.after, kept), linalg.Pick(p.affine, kept)
	return len(p.costs) - len(kept)
}

// Planes returns the reduced images, a row each.
func (p *Pairs) Planes() (before, after linalg.Matrix) { return p.before, p.after }

// Discover finds the fields, and their number and degree where those are 0.
// The fit has no operators if no motion explains more than noise would.
func (p *Pairs) Discover(ctx context.Context, count, degree int, rng *rand.Rand) (*latent.Fit, error) {
	chooseDegree := degree == 0
	if chooseDegree {
		degree = autoDegree
	}
	problem, err := newProblem(ctx, p.grid, p.before, p.after, p.affine, degree)
	if err != nil {
		return nil, err
	}
	pairs, values := problem.Size()
	most := min(problem.terms, 16, pairs, int(values*0.6))
	if chooseDegree {
		most = min(most, mostCurved+1)
	}
	fit := latent.New(problem, p.start(min(most, Len(1)), problem.terms))
	search := latent.Search{Count: count, Most: most, Steps: emSteps, Rounds: 8, Rand: rng}
	if err := fit.Discover(ctx, search); err != nil {
		return nil, err
	}
	if fit.Change-fit.Residual < 1e-3*linalg.Quantile(p.changes, 0.5) { // the nuisances took it all
		fit.Ops = linalg.Matrix{}
	}
	if fit.Ops.Rows == 0 {
		return fit, nil
	}
	if chooseDegree && count == 0 && fit.Ops.Rows > mostCurved {
		return p.Discover(ctx, 0, 1, rng)
	}
	if chooseDegree {
		if fit, err = simplest(ctx, problem, fit); err != nil {
			return nil, err
		}
	}
	fit.Centre()
	return fit, fit.Settle(ctx, search)
}

// start returns the m principal axes of the pairs' own motions.
func (p *Pairs) start(m, terms int) linalg.Matrix {
	variances, axes := linalg.Eigen(linalg.Moment(p.affine))
	ops := linalg.New(m, terms)
	for i := range m {
		kernel.Scale(ops.Row(i)[:axes.Cols], math.Sqrt(max(variances[i], 1e-4*variances[0], 1e-12)), axes.Row(i))
	}
	return ops
}

// simplest returns the fit of the lowest degree that explains the pairs about
// as well. Needless terms would bend a long path where the pairs had no ink.
func simplest(ctx context.Context, full *problem, best *latent.Fit) (*latent.Fit, error) {
	const flaw = 3e-4 // of the change: what resampling alone can pass off as motion
	pairs, _ := full.Size()
	m := best.Ops.Rows
	for degree := 0; Len(degree) < full.terms; degree++ {
		if Len(degree) < m {
			continue
		}
		fit := best.Branch(full.truncated(degree), linalg.Clone(best.Ops.View(0, 0, m, Len(degree))))
		if err := fit.Steps(ctx, emSteps); err != nil {
			return nil, err
		}
		chance := 4 * best.Noise * float64(m*(full.terms-Len(degree))) / float64(pairs)
		// Curved terms soak up a part of what resampling and clipping leave.
		soaked := max(0.05*best.Residual, min(0.7*best.Residual, 0.004*best.Change))
		if fit.Residual-best.Residual < flaw*best.Change+soaked+chance {
			return fit, nil
		}
	}
	return best, nil
}

// Capacity is the number of independent fields of a degree, where 0 leaves the
// degree to [Pairs.Discover].
func Capacity(degree int) int { return Len(cmp.Or(degree, autoDegree)) }

// Check infers the coefficients of the first few pairs afresh, as [Grid.Infer]
// does. It also returns the planes of their later images.
func (p *Pairs) Check(ctx context.Context, fields linalg.Matrix, periods []float64) (costs, changes []float64, after linalg.Matrix, err error) {
	const few = 100
	n := min(p.before.Rows, few)
	costs, changes, err = p.register(ctx, linalg.New(n, fields.Rows), fields, Inference{Periods: periods})
	return costs, changes, linalg.Rows(p.after, 0, n), err
}
