package monitor

import (
	"cmp"
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/sensor"
)

// lawInputs lists the places in the stacked vector that the law of member i
// may read: the other sensors, and its own bends if it is to be curved.
func (p *panel) lawInputs(i int, owner []int, curved bool) []int {
	var inputs []int
	now := p.one() + 1
	for k, c := range p.members {
		if owner[c] != owner[p.members[i]] {
			inputs = append(inputs, now+k)
		}
	}
	for b, bend := range p.bends {
		if curved && bend.target == i {
			inputs = append(inputs, now+len(p.members)+b)
		}
	}
	return inputs
}

// fitLaw writes the weights of [1, members, bends] for member i.
func (p *panel) fitLaw(law []float64, m moments, i int, inputs []int, ridge float64) {
	one := p.one()
	clear(law)
	law[0] = m.mean[one+1+i]
	for k, weight := range m.regress(one+1+i, inputs, ridge) {
		law[inputs[k]-one] = weight
		law[0] -= weight * m.mean[inputs[k]]
	}
}

func (p *panel) solveLaws(m moments, owner []int) {
	d := len(p.members)
	p.laws, p.leans = kernel.New[float64](p.owned, 1+d+len(p.bends)), make([][]lean, d)
	p.weights, p.straight = kernel.New[float64](d, p.owned), kernel.New[float64](d, p.owned)
	line := make([]float64, 1+d)
	for i := range p.owned {
		p.fitLaw(p.laws.Row(i), m, i, p.lawInputs(i, owner, true), p.ridges.laws[i])
		p.fitLaw(line, m, i, p.lawInputs(i, owner, false), p.ridges.laws[i])
		for k := range d {
			p.weights.Set(k, i, p.laws.At(i, 1+k))
			p.straight.Set(k, i, line[1+k])
		}
	}
	for i, b := range p.bends {
		weight := p.laws.At(b.target, 1+d+i)
		if b.b == noFactor {
			p.leans[b.a] = append(p.leans[b.a], lean{b.target, b.a, weight, b.knot, true})
			continue
		}
		p.leans[b.a] = append(p.leans[b.a], lean{law: b.target, by: b.b, weight: weight})
		p.leans[b.b] = append(p.leans[b.b], lean{law: b.target, by: b.a, weight: weight})
	}
}

// squaredError is the mean square error of a law of member i, which it
// overwrites, over the rows summed.
func (p *panel) squaredError(sums matrix, law []float64, i int) float64 {
	one, total := p.one(), 0.0
	law[1+i] = -1
	for k, weight := range law {
		if weight != 0 {
			total += weight * kernel.Dot(sums.Row(one + k)[one:], law)
		}
	}
	return max(total, 0) / (sums.At(one, one) + 1e-3)
}

var lawRidges = []float64{100, 1, 0.1, 1e-2, 1e-3, 1e-6}

// tuneLaws picks each law's ridge on held-out rows, and reports the laws that
// are clearly better there for being curved.
func (p *panel) tuneLaws(held [folds]matrix, rest [folds]moments, owner []int) (curved []bool) {
	law := make([]float64, p.stacked()-p.one())
	// The loss is a mean of logarithms, so that one odd fold does not decide.
	tune := func(i int, inputs []int) (ridge, loss float64) {
		ridge, loss = lawRidges[0], math.Inf(1)
		for _, candidate := range lawRidges {
			sum := 0.0
			for f := range held {
				p.fitLaw(law, rest[f], i, inputs, candidate)
				sum += math.Log(p.squaredError(held[f], law, i)+square(leastSpread)) / folds
			}
			if sum < loss-0.01 {
				ridge, loss = candidate, sum
			}
		}
		return ridge, loss
	}
	p.ridges.laws, curved = make([]float64, p.owned), make([]bool, p.owned)
	for i := range p.owned {
		straight, bent := p.lawInputs(i, owner, false), p.lawInputs(i, owner, true)
		ridge, loss := tune(i, straight)
		if len(bent) > len(straight) {
			if bentRidge, bentLoss := tune(i, bent); bentLoss < loss-0.15 {
				ridge, curved[i] = bentRidge, true
			}
		}
		p.ridges.laws[i] = ridge
	}
	return curved
}

// straighten drops the bends of the laws that are not curved, also from the sums.
func (p *panel) straighten(curved []bool, held *[folds]matrix) {
	var kept []bend
	places := make([]int, p.stacked()-len(p.bends))
	for i := range places {
		places[i] = i
	}
	for b, bend := range p.bends {
		if curved[bend.target] {
			kept, places = append(kept, bend), append(places, p.stacked()-len(p.bends)+b)
		}
	}
	pick := func(sums matrix) matrix {
		picked := kernel.New[float64](len(places), len(places))
		for i, place := range places {
			gather(picked.Row(i), sums.Row(place), places)
		}
		return picked
	}
	p.bends, p.sums = kept, pick(p.sums)
	for f := range held {
		held[f] = pick(held[f])
	}
}

// Witnesses lists the sensors that the law of sensor j leans on most, the
// strongest first. There are none if only its own past can contradict it.
func (m *Model) Witnesses(j int) []int {
	const most = 3
	strength := make([]float64, len(m.sensors))
	for c := m.first[j]; c < m.first[j+1]; c++ {
		p, i := &m.panels[m.home[c].panel], m.home[c].member
		if m.norms[c].Wander > 0.9*sensor.Normal90 {
			continue
		}
		for k, member := range p.members {
			strength[m.owner[member]] += math.Abs(p.straight.At(k, i))
		}
		for b, bend := range p.bends {
			for _, k := range []int{bend.a, bend.b} {
				if k != noFactor && bend.target == i {
					strength[m.owner[p.members[k]]] += math.Abs(p.laws.At(i, 1+len(p.members)+b)) / 3
				}
			}
		}
	}
	var witnesses []int
	least := max(slices.Max(strength)/5, 0.05)
	for k, s := range strength {
		if s > least {
			witnesses = append(witnesses, k)
		}
	}
	slices.SortStableFunc(witnesses, func(a, b int) int { return cmp.Compare(strength[b], strength[a]) })
	return witnesses[:min(len(witnesses), most)]
}
