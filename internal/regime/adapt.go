package regime

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Adapt returns a field that has also learned from the window, in which what
// this one knows counts as at most so many rows, and as fewer the more the
// plant has drifted. It also returns each row's surprise under this field:
// about 1 if usual, and 0 if its context is cut short.
//
// Adapting an adapted field starts afresh from the same earlier knowledge, but
// lets the adapted units compete for the rows.
func (f *Field) Adapt(w *Window, earlierRows float64) (adapted *Field, surprise []float64) {
	surprise = make([]float64, w.Rows())
	sums := f.sum(w, []Range{{0, w.Rows()}}, surprise)
	earlier, share := f.earlier, f.earlierShare
	if earlier == nil {
		drift, least := Drift(surprise), float64(f.stack.Size())*min(1, 1000/float64(w.Rows()))
		earlier, share = f, min(1, max(least, earlierRows/(drift*drift))/f.sums.Weight())
		// The tails have discounted all rows alike, which is not their purpose.
		sums.Add(1/tailWeight(weighingTails, f.stack.Channels, drift*float64(f.stack.Channels))-1, sums)
	}
	sums.Add(share, earlier.sums)
	adapted = NewField(f.stack, sums)
	adapted.earlier, adapted.earlierShare = earlier, share
	return adapted, surprise
}

// Drift is how many times more surprising than usual even the calmer rows are,
// and at least 1.
func Drift(surprise []float64) float64 {
	const tries, leastRows = 200, 40
	var some []float64
	for t := 0; t < len(surprise); t += 1 + len(surprise)/tries {
		if surprise[t] > 0 {
			some = append(some, surprise[t])
		}
	}
	if len(some) < leastRows {
		return 1
	}
	slices.Sort(some)
	return math.Min(max(1, some[len(some)/4]/0.7), 1e4)
}

// Grow returns starting sums for a set that goes on learning from a window. It
// adds units, up to most in all, for the rows that its own cannot explain.
func (f *Field) Grow(w *Window, most int, random *rand.Rand) Sums {
	var novel []int
	for t, weight := range f.Weights(w) {
		if weight > 0 && weight < 0.7 {
			novel = append(novel, t)
		}
	}
	added := min(most-f.Units(), int(float64(f.Units()*len(novel))/min(f.sums.Weight(), float64(w.Rows()))))
	if added < 1 {
		return f.sums
	}
	return slices.Concat(f.sums, f.stack.placeOn(w, novel, added, random))
}
