package regime

import (
	"math"

	"github.com/noether/noether/internal/kernel"
)

// A unit is a Gaussian over the stacked vector z, kept as the Cholesky factor
// L of its second moment. L⁻¹z then lists what is new in each place, given
// the places before it, in units of its standard deviation.
type unit struct {
	share  float64
	factor Matrix
}

// floorVariance is added to each channel's variance, in units of its square
// scale. It keeps an exact relation from making the factor singular.
const floorVariance = 1e-7

// newUnit takes its mean from sum, and overwrites covariance with the factor.
func newUnit(share float64, sum, covariance Matrix) unit {
	n := covariance.Rows
	arena := kernel.NewArena()
	defer arena.Release()
	kept := kernel.Lend[float64](arena, n, n)
	copy(kept.Data, covariance.Data)
	inner := covariance.View(1, 1, n-1, n-1)
	for floor := floorVariance; ; floor *= 100 {
		for i := 1; i < n; i++ {
			covariance.Set(i, i, kept.At(i, i)+floor)
		}
		if kernel.Cholesky(inner) {
			break
		}
		if floor > 1 {
			kept.Zero() // the sums are beyond repair: fall back on independent channels
		}
		copy(covariance.Data, kept.Data)
	}
	clear(covariance.Row(0))
	for i := range n {
		covariance.Set(i, 0, sum.Data[i]/max(sum.Data[0], leastWeight))
	}
	covariance.Set(0, 0, 1)
	return unit{share, covariance}
}

// innovation returns the matrix A for which A·z whitens count places, from
// first on, given only the leading known places; and the logarithm of the
// whitening's determinant. The result is transposed: a row for each place.
func (u *unit) innovation(first, count, known int) (at Matrix, logDet float64) {
	// Their spread given the known places is the rest of their rows of L.
	unknown := u.factor.View(first, known, count, first+count-known)
	spread := kernel.New[float64](count, count)
	if known == first {
		kernel.Copy(spread, unknown)
	} else {
		kernel.MulTB(spread, unknown, unknown)
		for i := range count {
			spread.Set(i, i, spread.At(i, i)*(1+1e-10))
		}
		kernel.Cholesky(spread)
	}
	at = kernel.New[float64](first+count, count)
	white := at.View(first, 0, count, count)
	for i := range count {
		white.Set(i, i, 1)
	}
	kernel.SolveLowerT(white, spread)
	weights := at.View(0, 0, known, count)
	kernel.MulAddTA(weights, -1, u.factor.View(first, 0, count, known), white)
	kernel.SolveLowerT(weights, u.factor.View(0, 0, known, known))
	for i := range count {
		logDet -= math.Log(spread.At(i, i))
	}
	return at, logDet
}

// units turns sums into Gaussians. Each covariance is shrunk towards the mean
// covariance within units, which is itself shrunk towards its sparse version,
// by a number of pseudo-rows for each place in the vector. An empty unit has
// no factor.
func units(stack *Stack, sums Sums, shrink float64) []unit {
	size, total := stack.Size(), max(sums.Weight(), leastWeight)
	scatters := make([]Matrix, len(sums))
	within := kernel.New[float64](size, size)
	for k, sum := range sums {
		scatters[k] = scatter(sum)
		kernel.Axpy(within.Data, 1/total, scatters[k].Data)
	}
	stack.sparsify(within, total)
	if len(sums) == 1 {
		return []unit{newUnit(1, sums[0], within)}
	}
	out := make([]unit, len(sums))
	pseudo := shrink * float64(size-1)
	for k, sum := range sums {
		weight := sum.Data[0]
		if weight < leastWeight {
			continue
		}
		covariance := scatters[k]
		kernel.Axpy(covariance.Data, pseudo, within.Data)
		kernel.Scale(covariance.Data, 1/(weight+pseudo), covariance.Data)
		out[k] = newUnit(weight/total, sum, covariance)
	}
	return out
}

// shrink is the number of pseudo-rows, for each place, that pull a unit to the
// common covariance. Units without context follow curves, and must stay thin.
func (s *Stack) shrink() float64 {
	if len(s.Context) == 0 {
		return 0.15
	}
	return 1
}
