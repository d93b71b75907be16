// Package som has one-dimensional self-organising maps: populations of units
// that learn where a sensor's values lie, with more and sharper tuning curves
// where the values are dense. No bounds, unit or offset need be given.
//
// [Learn] makes a [Population] from a sample, and a [Map] goes on learning
// from a stream. Equation numbers are those of Du, Erdem, Schweizer and Axenie,
// "A Framework for Learning Invariant Physical Relations in Multimodal Sensory
// Processing".
package som

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Active is the number of units that respond to one value. Tuning curves are
// about half as wide as the units' spacing, so the others are all but silent.
const Active = 4

// A Population is a fixed set of Gaussian tuning curves. It is safe for
// concurrent use.
type Population struct {
	preferred Tents
	widths    []float64
}

// New rebuilds a population from copies of its preferred values and widths.
func New(preferred, widths []float64) (*Population, error) {
	if err := Tents(preferred).Validate(); err != nil {
		return nil, err
	}
	if len(widths) != len(preferred) {
		return nil, fmt.Errorf("%d tuning widths for %d units", len(widths), len(preferred))
	}
	for i, width := range widths {
		if !(width > 0) || math.IsInf(width, 0) {
			return nil, fmt.Errorf("unit %d has the tuning width %g, which is not a positive number", i, width)
		}
	}
	return &Population{slices.Clone(preferred), slices.Clone(widths)}, nil
}

// Len is the number of units.
func (p *Population) Len() int { return len(p.preferred) }

// Preferred returns the units' preferred values w. Do not change them.
func (p *Population) Preferred() Tents { return p.preferred }

// Widths returns the units' tuning widths ξ. Do not change them.
func (p *Population) Widths() []float64 { return p.widths }

// Tuning is unit i's response to x: exp(-(x-w)²/2ξ²) / (√(2π) ξ), eq. 1.
func (p *Population) Tuning(i int, x float64) float64 {
	z := (x - p.preferred[i]) / p.widths[i]
	return math.Exp(-z*z/2) / (math.Sqrt(2*math.Pi) * p.widths[i])
}

// An Activity is a population's response to one value: unit First+k has
// Levels[k]. The levels sum to 1, which frees them of the sensor's unit.
// In a population of fewer than [Active] units the last levels are zero.
type Activity struct {
	First  int
	Levels [Active]float64
}

// Respond gives eq. 1 for the units nearest to x. A value more than one width
// beyond the outermost unit counts as lying there, and a NaN excites nothing.
func (p *Population) Respond(x float64) Activity {
	if math.IsNaN(x) {
		return Activity{}
	}
	w, widths, last := p.preferred, p.widths, len(p.preferred)-1
	x = min(max(x, w[0]-widths[0]), w[last]+widths[last])
	a := Activity{First: max(min(w.below(x)-1, len(w)-Active), 0)}
	const faintest = 200 // keeps the sum above zero in a wide gap between units
	sum := 0.0
	for k := range min(Active, len(w)) {
		sharpness := 1 / widths[a.First+k]
		z := (x - w[a.First+k]) * sharpness
		a.Levels[k] = math.Exp(-min(z*z/2, faintest)) * (widths[a.First] * sharpness)
		sum += a.Levels[k]
	}
	scale := 1 / sum
	for k := range a.Levels {
		a.Levels[k] *= scale
	}
	return a
}

// Encode writes the response to x into activity, which has a place for each unit.
func (p *Population) Encode(activity []float64, x float64) {
	clear(activity)
	a := p.Respond(x)
	copy(activity[a.First:], a.Levels[:])
}

// Decode returns the value whose encoding best matches activity, by Brent's
// method around the most active unit. Of two peaks it reads the higher and
// ignores the other. It returns NaN if no unit is active.
func (p *Population) Decode(activity []float64) float64 {
	winner := floats.MaxIdx(activity)
	if !(activity[winner] > 0) {
		return math.NaN()
	}
	w, last := p.preferred, len(p.preferred)-1
	lo, hi := w[max(winner-1, 0)], w[min(winner+1, last)]
	if winner == 0 {
		lo -= p.widths[0]
	}
	if winner == last {
		hi += p.widths[last]
	}
	mismatch := func(t float64) float64 {
		a := p.Respond(lo + t*(hi-lo))
		var overlap, norm float64
		for k, level := range a.Levels[:min(Active, len(w))] {
			overlap += level * activity[a.First+k]
			norm += level * level
		}
		return -overlap / math.Sqrt(norm)
	}
	return lo + minimise(mismatch, (w[winner]-lo)/(hi-lo))*(hi-lo)
}
