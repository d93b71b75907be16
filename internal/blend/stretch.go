package blend

import (
	"iter"
	"math"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/regime"
)

// Traces hold a value for each channel and row, in that order.
type Traces = regime.Matrix

// A Stretch is a run of rows in unit-free channels.
type Stretch struct {
	Traces regime.Matrix // channel by row; NaN is missing
	Age    []int32       // unbroken rows before each row; the first is 0
	Times  []int64       // Unix nanoseconds; nil if unknown
	// Beyond, if set, holds for each channel the readings that end its gaps
	// before the first row and after the last.
	Beyond [][2]Reading
}

// A Reading lies so many Rows outside a stretch. With none, there is no reading.
type Reading struct {
	Value float64
	Rows  int
}

// Rows is the stretch's length.
func (s Stretch) Rows() int { return len(s.Age) }

// NewTraces returns a channel by row matrix of zeros, whose rows do not start
// a power of two apart and so do not compete for the same cache lines.
func NewTraces(channels, rows int) regime.Matrix {
	stride := (rows+7)/8*8 | 8
	return regime.Matrix{Rows: channels, Cols: rows, Stride: stride, Data: make([]float64, channels*stride)}
}

// pick copies some channels, and shares the rest.
func (s Stretch) pick(channels []int) Stretch {
	traces := NewTraces(len(channels), s.Rows())
	var beyond [][2]Reading
	for i, c := range channels {
		copy(traces.Row(i), s.Traces.Row(c))
		if s.Beyond != nil {
			beyond = append(beyond, s.Beyond[c])
		}
	}
	s.Traces, s.Beyond = traces, beyond
	return s
}

// cut copies some ranges of rows, with a break before each.
func (s Stretch) cut(ranges ...regime.Range) Stretch {
	var out Stretch
	for _, r := range ranges {
		for t := r.From; t < r.To; t++ {
			out.Age = append(out.Age, min(s.Age[t], int32(t-r.From)))
		}
		if s.Times != nil {
			out.Times = append(out.Times, s.Times[r.From:r.To]...)
		}
	}
	out.Traces = NewTraces(s.Traces.Rows, out.Rows())
	at := 0
	for _, r := range ranges {
		n := r.To - r.From
		kernel.Copy(out.Traces.View(0, at, s.Traces.Rows, n), s.Traces.View(0, r.From, s.Traces.Rows, n))
		at += n
	}
	return out
}

// segments yields the unbroken ranges of rows.
func (s Stretch) segments() iter.Seq[regime.Range] {
	return func(yield func(regime.Range) bool) {
		from := 0
		for t := 1; t <= s.Rows(); t++ {
			if t == s.Rows() || s.Age[t] == 0 {
				if !yield(regime.Range{From: from, To: t}) {
					return
				}
				from = t
			}
		}
	}
}

// readings counts a trace's known values.
func readings(trace []float64) int {
	n := 0
	for _, x := range trace {
		if !math.IsNaN(x) {
			n++
		}
	}
	return n
}

// never is the depth of a gap with no reading on either side.
const never = 1e9

// drawLines fills the NaNs of an unbroken trace with straight lines, holding
// the value at either end and using 0 if there is none. It sets each one's
// depth to 2ab/(a+b), for readings a and b rows away: 1 for a lone gap, and
// in proportion to the variance of a random walk pinned at both.
func drawLines(trace, depth []float64, before, after Reading) {
	for from := 0; from < len(trace); from++ {
		if !math.IsNaN(trace[from]) {
			continue
		}
		to := from
		for to < len(trace) && math.IsNaN(trace[to]) {
			to++
		}
		left, right := before, after
		if from > 0 {
			left = Reading{trace[from-1], 1}
		}
		if to < len(trace) {
			right = Reading{trace[to], 1}
		}
		for t := from; t < to; t++ {
			a, b := float64(left.Rows+t-from), float64(right.Rows+to-1-t)
			switch {
			case left.Rows == 0 && right.Rows == 0:
				trace[t], depth[t] = 0, never
			case left.Rows == 0:
				trace[t], depth[t] = right.Value, 2*b
			case right.Rows == 0:
				trace[t], depth[t] = left.Value, 2*a
			default:
				trace[t], depth[t] = (b*left.Value+a*right.Value)/(a+b), 2*a*b/(a+b)
			}
		}
		from = to
	}
}

// lines returns the stretch's traces with straight lines through the gaps,
// and each cell's depth, which is 0 for a reading.
func (s Stretch) lines() (traces, depth regime.Matrix) {
	traces, depth = NewTraces(s.Traces.Rows, s.Rows()), NewTraces(s.Traces.Rows, s.Rows())
	kernel.Copy(traces, s.Traces)
	for r := range s.segments() {
		for c := range traces.Rows {
			var before, after Reading
			if s.Beyond != nil && r.From == 0 {
				before = s.Beyond[c][0]
			}
			if s.Beyond != nil && r.To == s.Rows() {
				after = s.Beyond[c][1]
			}
			drawLines(traces.Row(c)[r.From:r.To], depth.Row(c)[r.From:r.To], before, after)
		}
	}
	return traces, depth
}

// window returns the leading channels as a window whose gaps start on lines.
func (s Stretch) window(channels int, lines regime.Matrix) *regime.Window {
	traces := NewTraces(channels, s.Rows())
	kernel.Copy(traces, s.Traces.View(0, 0, channels, s.Rows()))
	w := regime.NewWindow(traces, s.Age)
	kernel.Copy(traces, lines.View(0, 0, channels, s.Rows()))
	return w
}
