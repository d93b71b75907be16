package transport

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/conserve"
	"github.com/noether/noether/transport/internal/dense"
	"github.com/noether/noether/transport/internal/linalg"
)

const (
	// maxAffineOrder is the most values for which shifts are tried as well.
	maxAffineOrder = 16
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
		return nil, tooLarge(count, n)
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

func tooLarge(count, n int) error {
	return fmt.Errorf("%w: learning %d x %d x %d values would take more than the limit of about 1 GB; learn in a subspace (--dims), or images as a flow field", ErrTooLarge, count, n, n)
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
	var linear frame
	linear.basis = l.subspace(before, after)
	n, points := linear.order(shape.order()), max(shape.Points, 1)
	if need := max(min(2*n, n+100)*max(l.Operators, 1), 5); before.Rows*points < need || before.Rows < l.Operators {
		return nil, fmt.Errorf("%w: %d differ, and operators of order %d need at least %d%s",
			ErrTooFew, before.Rows, n, max((need+points-1)/points, l.Operators), dimsHint(n))
	}
	if linear.basis.Rows == 0 && l.info.Names != nil && shape.Points == 0 {
		// The columns of a table may have any units, and the largest would drown the rest.
		if units := conserve.Units(before, after); slices.Max(units) > 10*slices.Min(units) {
			linear.units = units
		}
	}
	best, err := l.discover(ctx, linear, before, after)
	if linear.basis.Rows > 0 || n > maxAffineOrder || l.info.Centre == nil || ctx.Err() != nil || linalg.Square(l.info.Spread) == 0 {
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

// subspace returns the principal directions that Dims asks for. Without Dims,
// long items get those that hold all but noise, if there are few, and else none.
func (l *learner) subspace(before, after linalg.Matrix) linalg.Matrix {
	const long, few, gap = 128, 64, 10
	n := l.info.Shape.order()
	if l.Dims == 0 && n <= long {
		return linalg.Matrix{}
	}
	both := kernel.Wrap(2*len(before.Data)/n, n, slices.Concat(before.Data, after.Data))
	basis, energies := linalg.Principal(both, cmp.Or(l.Dims, few+1), l.rng)
	if l.Dims > 0 {
		return basis
	}
	energies = append(energies, 0) // there are fewer if the items span fewer
	for k := min(len(energies)-1, few); k > 1; k-- {
		f := frame{basis: linalg.Rows(basis, 0, k)}
		if energies[k-1] > gap*energies[k] && 4*k < both.Rows &&
			linalg.SquaredDistance(f.enter(before).Data, f.enter(after).Data) > 0.9*linalg.SquaredDistance(before.Data, after.Data) {
			return f.basis
		}
	}
	return linalg.Matrix{}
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
	held, last := min(before.Rows/10, 200), before.Rows
	apart := before.Rows > 1 && strangers(c.before, c.after)
	if apart && n > maxAffineOrder { // only a few operators could connect these, and a search for many is slow
		last = min(last, held+10*n*max(l.Operators, 1))
	}
	var err error
	c.Start, err = dense.Discover(ctx, n, values, linalg.Rows(c.before, held, last), linalg.Rows(c.after, held, last), l.Operators, l.rng)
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
	crowded := values <= 6 && (2*m >= values || l.info.Shape.Points < 2) // uneven noise would pass for an operator
	// Large steps along many operators connect any two items fairly well.
	convincing := m > 0 && beyondChance > 0.8 && (2*m <= values || c.score.explained > 0.99)
	switch {
	case !convincing && apart:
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
