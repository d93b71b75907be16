package blend

import (
	"math"
	"slices"
)

// A reach says how a channel fares in the middle of gaps of one depth, which
// may be far deeper than the regimes could be tried on.
type reach struct {
	// Line is the weight of a straight line beside the direct link. It is near
	// 1 for a counter or a tank's level, which no other sensor explains.
	Line  float64 `json:"line"`
	Error float64 `json:"error"` // of the two together
}

// Reaches are measured at depths of firstReach, twice that, and so on.
const firstReach = 16

// measureReaches tries lines across ever longer gaps in a trace. It is given
// the rows of its readings, and the direct link's held-out residual at a row.
func measureReaches(trace []float64, known []int, age []int32, residual func(t int) float64) []reach {
	const mostTries, leastTries, deepest = 120, 20, 1 << 13
	var reaches []reach
	for depth := firstReach; depth <= min(deepest, len(trace)/4); depth *= 2 {
		var line, own, ends []float64
		for _, t := range thin(known, mostTries) {
			before, _ := slices.BinarySearch(known, t-depth+1)
			after, _ := slices.BinarySearch(known, t+depth)
			if before == 0 || after == len(known) {
				continue
			}
			a, b := known[before-1], known[after]
			if int(age[b]) < b-a {
				continue
			}
			share := float64(t-a) / float64(b-a)
			line = append(line, trace[t]-(1-share)*trace[a]-share*trace[b])
			own, ends = append(own, residual(t)), append(ends, (1-share)*residual(a)+share*residual(b))
		}
		if len(line) < leastTries {
			break
		}
		// Bridge the link as well as can be, then weigh the line against it.
		_, linked := mix(own, ends)
		for i := range line {
			line[i] = linked[i] - line[i]
		}
		weight, left := mix(linked, line)
		squares := 0.0
		for _, e := range left {
			squares += e * e
		}
		reaches = append(reaches, reach{weight, math.Sqrt(squares / float64(len(left)))})
	}
	return reaches
}

// mix returns the w in [0, 1] that makes y - w·x least, and that difference.
func mix(y, x []float64) (w float64, left []float64) {
	var xy, xx float64
	for i := range x {
		xy, xx = xy+x[i]*y[i], xx+x[i]*x[i]
	}
	w = max(0, min(xy/(xx+1e-300), 1))
	for i := range x {
		left = append(left, y[i]-w*x[i])
	}
	return w, left
}

// reachAt interpolates the measured reaches. Beyond the last, errors are taken
// to grow as those of a random walk do.
func (d *direct) reachAt(depth float64) reach {
	if len(d.Reaches) == 0 || depth >= never {
		return reach{}
	}
	level, last := max(0, math.Log2(depth/firstReach)), len(d.Reaches)-1
	if level >= float64(last) {
		r, growth := d.Reaches[last], math.Exp2(level-float64(last))
		return reach{r.Line / (r.Line + (1-r.Line)*growth), r.Error * math.Sqrt(growth)}
	}
	whole, share := math.Modf(level)
	a, b := d.Reaches[int(whole)], d.Reaches[int(whole)+1]
	return reach{a.Line + share*(b.Line-a.Line), a.Error + share*(b.Error-a.Error)}
}
