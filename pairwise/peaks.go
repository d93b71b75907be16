package pairwise

import "math"

const (
	valley    = 0.03 // of the typical support: less than this parts two peaks
	rival     = 0.1  // of the main peak's activity: more than this is a second root
	sharpPeak = 3.0  // in active units: about as narrow as the response to one value
	tail      = 0.05 // of the activity, on either side of an interval
)

// A peak is a run of units with inferred activity. Places run from 0 to 1.
type peak struct {
	from, to             int
	mass, mean, variance float64
}

func (s *sensor) newPeak(belief []float64, from, to int) peak {
	p := peak{from: from, to: to}
	var first, second float64
	for i := from; i < to; i++ {
		p.mass += belief[i]
		first += belief[i] * s.places[i]
		second += belief[i] * s.places[i] * s.places[i]
	}
	p.mean = first / p.mass
	p.variance = max(second/p.mass-p.mean*p.mean, 0)
	return p
}

// findPeaks cuts a belief where the other sensors speak against a unit or the
// sensor never goes. It appends at least one peak, and the heaviest comes first.
func (s *sensor) findPeaks(peaks []peak, belief []float64) []peak {
	support := 0.0
	for i, b := range belief {
		support += b * b / s.prior[i]
	}
	for i := 0; i < len(belief); i++ {
		from := i
		for i < len(belief) && !s.void[i] && belief[i] > valley*support*s.prior[i] {
			i++
		}
		if i > from {
			peaks = append(peaks, s.newPeak(belief, from, i))
			if last := len(peaks) - 1; peaks[last].mass > peaks[0].mass {
				peaks[0], peaks[last] = peaks[last], peaks[0]
			}
		}
	}
	if len(peaks) == 0 {
		peaks = append(peaks, s.newPeak(belief, 0, len(belief)))
	}
	return peaks
}

// decode reads a peak's value. A sharp one is the image of one value, which
// Brent's method recovers. A broad one matches no single value, and its centre
// errs least.
func (s *sensor) decode(belief []float64, p peak, scratch []float64) float64 {
	squares := 0.0
	for _, b := range belief[p.from:p.to] {
		squares += b * b
	}
	if p.mass*p.mass > sharpPeak*squares {
		return s.value(p.mean)
	}
	clear(scratch)
	copy(scratch[p.from:], belief[p.from:p.to])
	return s.population.Decode(scratch)
}

func (s *sensor) span() float64 { return s.population.Preferred().Span() }

func (s *sensor) value(place float64) float64 { return s.population.Preferred()[0] + place*s.span() }

func (s *sensor) place(x float64) float64 { return (x - s.population.Preferred()[0]) / s.span() }

// deviation is the root mean square distance of a peak's activity from x.
func (s *sensor) deviation(p peak, x float64) float64 {
	d := p.mean - s.place(x)
	return math.Sqrt(p.variance+d*d) * s.span()
}

// interval returns the values between which all but two tails of a peak lie.
func (s *sensor) interval(belief []float64, p peak) (lo, hi float64) {
	reach := func(i, step int) float64 {
		left := tail * p.mass
		for belief[i] < left {
			left -= belief[i]
			i += step
		}
		// A unit stands for the values up to halfway to its neighbours.
		outer, inner := s.places[min(max(i-step, 0), len(belief)-1)], s.places[min(max(i+step, 0), len(belief)-1)]
		return s.value((s.places[i] + outer + left/belief[i]*(inner-outer)) / 2)
	}
	return reach(p.from, 1), reach(p.to-1, -1)
}
