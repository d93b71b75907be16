// Package regime learns local links across sensors and time, and fills gaps
// by relaxing over them.
//
// Each row is stacked with some earlier values. Units compete for the stacked
// vector, and each keeps the Hebbian sums of the vectors it wins. One unit is
// a vector autoregression; many units without lags follow a curved law.
package regime

import (
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
)

// Matrix is the type of all sums and windows.
type Matrix = kernel.Matrix[float64]

// A Window is a stretch of rows, stored as one trace for each channel.
type Window struct {
	Traces Matrix  // channel by row; a gap holds its current estimate
	Age    []int32 // unbroken rows before each row, within the window
	Gaps   Gaps
}

// Gaps numbers the missing cells in row order: those of row t are Start[t] to
// Start[t+1].
type Gaps struct {
	Start   []int32
	Row     []int32
	Channel []int32
}

// Len counts the gaps.
func (g *Gaps) Len() int { return len(g.Row) }

// NewWindow takes the NaN cells of traces as the gaps. It keeps traces and age.
func NewWindow(traces Matrix, age []int32) *Window {
	w := &Window{Traces: traces, Age: age}
	start := make([]int32, traces.Cols+2)
	for c := range traces.Rows {
		for t, x := range traces.Row(c) {
			if math.IsNaN(x) {
				start[t+2]++
			}
		}
	}
	for t := 2; t < len(start); t++ {
		start[t] += start[t-1]
	}
	n := start[len(start)-1]
	w.Gaps = Gaps{start[:traces.Cols+1], make([]int32, n), make([]int32, n)}
	for c := range traces.Rows {
		for t, x := range traces.Row(c) {
			if math.IsNaN(x) {
				i := start[t+1]
				w.Gaps.Row[i], w.Gaps.Channel[i] = int32(t), int32(c)
				start[t+1]++
			}
		}
	}
	return w
}

// Rows is the window's length.
func (w *Window) Rows() int { return w.Traces.Cols }

// Clone copies the values, and shares the rest.
func (w *Window) Clone() *Window {
	c := *w
	c.Traces.Data = slices.Clone(w.Traces.Data)
	return &c
}

// Put sets the gaps to values.
func (w *Window) Put(values []float64) {
	for i, x := range values {
		w.Traces.Set(int(w.Gaps.Channel[i]), int(w.Gaps.Row[i]), x)
	}
}

// Estimates returns what the gaps now hold.
func (w *Window) Estimates() []float64 {
	values := make([]float64, w.Gaps.Len())
	for i := range values {
		values[i] = w.Traces.At(int(w.Gaps.Channel[i]), int(w.Gaps.Row[i]))
	}
	return values
}

// resized returns a slice of n elements with any content, in s if it has room.
func resized[T float64 | int | int32 | entry](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n, n+n/4)
	}
	return s[:n]
}

// Part returns a range of rows as a window of its own, on the same values.
func (w *Window) Part(rows Range) *Window {
	first, last := w.Gaps.Start[rows.From], w.Gaps.Start[rows.To]
	less := func(values []int32, by int32) []int32 {
		values = slices.Clone(values)
		for i := range values {
			values[i] -= by
		}
		return values
	}
	part := &Window{
		Traces: w.Traces.View(0, rows.From, w.Traces.Rows, rows.To-rows.From),
		Age:    slices.Clone(w.Age[rows.From:rows.To]),
		Gaps:   Gaps{less(w.Gaps.Start[rows.From:rows.To+1], first), less(w.Gaps.Row[first:last], int32(rows.From)), w.Gaps.Channel[first:last]},
	}
	for t := range part.Age {
		part.Age[t] = min(part.Age[t], int32(t))
	}
	return part
}

// Only returns a window on the same values, in which just the listed gaps are
// still gaps. The list ascends.
func (w *Window) Only(gaps []int) *Window {
	only := *w
	only.Gaps = Gaps{make([]int32, w.Rows()+1), make([]int32, len(gaps)), make([]int32, len(gaps))}
	for i, gap := range gaps {
		only.Gaps.Row[i], only.Gaps.Channel[i] = w.Gaps.Row[gap], w.Gaps.Channel[gap]
		only.Gaps.Start[w.Gaps.Row[gap]+1]++
	}
	for t := range w.Rows() {
		only.Gaps.Start[t+1] += only.Gaps.Start[t]
	}
	return &only
}
