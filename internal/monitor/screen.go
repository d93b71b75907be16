package monitor

import (
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
)

// weigh returns the weight of each row for a panel. A row counts less for each
// value that was filled, beyond what is usual in this history.
func (p *panel) weigh(h *History, owner []int) []float64 {
	weights, counts := make([]float64, len(h.Run)), make([]int, len(p.members)+1)
	for i := range weights {
		row, missing := h.readings(i), 0
		for _, c := range p.members {
			if !known(row[owner[c]]) {
				missing++
			}
		}
		weights[i] = float64(missing)
		counts[missing]++
	}
	usual := 0
	for seen := counts[0]; 3*seen < len(weights); seen += counts[usual] {
		usual++
	}
	for i, missing := range weights {
		weights[i] = 1 / (1 + 8*square(max(missing-float64(usual), 0)))
	}
	return weights
}

// sample returns the members in evenly spread rows, and those rows' weights.
func (p *panel) sample(h *History, weights []float64) (matrix, []float64) {
	n := min(len(weights), 1500)
	sample, picked := kernel.New[float64](n, len(p.members)), make([]float64, n)
	for i := range n {
		// The golden ratio keeps the sample out of step with any period.
		_, jitter := math.Modf(float64(i) * math.Phi)
		row := int((float64(i) + jitter) * float64(len(weights)) / float64(n))
		gather(sample.Row(i), h.completed(row), p.members)
		picked[i] = weights[row]
	}
	return sample, picked
}

// screen takes the weight from rows in which a sensor grossly breaks the
// relations that the other rows keep, so that faults in the history are not
// learned. Such faults come in a few stretches: what happens all over the
// history is its nature, and stays.
func (p *panel) screen(h *History, weights []float64, owner []int) {
	const (
		gross  = 6    // robust standard deviations
		passes = 5    // of reweighting
		bulk   = 0.6  // this quantile of the residuals gives their scale,
		normal = 0.84 // and this is its value for a unit Gaussian
	)
	d := len(p.members)
	sample, prior := p.sample(h, weights)
	if sample.Rows < 10*d || sample.Rows < 50 {
		return
	}
	x, residuals := kernel.New[float64](sample.Rows, 1+d), kernel.New[float64](d, sample.Rows)
	trust, sorted := slices.Clone(prior), make([]float64, min(sample.Rows, 300))
	var contrast matrix // gives each member's residual, in its scale, from the members
	offset := make([]float64, d)
	for range passes {
		for i := range x.Rows {
			x.Set(i, 0, math.Sqrt(trust[i]))
			kernel.Scale(x.Row(i)[1:], x.At(i, 0), sample.Row(i))
		}
		sums := kernel.New[float64](1+d, 1+d)
		kernel.GramAdd(sums, 1, x)
		m := momentsOf(sums, 0)
		contrast = invert(m.cov.View(1, 1, d, d), 1e-4)
		kernel.MulTB(residuals, contrast, sample)
		copy(trust, prior)
		for k, c := range p.members {
			row := residuals.Row(k)
			for i := range sorted {
				sorted[i] = row[i*len(row)/len(sorted)]
			}
			offset[k] = quantile(sorted, 0.5)
			for i, r := range sorted {
				sorted[i] = math.Abs(r - offset[k])
			}
			gain := 1 / max(quantile(sorted, bulk)/normal, 10*leastSpread*contrast.At(k, k))
			if bursty(&h.Sensors[owner[c]]) {
				gain = 0
			}
			for i, r := range row {
				if z2 := square((r - offset[k]) * gain); z2 > 4 {
					trust[i] = min(trust[i], prior[i]*square(4/z2))
				}
			}
			kernel.Scale(contrast.Row(k), gain, contrast.Row(k))
			offset[k] *= gain
		}
	}

	culprit, spread := make([]int, len(weights)), make([][blocks]bool, d)
	now, z := make([]float64, d), make([]float64, d)
	for i := range weights {
		gather(now, h.completed(i), p.members)
		kernel.MulVec(z, contrast, now)
		culprit[i] = -1
		worst := float64(gross)
		for k := range z {
			if size := math.Abs(z[k] - offset[k]); size > worst {
				culprit[i], worst = k, size
			}
		}
		if culprit[i] >= 0 {
			spread[culprit[i]][i*blocks/len(weights)] = true
		}
	}
	rare := make([]bool, d)
	for k := range rare {
		rare[k] = stretches(spread[k][:]) <= 4
	}
	for i, k := range culprit {
		if k >= 0 && rare[k] {
			clear(weights[i:min(i+1+lags, len(weights))])
		}
	}
}

// stretches counts the runs of true, or is huge if they cover over a third.
func stretches(marks []bool) int {
	runs, covered := 0, 0
	for i, mark := range marks {
		if mark {
			covered++
			if i == 0 || !marks[i-1] {
				runs++
			}
		}
	}
	if 3*covered > len(marks) {
		return math.MaxInt
	}
	return runs
}

// quantile sorts the values, and returns zero if there are none.
func quantile(values []float64, share float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[min(int(share*float64(len(values))), len(values)-1)]
}
