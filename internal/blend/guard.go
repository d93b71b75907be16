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

// A doubt holds the variances of errors on a channel's readings in a strange
// zone: of the regimes, and of straight lines at two depths. NaN is unknown.
type doubt struct{ model, lone, block float64 }

// line returns the share of a gap's estimate that goes to a straight line, and
// that line's variance.
func (d doubt) line(depth float64) (share, variance float64) {
	variance = d.lone
	if d.block > d.lone {
		variance *= math.Pow(d.block/d.lone, math.Log(min(depth, 4*classDepths[block]))/math.Log(classDepths[block]))
	}
	if math.IsNaN(d.model+variance) || depth >= never {
		return 0, 0
	}
	return d.model * d.model / (d.model*d.model + variance*variance), variance
}

// doubts are listed by zone, then channel, and are nil for a usual zone.
type doubts [][]doubt

// line is [doubt.line] for a gap of the given channel.
func (d doubts) line(g *gap, channel int) (share, variance float64) {
	if d == nil || channel >= len(d[g.row/zoneRows]) {
		return 0, 0
	}
	return d[g.row/zoneRows][channel].line(g.depth)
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
	sums := make([]logErrors, len(zones))
	for c := range h.panel.Common {
		trace := h.Traces.Row(c)
		// Lines stay within the strange zones, since the step into them is no test.
		from, to := first, min(h.Rows(), first+len(zones)*zoneRows)
		lineError := func(t, depth int) float64 {
			if t-depth < from || t+depth >= to || int(h.Age[t+depth]) < 2*depth {
				return math.NaN()
			}
			return trace[t] - (trace[t-depth]+trace[t+depth])/2
		}
		clear(sums)
		for t := from; t < to; t++ {
			sum := &sums[(t-first)/zoneRows]
			if off, stiffness := lineError(t, 1), curvature.At(c, t-part.From); !math.IsNaN(off) && stiffness > 0 {
				sum.model.add(slope.At(c, t-part.From) / stiffness)
				sum.lone.add(off)
			}
			sum.block.add(lineError(t, int(classDepths[block])))
		}
		for z, zone := range zones {
			var near logErrors
			for _, sum := range sums[max(0, z-2):min(z+3, len(zones))] {
				near = logErrors{near.model.plus(sum.model), near.lone.plus(sum.lone), near.block.plus(sum.block)}
			}
			zone[c] = doubt{near.model.variance(), near.lone.variance(), near.block.variance()}
		}
	}
}

type logErrors struct{ model, lone, block logSum }

// A logSum averages errors by their logarithms, so that no single one decides.
type logSum struct{ sum, count float64 }

func (s *logSum) add(e float64) {
	if !math.IsNaN(e) {
		s.sum, s.count = s.sum+math.Log(math.Abs(e)+1e-6), s.count+1
	}
}

func (s logSum) plus(other logSum) logSum { return logSum{s.sum + other.sum, s.count + other.count} }

// variance is that of a Gaussian with the same geometric mean size, or NaN if
// there were too few errors.
func (s logSum) variance() float64 {
	if s.count < 4 {
		return math.NaN()
	}
	return 3.56 * math.Exp(2*s.sum/s.count)
}
