package pairwise

import (
	"gonum.org/v1/gonum/floats"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/som"
)

// A trace is a running mean x̄ ← (1-β) x̄ + β x of sparse activities (eq. 7) or
// of their products (eq. 6), with β = 2/k at row k but at least 1/memory.
// Instead of shrinking every sum at each row, it adds with a growing gain.
//
// A link's trace is two matrices, each of half of the rows, so that one can
// judge how far the other is to be believed.
type trace struct {
	sums       []float64
	seen, gain float64
}

// An average is a trace at rest, scaled to sum to 1 unless it has seen nothing.
type average struct {
	values []float32
	seen   float64
}

func newTrace(size int) trace { return trace{sums: make([]float64, size), gain: 1} }

func leastRate(memory int) float64 {
	if memory == 0 {
		return 0
	}
	return 1 / float64(memory)
}

// next returns the weight of one more row.
func (t *trace) next(floor float64) float64 {
	if t.gain > 1e100 {
		floats.Scale(1/t.gain, t.sums)
		t.gain = 1
	}
	t.seen++
	t.gain *= 1 + max(1/t.seen, floor)
	return t.gain
}

// discount makes the rows so far count as one pass instead of several.
func (t *trace) discount(passes int) {
	t.seen /= float64(passes)
	t.gain *= float64(passes)
}

func silent(a *som.Activity) bool { return a.Levels[0] == 0 }

func (t *trace) add(batch []som.Activity, memory int) {
	floor := leastRate(memory)
	for r := range batch {
		if a := &batch[r]; !silent(a) {
			addActivity(t.sums[a.First:], t.next(floor), a)
		}
	}
}

func (t *trace) addPairs(as, bs []som.Activity, halves []uint8, units, memory int) {
	floor := leastRate(memory)
	for r, half := range halves {
		a, b := &as[r], &bs[r]
		if silent(a) || silent(b) {
			continue
		}
		gain, corner := t.next(floor), (int(half)*units+a.First)*units+b.First
		for i, level := range a.Levels {
			addActivity(t.sums[corner+i*units:], gain*level, b)
		}
	}
}

func addActivity(sums []float64, weight float64, a *som.Activity) {
	sums = sums[:som.Active]
	for k := range sums {
		sums[k] += weight * a.Levels[k]
	}
}

func (t *trace) snapshot() average {
	a := average{make([]float32, len(t.sums)), t.seen}
	total := floats.Sum(t.sums)
	for i, sum := range t.sums {
		if sum > 1e-15*total { // smaller ones would turn into slow subnormal numbers
			a.values[i] = float32(sum / total)
		}
	}
	return a
}

func (a average) resume(memory int) trace {
	t := newTrace(len(a.values))
	kernel.Convert(t.sums, a.values)
	t.seen, t.gain = a.seen, max(2/(a.seen+1), leastRate(memory))
	return t
}

// A transfer carries sums over to a population whose units were spread afresh.
type transfer struct{ from, to som.Tents }

// apply re-indexes the axis of sums that has the given stride. A nil transfer does nothing.
func (c *transfer) apply(sums []float64, stride int) {
	if c == nil {
		return
	}
	moved := make([]float64, len(sums))
	for at, sum := range sums {
		old := at / stride % len(c.from)
		i, fraction := c.to.Locate(c.from[old], som.Clamp)
		moved[at+(i-old)*stride] += (1 - fraction) * sum
		moved[at+(i+1-old)*stride] += fraction * sum
	}
	copy(sums, moved)
}
