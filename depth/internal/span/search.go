package span

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"github.com/noether/noether/depth/internal/space"
	"github.com/noether/noether/depth/internal/view"
	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/parallel"
)

// Most is the largest number of operators that flat views can pin down: a
// clip fixes only six numbers of its generator.
const Most = 5

const (
	searchClips = 96 // restarts use no more; the winner is then fitted to all
	batch       = 4  // restarts between two looks at the result
	// Where motion changes or objects bend, any further operator gains a few
	// times by mimicking that. A real one gains more.
	clearGain, roughMisfit = 7, 12
)

// Settings adjust Find.
type Settings struct {
	Operators int // 0 finds the number
	Restarts  int // the most for one number of operators
	Seed      uint64
	Progress  func(done float64)
}

// A Result is the span that Find chose.
type Result struct {
	Operators space.Operators
	Typical   []float64 // the root mean square of each coefficient
	// Misfits are for 1, 2, ... operators, and 0 where not tried. A misfit of
	// about 1 is what noise alone would cause.
	Misfits   []float64
	Explains  bool    // whether the misfit is as low as can be expected
	Doubt     float64 // the standard error of the span, in radians
	Rough     bool    // whether the motion changes within a clip, or the objects bend
	Explained float64 // the share of the motion that the operators account for
}

type search struct {
	Settings
	clips   []*clip
	fitters []*fitter
	ridge   float64 // so weak that it only settles what the data leave open
	rough   bool
	best    [Most + 1]*fit
	tried   [Most + 1]int
}

// Find learns operators from the factors of clips of at least four frames.
func Find(ctx context.Context, factors []view.Factors, settings Settings) (Result, error) {
	s := &search{Settings: settings}
	for range parallel.Workers() {
		s.fitters = append(s.fitters, newFitter())
	}
	all, err := s.prepare(ctx, factors)
	if err != nil {
		return Result{}, err
	}
	s.clips = view.Thin(all, searchClips)
	n, err := s.count(ctx)
	if err != nil {
		return Result{}, err
	}
	s.trySymmetric(ctx, n)
	if err := s.hop(ctx, n); err != nil {
		return Result{}, err
	}
	f, final := s.fitters[0], newFit(all, s.best[n].ops)
	final.symmetric = s.best[n].symmetric
	if len(all) == len(s.clips) {
		kernel.Copy(final.c, s.best[n].c)
	}
	f.ridge, f.prior = s.ridge, s.best[n].prior()
	rng := rand.New(rand.NewPCG(s.Seed, 0))
	final.refit(f, rng)
	f.prior = nil // it picks among local minima, but would bias the span
	for range 2 {
		final.descend(ctx, f, 30, 1e-5)
		final.settleGauge()
	}
	final.refit(f, rng)
	result := Result{Rough: s.rough, Explained: final.explained()}
	if result.Doubt, _ = final.doubt(f); s.rough { // such errors do not average out over the clips
		result.Doubt *= max(final.misfit(), 1)
	}
	result.Explains = final.explains() || final.misfit() < roughMisfit && (s.rough || n < Most)
	s.best[n] = final
	for _, best := range s.best[1:] {
		result.Misfits = append(result.Misfits, 0)
		if best != nil {
			result.Misfits[len(result.Misfits)-1] = best.misfit()
		}
	}
	final.tidy()
	result.Operators, result.Typical = final.ops, make([]float64, n)
	for i, c := range final.c.Data {
		result.Typical[i%n] = math.Hypot(result.Typical[i%n], c/math.Sqrt(float64(len(all))))
	}
	return result, ctx.Err()
}

// prepare fits each clip alone, which tells its noise and the best that any
// span could do.
func (s *search) prepare(ctx context.Context, factors []view.Factors) (clips []*clip, err error) {
	clips = make([]*clip, len(factors))
	noise, ratios, lagged := make([]float64, len(clips)), make([]float64, len(clips)), make([]float64, len(clips))
	err = parallel.Try(ctx, len(clips), func(worker, k int) error {
		u := factors[k].U
		size := kernel.Dot(u.Data, u.Data) / float64(u.Rows)
		clips[k] = &clip{u: kernel.New[float64](u.Rows, 3)}
		kernel.Scale(clips[k].u.Data, 1/math.Sqrt(size), u.Data)
		s.fitters[worker].fitOwn(clips[k])
		noise[k] = clips[k].floor / float64(3*u.Rows-15) // the shape takes 9 numbers and the motion 6
		if spare := len(factors[k].Points) - view.MinPoints; spare > 0 {
			lagged[k] = factors[k].Lagged
			ratios[k] = noise[k] / (factors[k].Left/size/float64(spare*(u.Rows-3)) + leastNoise)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	typical := max(space.Quantile(noise, 0.5), leastNoise)
	for k, c := range clips {
		c.weight = 2 / (typical + max(noise[k], leastNoise)) // one clip's own estimate is rough
	}
	s.ridge = typical / 10
	s.rough = typical > leastNoise && (space.Quantile(ratios, 0.5) > 1.6 || space.Quantile(lagged, 0.5) > 0.2)
	return clips, nil
}

// leastNoise is a variance below which exact data are not trusted further.
const leastNoise = 1e-10

// count returns the least number of operators that explains the clips.
func (s *search) count(ctx context.Context) (int, error) {
	lo, hi := cmp.Or(s.Operators, 1), cmp.Or(s.Operators, Most)
	explains := func(n int) bool { return s.best[n].explains() }
	n := lo
	for ; ; n++ {
		if err := s.restart(ctx, n, 1); err != nil {
			return 0, err
		}
		if n == hi || explains(n) {
			break
		}
	}
	s.Progress(0.3)
	// The first start may have missed a smaller span. If it found none at all,
	// or only the loosest, the clips are of a kind that needs many starts.
	patience := batch
	if !s.rough && (n == Most || !explains(n)) {
		patience = s.Restarts
	}
	for m := n; m >= lo; m-- {
		for !explains(m) && s.tried[m] < min(patience, s.Restarts) {
			if err := s.restart(ctx, m, batch); err != nil {
				return 0, err
			}
		}
		s.Progress(1 - 0.7*float64(m)/float64(n+1))
		if explains(m) {
			n = m
		} else if explains(n) && patience == batch {
			break
		}
	}
	gain := 2.0
	if s.rough || !explains(n) {
		gain = clearGain
	}
	for n > lo && s.best[n-1].misfit() < gain*s.best[n].misfit() {
		n--
	}
	return n, nil
}
