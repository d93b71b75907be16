package regime

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/noether/noether/internal/kernel"
)

// A posterior is what an atlas believes of one row's gaps: a weight and a
// Gaussian for each unit. Its matrices have a column for each unit, so that
// one loop serves them all.
type posterior struct {
	*Atlas
	gaps []int32

	// The Cholesky factor L of the gaps' precision, packed by rows, with the
	// reciprocal on its diagonal.
	factor   Matrix
	evidence []float64 // the bias, with the gaps integrated out
	mean     Matrix    // gap by unit

	weight, energy []float64
	likely         []int // units whose weight counts
	work           []float64
	peaks          []peak
}

func (p *posterior) entry(i, j int) []float64 { return p.factor.Row(i*(i+1)/2 + j) }

// expect factorises each unit's precision over the given gaps.
func (p *posterior) expect(gaps []int32) {
	if slices.Equal(gaps, p.gaps) {
		return
	}
	m, units := len(gaps), len(p.bias)
	p.gaps = gaps
	p.factor = kernel.Wrap(m*(m+1)/2, units, resized(p.factor.Data, m*(m+1)/2*units))
	p.mean = kernel.Wrap(m, units, resized(p.mean.Data, m*units))
	p.evidence, p.work = append(p.evidence[:0], p.bias...), resized(p.work, units)
	for i, a := range gaps {
		for j, b := range gaps[:i+1] {
			sum, entry := p.work, p.entry(i, j)
			clear(sum)
			for l := range j {
				kernel.MulAddElem(sum, p.entry(i, l), p.entry(j, l))
			}
			copy(entry, p.precision.Row(int(1 + a))[int(1+b)*units:])
			kernel.Axpy(entry, -1, sum)
			if j < i {
				kernel.MulElem(entry, entry, p.entry(j, j))
				continue
			}
			for k, x := range entry {
				entry[k] = 1 / math.Sqrt(max(x, 1e-6))
				p.evidence[k] += float64(roughLog(float32(entry[k])))
			}
		}
	}
}

// condition takes a row z with zeros in its gaps, and each unit's precision
// times z.
func (p *posterior) condition(z, pulled []float64) {
	m, pulls := len(p.gaps), kernel.Wrap(p.channels+1, len(p.bias), pulled)
	kernel.MulVecT(p.energy, pulls, z)
	// y = -L⁻¹g, where g is the pull on the gaps. Filling them frees |y|².
	for i, c := range p.gaps {
		y := p.mean.Row(i)
		copy(y, pulls.Row(1+int(c)))
		for l := range i {
			kernel.MulAddElem(y, p.entry(i, l), p.mean.Row(l))
		}
		kernel.Scale(p.work, -1, p.entry(i, i))
		kernel.MulElem(y, y, p.work)
		kernel.Scale(p.work, -1, y)
		kernel.MulAddElem(p.energy, y, p.work)
	}
	for i := m - 1; i >= 0; i-- {
		clear(p.work)
		for l := i + 1; l < m; l++ {
			kernel.MulAddElem(p.work, p.entry(l, i), p.mean.Row(l))
		}
		kernel.Axpy(p.mean.Row(i), -1, p.work)
		kernel.MulElem(p.mean.Row(i), p.mean.Row(i), p.entry(i, i))
	}

	copy(p.weight, p.evidence)
	addTailLogs(p.weight, p.energy, -(competingTails+float64(p.channels-m))/2)
	p.likely = p.likely[:0]
	for _, set := range p.sets {
		weights, best := p.weight[set.From:set.To], math.Inf(-1)
		for _, x := range weights {
			if x > best {
				best = x
			}
		}
		first, total := len(p.likely), 0.0
		for i, x := range weights {
			if x > best-5 {
				weights[i] = math.Exp(x - best)
				total += weights[i]
				p.likely = append(p.likely, set.From+i)
			}
		}
		for _, k := range p.likely[first:] {
			p.weight[k] /= total * float64(len(p.sets))
		}
	}
}

