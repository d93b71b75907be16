package blend

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/noether/noether/internal/sensor"
)

// moments are the mean products of the experts' errors.
type moments [expertCount][expertCount]float64

func (m *moments) add(factor float64, other *moments) {
	for i := range m {
		for j := range m {
			m[i][j] += factor * other[i][j]
		}
	}
}

// loss is the mean squared error of a blend.
func (m *moments) loss(weights [expertCount]float64) float64 {
	sum := 0.0
	for i := range m {
		for j := range m {
			sum += weights[i] * weights[j] * m[i][j]
		}
	}
	return sum
}

// best returns the weights, not negative and summing to 1, of the blend of the
// allowed experts with the least loss. It moves weight between pairs of them.
func (m *moments) best(allowed []int) (weights [expertCount]float64) {
	for _, e := range allowed {
		weights[e] = 1 / float64(len(allowed))
	}
	for range 15 {
		for n, i := range allowed {
			for _, j := range allowed[:n] {
				slope := 0.0
				for _, k := range allowed {
					slope += (m[i][k] - m[j][k]) * weights[k]
				}
				if curve := m[i][i] - 2*m[i][j] + m[j][j]; curve > 1e-9*(m[i][i]+m[j][j]) {
					move := max(-weights[i], min(-slope/curve, weights[j]))
					weights[i], weights[j] = weights[i]+move, weights[j]-move
				}
			}
		}
	}
	return weights
}

// bagged averages the best weights over random reweightings of the groups,
// which keeps a lucky expert from taking all.
func bagged(groups []moments, allowed []int) (weights [expertCount]float64) {
	const draws = 24
	random := rand.New(rand.NewPCG(3, 3))
	for range draws {
		var m moments
		for g := range groups {
			weight := random.ExpFloat64()
			m.add(weight*weight, &groups[g])
		}
		for e, w := range m.best(allowed) {
			weights[e] += w / draws
		}
	}
	return weights
}

// membership is how far a trial belongs to a class.
func (t *trial) membership(class int) float64 {
	switch below, share := classOf(t.depth); class {
	case below:
		return 1 - share
	case below + 1:
		return share
	}
	return 0
}

// judge sets the answer's weights, widths and scores from its trials.
func (a *answer) judge(trials []*trial, ordered, rare bool) {
	for class := range a.Classes {
		groups, count := errorMoments(trials, func(t *trial) float64 { return t.membership(class) })
		if count < 10 {
			groups, count = errorMoments(trials, func(*trial) float64 { return 1 })
		}
		allowed := []int{byChain, byChain + 1, byChain + 2, byLine}
		switch {
		case rare:
			allowed = []int{byDirect} // too few trials to overrule its own checks
		case !ordered:
			allowed = []int{byAtlas, byDirect, byMean}
		case class == dead:
			allowed = append(allowed[:chainLength], byDirect, byAtlas, byMean)
		case class == block:
			allowed = append(allowed, byDirect, byAtlas, byMean)
		}
		weights := bagged(groups, allowed)
		var all moments
		for g := range groups {
			all.add(1/max(count, 1), &groups[g])
		}
		if class == dead {
			a.Unsure = math.Sqrt(max(0, all.loss(weights)))
		}
		if ordered && !rare && class == lone {
			// The direct link costs time at every gap, so it must earn its place.
			if with := bagged(groups, append(allowed, byDirect)); all.loss(with) < 0.9*all.loss(weights) {
				weights = with
			}
		}
		a.Classes[class] = judgment{Weights: weights}
	}
	if a.Rest != nil {
		a.findStill(trials)
	}
	a.calibrate(trials)
}

// findStill sets each class's threshold to the one that most often tells
// rightly whether the channel is at rest.
func (a *answer) findStill(trials []*trial) {
	type outcome struct {
		distance float64
		resting  bool
	}
	var outcomes [classCount][]outcome
	for _, t := range trials {
		value, _ := a.blend(&t.gap)
		o := outcome{math.Abs(value - *a.Rest), math.Abs(t.truth-*a.Rest) < 1e-9}
		outcomes[nearestClass(t.depth)] = append(outcomes[nearestClass(t.depth)], o)
	}
	for class, some := range outcomes {
		if len(some) < 20 {
			some = slices.Concat(outcomes[:]...)
		}
		slices.SortFunc(some, func(a, b outcome) int { return cmp.Compare(a.distance, b.distance) })
		lead, best := 0, 0
		for _, o := range some {
			if !o.resting {
				lead--
			} else if lead++; lead >= best {
				best, a.Classes[class].Still = lead, o.distance*1.01
			}
		}
	}
}

// errorMoments sums the products of the experts' errors in each group.
func errorMoments(trials []*trial, weight func(*trial) float64) (groups []moments, count float64) {
	// A few trials that are missed widely, as at the start of a
	// shutdown, must not outvote the rest.
	const usualShare, usualFactor = 0.95, 25
	miss := func(t *trial) float64 {
		return max(math.Abs(t.opinions[expertCount-1]-t.truth), math.Abs(t.opinions[byDirect]-t.truth))
	}
	trials = slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return weight(t) == 0 })
	misses := []float64{0}
	for _, t := range trials {
		misses = append(misses, miss(t))
	}
	slices.Sort(misses)
	usual := misses[int(usualShare*float64(len(misses)))]

	groups = make([]moments, foldCount*groupsInFold)
	for _, t := range trials {
		w := weight(t)
		count += w
		w /= 1 + miss(t)*miss(t)/(usualFactor*usual*usual+1e-18)
		var errors [expertCount]float64
		for e, opinion := range t.opinions {
			errors[e] = opinion - t.truth
		}
		for i, a := range errors {
			row := &groups[t.group][i]
			for j, b := range errors {
				row[j] += w * a * b
			}
		}
	}
	return groups, count
}

// calibrate scores the blend, and finds the widths that cover nine in ten.
func (a *answer) calibrate(trials []*trial) {
	// Few trials say little, so the width of a Gaussian counts as some too.
	const gaussianTrials = 10
	var ratios, spreads [classCount][]float64
	for _, t := range trials {
		class := nearestClass(t.depth)
		value, spread := a.blend(&t.gap)
		j := &a.Classes[class]
		j.Values++
		j.Error += (value - t.truth) * (value - t.truth)
		spreads[class] = append(spreads[class], spread)
		ratios[class] = append(ratios[class], math.Abs(value-t.truth)/spread)
	}
	for class, ratio := range ratios {
		j := &a.Classes[class]
		j.Width = sensor.Normal90
		if n := float64(j.Values); n > 0 {
			slices.Sort(ratio)
			slices.Sort(spreads[class])
			j.Spread = spreads[class][int(0.8*n)]
			j.Width = (n*ratio[int(0.9*n)] + gaussianTrials*sensor.Normal90) / (n + gaussianTrials)
			j.Error = math.Sqrt(j.Error / n)
		}
	}
}
