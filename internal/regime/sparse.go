package regime

import (
	"cmp"
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/parallel"
)

// With this many rows for each place, the measured covariance and its sparse
// version count equally.
const sparseRows = 30

// sparsify moves a covariance, measured on so many rows, towards the one in
// which each channel depends on its parents alone. Few rows for many
// places move it nearly all the way.
func (s *Stack) sparsify(covariance Matrix, rows float64) {
	size := s.Size()
	// Too few rows to span the vector would leave directions with no spread.
	inflation := 1 + 0.1*math.Pow(float64(size)/(float64(size)+rows), 4)
	for i := 1; i < size; i++ {
		covariance.Set(i, i, covariance.At(i, i)*inflation)
	}
	if s.Parents == nil {
		return
	}
	sparse := kernel.New[float64](size, size)
	copy(sparse.Data, covariance.Data)
	for c, parents := range s.Parents {
		place := s.present() + c
		weights, left := regress(covariance, parents, place)
		row := sparse.Row(place)[:place]
		clear(row)
		for i, parent := range parents {
			kernel.Axpy(row, weights[i], sparse.Row(parent)[:place])
		}
		for i, parent := range parents {
			left += weights[i] * row[parent]
		}
		for i, x := range row {
			sparse.Set(i, place, x)
		}
		sparse.Set(place, place, left)
	}
	pseudo := sparseRows * float64(size)
	pull := pseudo / (pseudo + rows)
	kernel.Scale(covariance.Data, 1-pull, covariance.Data)
	kernel.Axpy(covariance.Data, pull, sparse.Data)
}

// regress returns the least-squares weights of target on parents, and the
// variance that they leave.
func regress(covariance Matrix, parents []int, target int) (weights []float64, left float64) {
	n := len(parents)
	gram := kernel.New[float64](n, n)
	weights = make([]float64, n)
	for i, a := range parents {
		for j, b := range parents[:i+1] {
			gram.Set(i, j, covariance.At(a, b))
		}
		gram.Set(i, i, gram.At(i, i)+floorVariance)
		weights[i] = covariance.At(a, target)
	}
	left = covariance.At(target, target)
	if n == 0 || !kernel.Cholesky(gram) {
		clear(weights)
		return weights, left
	}
	kernel.SolveLowerVec(weights, gram)
	left -= kernel.Dot(weights, weights)
	kernel.SolveLowerTVec(weights, gram)
	return weights, max(left, 0)
}

// A Pick is a regressor, with the log-ratio by which it cut the variance.
type Pick struct {
	Place int
	Gain  float64
}

// Choose picks regressors for a target greedily, while rows times the gain of
// the best exceeds price. It is given the candidates' variances, their
// covariances with the target (it changes both), the target's variance, and a
// function that writes one candidate's covariances with all the others.
func Choose(variance, cross []float64, left, rows, price float64, most int, column func(dst []float64, place int)) []Pick {
	var picks []Pick
	var basis [][]float64
	for len(picks) < most && float64(2*len(picks)+4) < rows {
		best, drop := -1, 0.0
		for i, v := range variance {
			if d := cross[i] * cross[i] / (v + floorVariance); d > drop && v > floorVariance {
				best, drop = i, d
			}
		}
		gain := math.Log((left + floorVariance) / (max(left-drop, 0) + floorVariance))
		if best < 0 || (rows-float64(2*len(picks)))*gain < price {
			break
		}
		picks = append(picks, Pick{best, gain})
		// Take what is new in the pick out of every other candidate.
		fresh := make([]float64, len(variance))
		column(fresh, best)
		for _, earlier := range basis {
			kernel.Axpy(fresh, -earlier[best], earlier)
		}
		norm := math.Sqrt(variance[best] + floorVariance)
		kernel.Scale(fresh, 1/norm, fresh)
		kernel.Axpy(cross, -cross[best]/norm, fresh)
		for i, x := range fresh {
			variance[i] -= x * x
		}
		variance[best], left = 0, max(left-drop, 0)
		basis = append(basis, fresh)
	}
	return picks
}

const (
	tapPrice    = 16 // four standard errors
	mostParents = 40
)

// Select returns a smaller stack, of the taps with lags up to span that explain
// the channels best: at most limit, beside those of lags 0 and 1, which
// always stay. The sums are this stack's.
func (s *Stack) Select(sums Sums, span, limit int) Stack {
	pooled := sums.Pooled()[0]
	rows, covariance := pooled.Data[0], scatter(pooled)
	kernel.Scale(covariance.Data, 1/max(rows, leastWeight), covariance.Data)
	choose := func(allowed []bool) [][]Pick {
		picks := make([][]Pick, s.Channels)
		parallel.For(s.Channels, func(c int) {
			target := s.present() + c
			variance := make([]float64, target)
			for i := range variance {
				if allowed[i] {
					variance[i] = covariance.At(i, i)
				}
			}
			picks[c] = Choose(variance, slices.Clone(covariance.Row(target)[:target]), covariance.At(target, target),
				rows, tapPrice, mostParents, func(dst []float64, place int) { copy(dst, covariance.Row(place)) })
		})
		return picks
	}

	allowed := make([]bool, s.Size())
	for place := 1; place < s.Size(); place++ {
		allowed[place] = s.tap(place).Lag <= span
	}
	worth := make([]float64, s.Size())
	for _, picks := range choose(allowed) {
		for _, pick := range picks {
			worth[pick.Place] += pick.Gain
		}
	}
	var optional []int
	for place := s.within(1); place < s.present(); place++ {
		if worth[place] > 0 {
			optional = append(optional, place)
		}
		allowed[place] = false
	}
	slices.SortStableFunc(optional, func(a, b int) int { return cmp.Compare(worth[b], worth[a]) })
	for _, place := range optional[:min(limit, len(optional))] {
		allowed[place] = true
	}

	smaller := Stack{Channels: s.Channels, Parents: make([][]int, s.Channels)}
	moved, kept := make([]int, s.Size()), 0
	for place := 1; place < s.Size(); place++ {
		if allowed[place] {
			kept++
			moved[place] = kept
			if place < s.present() {
				smaller.Context = append(smaller.Context, s.tap(place))
			}
		}
	}
	for c, picks := range choose(allowed) {
		for _, pick := range picks {
			smaller.Parents[c] = append(smaller.Parents[c], moved[pick.Place])
		}
	}
	return smaller
}
