package latent

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/linalg"
)

// A Search bounds the number of operators.
type Search struct {
	Count int // the number to find; 0 leaves it to the data
	Most  int // the most that the pairs can support
	Steps int // steps of EM between relinearisations
	// Rounds bounds the relinearisations for one number of operators.
	Rounds int
	Rand   *rand.Rand
}

// Discover fits more operators than the pairs need and keeps those that carry
// a real share of the change. That may be none.
func (f *Fit) Discover(ctx context.Context, s Search) error {
	if s.Count > 0 { // spare operators keep EM out of poor local optima
		s.Most = max(s.Count, min(s.Most, s.Count+s.Count/4+2))
		f.grow(s.Most, s.Rand)
	}
	for {
		if err := f.Settle(ctx, s); err != nil {
			return err
		}
		tried, count := f.Ops.Rows, f.count(f.sort())
		if tried < s.Most && (count == tried || count > tried/3 && f.Residual > 0.1*f.Change) {
			f.grow(min(s.Most, max(4*tried, 4)), s.Rand)
			continue
		}
		if s.Count > 0 {
			count = s.Count
		}
		if f.Ops = linalg.Rows(f.Ops, 0, count); count == 0 {
			return nil
		}
		if err := f.Settle(ctx, s); err != nil || s.Count > 0 {
			return err
		}
		return f.shed(ctx, s)
	}
}

// shed drops the weakest operator for as long as the others can take over its
// work. Where a pair pins its motion only loosely, as a single dot does, EM is
// slow to gather that motion in one operator.
func (f *Fit) shed(ctx context.Context, s Search) error {
	for f.Ops.Rows > 1 {
		energies, axes := linalg.Eigen(f.energy)
		last := f.Ops.Rows - 1
		fewer := f.Branch(f.problem, linalg.Product(linalg.Rows(axes, 0, last), f.Ops))
		for _, stage := range []struct {
			steps int
			lost  float64 // the share of the operator's work that may be left undone
		}{{2, 0.6}, {4 * s.Steps, 0.1}} {
			if err := fewer.Steps(ctx, stage.steps); err != nil || fewer.left(f.Weight)-f.left(f.Weight) > stage.lost*energies[last] {
				return err
			}
		}
		*f = *fewer
		if err := f.Settle(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// left is the mean |d − J·c|² under the given weights.
func (f *Fit) left(weights []float64) float64 {
	return kernel.Dot(f.residuals, weights) / float64(len(weights))
}

// Settle alternates EM and relinearisation until the noise stops falling.
func (f *Fit) Settle(ctx context.Context, s Search) error {
	const leastGain = 0.02
	last := math.Inf(1)
	for round := 1; ; round++ {
		if err := f.Steps(ctx, s.Steps); err != nil {
			return err
		}
		if round >= s.Rounds || f.Noise > (1-leastGain)*last {
			return nil
		}
		last = f.Noise
		if err := f.problem.Relinearize(ctx, f.Ops, f.Mean); err != nil {
			return err
		}
	}
}

// Usual lists the pairs that have kept a fair weight.
func (f *Fit) Usual() []int {
	var usual []int
	for p, weight := range f.Weight {
		if weight > 0.2 {
			usual = append(usual, p)
		}
	}
	return usual
}

// grow adds small random operators until there are m.
func (f *Fit) grow(m int, rng *rand.Rand) {
	if m <= f.Ops.Rows {
		return
	}
	ops := linalg.Random(rng, m, f.Ops.Cols)
	kernel.Scale(ops.Data, 0.3*math.Sqrt(linalg.Square(f.Ops.Data)/float64(len(f.Ops.Data))), ops.Data)
	copy(ops.Data, f.Ops.Data)
	f.Ops = ops
}

// sort turns the operators to principal axes, and returns the mean |change|²
// that each explains, largest first.
func (f *Fit) sort() []float64 {
	energies, axes := linalg.Eigen(f.energy)
	f.Ops = linalg.Product(axes, f.Ops)
	return energies
}

// count says how many of the sorted energies belong to real operators.
func (f *Fit) count(energies []float64) int {
	const (
		// A flaw of the model, such as resampling, can pass for a weak operator.
		// So the weaker one is beside the strongest, the more it must dwarf the rest.
		plain, weak, faint = 3e-2, 5e-3, 1e-4
	)
	pairs, _ := f.problem.Size()
	// An operator fitted to pure noise reaches the Marchenko-Pastur edge.
	edge := math.Pow(1+math.Sqrt(float64(f.Ops.Cols)/float64(pairs)), 2)
	noise := f.Noise * max(3, 1.5*edge)
	count, firm := 0, 0
	for i, energy := range energies {
		rest := f.Residual + floats.Sum(energies[i+1:])
		share := energy / energies[0]
		if energy > noise && (share > plain || share > weak && energy > 4*f.Residual || share > faint && energy > 10*rest) {
			count = i + 1
			if energy > f.Residual {
				firm = count
			}
		}
	}
	// Among operators weaker than the residual, cut at the widest gap.
	best, widest := count, 0.0
	for m := max(firm, 1); m <= count; m++ {
		next := noise
		if m < len(energies) {
			next = max(next, energies[m])
		}
		if gap := energies[m-1] / next; gap > widest {
			best, widest = m, gap
		}
	}
	return best
}
