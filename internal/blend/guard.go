package blend

import (
	"math"
)

const (
	zoneRows = 16
	// A zone whose rows are typically this many times as surprising as usual
	// lies outside what was learned.
	novel = 4
)

// A doubt says how the model fares on a channel's readings in a strange zone.
type doubt struct {
	line     float64 // the share of the estimate that goes to a straight line
	variance float64 // of a straight line there
}

// doubts finds the zones where the plant is in a state never seen, such as a
// shutdown. There it tries the regimes and straight lines on the known cells,
// to see which to believe. The result is by zone, then channel, and nil for a
// usual zone.
func (h *hearing) doubts() [][]doubt {
	w, field := h.window, h.fields[chainLength-1]()
	zones := make([][]doubt, (w.Rows()+zoneRows-1)/zoneRows)
	surprise := field.Surprise(w)
	strange := false
	for z := range zones {
		rows, count := surprise[z*zoneRows:min((z+1)*zoneRows, w.Rows())], 0
		for _, s := range rows {
			if s > novel {
				count++
			}
		}
		if 4*count > 3*len(rows) {
			zones[z], strange = make([]doubt, w.Traces.Rows), true
		}
	}
	if !strange {
		return zones
	}
	slope, curvature := field.Pull(w)
	for z, zone := range zones {
		for c := range zone {
			// Means of logarithms, so that the step into the zone decides nothing.
			var byModel, byLine, n float64
			trace := h.Traces.Row(c)
			for t := max(1, (z-2)*zoneRows); t < min((z+3)*zoneRows, w.Rows()-1); t++ {
				off := trace[t] - (trace[t-1]+trace[t+1])/2
				if zones[t/zoneRows] != nil && !math.IsNaN(off) && w.Age[t+1] >= 2 && curvature.At(c, t) > 0 {
					byModel += math.Log(math.Abs(slope.At(c, t)/curvature.At(c, t)) + 1e-6)
					byLine += math.Log(math.Abs(off) + 1e-6)
					n++
				}
			}
			if n >= 4 {
				// A Gaussian's variance is 3.56 times its squared geometric mean size.
				ratio := math.Exp(4 * (byModel - byLine) / n)
				zone[c] = doubt{line: ratio / (1 + ratio), variance: 3.56 * math.Exp(2*byLine/n)}
			}
		}
	}
	return zones
}
