package som

import (
	"errors"
	"fmt"
	"math"
)

// Tents are preferred values read with triangular tuning curves: a value
// excites only the two units around it. There are at least two, in strictly
// ascending order.
type Tents []float64

// Ends says how a value beyond the outermost units is encoded.
type Ends int

// The two ways to treat a value beyond the outermost units.
const (
	Extrapolate Ends = iota // the fraction leaves [0, 1]
	Clamp                   // the value counts as that of the outermost unit
)

// wildSpans is how many times its own span a value must lie outside a
// population before it is taken for a glitch.
const wildSpans = 3

// Locate encodes x: unit i has activity 1-fraction and unit i+1 has fraction.
// A NaN gives a valid index and a NaN fraction.
func (t Tents) Locate(x float64, ends Ends) (i int, fraction float64) {
	i = t.below(x)
	fraction = (x - t[i]) / (t[i+1] - t[i])
	if ends == Clamp {
		fraction = min(max(fraction, 0), 1)
	}
	return i, fraction
}

// below returns the last unit at or below x, kept within [0, len(t)-2].
// Readings are too irregular for branch prediction, hence the arithmetic.
func (t Tents) below(x float64) int {
	i := 0
	for n := len(t) - 1; n > 1; {
		half, passed := n>>1, 0
		if t[i+half] <= x {
			passed = 1
		}
		i += half & -passed
		n -= half
	}
	return i
}

// Span is the distance between the outermost units.
func (t Tents) Span() float64 { return t[len(t)-1] - t[0] }

// Plausible reports whether x is a number within three spans of the units.
func (t Tents) Plausible(x float64) bool {
	reach := wildSpans * t.Span()
	return x >= t[0]-reach && x <= t[len(t)-1]+reach
}

// Validate checks values that come from outside, such as a stored model.
func (t Tents) Validate() error {
	if len(t) < 2 {
		return fmt.Errorf("a population needs at least 2 units, not %d", len(t))
	}
	for i := 1; i < len(t); i++ {
		if !(t[i] > t[i-1]) {
			return fmt.Errorf("preferred values must ascend, but unit %d has %g after %g", i, t[i], t[i-1])
		}
	}
	if math.IsInf(t.Span(), 0) {
		return errors.New("preferred values must be finite")
	}
	return nil
}

// gaps returns the distances from unit i to its nearer and its farther neighbour.
func (t Tents) gaps(i int) (near, far float64) {
	left, right := max(i, 1), min(i+1, len(t)-1)
	a, b := t[left]-t[left-1], t[right]-t[right-1]
	return min(a, b), max(a, b)
}

// separate pushes equal neighbours apart by the least representable step.
func (t Tents) separate() {
	for i := 1; i < len(t); i++ {
		if t[i] <= t[i-1] {
			t[i] = math.Nextafter(t[i-1], math.Inf(1))
		}
	}
}
