package transport

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/noether/noether/transport/internal/field"
	"github.com/noether/noether/transport/internal/latent"
	"github.com/noether/noether/transport/internal/linalg"
)

// Config adjusts [Learn]. The zero Config finds everything from the data.
type Config struct {
	// Operators fixes the number of operators.
	Operators int
	Form      Form
	// Degree fixes that of a field's polynomials, up to 7. Otherwise it is the
	// lowest up to 3 that explains the pairs.
	Degree int
	// Dims makes dense operators act in the principal subspace of this size.
	Dims int
	// Sparsity and Decay are the weights ζ and γ with which dense operators,
	// scaled to their units, are refined on the mean over pairs of
	// ½|x1 − exp(A)·x0|² + ζ·|c|₁, plus ½γ·Σ|Ψ_m|².
	Sparsity, Decay float64
	Seed            uint64
	// Progress, if set, receives the share of the work that is done.
	Progress func(done float64)
}

// Reasons for which [Learn] finds nothing.
var (
	ErrIdentical    = errors.New("the two items of every pair are identical, so there is no change to learn from")
	ErrUnrelated    = errors.New("the pairs look unrelated: partners are no more alike than items of different pairs, and no operator connects them")
	ErrTooFew       = errors.New("too few pairs")
	ErrUnidentified = errors.New("the pairs cannot identify the operators")
	ErrTooLarge     = errors.New("a dense model is too large")
)

// maxDrawn is the number of training coefficients that a model keeps.
const maxDrawn = 2000

// Learn finds the operators that relate the items of each pair, and the
// quantities that they conserve. If only the quantities can be known, the
// model has no operators and a note says why.
func Learn(ctx context.Context, pairs Pairs, config Config) (*Model, error) {
	shape := pairs.before.Shape
	if pairs.Len() == 0 {
		return nil, fmt.Errorf("%w: there are none", ErrTooFew)
	}
	if err := config.resolve(shape); err != nil {
		return nil, err
	}
	l := &learner{Pairs: pairs, Config: config, rng: rand.New(rand.NewPCG(config.Seed, 0x7a))}
	l.info = Info{Shape: shape, Names: slices.Clone(pairs.before.Names), Form: config.Form, Pairs: pairs.Len(), Notes: slices.Clone(pairs.notes)}
	if len(l.choose(l.links, 1, l.rng)) == 0 {
		return nil, ErrIdentical
	}
	learn := l.learnDense
	if config.Form == Field {
		learn = l.learnFields
	}
	model, err := learn(ctx)
	if errors.Is(err, latent.ErrDegenerate) {
		err = fmt.Errorf("%w: %w", ErrUnidentified, err)
	}
	if err != nil && !errors.Is(err, ErrUnidentified) && !errors.Is(err, ErrUnrelated) {
		return nil, err
	}
	conserved := pairs.conserved(l.rng)
	if err != nil {
		// Items that all share a quantity conserve it however they are paired.
		if len(conserved) == 0 || errors.Is(err, ErrUnrelated) && (shape.IsImage() || shape.order() > 3) {
			return nil, err
		}
		model = &Model{info: l.info}
		model.info.Operators = []Operator{}
		model.note("%s.", err)
	} else if model.info.Explained < 0.5 {
		model.note("The operators explain only %.0f%% of the change; the rest is noise, or no motion that the pairs share.", 100*model.info.Explained)
	}
	model.info.Conserved = conserved
	config.Progress(1)
	return model, nil
}

// resolve fills in the defaults and tests the rest.
func (c *Config) resolve(shape Shape) error {
	if c.Progress == nil {
		c.Progress = func(float64) {}
	}
	if c.Form == "" {
		if c.Form = Dense; shape.IsImage() && c.Dims == 0 {
			c.Form = Field
		}
	}
	switch {
	case c.Form != Field && c.Form != Dense:
		return fmt.Errorf("unknown form %q", c.Form)
	case c.Operators < 0 || c.Dims < 0 || !(c.Sparsity >= 0 && c.Sparsity < largest) || !(c.Decay >= 0 && c.Decay < largest):
		return errors.New("operators, dims, sparsity and decay must be finite and not negative")
	case c.Degree < 0 || c.Degree > field.MaxDegree:
		return fmt.Errorf("the degree must lie between 1 and %d", field.MaxDegree)
	case c.Form == Field && !shape.IsImage():
		return fmt.Errorf("a flow field needs images, not %v", shape)
	case c.Form == Field && min(shape.Height, shape.Width) < minSide:
		return fmt.Errorf("a flow field needs images of at least %d x %d, not %v; are these sets of points (--points)?", minSide, minSide, shape)
	case c.Form == Field && (c.Dims > 0 || c.Sparsity > 0 || c.Decay > 0):
		return errors.New("dims, sparsity and decay apply only to dense operators (--form dense)")
	case c.Form == Dense && c.Degree > 0:
		return errors.New("the degree applies only to flow fields")
	case c.Dims > shape.order():
		return fmt.Errorf("a subspace of %d dimensions does not fit in %v", c.Dims, shape)
	}
	return nil
}

// A learner is one call of Learn.
type learner struct {
	Pairs
	Config
	info Info // what is known before the operators are
	rng  *rand.Rand
}

func (m *Model) note(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	m.info.Notes = append(slices.Clip(m.info.Notes), strings.ToUpper(text[:1])+text[1:])
}

func (m *Model) noteMisfits(misfits, pairs int) {
	if share := float64(misfits) / float64(pairs); share >= 0.01 {
		m.note("Set aside %.0f%% of the pairs, which fit far worse than the others.", 100*share)
	}
}

// A score is how well operators fit some pairs.
type score struct {
	explained float64 // the share of the squared change
	mostly    float64 // the same without the worst fifth of the pairs
	noise     float64 // a usual |residual|²/|x1|²
}

func newScore(costs, changes []float64, after linalg.Matrix) score {
	sorted, order, shares := slices.Clone(costs), make([]int, len(costs)), make([]float64, len(costs))
	floats.Argsort(sorted, order)
	cost, change := 0.0, 0.0
	for _, p := range order[:(4*len(order)+4)/5] {
		cost, change = cost+costs[p], change+changes[p]
	}
	for p := range shares {
		shares[p] = costs[p] / (linalg.Square(after.Row(p)) + 1e-300)
	}
	share := func(cost, change float64) float64 {
		if explained := 1 - cost/change; explained > 0 {
			return explained
		}
		return 0 // also for NaN
	}
	return score{share(floats.Sum(costs), floats.Sum(changes)), share(cost, change), math.Min(1, 2*linalg.Quantile(shares, 0.75))}
}
