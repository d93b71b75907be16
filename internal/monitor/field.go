package monitor

import (
	"math"

	"github.com/noether/noether/internal/kernel"
)

// A field is a Gaussian over a panel's members given their past: the error e
// of the forecast has precision P.
//
// Three things about a member may be unknown: its value now, its value one row
// ago, or its whole recent past. Each moves e in a known direction, and these
// are the columns of D.
type field struct {
	forecast matrix    // members × [taps, 1]
	pull     matrix    // DᵀP, whose first rows are P itself
	coupling matrix    // DᵀPD
	spread   []float64 // 1/sqrt(P_jj): the error of a member when all else is known
}

// The kinds of unknown, in the order of D's columns.
const (
	unknownNow = iota
	unknownLast
	unknownPast
	unknownKinds
)

// pastShape is how an error in the last of several filled values is taken to
// extend over the taps.
var pastShape = [taps]float64{1, 0.85, 0.7, 0.6, 0.2}

func newField(forecast, precision matrix) field {
	d := precision.Rows
	directions := kernel.New[float64](unknownKinds*d, d)
	f := field{forecast, kernel.New[float64](unknownKinds*d, d), kernel.New[float64](unknownKinds*d, unknownKinds*d), make([]float64, d)}
	for k := range d {
		f.spread[k] = 1 / math.Sqrt(precision.At(k, k))
		directions.Set(k, k, 1)
		for j := range d {
			weights := forecast.Row(j)[k*taps : (k+1)*taps]
			directions.Set(unknownLast*d+k, j, -weights[0]-nearRate*weights[lags]-farRate*weights[lags+1])
			directions.Set(unknownPast*d+k, j, -kernel.Dot(weights, pastShape[:]))
		}
	}
	kernel.Mul(f.pull, directions, precision)
	kernel.MulTB(f.coupling, f.pull, directions)
	return f
}

// stillField knows no past.
func (p *panel) stillField(m moments) field {
	d, one := len(p.members), p.one()
	forecast := kernel.New[float64](d, one+1)
	for k := range d {
		forecast.Set(k, one, m.mean[one+1+k])
	}
	return newField(forecast, invert(m.cov.View(one+1, one+1, d, d), min(p.ridges.present, 1/m.count)))
}

// autoregress returns the forecast of the members from all their taps. The
// ridge pulls it not to zero but to each member's forecast from its own taps,
// which even a short history can afford.
func (p *panel) autoregress(m moments, ridge float64) matrix {
	d, one := len(p.members), p.one()
	forecast := kernel.New[float64](d, one+1)
	rest := kernel.New[float64](one, d) // covariance of the taps with what own taps leave
	for k := range d {
		var own [taps]int
		for l := range own {
			own[l] = k*taps + l
		}
		weights := m.regress(one+1+k, own[:], 1/square(m.count))
		copy(forecast.Row(k)[k*taps:], weights)
		for i := range one {
			rest.Set(i, k, m.cov.At(i, one+1+k)-kernel.Dot(m.cov.Row(i)[k*taps:(k+1)*taps], weights))
		}
	}
	a := kernel.New[float64](one, one)
	kernel.Copy(a, m.cov.View(0, 0, one, one))
	for i := range one {
		a.Row(i)[i] += ridge
	}
	if kernel.Cholesky(a) {
		kernel.CholeskySolve(rest, a)
	} else {
		rest.Zero()
	}
	for k := range d {
		row := forecast.Row(k)
		for i := range one {
			row[i] += rest.At(i, k)
		}
		row[one] = m.mean[one+1+k] - kernel.Dot(row[:one], m.mean[:one])
	}
	return forecast
}

// errors returns the mean products of a forecast's errors over the rows summed.
func (p *panel) errors(forecast, sums matrix) matrix {
	d, one := len(p.members), p.one()
	n := one + 1 + d
	contrast, half, cov := kernel.New[float64](d, n), kernel.New[float64](d, n), kernel.New[float64](d, d)
	for k := range d {
		copy(contrast.Row(k), forecast.Row(k))
		contrast.Set(k, one+1+k, -1)
	}
	count := max(sums.At(one, one), 0) + 1e-3
	kernel.MulAdd(half, 1/count, contrast, sums.View(0, 0, n, n))
	kernel.MulTB(cov, half, contrast)
	for k := range d {
		cov.Row(k)[k] += square(leastSpread) + 1e-3/square(count)
	}
	return cov
}

var (
	pastRidges    = []float64{1e-5, 1e-3, 3e-2, 0.5, 100}
	presentRidges = []float64{1e-6, 1e-3, 0.03, 0.3, 10}
)

// tuneField picks the ridges under which held-out members are best told from
// the past and from each other.
func (p *panel) tuneField(held [folds]matrix, rest [folds]moments) {
	d := len(p.members)
	product, best := kernel.New[float64](d, d), math.Inf(1)
	p.ridges.past, p.ridges.present = pastRidges[len(pastRidges)-1], presentRidges[len(presentRidges)-1]
	for _, past := range pastRidges {
		losses := make([]float64, len(presentRidges))
		for f := range held {
			forecast := p.autoregress(rest[f], past)
			fitted, unseen := p.errors(forecast, plus(p.sums, -1, held[f])), p.errors(forecast, held[f])
			for i, present := range presentRidges {
				precision := invert(fitted, present)
				kernel.Mul(product, precision, unseen)
				for k := range p.owned {
					losses[i] += math.Log(kernel.Dot(product.Row(k), precision.Row(k)) / square(precision.At(k, k)))
				}
			}
		}
		for i, loss := range losses {
			if loss < best {
				best, p.ridges.past, p.ridges.present = loss, past, presentRidges[i]
			}
		}
	}
}

// solve derives the panel's fields and laws from its sums.
func (p *panel) solve(owner []int, ordered bool) {
	m := momentsOf(p.sums, p.one())
	p.centre = m.mean[p.one()+1:][:len(p.members)]
	p.cov = kernel.New[float64](len(p.members), len(p.members))
	kernel.Copy(p.cov, m.cov.View(p.one()+1, p.one()+1, p.cov.Rows, p.cov.Rows))
	p.still = p.stillField(m)
	p.moving = p.still
	if ordered {
		forecast := p.autoregress(m, p.ridges.past)
		p.moving = newField(forecast, invert(p.errors(forecast, p.sums), p.ridges.present))
	}
	p.solveLaws(m, owner)
}
