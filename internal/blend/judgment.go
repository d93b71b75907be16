package blend

import (
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/sensor"
)

// Gaps are judged in three classes, by their depth.
const (
	lone = iota
	block
	dead
	classCount
)

// classDepths holds the depth at which each class alone applies. Between
// them, the classes mix by the logarithm of the depth.
var classDepths = [classCount]float64{1, 8, 512}

// A judgment is what hiding known values showed, for one channel and class.
type judgment struct {
	Weights [expertCount]float64 `json:"weights"` // of the opinions; they sum to 1
	// Width times a gap's spread is half its 90% interval.
	Width  float64 `json:"width"`
	Spread float64 `json:"spread"` // that four in five trials stayed within
	// An estimate within Still of the channel's rest is more likely to be at
	// rest than not.
	Still float64 `json:"still,omitempty"`
	// Error is the root mean square error of the blend, over so many hidden Values.
	Error  float64 `json:"error"`
	Values int     `json:"values"`
}

// classOf returns the class below a depth, and the share of the one above.
func classOf(depth float64) (class int, share float64) {
	if depth <= classDepths[lone] {
		return lone, 0
	}
	if depth > classDepths[block] {
		class = block
	}
	return class, min(1, math.Log(depth/classDepths[class])/math.Log(classDepths[class+1]/classDepths[class]))
}

func nearestClass(depth float64) int {
	class, share := classOf(depth)
	return class + int(math.Round(share))
}

func (a *answer) weights(g *gap) (weights [expertCount]float64) {
	class, share := classOf(g.depth)
	near, far := &a.Classes[class].Weights, a.Classes[class+1].Weights
	if class == block {
		// A dead sensor has no readings to go by, but a long gap has its ends.
		for _, e := range [...]int{byMean, byAtlas} {
			far[e], far[byDirect] = (1-g.bridged)*far[e], far[byDirect]+g.bridged*far[e]
		}
		kernel.Scale(far[:], 1-g.reach.Line, far[:])
		far[byLine] += g.reach.Line
	}
	for e := range weights {
		weights[e] = (1-share)*near[e] + share*far[e]
	}
	return weights
}

// blend returns a gap's value, and its spread: the model's own doubt together
// with the experts' disagreement.
func (a *answer) blend(g *gap) (value, spread float64) {
	weights := a.weights(g)
	for e, w := range weights {
		value += w * g.opinions[e]
	}
	variance := g.variance + 1e-12
	for e, w := range weights {
		variance += w * (g.opinions[e] - value) * (g.opinions[e] - value)
	}
	// Roots matter where the channel's own readings are too far off to decide.
	if g.roots != nil && g.depth >= classDepths[dead]/4 && g.reach.Line < 0.5 {
		root := chooseRoot(g.roots, value, a.Unsure)
		value, variance = root, variance+(root-value)*(root-value)
	}
	if a.Rest != nil && math.Abs(value-*a.Rest) < a.Classes[nearestClass(g.depth)].Still {
		value = *a.Rest
	}
	return value, math.Sqrt(variance)
}

// chooseRoot keeps a value whose usual error is small against the distance
// between the roots, since something else then tells them apart. It takes the
// root that a value lies close to, and otherwise the likeliest.
func chooseRoot(roots []float64, value, usualError float64) float64 {
	between := (slices.Max(roots) - slices.Min(roots)) / float64(len(roots)-1)
	if between > 10*usualError {
		return value
	}
	for _, root := range roots {
		if math.Abs(root-value) < between/20 {
			return root
		}
	}
	return roots[0]
}

// halfWidth returns half of a gap's 90% interval.
func (a *answer) halfWidth(g *gap, spread float64) float64 {
	class, share := classOf(g.depth)
	near, far := a.Classes[class].halfWidth(spread), a.Classes[class+1].halfWidth(spread)
	if class == block {
		// Where lines rule, the trials of a dead sensor say little.
		far += g.reach.Line * (sensor.Normal90*g.reach.Error - far)
	}
	return (1-share)*near + share*far
}

// halfWidth trusts a narrow Width only for spreads like those tried. More comes
// from related sensors that are missing together, which no trial has shown.
func (j *judgment) halfWidth(spread float64) float64 {
	tried := min(spread, j.Spread)
	return j.Width*tried + max(j.Width, sensor.Normal90)*(spread-tried)
}
