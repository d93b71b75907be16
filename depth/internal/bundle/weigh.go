package bundle

import (
	"context"
	"math"

	"github.com/noether/noether/depth/internal/space"
)

const (
	fewestKept = 5
	leastLimit = 2    // times the median variance
	mostLimit  = 50   // likewise
	harmless   = 1e-3 // the share of the parallax below which a residual never rejects
	harmful    = 0.5  // and that above which bending is no excuse
)

// settle alternates between weighing the points and adjusting the cameras.
func (b *Bundle) settle(ctx context.Context, rounds, steps int) {
	for round := range rounds {
		if changed := b.weigh(); !changed && round > 0 {
			return
		}
		b.adjust(ctx, steps)
	}
}

// weigh rejects the points whose residual stands out, and gives less say to
// those that fit poorly. It reports whether that changed much.
func (b *Bundle) weigh() (changed bool) {
	var variances, freedoms []float64
	for p, n := range b.sightings {
		if n >= 3 {
			variances, freedoms = append(variances, b.square[p]/(2*n-3)+leastVariance), append(freedoms, 2*n-3)
		}
	}
	median, count := space.Quantile(variances, 0.5), float64(len(variances))
	// The points of a body that bends differ more than noise would make them.
	// The better half shows by how much, as strays do not reach it.
	spread := math.Log(median/space.Quantile(variances, 0.16)) * 0.9
	bending := math.Sqrt(max(spread*spread-2/space.Quantile(freedoms, 0.5), 0))
	parallax := b.parallax() / space.Quantile(freedoms, 0.5)
	common := max(leastLimit*(1+8/count), min(math.Exp(3*bending), mostLimit, harmful*parallax/median))
	floor := max(space.Quantile(variances, (fewestKept-0.5)/count), harmless*parallax)

	for p, n := range b.sightings {
		weight := 0.0
		if n >= 2 {
			variance, k := b.square[p]/(2*n-3), 2/(9*(2*n-3))
			chance := math.Pow((1-k+4*math.Sqrt(k))/(1-k), 3) // χ² at 4σ over its median, by Wilson and Hilferty
			if variance <= max(median*max(common, chance), floor) {
				weight = min(1, median*math.Sqrt(chance)/variance)
			}
		}
		changed = changed || math.Abs(weight-b.Weight[p]) > 0.1
		b.Weight[p] = weight
	}
	b.noise = b.variance() * b.persistence()
	return changed
}

// parallax is the squared motion that a typical point owes to its depth.
func (b *Bundle) parallax() float64 {
	variance, _ := b.relief(b.shape(b.shares()))
	sight := b.sight()
	var levers []float64
	for p, w := range b.Weight {
		if w > 0 && b.sightings[p] >= 3 {
			levers = append(levers, 1/sight.Dot(b.inverse[p]))
		}
	}
	return variance * space.Quantile(levers, 0.5)
}
