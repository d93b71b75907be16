package blend

import (
	"math"

	"github.com/noether/noether/internal/regime"
)

// A leap is a short gap between readings that lie far apart.
type leap struct {
	gap         int
	side, reach float64 // the reading that the rest of the row sides with, and what is near it
}

// nearSide is the share of a leap within which a value belongs to one side.
const nearSide = 0.15

// settleLeaps mends the gaps at which the plant changes at a stroke, as when it
// trips. The regimes across time know no leaps, and put such a gap half way or
// on the wrong side, where the regimes within the row do not.
func (h *hearing) settleLeaps(out Estimates) {
	leaps := h.leaps()
	if len(leaps) == 0 {
		return
	}
	places := make([]int, len(leaps))
	for i, l := range leaps {
		places[i] = int(h.inWindow[l.gap])
	}
	w := h.window.Only(places)
	h.atlas().Infer(w, regime.Options{})
	for i, byRow := range w.Estimates() {
		l, g := leaps[i], &h.gaps[leaps[i].gap]
		cell := &out.Values.Row(h.panel.Channels[h.panel.Answers[g.answer].Channel])[g.row]
		if math.Abs(byRow-l.side) < l.reach && math.Abs(*cell-l.side) > l.reach {
			*cell = byRow
		}
	}
}

// leaps lists the gaps whose channel leaps together with others, all of which
// are on the same side of it in the gap's row.
func (h *hearing) leaps() (found []leap) {
	const nearRows, usualSteps, deviations = 3, 12, 1.5
	usual := map[int]float64{}
	leapsBy := func(c, before, after int) float64 {
		trace := h.Traces.Row(c)
		size := trace[after] - trace[before]
		if !(math.Abs(size) > deviations) {
			return 0
		}
		if _, ok := usual[c]; !ok {
			usual[c] = usualStep(trace)
		}
		if usual[c] == 0 || math.Abs(size) < usualSteps*usual[c] {
			return 0
		}
		return size
	}
	for i := range h.inWindow {
		c, t := h.panel.Answers[h.gaps[i].answer].Channel, int(h.gaps[i].row)
		trace, before, after := h.Traces.Row(c), t, t
		for before > 0 && t-before < nearRows && math.IsNaN(trace[before]) {
			before--
		}
		for after < len(trace)-1 && after-t < nearRows && math.IsNaN(trace[after]) {
			after++
		}
		size := leapsBy(c, before, after)
		if size == 0 || int(h.Age[after]) < after-before {
			continue
		}
		least, most := math.Inf(1), math.Inf(-1) // of the way that the others have gone
		for other := range h.panel.Common {
			if whole := leapsBy(other, before, after); whole != 0 && !math.IsNaN(h.Traces.At(other, t)) {
				share := (h.Traces.At(other, t) - h.Traces.At(other, before)) / whole
				least, most = min(least, share), max(most, share)
			}
		}
		for side, row := range [2]int{before, after} {
			if math.Abs(least-float64(side)) < nearSide && math.Abs(most-float64(side)) < nearSide {
				found = append(found, leap{i, trace[row], nearSide * math.Abs(size)})
			}
		}
	}
	return found
}
