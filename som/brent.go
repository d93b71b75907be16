package som

import "math"

// minimise finds a minimum of f on [0, 1] by Brent's method: a parabola through
// the three best points where that makes progress, a golden section otherwise.
func minimise(f func(float64) float64, start float64) float64 {
	const (
		golden    = 0.3819660112501051
		tolerance = 1e-3
	)
	type point struct{ x, y float64 }
	best := point{start, f(start)}
	second, third := best, best
	lo, hi := 0.0, 1.0
	var step, earlier float64
	for max(best.x-lo, hi-best.x) > 2*tolerance {
		r := (best.x - second.x) * (best.y - third.y)
		q := (best.x - third.x) * (best.y - second.y)
		vertex := ((best.x-second.x)*r - (best.x-third.x)*q) / (2 * (q - r))
		larger := hi - best.x
		if best.x-lo > larger {
			larger = lo - best.x
		}
		if x := best.x + vertex; math.Abs(vertex) < math.Abs(earlier)/2 && x > lo && x < hi {
			earlier, step = step, vertex
		} else {
			earlier, step = larger, golden*larger
		}
		if math.Abs(step) < tolerance {
			step = math.Copysign(tolerance, larger)
		}
		next := point{best.x + step, f(best.x + step)}
		worse := next
		switch {
		case next.y < best.y:
			worse = best
			best, second, third = next, best, second
		case next.y <= second.y || second == best:
			second, third = next, second
		case next.y <= third.y || third == best || third == second:
			third = next
		}
		if worse.x < best.x {
			lo = worse.x
		} else {
			hi = worse.x
		}
	}
	return best.x
}
