package blend

import (
	"time"

	"github.com/noether/noether/internal/regime"
)

// A cue is one input of a direct link: a channel's mean over Width rows that
// end Lag rows back, or else the phase of the clock within Cycle.
type cue struct {
	Channel int           `json:"channel"`
	Lag     int           `json:"lag,omitempty"`
	Width   int           `json:"width,omitempty"`
	Cycle   time.Duration `json:"cycle,omitempty"`
}

// A cueReader reads cues from traces without gaps, never across a break.
type cueReader struct {
	whole    regime.Matrix
	totals   regime.Matrix // running sums, one row longer
	from, to []int32       // each row's segment
	times    []int64
}

func newCueReader(s Stretch, whole regime.Matrix) *cueReader {
	r := &cueReader{whole, NewTraces(whole.Rows, s.Rows()+1), make([]int32, s.Rows()), make([]int32, s.Rows()), s.Times}
	for c := range whole.Rows {
		totals, sum := r.totals.Row(c), 0.0
		for t, x := range whole.Row(c) {
			sum += x
			totals[t+1] = sum
		}
	}
	for segment := range s.segments() {
		for t := segment.From; t < segment.To; t++ {
			r.from[t], r.to[t] = int32(segment.From), int32(segment.To)
		}
	}
	return r
}

func (r *cueReader) segment(t int) regime.Range {
	return regime.Range{From: int(r.from[t]), To: int(r.to[t])}
}

// read writes the cues' values at row t to dst.
func (r *cueReader) read(dst []float64, cues []cue, t int) {
	from, to := int(r.from[t]), int(r.to[t])
	for i := range cues {
		c := &cues[i]
		last := max(from, min(t-c.Lag, to-1))
		switch {
		case c.Cycle > 0 && r.times == nil:
			dst[i] = 0
		case c.Cycle > 0:
			cycle := int64(c.Cycle)
			dst[i] = float64((r.times[t]%cycle+cycle)%cycle) / float64(cycle)
		case c.Width > 1:
			first := max(from, last+1-c.Width)
			dst[i] = (r.totals.At(c.Channel, last+1) - r.totals.At(c.Channel, first)) / float64(last+1-first)
		default:
			dst[i] = r.whole.At(c.Channel, last)
		}
	}
}
