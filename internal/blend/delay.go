package blend

import (
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/regime"
)

// LongestDelay is the most rows by which one channel is found to trail another.
const LongestDelay = 100

// A Delay says that a channel follows Cause so many Rows later. Rows is
// negative if it comes first.
type Delay struct {
	Channel int `json:"channel"`
	Cause   int `json:"cause"`
	Rows    int `json:"rows"`
}

// findDelays explains the changes between a channel's readings by the changes
// of the inputs over the same rows, shifted. Changes, unlike levels, are not
// fooled by two slow drifts, and they serve a lab value as well as any.
func findDelays(s Stretch, whole regime.Matrix, channel int, inputs []int) []Delay {
	const mostPairs, mostPicks, price, leastGain = 500, 6, 40, 0.1
	reach := min(LongestDelay, s.Rows()/20)
	trace := s.Traces.Row(channel)
	var pairs []regime.Range
	for segment := range s.segments() {
		last := -1
		for t := segment.From + reach; t < segment.To-reach; t++ {
			if math.IsNaN(trace[t]) {
				continue
			}
			if last >= 0 {
				pairs = append(pairs, regime.Range{From: last, To: t})
			}
			last = t
		}
	}
	pairs = thin(pairs, mostPairs)
	if len(pairs) < 20 || reach == 0 || len(inputs) == 0 {
		return nil
	}

	arena := kernel.NewArena()
	defer arena.Release()
	search := delaySearch{arena: arena, whole: whole, pairs: pairs, target: make([]float32, len(pairs))}
	typical := 0.0
	for _, pair := range pairs {
		typical += math.Abs(trace[pair.To]-trace[pair.From]) / float64(len(pairs))
	}
	for i, pair := range pairs {
		// A few large jumps must not settle the matter by coincidence.
		step := trace[pair.To] - trace[pair.From]
		weight := 1 / max(1, math.Abs(step)/(3*typical+1e-12))
		search.weights, search.target[i] = append(search.weights, weight), float32(weight*step)
	}
	inputs = search.shortlist(inputs, reach)
	var delays []Delay
	for _, pick := range choose(search.changes(inputs, reach), search.target, price, mostPicks) {
		if width := 2*reach + 1; pick.Gain > leastGain {
			delays = append(delays, Delay{channel, inputs[pick.Place/width], reach - pick.Place%width})
		}
	}
	return delays
}

// A delaySearch has pairs of rows, and a channel's weighted change over each.
type delaySearch struct {
	arena   *kernel.Arena
	whole   regime.Matrix
	pairs   []regime.Range
	weights []float64
	target  []float32
}

// changes returns, for each pair, every input's weighted change at each shift
// from -reach to reach.
func (d *delaySearch) changes(inputs []int, reach int) kernel.Matrix[float32] {
	width := 2*reach + 1
	changes, change := kernel.Lend[float32](d.arena, len(d.pairs), len(inputs)*width), make([]float64, width)
	for j, input := range inputs {
		for i, pair := range d.pairs {
			kernel.Scale(change, d.weights[i], d.whole.Row(input)[pair.To-reach:][:width])
			kernel.Axpy(change, -d.weights[i], d.whole.Row(input)[pair.From-reach:][:width])
			kernel.Convert(changes.Row(i)[j*width:][:width], change)
		}
	}
	return changes
}

// shortlist keeps, of many inputs, those that explain the target with no
// shift, and those that at some shift best match what is then left.
func (d *delaySearch) shortlist(inputs []int, reach int) []int {
	const unshifted, shifted, price = 3, 5, 20
	if len(inputs) <= unshifted+shifted {
		return inputs
	}
	now, left := d.changes(inputs, 0), slices.Clone(d.target)
	byInput := kernel.Lend[float32](d.arena, now.Cols, now.Rows)
	kernel.Transpose(byInput, now)
	worth := make([]float64, len(inputs))
	picks := choose(now, d.target, price, unshifted)
	for range 5 {
		for _, pick := range picks {
			x := byInput.Row(pick.Place)
			kernel.Axpy(left, -kernel.Dot(left, x)/kernel.Dot(x, x), x)
			worth[pick.Place] = math.Inf(1)
		}
	}
	cross := make([]float64, 2*reach+1)
	for j, input := range inputs {
		clear(cross)
		for i, pair := range d.pairs {
			weight := d.weights[i] * float64(left[i])
			kernel.Axpy(cross, weight, d.whole.Row(input)[pair.To-reach:][:len(cross)])
			kernel.Axpy(cross, -weight, d.whole.Row(input)[pair.From-reach:][:len(cross)])
		}
		worth[j] += max(slices.Max(cross), -slices.Min(cross)) / math.Sqrt(float64(kernel.Dot(byInput.Row(j), byInput.Row(j)))+1e-20)
	}
	least := slices.Sorted(slices.Values(worth))[len(inputs)-unshifted-shifted]
	var kept []int
	for j, input := range inputs {
		if worth[j] >= least {
			kept = append(kept, input)
		}
	}
	return kept
}

// choose picks the columns of candidates that explain target best.
func choose(candidates kernel.Matrix[float32], target []float32, price float64, most int) []regime.Pick {
	rows := float64(candidates.Rows)
	sums, own := make([]float32, candidates.Cols), make([]float32, candidates.Rows)
	means := func(dst []float64) []float64 {
		kernel.Convert(dst, sums)
		kernel.Scale(dst, 1/rows, dst)
		return dst
	}
	for i := range candidates.Rows {
		kernel.MulAddElem(sums, candidates.Row(i), candidates.Row(i))
	}
	variance := means(make([]float64, len(sums)))
	kernel.MulVecT(sums, candidates, target)
	cross := means(make([]float64, len(sums)))
	return regime.Choose(variance, cross, float64(kernel.Dot(target, target))/rows, rows, price, most, func(dst []float64, place int) {
		for i := range own {
			own[i] = candidates.At(i, place)
		}
		kernel.MulVecT(sums, candidates, own)
		means(dst)
	})
}

// thin keeps at most so many items, spread evenly but in step with no cycle.
func thin[T int | regime.Range](items []T, most int) []T {
	if len(items) <= most {
		return items
	}
	kept := make([]T, most)
	for i := range kept {
		from, to := i*len(items)/most, (i+1)*len(items)/most
		_, jitter := math.Modf(float64(i) * math.Phi)
		kept[i] = items[from+int(jitter*float64(to-from))]
	}
	return kept
}
