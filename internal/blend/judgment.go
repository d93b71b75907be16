package blend

import (
	"math"
	"slices"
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
	Width float64 `json:"width"`
	// An estimate within Still of the channel's rest is more likely to be at
	// rest than not.
	Still float64 `json:"still,omitempty"`
	// Root mean square errors of the blend and of straight lines, over so
	// many hidden Values.
	Error     float64 `json:"error"`
	LineError float64 `json:"line_error"`
	Values    int     `json:"values"`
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
	for e := range weights {
		weights[e] = (1-share)*a.Classes[class].Weights[e] + share*a.Classes[class+1].Weights[e]
	}
	if class == block {
		// A dead sensor has no readings to go by, but a long gap has its ends.
		for _, e := range [...]int{byMean, byAtlas} {
			moved := g.bridged * share * a.Classes[dead].Weights[e]
			weights[e], weights[byDirect] = weights[e]-moved, weights[byDirect]+moved
		}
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
	if g.roots != nil {
		root := chooseRoot(g.roots, value)
		value, variance = root, variance+(root-value)*(root-value)
	}
	if a.Rest != nil && math.Abs(value-*a.Rest) < a.Classes[nearestClass(g.depth)].Still {
		value = *a.Rest
	}
	return value, math.Sqrt(variance)
}

// chooseRoot keeps a value that the rows around it have put near one root,
// and otherwise takes the likeliest.
func chooseRoot(roots []float64, value float64) float64 {
	between := (slices.Max(roots) - slices.Min(roots)) / float64(len(roots)-1)
	for _, root := range roots {
		if math.Abs(root-value) < between/20 {
			return root
		}
	}
	return roots[0]
}

func (a *answer) width(g *gap) float64 {
	class, share := classOf(g.depth)
	return (1-share)*a.Classes[class].Width + share*a.Classes[class+1].Width
}