// variance is unit k's variance of gap j: the square of column j of L⁻¹,
// widened as a Student-t law is when the known values lie far out.
func (p *posterior) variance(k, j int) float64 {
	m := len(p.gaps)
	p.work = resized(p.work, max(m, len(p.bias)))
	column, sum := p.work, 0.0
	for i := j; i < m; i++ {
		x, row := 0.0, p.factor.Data[i*(i+1)/2*p.factor.Stride+k:]
		if i == j {
			x = 1
		}
		for l := j; l < i; l++ {
			x -= row[l*p.factor.Stride] * column[l]
		}
		column[i] = x * row[i*p.factor.Stride]
		sum += column[i] * column[i]
	}
	p.work = p.work[:len(p.bias)]
	return sum * (competingTails + max(p.energy[k], 0)) / (competingTails + float64(p.channels-m))
}

// A peak is one unit's, or several neighbouring units', belief about a gap.
type peak struct{ weight, mean, variance float64 }

// moments returns gap j's mean and variance, and leaves its peaks in p.peaks.
func (p *posterior) moments(j int) (mean, variance float64) {
	p.peaks = p.peaks[:0]
	for _, k := range p.likely {
		p.peaks = append(p.peaks, peak{p.weight[k], p.mean.At(j, k), p.variance(k, j)})
	}
	all := merge(p.peaks)
	return all.mean, all.variance
}

func merge(peaks []peak) peak {
	var all peak
	for _, p := range peaks {
		all.weight += p.weight
		all.mean += p.weight * p.mean
	}
	all.mean /= all.weight
	for _, p := range peaks {
		all.variance += p.weight / all.weight * (p.variance + (p.mean-all.mean)*(p.mean-all.mean))
	}
	return all
}

// roots returns the clear roots of gap j, likeliest first, or nil if there are
// not several. Roots are narrow against the distance between them, and are set
// by the known values: a sensor that merely has two usual levels has none.
func (p *posterior) roots(j int, variance float64) []float64 {
	const narrow, apart, leastShare = 0.05, 0.1, 0.03
	var within, before float64
	for i, k := range p.likely {
		within += p.weight[k] * p.peaks[i].variance
		before += p.weight[k] * p.spread.At(k, int(p.gaps[j]))
	}
	if variance < apart*apart || within > narrow*variance || within > before/2 {
		return nil
	}
	slices.SortFunc(p.peaks, func(a, b peak) int { return cmp.Compare(a.mean, b.mean) })
	var groups []peak
	from, spread := 0, 0.0
	for i := range p.peaks {
		if i+1 < len(p.peaks) && p.peaks[i+1].mean-p.peaks[i].mean < math.Sqrt(variance)/2 {
			continue
		}
		if group := merge(p.peaks[from : i+1]); group.weight > leastShare {
			groups, spread = append(groups, group), spread+group.weight*group.variance
		}
		from = i + 1
	}
	if len(groups) < 2 || spread > 2*narrow*variance {
		return nil
	}
	slices.SortFunc(groups, func(a, b peak) int { return cmp.Compare(b.weight, a.weight) })
	roots := make([]float64, len(groups))
	for i, group := range groups {
		roots[i] = group.mean
	}
	return roots
}

// draw picks a unit by its weight, and then all gaps from its Gaussian.
func (p *posterior) draw(dst []float64, random *rand.Rand) {
	k, left := 0, random.Float64()
	for _, k = range p.likely {
		if left -= p.weight[k]; left < 0 {
			break
		}
	}
	for i := len(dst) - 1; i >= 0; i-- {
		x := random.NormFloat64()
		for l := i + 1; l < len(dst); l++ {
			x -= p.entry(l, i)[k] * dst[l]
		}
		dst[i] = x * p.entry(i, i)[k]
	}
	for i := range dst {
		dst[i] += p.mean.At(i, k)
	}
}
