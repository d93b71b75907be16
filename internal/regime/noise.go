package regime

import (
	"cmp"
	"slices"

	"github.com/noether/noether/internal/kernel"
)

// Noise estimates the variance of each channel's white noise: the median, by
// weight, of what the units say.
func (f *Field) Noise() []float64 {
	type vote struct{ variance, weight float64 }
	votes := make([][]vote, f.stack.Channels)
	for k, link := range f.links {
		if link == nil {
			continue
		}
		for c, variance := range f.unitNoise(link.precision()) {
			votes[c] = append(votes[c], vote{variance, f.sums[k].Data[0]})
		}
	}
	noise := make([]float64, f.stack.Channels)
	for c := range noise {
		slices.SortFunc(votes[c], func(a, b vote) int { return cmp.Compare(a.variance, b.variance) })
		left := f.sums.Weight() / 2
		for _, v := range votes[c] {
			if noise[c], left = v.variance, left-v.weight; left <= 0 {
				break
			}
		}
	}
	return noise
}

// unitNoise finds the diagonal noise N from the precision J of a long run of
// rows under one unit. The signal varies widely in some directions, where J is
// near zero, and the others hold only noise. So JNJ ≈ J, whose diagonal is
// linear in N: Σ_b N_b Σ_τ J_ab(τ)² = J_aa(0).
func (f *Field) unitNoise(precision Matrix) []float64 {
	channels, span := f.stack.Channels, f.stack.Span()
	squares, own := kernel.New[float64](channels, channels), make([]float64, channels)
	byShift := make([]float64, 2*span+1)
	for a := range channels {
		for b := range channels {
			for _, p := range f.uses[a] {
				for _, q := range f.uses[b] {
					byShift[span+p.lag-q.lag] += precision.At(int(p.place), int(q.place))
				}
			}
			if a == b {
				own[a] = byShift[span]
			}
			squares.Set(a, b, kernel.Dot(byShift, byShift))
			clear(byShift)
		}
	}
	// Multiplicative steps keep N positive, and share it fairly between two
	// channels of which only the sum can be known.
	noise, sum := make([]float64, channels), make([]float64, channels)
	for c := range noise {
		noise[c] = 1 / own[c]
	}
	for range 20 {
		kernel.MulVec(sum, squares, noise)
		for c := range noise {
			noise[c] *= own[c] / sum[c]
		}
	}
	return noise
}
