package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/noether/noether/internal/kernel"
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
		l.info.Centre, l.info.Spread = region(linalg.Reshape(before, shape.Values))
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

// region returns the mean and the standard deviation of each column.
func region(x linalg.Matrix) (centre, spread []float64) {
	centre, spread = linalg.Mean(x), make([]float64, x.Cols)
	for k, v := range x.Data {
		spread[k%x.Cols] += (v - centre[k%x.Cols]) * (v - centre[k%x.Cols])
	}
	for i, sum := range spread {
		spread[i] = math.Sqrt(sum / float64(x.Rows))
	}
	return centre, spread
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
	}
	best, err := l.discover(ctx, linear, before, after)
	if l.Dims > 0 || n > maxAffineOrder || l.info.Centre == nil || ctx.Err() != nil || linalg.Square(l.info.Spread) == 0 {
		return best, err
	}
	lift := math.Sqrt(linalg.Square(l.info.Spread) / float64(n))
	shifting, failed := l.discover(ctx, frame{origin: l.info.Centre, lift: lift}, before, after)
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
		if err := c.rate(ctx, n, cmp.Or(held, before.Rows)); err != nil {
			return nil, err
		}
	}
	// Each coefficient explains one value's share of any change.
	beyondChance := 1 - (1-c.score.mostly)*float64(values)/float64(max(values-m, 1))
	crowded := values <= 6 && 2*m >= values
	switch {
	case m > 0 && (m >= values || dense.New(n, c.Psi).Ambiguous(c.before)) && values > 1:
		err = fmt.Errorf("%w: with %d values a pair, other operators would explain the changes just as well; several points that move together (--points) would tell them apart", ErrUnidentified, values)
	case m > 0 && beyondChance > 0.8:
	case before.Rows > 1 && strangers(before, after):
		err = ErrUnrelated
	case m > 0 && beyondChance > 0.15 && !crowded:
	case values <= 6:
		err = fmt.Errorf("%w: the changes fill all directions of a pair's %d values, as noise or several motions would; several points that move together (--points) would tell them apart", ErrUnidentified, values)
	default:
		err = fmt.Errorf("%w: none carries over to pairs that it was not fitted to; the change may be noise, or the pairs too few%s", ErrUnidentified, dimsHint(n))
	}
	return c, err
}

// rate infers the coefficients of all pairs, and scores the first few.
func (c *candidate) rate(ctx context.Context, n, few int) error {
	c.c = linalg.New(c.before.Rows, c.Psi.Rows)
	ops := dense.New(n, c.Psi)
	scan := ops.NewScan(strides(c.Psi, linalg.Reshape(linalg.Rows(c.before, 0, few), n)))
	noise := 3 * c.Noise * float64(len(c.after.Data)) / linalg.Square(c.after.Data)
	costs, err := ops.Infer(ctx, c.c, c.before, c.after, dense.Inference{Quick: true, Scan: scan, Noise: noise})
	changes := make([]float64, few)
	for p := range changes {
		changes[p] = linalg.SquaredDistance(c.before.Row(p), c.after.Row(p))
	}
	c.score = newScore(costs[:few], changes, c.after)
	return err
}

// refine separates the motions and lowers the exact objective on all pairs.
func (l *learner) refine(ctx context.Context, start *candidate) (*Model, error) {
	model := &Model{info: l.info, noise: start.score.noise}
	model.info.Explained, model.info.Dims, model.info.Affine = start.score.explained, start.basis.Rows, start.origin != nil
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
	objective := dense.Objective{N: start.order(l.info.Shape.order()), Before: start.before, After: start.after, L1: l.Sparsity, Anchor: start.anchor}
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
