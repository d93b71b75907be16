package blend

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/parallel"
	"github.com/noether/noether/internal/regime"
)

// Denoise returns the stretch with each reading moved to its posterior mean,
// and the variance of each channel's noise, estimated from this stretch. That
// is zero for a channel whose noise cannot be told from its signal.
func (m *Model) Denoise(s Stretch) (clean Traces, noise []float64) {
	whole := s
	whole.Traces = m.Fill(s, false).Values
	clean, noise = NewTraces(s.Traces.Rows, s.Rows()), make([]float64, s.Traces.Rows)
	kernel.Copy(clean, s.Traces)
	parallel.For(len(m.Panels), func(i int) {
		p := m.Panels[i]
		steps, variances := p.denoise(s.pick(p.Channels[:p.Common]), whole.pick(p.Channels[:p.Common]))
		for _, a := range p.Answers {
			if a.Channel < p.Common {
				kernel.Axpy(clean.Row(p.Channels[a.Channel]), 1, steps.Row(a.Channel))
				noise[p.Channels[a.Channel]] = variances[a.Channel]
			}
		}
	})
	return clean, noise
}

// denoise returns the step for each cell. By Tweedie's formula that is the
// noise's variance times the slope of the noisy readings' log density.
func (p *panel) denoise(s, whole Stretch) (steps Traces, noise []float64) {
	const mostDeviations = 3.5 // a larger step would remove more than noise
	// Units discount their tails and fit a little of the noise, so that they see
	// about this share of a known variance.
	const seenShare = 0.88
	w := whole.window(p.Common, whole.Traces)
	fields := p.denoisers(w)
	slopes, curvatures := make([]Traces, len(fields)), make([]Traces, len(fields))
	noises := make([][]float64, len(fields))
	parallel.For(len(fields), func(i int) {
		slopes[i], curvatures[i] = fields[i].Pull(w)
		noises[i] = fields[i].Noise()
	})

	steps, noise = NewTraces(p.Common, s.Rows()), make([]float64, p.Common)
	for c := range noise {
		for i := range fields {
			noise[c] += noises[i][c] / float64(len(fields)) / seenShare
		}
		if noise[c] = p.plausibleNoise(s, c, noise[c]); noise[c] == 0 {
			continue
		}
		limit := mostDeviations * math.Sqrt(noise[c])
		for t := range s.Rows() {
			sum, count := 0.0, 0.0
			for i := range fields {
				if curvature := curvatures[i].At(c, t); curvature > 0 {
					sum, count = sum-slopes[i].At(c, t)*min(noise[c], 1/curvature), count+1
				}
			}
			steps.Set(c, t, max(-limit, min(sum/max(count, 1), limit)))
		}
	}
	return steps, noise
}

// denoisers returns fields that have learned the window's own noise. Units
// finer than the noise would follow it, so a window with rows enough gets new
// ones, doubled in number for as long as held-out rows gain by it.
func (p *panel) denoisers(w *regime.Window) []*regime.Field {
	const pieces, mostUnits, leastGain, passes, copies = 12, 64, 0.1, 5, 3
	known := slices.Concat(p.Chain, p.Atlas)[0]
	if w.Rows() < max(300, 4*known.Stack.Size()+2*known.Stack.Span()) {
		field, _ := regime.NewField(&known.Stack, known.sums).Adapt(w, float64(2*known.Units*known.Stack.Size()))
		return []*regime.Field{field}
	}
	var taught, heldOut []regime.Range
	for i := range pieces {
		piece := regime.Range{From: i * w.Rows() / pieces, To: (i + 1) * w.Rows() / pieces}
		if i%3 == 2 {
			heldOut = append(heldOut, piece)
		} else {
			taught = append(taught, piece)
		}
	}
	learn := func(stack *regime.Stack, units, seed int, rows ...regime.Range) *regime.Field {
		sums := stack.Place(w, units, rand.New(rand.NewPCG(uint64(seed), 5)))
		for range min(passes, units) {
			sums = regime.NewField(stack, sums).Sum(w, rows...)
		}
		return regime.NewField(stack, sums)
	}

	stack, units := &known.Stack, 1
	best := learn(stack, 1, 0, taught...).Likelihood(w, heldOut...)
	finer := stack
	if len(p.Chain) > 0 {
		finer = &p.Chain[1].Stack
	}
	for more := 2; more <= min(mostUnits, 4*units, w.Rows()/(3*finer.Size())); more *= 2 {
		if fit := learn(finer, more, 0, taught...).Likelihood(w, heldOut...); fit > best+leastGain {
			stack, units, best = finer, more, fit
		}
	}
	fields := make([]*regime.Field, min(copies, units))
	parallel.For(len(fields), func(i int) { fields[i] = learn(stack, units, i, regime.Range{To: w.Rows()}) })
	return fields
}

// plausibleNoise bounds a channel's noise by what its readings show.
func (p *panel) plausibleNoise(s Stretch, channel int, noise float64) float64 {
	// With less signal than this, there is nothing to pull a reading towards.
	// Without the order of rows, much that is unexplained is more likely the
	// sensor's own signal than its noise.
	leastSignal := 0.25
	if len(p.Chain) == 0 {
		leastSignal = 0.8
	}
	var n, sum, squares float64
	var bends []float64
	trace := s.Traces.Row(channel)
	for t, x := range trace {
		if math.IsNaN(x) {
			continue
		}
		n, sum, squares = n+1, sum+x, squares+x*x
		if s.Age[t] >= 2 && !math.IsNaN(trace[t-1]+trace[t-2]) {
			bends = append(bends, math.Abs(x-2*trace[t-1]+trace[t-2]))
		}
	}
	if n == 0 || noise > (1-leastSignal)*max(1, squares/n-sum*sum/n/n) {
		return 0
	}
	if len(p.Chain) > 0 && len(bends) >= 20 {
		// White noise alone gives second differences of six times its
		// variance. A quantile, unlike the regimes, is blind to rare steps.
		const quantile, gaussianQuantile = 0.8, 1.2816
		slices.Sort(bends)
		bend := bends[int(quantile*float64(len(bends)))] / gaussianQuantile
		noise = min(noise, bend*bend/6)
	}
	return noise
}
