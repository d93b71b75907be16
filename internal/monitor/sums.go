package monitor

import (
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
)

// A channel's past is its last three values and two running means.
const (
	lags     = 3
	taps     = lags + 2
	nearRate = 1.0 / 6
	farRate  = 1.0 / 40
)

// remember moves a channel's taps on by one row.
func remember(past *[taps]float64, x float64) {
	past[2], past[1], past[0] = past[1], past[0], x
	past[lags] += nearRate * (x - past[lags])
	past[lags+1] += farRate * (x - past[lags+1])
}

// steady is the past of a channel that has always had one value.
func steady(x float64) [taps]float64 { return [taps]float64{x, x, x, x, x} }

// folds is the number of stretches of the history that are held out in turn.
const folds = 4

// fold returns the rows of stretch f.
func fold(f, rows int) (start, end int) { return f * rows / folds, (f + 1) * rows / folds }

// sumFolds returns the panel's sums over each fold, using every stride-th row.
func (p *panel) sumFolds(h *History, weights []float64, stride int) [folds]matrix {
	const batchRows = 256
	var sums [folds]matrix
	d, one := len(p.members), p.one()
	batch := kernel.New[float64](batchRows, p.stacked())
	past, now := make([][taps]float64, d), make([]float64, d)
	for f := range sums {
		sums[f] = kernel.New[float64](batch.Cols, batch.Cols)
		start, end := fold(f, len(weights))
		n := 0
		for i := start; i < end; i++ {
			gather(now, h.completed(i), p.members)
			if h.Run[i] == 0 {
				for k, x := range now {
					past[k] = steady(x)
				}
			}
			if weights[i] > 0 && i%stride == 0 && (h.Run[i] > 0 || !h.Ordered) {
				row := batch.Row(n)
				for k := range past {
					*(*[taps]float64)(row[k*taps:]) = past[k]
				}
				row[one] = 1
				copy(row[one+1:], now)
				p.bend(row[one:])
				kernel.Scale(row, math.Sqrt(weights[i]*float64(stride)), row)
				n++
			}
			for k, x := range now {
				remember(&past[k], x)
			}
			if n == batchRows || i == end-1 {
				kernel.GramAdd(sums[f], 1, batch.View(0, 0, n, batch.Cols))
				n = 0
			}
		}
	}
	return sums
}

func gather(dst, row []float64, places []int) {
	for k, c := range places {
		dst[k] = row[c]
	}
}

// plus returns a + sign·b.
func plus(a matrix, sign float64, b matrix) matrix {
	sum := kernel.Wrap(a.Rows, a.Cols, slices.Clone(a.Data))
	kernel.Axpy(sum.Data, sign, b.Data)
	return sum
}

// moments are the mean and covariance of a stacked vector.
type moments struct {
	count float64
	mean  []float64
	cov   matrix
}

// momentsOf reads sums whose constant stands at place one. A little variance
// is added, so that any sums, even of no rows, can be solved.
func momentsOf(sums matrix, one int) moments {
	count := max(sums.At(one, one), 0) + 1e-3
	m := moments{count, make([]float64, sums.Rows), kernel.New[float64](sums.Rows, sums.Rows)}
	kernel.Scale(m.mean, 1/count, sums.Row(one))
	for i := range sums.Rows {
		row := m.cov.Row(i)
		kernel.Scale(row, 1/count, sums.Row(i))
		kernel.Axpy(row, -m.mean[i], m.mean)
		row[i] += square(leastSpread) + 1e-3/square(count)
	}
	return m
}

// regress returns the ridge weights of the inputs for the target.
func (m moments) regress(target int, inputs []int, ridge float64) []float64 {
	a, weights := kernel.New[float64](len(inputs), len(inputs)), make([]float64, len(inputs))
	for i, input := range inputs {
		gather(a.Row(i), m.cov.Row(input), inputs)
		a.Row(i)[i] += ridge
		weights[i] = m.cov.At(input, target)
	}
	if !kernel.Cholesky(a) {
		return make([]float64, len(inputs))
	}
	kernel.CholeskySolveVec(weights, a)
	return weights
}

// invert inverts a covariance after raising its diagonal by the given share.
// If it is not positive definite, the channels count as unrelated.
func invert(cov matrix, share float64) matrix {
	inverse := kernel.New[float64](cov.Rows, cov.Rows)
	kernel.Copy(inverse, cov)
	for i := range cov.Rows {
		inverse.Row(i)[i] *= 1 + share
	}
	if !kernel.Invert(inverse) {
		inverse.Zero()
		for i := range cov.Rows {
			inverse.Set(i, i, 1/max(cov.At(i, i), square(leastSpread)))
		}
	}
	return inverse
}
