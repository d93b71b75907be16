package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/conserve"
	"github.com/noether/noether/transport/internal/dense"
	"github.com/noether/noether/transport/internal/latent"
	"github.com/noether/noether/transport/internal/linalg"
)

const (
	// maxAffineOrder is the most values for which shifts are tried as well.
	maxAffineOrder = 16
	refineRounds   = 4
)

// A candidate is dense operators before refinement.
type candidate struct {
	frame
	dense.Start
	before, after linalg.Matrix // all pairs, in the frame
	c             linalg.Matrix // their coefficients
	anchor        linalg.Matrix // what the operators decay to, if not zero
	described     []Operator    // known only for an anchor
	score         score         // on held-out pairs
}

func (l *learner) learnDense(ctx context.Context) (*Model, error) {
	shape := l.info.Shape
	n, points := cmp.Or(l.Dims, shape.order()), max(shape.Points, 1)
	if count := max(l.Operators, 1); count > dense.Capacity(n) {
		return nil, fmt.Errorf("%w: memory allows %d operators of order %d, not %d; learn in a subspace (--dims), or images as a flow field",
			ErrTooLarge, dense.Capacity(n), n, count)
	}
	links := l.choose(l.links, max(300, min(8000, 2<<20/shape.Len()), 20*n/points), l.rng)
	before, after := l.gather(links)
	if !shape.IsImage() && shape.Values <= 256 {
		l.info.Centre, l.info.Spread = linalg.Region(linalg.Reshape(before, shape.Values))
	}
	best, err := l.startFromFields(ctx, before, after)
	if best == nil && err == nil {
		best, err = l.startFromEM(ctx, before, after)
	}
	if err != nil {
		return nil, err
	}
	l.Progress(0.7)
	return l.refine(ctx, best)
}

// startFromFields starts operators on images from flow fields, if those
// explain the pairs, and otherwise returns nil. A matrix learns nothing about
// patterns that no pair shows; there it then keeps moving pixels as the field does.
func (l *learner) startFromFields(ctx context.Context, before, after linalg.Matrix) (*candidate, error) {
	shape := l.info.Shape
	if min(shape.Height, shape.Width) < minSide || l.Dims > 0 {
		return nil, nil
	}
	model, err := l.learnFields(ctx)
	if err != nil || model.info.Explained < 0.9 || model.Len() > dense.Capacity(shape.Len()) {
		return nil, ctx.Err()
	}
	start := &candidate{
		before: before, after: after, c: linalg.New(before.Rows, model.Len()), anchor: linalg.New(model.Len(), shape.Len()*shape.Len()),
		described: model.info.Operators, score: score{explained: model.info.Explained, noise: model.noise},
	}
	for m := range model.Len() {
		copy(start.anchor.Row(m), model.form.matrix(m).Data)
	}
	// The decay equals the curvature along an average pixel.
	start.Psi, start.Ridge = start.anchor, linalg.Square(before.Data)/float64(before.Cols)
	_, _, err = model.form.infer(ctx, start.c, Set{Shape: shape, Data: before.Data}, Set{Shape: shape, Data: after.Data}, model.inference(0))
	return start, err
}

// startFromEM tries linear operators and, for few values, affine ones, and
// returns the simpler unless the other fits clearly better.
func (l *learner) startFromEM(ctx context.Context, before, after linalg.Matrix) (*candidate, error) {
	shape := l.info.Shape
	n, points := cmp.Or(l.Dims, shape.order()), max(shape.Points, 1)
	if need := max(min(2*n, n+100)*max(l.Operators, 1), 5); before.Rows*points < need || before.Rows < l.Operators {
		return nil, fmt.Errorf("%w: %d differ, and operators of order %d need at least %d%s",
			ErrTooFew, before.Rows, n, max((need+points-1)/points, l.Operators), dimsHint(n))
	}
	var linear frame
	if l.Dims > 0 {
		both := append(append([]float64(nil), before.Data...), after.Data...)
		linear.basis = linalg.Principal(kernel.Wrap(len(both)/shape.order(), shape.order(), both), l.Dims, l.rng)
	} else if l.info.Names != nil && shape.Points == 0 {
		// The columns of a table may have any units, and the largest would drown the rest.
		if units := conserve.Units(before, after); slices.Max(units) > 10*slices.Min(units) {
			linear.units = units
		}
	}
	best, err := l.discover(ctx, linear, before, after)
	if l.Dims > 0 || n > maxAffineOrder || l.info.Centre == nil || ctx.Err() != nil || linalg.Square(l.info.Spread) == 0 {
		return best, err
	}
	lifted := frame{units: linear.units, origin: l.info.Centre, lift: 1}
	if linear.units == nil {
		lifted.lift = math.Sqrt(linalg.Square(l.info.Spread) / float64(n))
	}
	shifting, failed := l.discover(ctx, lifted, before, after)
	if best == nil || shifting == nil {
		return best, err
	}
	fewer := shifting.Psi.Rows < best.Psi.Rows && shifting.Noise < 1.5*best.Noise
	if shifting.Psi.Rows > 0 && (fewer || shifting.Noise < 0.5*best.Noise) {
		return shifting, failed
	}
	return best, err
}

func dimsHint(n int) string {
	if n > 32 {
		return "; a principal subspace (--dims) needs fewer"
	}
	return ""
}

