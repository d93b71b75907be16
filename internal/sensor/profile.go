// Package sensor finds out what one sensor is like: its scale, its floor and
// ceiling, the values it can take, whether it is an angle, and which readings
// are wild. It maps readings to unit-free channels, which the learners see,
// and maps their estimates back to values that are physically possible.
package sensor

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A Profile describes one sensor in its own unit.
type Profile struct {
	Count   int     `json:"count"`  // readings seen, wild ones aside
	Centre  float64 `json:"centre"` // mean, on the circle for an angle
	Scale   float64 `json:"scale"`  // standard deviation; zero for a constant
	Lowest  float64 `json:"lowest"`
	Highest float64 `json:"highest"`

	Floor   *Bound `json:"floor,omitempty"`
	Ceiling *Bound `json:"ceiling,omitempty"`

	// Turn is a full circle if the sensor is an angle, whose readings then
	// lie in [Origin, Origin+Turn].
	Turn   float64 `json:"turn,omitempty"`
	Origin float64 `json:"origin,omitempty"`

	Levels   []float64 `json:"levels,omitempty"` // the only values it takes, ascending
	Whole    bool      `json:"whole,omitempty"`  // it reads whole numbers
	Decimals int       `json:"decimals"`         // that its readings need
	Rest     *float64  `json:"rest,omitempty"`   // where it mostly stays, as rain at zero
}

// A Bound is a value that a sensor cannot pass.
type Bound struct {
	Value float64 `json:"value"`
	Given bool    `json:"given,omitempty"` // by the user, so no reading overrules it
}

// Hints overrule what [Describe] would find.
type Hints struct {
	// Range, if set, holds the floor and the ceiling; an infinite end is open.
	Range *[2]float64
	// Turn is positive for an angle with that full circle, [AnyTurn] for an
	// angle in an unknown unit, and [NoTurn] for what is not an angle.
	Turn float64
}

// Special values of [Hints.Turn].
const (
	NoTurn  = -1
	AnyTurn = -2
)

const (
	// A reading is wild if it lies this many spans outside the others.
	wildSpans = 5
	// Fewer readings than this are no evidence of bounds, levels or rest.
	enoughReadings = 20
	mostLevels     = 5
	mostCodes      = 12
	restingShare   = 0.3
)

// Describe profiles a sensor from its readings in row order. Those that are
// not finite are missing.
func Describe(readings []float64, hints Hints) Profile {
	sorted := slices.DeleteFunc(slices.Clone(readings), func(x float64) bool { return !(math.Abs(x) <= Largest) })
	slices.Sort(sorted)
	sorted = tame(sorted)
	p := Profile{Count: len(sorted)}
	if p.Count == 0 {
		return p
	}
	p.Lowest, p.Highest = sorted[0], sorted[p.Count-1]
	p.Centre = p.Lowest
	if p.Highest > p.Lowest {
		p.Centre, p.Scale = stat.PopMeanStdDev(sorted, nil)
	}
	p.findValues(sorted)
	p.findAngle(readings, sorted, hints.Turn)
	p.findCodes(sorted)
	switch {
	case hints.Range != nil:
		p.Floor, p.Ceiling = given(hints.Range[0]), given(hints.Range[1])
	case p.Turn == 0:
		p.findBounds(sorted)
	}
	return p
}

// Largest is the size above which a reading is wild in any case: its square
// could not be summed.
const Largest = 1e140

func given(value float64) *Bound {
	if math.IsInf(value, 0) {
		return nil
	}
	return &Bound{value, true}
}

// tame drops the few readings that lie far outside all the others.
func tame(sorted []float64) []float64 {
	n := len(sorted)
	if n < 8 {
		return sorted
	}
	few := 1 + n/500
	low, high := sorted[few], sorted[n-1-few]
	if low == high {
		return sorted // nearly constant: the exceptions are all it has to say
	}
	// Walk outwards, so that a long tail stays while a detached reading goes.
	first, last := few, n-1-few
	for first > 0 && sorted[first]-sorted[first-1] <= wildSpans*(high-sorted[first]) {
		first--
	}
	for last < n-1 && sorted[last+1]-sorted[last] <= wildSpans*(sorted[last]-low) {
		last++
	}
	return sorted[first : last+1]
}

