package span

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/noether/noether/depth/internal/space"
	"github.com/noether/noether/depth/internal/view"
	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/lm"
)

// A fit is one attempt: orthonormal operators and each clip's coefficients.
type fit struct {
	clips []*clip
	ops   space.Operators
	c     view.Matrix
	// excess is how much worse than its own generator each clip is fitted, in
	// units of its noise variance.
	excess    []float64
	symmetric bool // whether the span is held to be its own mirror image
}

func newFit(clips []*clip, ops []space.Matrix) *fit {
	return &fit{clips: clips, ops: space.Orthonormal(ops), c: kernel.New[float64](len(clips), len(ops))}
}

// tolerated is the excess beyond which a clip starts to lose its say.
const tolerated = 30

// loss is Cauchy's, so that a few odd clips do not bend the span. It also
// returns the slope by the cost, which is the clip's weight in a step.
func (c *clip) loss(cost, scale float64) (loss, slope float64) {
	excess := max(c.weight*(cost-c.floor), 0)
	return scale * math.Log1p(excess/scale), c.weight / (1 + excess/scale)
}

// refit searches each clip's coefficients afresh, as they have local minima.
func (s *fit) refit(f *fitter, rng *rand.Rand) {
	f.ops = s.ops
	trial := make([]float64, len(s.ops))
	s.excess = make([]float64, len(s.clips))
	for k, clip := range s.clips {
		f.clip = clip
		c, best := s.c.Row(k), math.Inf(1)
		for start := range 4 {
			switch start {
			case 0:
				if copy(trial, c); kernel.Dot(c, c) == 0 {
					continue
				}
			case 1:
				s.ops.Project(trial, clip.own)
			case 2:
				s.ops.Project(trial, conjugate(space.Mirror, clip.own))
			default:
				for m := range trial {
					trial[m] = rng.NormFloat64() * math.Sqrt(clip.own.Dot(clip.own)/float64(len(c)))
				}
			}
			if cost := f.fit(trial, 5); cost < best {
				best = cost
				copy(c, trial)
			}
			_, misfit := f.evaluate(s.ops.Combine(c))
			if s.excess[k] = max(clip.weight*(misfit-clip.floor), 0); s.excess[k] < tolerated/3 {
				break
			}
		}
	}
}

// A system is the normal equations of the operators, with the coefficients
// eliminated clip by clip.
type system struct {
	h      view.Matrix
	g      []float64
	follow []space.Matrix // for each clip and operator: how c answers a change of A
	settle view.Matrix    // the step of c if A stays
}

func (s *fit) linearise(f *fitter, damping lm.Damping, scale float64) system {
	n, clips := len(s.ops), len(s.clips)
	sys := system{kernel.New[float64](9*n, 9*n), make([]float64, 9*n), make([]space.Matrix, clips*n), kernel.New[float64](clips, n)}
	reduced, pairs := kernel.New[float64](clips, 81), kernel.New[float64](clips, n*n)
	own, curved := kernel.New[float64](n, n), make([]space.Matrix, n)
	f.ops = s.ops
	for k, clip := range s.clips {
		c, settle, follow := s.c.Row(k), sys.settle.Row(k), sys.follow[k*n:(k+1)*n]
		f.clip = clip
		_, weight := clip.loss(f.Cost(c), scale)
		f.Normal(own.Data, settle, c)
		damping.Add(own.Data, n)
		if !(weight > 0) || !kernel.Invert(own) {
			clear(settle)
			continue
		}
		for m := range curved {
			curved[m] = f.curve(&s.ops[m])
		}
		h, g := reduced.Row(k), f.g
		copy(h, f.h[:])
		for m := range follow {
			follow[m] = space.Operators(curved).Combine(own.Row(m))
			settle[m] = s.ops.Combine(own.Row(m)).Dot(f.g)
			g = g.Plus(-settle[m], curved[m])
			for i, v := range &curved[m] {
				row := (*space.Matrix)(h[9*i:])
				for j, w := range &follow[m] {
					row[j] -= v * w
				}
			}
		}
		for m, v := range c {
			kernel.Axpy(sys.g[9*m:9*m+9], weight*v, g[:])
			kernel.Scale(pairs.Row(k)[m*n:(m+1)*n], weight*v, c)
		}
	}
	blocks := kernel.New[float64](n*n, 81)
	kernel.MulTA(blocks, pairs, reduced)
	for b := range n * n {
		kernel.Copy(sys.h.View(9*(b/n), 9*(b%n), 9, 9), kernel.Wrap(9, 9, blocks.Row(b)))
	}
	if s.symmetric {
		s.keepSymmetric(sys)
	}
	return sys
}

