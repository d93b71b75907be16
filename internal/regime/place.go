package regime

import (
	"math"
	"math/rand/v2"

	"github.com/noether/noether/internal/kernel"
)

// Place spreads units over the window's rows by k-means and returns their
// first sums. Each call weighs the channels anew at random, so that several
// sets of units cut the same log in different ways.
func (s *Stack) Place(w *Window, units int, random *rand.Rand) Sums {
	var rows []int
	for t, age := range w.Age {
		if int(age) >= s.Span() {
			rows = append(rows, t)
		}
	}
	return s.placeOn(w, rows, units, random)
}

func (s *Stack) placeOn(w *Window, rows []int, units int, random *rand.Rand) Sums {
	random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	rows = rows[:min(len(rows), max(2000, 40*units))]
	arena := kernel.NewArena()
	defer arena.Release()
	a := newAccumulator(arena, s, units, w)
	if len(rows) == 0 {
		return a.finish()
	}

	// A last coordinate of 1 lets one product give x·c - |c|²/2.
	points := kernel.Lend[float32](arena, len(rows), s.Channels+1)
	for c := range s.Channels {
		emphasis := math.Exp(random.NormFloat64() / 2)
		for i, t := range rows {
			points.Set(i, c, float32(emphasis*math.Asinh(w.Traces.At(c, t)/2)))
			points.Set(i, s.Channels, 1)
		}
	}
	for i, k := range kMeans(arena, points, min(units, len(rows))) {
		a.add(k, rows[i], 1)
	}
	return a.finish()
}

// kMeans starts from the first points and returns each point's cluster.
func kMeans(arena *kernel.Arena, points kernel.Matrix[float32], clusters int) []int {
	const passes = 6
	last := points.Cols - 1
	centres := kernel.New[float32](clusters, points.Cols)
	copy(centres.Data, points.Data)
	nearness := kernel.Lend[float32](arena, points.Rows, clusters)
	winners := make([]int, points.Rows)
	for range passes {
		for k := range clusters {
			centre := centres.Row(k)
			kernel.Scale(centre, 1/max(centre[last], 1), centre)
			centre[last] = -kernel.Dot(centre[:last], centre[:last]) / 2
		}
		kernel.MulTB(nearness, points, centres)
		centres.Zero()
		for i := range winners {
			row, best := nearness.Row(i), 0
			for k, x := range row {
				if x > row[best] {
					best = k
				}
			}
			winners[i] = best
			kernel.Axpy(centres.Row(best), 1, points.Row(i))
		}
	}
	return winners
}
