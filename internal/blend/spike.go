package blend

import (
	"math"
	"slices"
)

// dropSpikes turns the lone spikes of an ordered stretch into gaps. Such a
// reading leaps far from the two around it, which agree, and nothing else leaps
// near it. Left in, it would spoil the gaps around it.
func (s Stretch) dropSpikes() {
	const nearRows, leap, spike = 3, 3, 6 // the last two in usual steps
	type cell struct{ channel, row int }
	var spikes []cell
	leaps := make([]int, s.Rows())
	for c := range s.Traces.Rows {
		trace := s.Traces.Row(c)
		usual := usualStep(trace)
		if usual == 0 {
			continue // it mostly stands still, so leaps are all it has to say
		}
		before, at := -1, -1
		for after, x := range trace {
			if math.IsNaN(x) {
				continue
			}
			if at >= 0 && math.Abs(x-trace[at]) > leap*usual && after-at <= nearRows {
				leaps[after]++
				if before >= 0 && at-before <= nearRows && int(s.Age[after]) >= after-before {
					height := min(math.Abs(trace[at]-trace[before]), math.Abs(trace[at]-x))
					if height > spike*usual && height > 3*math.Abs(x-trace[before]) {
						spikes = append(spikes, cell{c, at})
					}
				}
			}
			before, at = at, after
		}
	}
	for _, found := range spikes {
		count := 0
		for _, n := range leaps[max(0, found.row-nearRows):min(len(leaps), found.row+nearRows+1)] {
			count += n
		}
		if count == 2 {
			s.Traces.Set(found.channel, found.row, math.NaN())
		}
	}
}

// usualStep is the size that nine in ten steps between neighbouring readings
// stay within, or zero if there are few or half of them are zero.
func usualStep(trace []float64) float64 {
	const tries, least = 400, 30
	var steps []float64
	for t := 1; t < len(trace); t += 1 + len(trace)/tries {
		if step := math.Abs(trace[t] - trace[t-1]); !math.IsNaN(step) {
			steps = append(steps, step)
		}
	}
	slices.Sort(steps)
	if len(steps) < least || steps[len(steps)/2] == 0 {
		return 0
	}
	return steps[len(steps)*9/10]
}
