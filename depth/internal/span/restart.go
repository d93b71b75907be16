package span

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/noether/noether/depth/internal/space"
	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/parallel"
)

// restart makes further attempts with n operators, on all cores.
func (s *search) restart(ctx context.Context, n, attempts int) error {
	fits := make([]*fit, attempts)
	err := parallel.Try(ctx, attempts, func(worker, i int) error {
		attempt, f := s.tried[n]+i, s.fitters[worker]
		rng := rand.New(rand.NewPCG(s.Seed, uint64(n<<32+attempt)))
		fits[i] = newFit(s.clips, s.start(n, attempt, rng))
		ridges := []float64{1e-3, 0}
		if attempt > 1 && attempt%2 == 0 { // a strong ridge at first smooths the landscape
			ridges = []float64{0.1, 0.01, 1e-3, 0}
		}
		for _, ridge := range ridges {
			f.ridge = max(ridge, s.ridge)
			fits[i].refit(f, rng)
			fits[i].descend(ctx, f, 10, 0.01)
		}
		fits[i].refit(f, rng)
		// An attempt that comes near is worth finishing.
		for last := 300.0; fits[i].misfit() < 0.7*last && fits[i].misfit() > 1; {
			last = fits[i].misfit()
			fits[i].descend(ctx, f, 15, 0.003)
			fits[i].refit(f, rng)
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.tried[n] += attempts
	for _, fit := range fits {
		if s.best[n] == nil || fit.misfit() < s.best[n].misfit() {
			s.best[n] = fit
		}
	}
	return nil
}

// start returns first operators: the principal directions of the clips' own
// generators, then those of a fit with one operator more, then random ones.
func (s *search) start(n, attempt int, rng *rand.Rand) []space.Matrix {
	var generators []space.Matrix
	switch {
	case attempt == 0:
		for _, c := range s.clips { // the sign of depth is unknown clip by clip
			generators = append(generators, c.own, conjugate(space.Mirror, c.own))
		}
	case attempt == 1 && n < Most && s.best[n+1] != nil:
		for k := range s.clips {
			generators = append(generators, s.best[n+1].ops.Combine(s.best[n+1].c.Row(k)))
		}
	default:
		generators = make([]space.Matrix, n)
		for i := range 9 * n {
			generators[i/9][i%9] = rng.NormFloat64()
		}
		return generators
	}
	moment := kernel.New[float64](9, 9)
	for _, a := range generators {
		kernel.GramAdd(moment, 1/(a.Dot(a)+1e-30), kernel.Wrap(1, 9, a[:]))
	}
	return leading(moment, n)
}

// hop restarts the best fit from some way along its least certain direction.
// A few clips alone decide that direction, and each can raise a barrier across it.
func (s *search) hop(ctx context.Context, n int) error {
	lengths := []float64{0, 0.07, -0.07, 0.15, -0.15, 0.3, -0.3} // radians
	fits, losses := make([]*fit, len(lengths)), make([]float64, len(lengths))
	for round := range 4 {
		from := s.best[n]
		from.settleGauge()
		for _, f := range s.fitters {
			f.ridge, f.prior = s.ridge, from.prior()
		}
		doubt, weakest := from.doubt(s.fitters[0])
		if doubt < 0.01 {
			break
		}
		err := parallel.Try(ctx, len(lengths), func(worker, i int) error {
			ops, f := slices.Clone(from.ops), s.fitters[worker]
			for m := range ops {
				ops[m] = ops[m].Plus(lengths[i], space.Matrix(weakest[9*m:]))
			}
			fits[i] = newFit(s.clips, ops)
			fits[i].symmetric = from.symmetric
			if lengths[i] == 0 {
				kernel.Copy(fits[i].c, from.c)
			}
			rng := rand.New(rand.NewPCG(s.Seed, uint64(round)))
			for range 2 {
				fits[i].refit(f, rng)
				fits[i].descend(ctx, f, 8, 0.003)
			}
			losses[i] = fits[i].loss(f, from.scale())
			return nil
		})
		if err != nil {
			return err
		}
		best := max(slices.Index(losses, slices.Min(losses)), 0)
		if s.best[n] = fits[best]; !(losses[best] < losses[0]-2) {
			break
		}
	}
	return nil
}
