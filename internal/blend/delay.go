package blend

import (
	"math"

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

	width := 2*reach + 1
	changes, target := kernel.New[float32](len(pairs), len(inputs)*width), make([]float32, len(pairs))
	change, typical := make([]float64, width), 0.0
	for _, pair := range pairs {
		typical += math.Abs(trace[pair.To]-trace[pair.From]) / float64(len(pairs))
	}
	for i, pair := range pairs {
		// A few large jumps must not settle the matter by coincidence.
		step := trace[pair.To] - trace[pair.From]
		weight := 1 / max(1, math.Abs(step)/(3*typical+1e-12))
		target[i] = float32(weight * step)
		for j, input := range inputs {
			kernel.Scale(change, weight, whole.Row(input)[pair.To-reach:][:width])
			kernel.Axpy(change, -weight, whole.Row(input)[pair.From-reach:][:width])
			kernel.Convert(changes.Row(i)[j*width:][:width], change)
		}
	}
	var delays []Delay
	for _, pick := range choose(changes, target, price, mostPicks) {
		if rows := reach - pick.Place%width; pick.Gain > leastGain {
			delays = append(delays, Delay{channel, inputs[pick.Place/width], rows})
		}
	}
	return delays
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