func (s *fit) loss(f *fitter, scale float64) (sum float64) {
	f.ops = s.ops
	for k, clip := range s.clips {
		f.clip = clip
		loss, _ := clip.loss(f.Cost(s.c.Row(k)), scale)
		sum += loss
	}
	return sum
}

// moved returns the fit after the damped step, or nil if there is none.
func (s *fit) moved(sys system, damping lm.Damping) *fit {
	n := len(s.ops)
	damping.Add(sys.h.Data, 9*n)
	if !kernel.Cholesky(sys.h) {
		return nil
	}
	kernel.CholeskySolveVec(sys.g, sys.h)
	next := &fit{clips: s.clips, ops: slices.Clone(s.ops), c: kernel.New[float64](s.c.Rows, n), excess: s.excess, symmetric: s.symmetric}
	step := make(space.Operators, n)
	for m := range step {
		step[m] = space.Matrix(sys.g[9*m:]).Times(-1)
		next.ops[m] = next.ops[m].Plus(1, step[m])
	}
	for k := range s.clips {
		change := step.Combine(s.c.Row(k))
		for m, c := range s.c.Row(k) {
			next.c.Set(k, m, c-sys.settle.At(k, m)-sys.follow[k*n+m].Dot(change))
		}
	}
	next.rebase(space.Identity)
	return next
}

// scale is that of the loss: wide while the fit is poor.
func (s *fit) scale() float64 { return max(tolerated, 10*space.Quantile(s.excess, 0.5)) }

// descend takes joint steps on the operators and all coefficients, until one
// gains less than the given share of the loss.
func (s *fit) descend(ctx context.Context, f *fitter, steps int, minGain float64) {
	damping, scale := 10*lm.InitialDamping, s.scale()
	loss := s.loss(f, scale)
	for ; steps > 0 && ctx.Err() == nil; steps-- {
		next, nextLoss := s.moved(s.linearise(f, damping, scale), damping), math.NaN()
		if next != nil {
			nextLoss = next.loss(f, scale)
		}
		if !(nextLoss < loss) {
			if !damping.Stiffen() {
				return
			}
			continue
		}
		*s = *next
		if loss-nextLoss < minGain*loss && damping < 0.01 {
			return
		}
		damping.Relax()
		loss = nextLoss
	}
}

// doubt returns the standard error of the span, in radians, and the change of
// the operators about which the clips say least.
func (s *fit) doubt(f *fitter) (radians float64, weakest []float64) {
	n := len(s.ops)
	values, vectors := space.Eigen(s.linearise(f, 1e-12, s.scale()).h.Data, 9*n)
	free, sum := s.invariances(), 0.0
	for _, v := range values[free:] {
		sum += 1 / max(v, 1e-12)
	}
	return math.Sqrt(sum), vectors.Row(free)
}

// prior describes how the coefficients are spread. Under it, no clip can make
// up for a flaw in the span by a far larger motion than the others show.
func (s *fit) prior() []space.Matrix {
	n := len(s.ops)
	moment := kernel.New[float64](n, n)
	kernel.GramAdd(moment, 1/float64(s.c.Rows), s.c)
	variances, axes := space.Eigen(moment.Data, n)
	directions := make([]space.Matrix, n)
	for m := range directions {
		directions[m] = s.ops.Combine(axes.Row(m)).Times(1 / math.Sqrt(variances[m]+1e-4*variances[n-1]+1e-30))
	}
	return directions
}
