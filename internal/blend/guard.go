package blend

import (
	"math"
	"slices"

	"github.com/noether/noether/internal/regime"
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

// doubts are listed by zone, then channel, and are nil for a usual zone.
type doubts [][]doubt

func (d doubts) at(g *gap) []doubt {
	if d == nil {
		return nil
	}
	return d[g.row/zoneRows]
}

// doubts finds the zones where the plant is in a state never seen, such as a
// shutdown. There it tries the regimes and straight lines on the known cells,
// to see which to believe.
func (h *hearing) doubts() doubts {
	var shares []float64 // of strange rows
	for rows := range slices.Chunk(h.surprise, zoneRows) {
		count := 0
		for _, s := range rows {
			if s > novel {
				count++
			}
		}
		shares = append(shares, float64(count)/float64(len(rows)))
	}
	if shares == nil {
		return nil
	}
	zones := make(doubts, len(shares))
	for z, share := range shares {
		if share > 0.25 && slices.Max(shares[max(0, z-1):min(len(shares), z+2)]) > 0.75 {
			zones[z] = make([]doubt, h.panel.Common)
		}
	}
	for from := 0; from < len(zones); from++ {
		to := from
		for to < len(zones) && zones[to] != nil {
			to++
		}
		if to > from {
			h.weighLines(zones[from:to], from*zoneRows)
		}
		from = to
	}
	return zones
}

// weighLines fills in a run of strange zones that starts at the given row.
func (h *hearing) weighLines(zones [][]doubt, first int) {
	const context = 4 // rows, enough for the last set of the chain
	part := regime.Range{From: max(0, first-context), To: min(h.Rows(), first+len(zones)*zoneRows+context)}
	slope, curvature := h.judge.Pull(h.window.Part(part))
	for z, zone := range zones {
		from, to := first+max(0, z-2)*zoneRows, first+min(z+3, len(zones))*zoneRows
		for c := range zone {
			// Means of logarithms, so that the step into the zone decides nothing.
			var byModel, byLine, n float64
			trace := h.Traces.Row(c)
			for t := max(1, from); t < min(to, h.Rows()-1); t++ {
				off, stiffness := trace[t]-(trace[t-1]+trace[t+1])/2, curvature.At(c, t-part.From)
				if !math.IsNaN(off) && h.Age[t+1] >= 2 && stiffness > 0 {
					byModel += math.Log(math.Abs(slope.At(c, t-part.From)/stiffness) + 1e-6)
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
}
