package som

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// largest bounds the values that are learned from, so that spans stay finite.
const largest = 1e300

// Learn makes a population of at most the given number of units, and at least
// two, from a sample in any order. It reads a few thousand values at most, and
// leaves out NaNs, infinities and rare values far from all others.
//
// A sensor with no more levels than units gets one unit on each level. A
// constant gets a second unit that nothing excites; no values count as zeros.
func Learn(sample []float64, units int) *Population {
	units = max(units, 2)
	sorted := digest(sample, units)
	if levels := slices.Compact(slices.Clone(sorted)); len(levels) <= units {
		if len(levels) == 1 {
			levels = spread(sorted, 2)
		}
		return evenlyTuned(slices.Clone(levels))
	}
	m := newMap(evenlyTuned(spread(sorted, units)))
	for range 4 {
		m.compete(sorted)
		m.cooperate(1, finalRadius)
	}
	return m.Population()
}

// digest returns a sorted subsample that is never empty and has no wild values.
func digest(sample []float64, units int) []float64 {
	usable := 0
	for _, x := range sample {
		if math.Abs(x) <= largest {
			usable++
		}
	}
	if usable == 0 {
		return []float64{0}
	}
	size := min(usable, max(1024, 40*units))
	sorted := make([]float64, 0, size)
	// One value from each of size equal stretches, at a place that varies, so
	// that a periodic signal is not always met at the same phase.
	seen, wanted := 0, 0
	for _, x := range sample {
		if !(math.Abs(x) <= largest) {
			continue
		}
		if seen == wanted {
			sorted = append(sorted, x)
			k := len(sorted)
			from, to := k*usable/size, (k+1)*usable/size
			_, place := math.Modf(float64(k) * math.Phi)
			wanted = from + int(place*float64(to-from))
		}
		seen++
	}
	slices.Sort(sorted)
	if size < 8 {
		return sorted
	}
	rare := 1 + size/200
	bulk := Tents{sorted[rare], sorted[size-1-rare]}
	if bulk.Span() == 0 {
		return sorted
	}
	return slices.DeleteFunc(sorted, func(x float64) bool { return !bulk.Plausible(x) })
}

// spread places units in order over the sorted values, as dense as the square
// root of the values' density. That is close to where a map settles, so it
// needs no ordering phase, and tied values attract no more than one unit.
func spread(sorted []float64, units int) Tents {
	w := make(Tents, units)
	last := len(sorted) - 1
	if sorted[0] == sorted[last] {
		step := max(math.Abs(sorted[0])*1e-12, 1e-100)
		for i := range w {
			w[i] = sorted[0] + float64(i)*step
		}
		return w
	}
	pieces := min(last, 2*units)
	knot := func(k int) float64 { return sorted[k*last/pieces] }
	claims := make([]float64, pieces)
	for k := range claims {
		claims[k] = math.Sqrt(knot(k+1) - knot(k))
	}
	// The gap to a far cluster, such as a shutdown, must not take most units.
	ordinary := floats.Sum(slices.Sorted(slices.Values(claims))[:max(pieces-2, 0)])
	length := make(Tents, pieces+1)
	for k, claim := range claims {
		if ordinary > 0 {
			claim = min(claim, ordinary*max(0.08, 2/float64(units), 4/float64(pieces)))
		}
		length[k+1] = length[k] + claim
	}
	for i := range units - 1 {
		k, fraction := length.Locate(length[pieces]*float64(i)/float64(units-1), Clamp)
		w[i] = knot(k) + fraction*(knot(k+1)-knot(k))
	}
	w[units-1] = sorted[last]
	w.separate()
	return w
}

// evenlyTuned gives each unit a width of half its spacing.
func evenlyTuned(w Tents) *Population {
	widths := make([]float64, len(w))
	for i := range w {
		near, far := w.gaps(i)
		widths[i] = max((near+far)/4, 1e-305)
	}
	return &Population{w, widths}
}