// findValues looks for whole numbers, a few levels, and a resting value.
func (p *Profile) findValues(sorted []float64) {
	p.Whole = !slices.ContainsFunc(sorted, func(x float64) bool { return x != math.Round(x) })
	levels := slices.Compact(slices.Clone(sorted))
	p.Decimals = decimals(levels, cmp.Or(p.Scale, math.Abs(p.Centre)))
	if len(levels) > 1 && len(levels) <= mostLevels && len(sorted) >= enoughReadings {
		p.Levels = slices.Clone(levels)
		return
	}
	for _, rest := range []float64{0, p.Lowest} {
		if len(levels) > 1 && len(sorted) >= enoughReadings && share(sorted, rest) >= restingShare {
			p.Rest = &rest
			return
		}
	}
}

// findCodes takes for levels a few whole numbers that all recur and leave out
// most of those between them, as status codes do.
func (p *Profile) findCodes(sorted []float64) {
	if !p.Whole || p.Levels != nil || p.Turn > 0 {
		return
	}
	codes := slices.Compact(slices.Clone(sorted))
	n := len(codes)
	if n < 2 || n > mostCodes || p.Count < enoughReadings*n || p.Highest-p.Lowest < float64(2*n) {
		return
	}
	if !slices.ContainsFunc(codes, func(x float64) bool { return share(sorted, x)*float64(p.Count) < 1.5 }) {
		p.Levels = slices.Clone(codes)
	}
}

// decimals returns the fewest that spell the values to a millionth of scale.
func decimals(values []float64, scale float64) int {
	n, power := 0, 1.0
	for _, x := range values {
		for math.Abs(x-math.Round(x*power)/power) > max(1e-6*scale, 1e-15*math.Abs(x)) && n < 300 {
			n++
			power = math.Pow10(n)
		}
	}
	return n
}

// findBounds takes as evident a value at which readings pile up, and a zero
// that readings come near but never cross.
func (p *Profile) findBounds(sorted []float64) {
	if p.Scale == 0 {
		return
	}
	span := p.Highest - p.Lowest
	piled := func(end, inner float64) bool {
		at := share(sorted, end)
		return p.Count >= enoughReadings && at*float64(p.Count) >= 4 && at > 2*share(sorted, inner)
	}
	above := sorted[rank(sorted, math.Nextafter(p.Lowest, math.Inf(1)))]
	below := sorted[rank(sorted, p.Highest)-1]
	switch {
	case piled(p.Lowest, above):
		p.Floor = &Bound{Value: p.Lowest}
	case p.Lowest >= 0 && p.Lowest < span:
		p.Floor = &Bound{Value: 0}
	}
	switch {
	case piled(p.Highest, below):
		p.Ceiling = &Bound{Value: p.Highest}
	case p.Highest <= 0 && -p.Highest < span:
		p.Ceiling = &Bound{Value: 0}
	}
}

// rank counts the values below x.
func rank(sorted []float64, x float64) int {
	i, _ := slices.BinarySearch(sorted, x)
	return i
}

// share is the fraction of values that equal x.
func share(sorted []float64, x float64) float64 {
	return float64(rank(sorted, math.Nextafter(x, math.Inf(1)))-rank(sorted, x)) / float64(len(sorted))
}

// Wild reports whether a reading lies so far outside those seen that no
// relation can be trusted to hold for it.
func (p *Profile) Wild(x float64) bool {
	reach := wildSpans * (p.Highest - p.Lowest)
	if p.Turn > 0 {
		return math.Abs(x-p.Origin) > wildSpans*p.Turn
	}
	return x < p.Lowest-reach || x > p.Highest+reach
}

// Valid checks a stored profile.
func (p *Profile) Valid() bool {
	return p.Count >= 0 && p.Scale >= 0 && p.Lowest <= p.Highest && p.Turn >= 0 &&
		(p.Levels == nil || len(p.Levels) > 0) && (p.Rest == nil || p.Channels() == 1)
}