// discover runs EM in one frame and judges the result on held-out pairs. Where
// that finds fault, it returns the candidate with the error.
func (l *learner) discover(ctx context.Context, f frame, before, after linalg.Matrix) (*candidate, error) {
	c := &candidate{frame: f, before: f.enter(before), after: f.enter(after)}
	n, values := f.order(l.info.Shape.order()), min(before.Cols, c.before.Cols)
	held := min(before.Rows/10, 200)
	var err error
	c.Start, err = dense.Discover(ctx, n, values, linalg.Rows(c.before, held, before.Rows), linalg.Rows(c.after, held, before.Rows), l.Operators, l.rng)
	if err != nil {
		return nil, err
	}
	m := c.Psi.Rows
	if m > 0 {
		few := cmp.Or(held, before.Rows)
		_, costs, changes, err := c.infer(ctx, n, few)
		if err != nil {
			return nil, err
		}
		c.score = newScore(costs, changes, c.after)
	}
	// Each coefficient explains one value's share of any change.
	beyondChance := 1 - (1-c.score.mostly)*float64(values)/float64(max(values-m, 1))
	crowded := values <= 6 && 2*m >= values
	switch {
	case !(m > 0 && beyondChance > 0.8) && before.Rows > 1 && strangers(c.before, c.after):
		err = ErrUnrelated
	case m > 0 && values > 1 && (m >= values || dense.New(n, c.Psi).Ambiguous(c.before, 1-c.score.mostly)):
		err = fmt.Errorf("%w: with %d values a pair, other operators would explain the changes just as well; several points that move together (--points) would tell them apart", ErrUnidentified, values)
	case m > 0 && (beyondChance > 0.8 || beyondChance > 0.15 && !crowded):
	case values <= 6:
		err = fmt.Errorf("%w: the changes fill all directions of a pair's %d values, as noise or several motions would; several points that move together (--points) would tell them apart", ErrUnidentified, values)
	default:
		err = fmt.Errorf("%w: none carries over to pairs that it was not fitted to; the change may be noise, or the pairs too few%s", ErrUnidentified, dimsHint(n))
	}
	return c, err
}

// infer returns the coefficients of the first few pairs, and their |residual|² and |change|².
func (c *candidate) infer(ctx context.Context, n, few int) (coefficients linalg.Matrix, costs, changes []float64, err error) {
	before, after, ops := linalg.Rows(c.before, 0, few), linalg.Rows(c.after, 0, few), dense.New(n, c.Psi)
	how := dense.Inference{Quick: true, Noise: 3 * c.Noise * float64(len(c.after.Data)) / linalg.Square(c.after.Data)}
	if n <= maxAffineOrder { // only in few dimensions does EM cope with turns that need a scan
		how.Scan = ops.NewScan(strides(c.Psi, linalg.Reshape(before, n)))
	}
	coefficients, changes = linalg.New(few, c.Psi.Rows), make([]float64, few)
	for p := range changes {
		changes[p] = linalg.SquaredDistance(before.Row(p), after.Row(p))
	}
	costs, err = ops.Infer(ctx, coefficients, before, after, how)
	return coefficients, costs, changes, err
}

// dropMisfits finds the coefficients of all pairs, and removes the pairs that
// fit far worse than most. It returns their number.
func (c *candidate) dropMisfits(ctx context.Context, n int) (int, error) {
	coefficients, costs, changes, err := c.infer(ctx, n, c.before.Rows)
	limit := 30 * linalg.Quantile(costs, 0.75)
	var kept []int
	for p, cost := range costs {
		if !(cost > limit && cost > 0.02*changes[p]) {
			kept = append(kept, p)
		}
	}
	c.before, c.after, c.c = linalg.Pick(c.before, kept), linalg.Pick(c.after, kept), linalg.Pick(coefficients, kept)
	return len(costs) - len(kept), err
}

// refine separates the motions and lowers the exact objective on all pairs.
func (l *learner) refine(ctx context.Context, start *candidate) (*Model, error) {
	model := &Model{info: l.info, noise: start.score.noise}
	model.info.Explained, model.info.Dims, model.info.Affine = start.score.explained, start.basis.Rows, start.origin != nil
	model.info.Units = start.units
	n, pairs := start.order(l.info.Shape.order()), start.before.Rows
	if start.c.Rows == 0 {
		misfits, err := start.dropMisfits(ctx, n)
		if err != nil {
			return nil, err
		}
		model.noteMisfits(misfits, pairs)
	}
	if start.Full && start.score.mostly < 0.9 {
		model.note("There may be more operators than these pairs can show%s.", dimsHint(n))
	}
	psi, c := start.Psi, start.c
	tidy := func() {
		if model.info.Operators = start.described; start.described == nil {
			d := newDenseForm(start.frame, psi, nil)
			psi, c, model.info.Operators = standardize(psi, c,
				func(m int) affine { return d.affine(m, l.info) }, func(m int) float64 { return linalg.SpectralNorm(d.Matrix(m)) })
		}
	}
	if start.described == nil {
		psi, c = latent.Unmix(psi, c, psi)
	}
	tidy()
	objective := dense.Objective{N: n, Before: start.before, After: start.after, L1: l.Sparsity, Anchor: start.anchor}
	for _, op := range model.info.Operators {
		objective.Decay = append(objective.Decay, start.Ridge*op.Typical*op.Typical+l.Decay*float64(c.Rows))
	}
	psi, err := objective.Refine(ctx, psi, c, refineRounds)
	if errors.Is(err, latent.ErrDegenerate) || err == nil && linalg.Square(c.Data) == 0 {
		err = errors.New("the sparsity or the decay is so large that no operator is left")
	}
	if err != nil {
		return nil, err
	}
	tidy()
	model.form = newDenseForm(start.frame, psi, strides(psi, linalg.Reshape(linalg.Rows(start.before, 0, min(c.Rows, 200)), objective.N)))
	model.drawn = linalg.Clone(linalg.Rows(c, 0, min(c.Rows, maxDrawn)))
	return model, nil
}
