package regime

import (
	"math"

	"github.com/noether/noether/internal/kernel"
)

// Sums holds each unit's Hebbian sum Σ w·z·zᵀ over stacked vectors z. Since z
// starts with 1, the first row has the unit's weight and its sum of z.
type Sums []Matrix

// NewSums returns empty sums for vectors of the given size.
func NewSums(units, size int) Sums {
	s := make(Sums, units)
	for k := range s {
		s[k] = kernel.New[float64](size, size)
	}
	return s
}

// Add adds factor times other, which may be nil.
func (s Sums) Add(factor float64, other Sums) {
	for k := range other {
		kernel.Axpy(s[k].Data, factor, other[k].Data)
	}
}

// Scaled returns a copy times factor.
func (s Sums) Scaled(factor float64) Sums {
	c := NewSums(len(s), s[0].Rows)
	c.Add(factor, s)
	return c
}

// Weight is about the number of rows summed.
func (s Sums) Weight() float64 {
	total := 0.0
	for _, unit := range s {
		total += unit.Data[0]
	}
	return total
}

// Pooled merges all units into one.
func (s Sums) Pooled() Sums {
	pooled := NewSums(1, s[0].Rows)
	for k := range s {
		pooled.Add(1, s[k:k+1])
	}
	return pooled
}

// scatter returns a unit's sum about its own mean. Its first row and column
// are zero.
func scatter(sum Matrix) Matrix {
	out := kernel.New[float64](sum.Rows, sum.Cols)
	weight := sum.Data[0]
	if weight < leastWeight {
		return out
	}
	copy(out.Data, sum.Data)
	for i := range sum.Rows {
		kernel.Axpy(out.Row(i), -sum.Data[i]/weight, sum.Row(0))
	}
	return out
}

// A unit with less weight than this is taken to be empty.
const leastWeight = 1e-3

const batchRows = 128

// An accumulator gathers weighted rows for each unit, and adds them to the
// sums a batch at a time.
type accumulator struct {
	sums    Sums
	data    []float64
	offsets []int
	batches []Matrix
}

func newAccumulator(arena *kernel.Arena, stack *Stack, units int, w *Window) *accumulator {
	a := &accumulator{NewSums(units, stack.Size()), w.Traces.Data, stack.offsets(w), make([]Matrix, units)}
	for k := range a.batches {
		a.batches[k] = kernel.Lend[float64](arena, batchRows, stack.Size())
		a.batches[k].Rows = 0
	}
	return a
}

func (a *accumulator) add(unit, t int, weight float64) {
	batch := &a.batches[unit]
	batch.Rows++
	row, root := batch.Row(batch.Rows-1), math.Sqrt(weight)
	row[0] = root
	row = row[1:][:len(a.offsets)]
	for i, offset := range a.offsets {
		row[i] = root * a.data[offset+t]
	}
	if batch.Rows == batchRows {
		a.flush(unit)
	}
}

func (a *accumulator) flush(unit int) {
	if a.batches[unit].Rows > 0 {
		kernel.GramAdd(a.sums[unit], 1, a.batches[unit])
		a.batches[unit].Rows = 0
	}
}

func (a *accumulator) finish() Sums {
	for k := range a.batches {
		a.flush(k)
	}
	return a.sums
}

// A Range is the rows From up to, but without, To.
type Range struct{ From, To int }

// Sum returns the sums of a single unit that takes every row in the range whose
// context is whole. Nil weights are all 1.
func (s *Stack) Sum(w *Window, rows Range, weights []float64) Sums {
	arena := kernel.NewArena()
	defer arena.Release()
	a := newAccumulator(arena, s, 1, w)
	for t := rows.From; t < rows.To; t++ {
		switch {
		case int(w.Age[t]) < s.Span():
		case weights == nil:
			a.add(0, t, 1)
		default:
			a.add(0, t, weights[t])
		}
	}
	return a.finish()
}
