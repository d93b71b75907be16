package sensor

import "math"

// Channels is the number of unit-free values that stand for a reading: none
// for a sensor that never varied, two for an angle, and otherwise one.
func (p *Profile) Channels() int {
	switch {
	case p.Scale == 0:
		return 0
	case p.Turn > 0:
		return 2
	}
	return 1
}

// Encode writes a reading's channels to dst. One unit of a channel is one
// Scale. A missing or wild reading gives NaN.
func (p *Profile) Encode(dst []float64, x float64) {
	if p.Scale == 0 {
		return
	}
	if p.Wild(x) {
		x = math.NaN()
	}
	if p.Turn == 0 {
		dst[0] = (x - p.Centre) / p.Scale
		return
	}
	spread, length := p.circle()
	sin, cos := math.Sincos((x - p.Centre) * 2 * math.Pi / p.Turn)
	dst[0], dst[1] = sin/spread, (cos-length)/spread
}

// Decode is the inverse of Encode.
func (p *Profile) Decode(channels []float64) float64 {
	switch {
	case p.Scale == 0:
		return p.Centre
	case p.Turn == 0:
		return p.Centre + p.Scale*channels[0]
	}
	spread, length := p.circle()
	return p.wrap(p.Centre + math.Atan2(channels[0]*spread, channels[1]*spread+length)*p.Turn/(2*math.Pi))
}

// circle returns the spread of an angle's points on the unit circle, and the
// length of their mean.
func (p *Profile) circle() (spread, length float64) {
	spread = p.Scale * 2 * math.Pi / p.Turn
	return spread, math.Sqrt(max(1-spread*spread, 0))
}

// Observe returns the profile as a further reading leaves it: the range
// covers it, and what it disproves is forgotten. The channels stay the same,
// except that fewer readings are wild.
func (p Profile) Observe(x float64) Profile {
	if p.Count == 0 || math.IsNaN(x) || p.Wild(x) {
		return p
	}
	p.Lowest, p.Highest = min(p.Lowest, x), max(p.Highest, x)
	if p.Floor != nil && !p.Floor.Given && x < p.Floor.Value {
		p.Floor = nil
		if x >= 0 {
			p.Floor = &atZero
		}
	}
	if p.Ceiling != nil && !p.Ceiling.Given && x > p.Ceiling.Value {
		p.Ceiling = nil
	}
	p.Whole = p.Whole && x == math.Round(x)
	if p.Levels != nil && p.nearestLevel(x) != x {
		p.Levels = nil
	}
	return p
}

var atZero Bound

// Clamp brings a value within the sensor's floor and ceiling.
func (p *Profile) Clamp(x float64) float64 {
	if p.Floor != nil {
		x = max(x, p.Floor.Value)
	}
	if p.Ceiling != nil {
		x = min(x, p.Ceiling.Value)
	}
	return x
}

// Possible returns the nearest value that the sensor can take.
func (p *Profile) Possible(x float64) float64 {
	switch {
	case p.Levels != nil:
		x = p.nearestLevel(x)
	case p.Whole:
		x = math.Round(x) + 0 // no negative zero
	}
	if p.Turn > 0 {
		x = p.wrap(x)
	}
	return p.Clamp(x)
}

func (p *Profile) nearestLevel(x float64) float64 {
	best := p.Levels[0]
	for _, level := range p.Levels[1:] {
		if math.Abs(p.Difference(level, x)) < math.Abs(p.Difference(best, x)) {
			best = level
		}
	}
	return best
}

// A Set profiles the sensors of a log, in column order. Their channels lie
// side by side in the same order.
type Set []Profile

// Channels counts the channels of all sensors.
func (s Set) Channels() int {
	n := 0
	for j := range s {
		n += s[j].Channels()
	}
	return n
}

// Owners gives the sensor of each channel.
func (s Set) Owners() []int {
	var owners []int
	for j := range s {
		for range s[j].Channels() {
			owners = append(owners, j)
		}
	}
	return owners
}

// Encode writes the channels of a row of readings to dst.
func (s Set) Encode(dst, row []float64) {
	for j := range s {
		s[j].Encode(dst, row[j])
		dst = dst[s[j].Channels():]
	}
}

// Normal90 is half the 90% interval of a standard normal distribution.
const Normal90 = 1.645

// Interval returns the possible ends of value ± half. Those of an angle are
// not wrapped, so that the lower end stays below the upper.
func (p *Profile) Interval(value, half float64) (low, high float64) {
	if p.Turn > 0 {
		half = min(half, 0.45*p.Turn) // nine tenths of the circle say nothing
		return value - half, value + half
	}
	return p.Possible(value - half), p.Possible(value + half)
}
