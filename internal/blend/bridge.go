package blend

import (
	"math"

	"github.com/noether/noether/internal/regime"
)

// A bridge carries what a link leaves unexplained from a channel's readings
// into its gaps. It takes that residual as a slowly fading offset plus noise.
type bridge struct {
	Memory   float64 `json:"memory"`   // rows over which the offset fades by e
	Share    float64 `json:"share"`    // the offset's share of the variance
	Variance float64 `json:"variance"` // of the residual
}

// fitBridge picks the likeliest bridge for residuals at the given rows.
func fitBridge(rows []int, residuals []float64, ordered bool) bridge {
	best := bridge{Memory: 1, Variance: 1}
	if len(rows) < 3 {
		return best
	}
	least := math.Inf(1)
	try := func(b bridge) {
		var offset, doubt, squares, logs float64
		doubt = b.Share
		product, fade := 1.0, math.Exp(-1/b.Memory)
		for i, r := range residuals {
			if i > 0 {
				keep := fade
				for range min(rows[i]-rows[i-1], 8) - 1 {
					keep *= fade
				}
				if rows[i]-rows[i-1] > 8 {
					keep = math.Exp(-float64(rows[i]-rows[i-1]) / b.Memory)
				}
				offset, doubt = keep*offset, keep*keep*(doubt-b.Share)+b.Share
			}
			spread := doubt + 1 - b.Share
			squares += (r - offset) * (r - offset) / spread
			if product *= spread; product < 1e-200 {
				logs, product = logs+math.Log(product), 1
			}
			offset, doubt = offset+doubt/spread*(r-offset), doubt*(1-doubt/spread)
		}
		n := float64(len(residuals))
		b.Variance = squares/n + 1e-12
		if cost := n*math.Log(b.Variance) + logs + math.Log(product); cost < least-2 {
			best, least = b, cost
		}
	}
	try(best)
	for memory := 3.0; ordered && memory < 3000; memory *= 3 {
		for _, share := range []float64{0.2, 0.5, 0.8, 0.95, 0.995} {
			try(bridge{Memory: memory, Share: share})
		}
	}
	return best
}

// surroundings returns the part of a segment whose readings bear on the first
// of some ascending rows, and how many of the rows it serves.
func (b bridge) surroundings(trace []float64, segment regime.Range, rows []int) (near regime.Range, n int) {
	if b.Share == 0 {
		return regime.Range{From: rows[0], To: rows[0] + 1}, 1
	}
	// The noisier the residual, the more readings it takes to tell the offset.
	readings := int(min(100, 2+3*math.Sqrt(b.Memory*(1-b.Share)/b.Share)))
	near = regime.Range{From: rows[0], To: rows[0] + 1}
	for left := readings; left > 0 && near.From > segment.From; near.From-- {
		if !math.IsNaN(trace[near.From-1]) {
			left--
		}
	}
	n = 1
	for left := readings; left > 0 && near.To < segment.To; near.To++ {
		if n < len(rows) && rows[n] == near.To {
			n, left = n+1, readings
		} else if !math.IsNaN(trace[near.To]) {
			left--
		}
	}
	return near, n
}

// smooth replaces an unbroken trace of residuals, NaN in its gaps, by the
// offset's posterior mean, and sets variance to that of a residual about it.
func (b bridge) smooth(trace, variance []float64) {
	keep := math.Exp(-1 / b.Memory)
	offset, doubt := 0.0, b.Share
	for t, r := range trace {
		offset, doubt = keep*offset, keep*keep*(doubt-b.Share)+b.Share
		if !math.IsNaN(r) {
			gain := doubt / (doubt + 1 - b.Share)
			offset, doubt = offset+gain*(r-offset), doubt*(1-gain)
		}
		trace[t], variance[t] = offset, doubt
	}
	for t := len(trace) - 2; t >= 0 && b.Share > 0; t-- {
		ahead := keep*keep*(variance[t]-b.Share) + b.Share
		gain := keep * variance[t] / ahead
		trace[t] += gain * (trace[t+1] - keep*trace[t])
		variance[t] += gain * gain * (variance[t+1] - ahead)
	}
	for t := range variance {
		variance[t] = b.Variance * (variance[t] + 1 - b.Share)
	}
}
