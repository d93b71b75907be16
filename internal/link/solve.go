package link

import (
	"errors"
	"fmt"

	"github.com/noether/noether/internal/kernel"
)

// ErrNoRows reports that there was no complete row to learn from.
var ErrNoRows = errors.New("no complete row to learn from")

// Solve returns, for each target, the link that best predicts its column from
// the inputs. Both are indices into s.Terms, and a target is a [Linear] term.
//
// The ridge is relative to the activities' variances, so it has no unit. Tents
// need about 1e-4 or more, since their tables overlap; linear terms alone can
// do with 1e-12. It is raised if it is too small for the solve to succeed.
func (s *Sums) Solve(targets, inputs []int, ridge float64) ([]*Link, error) {
	if !(s.Weight() > 0) {
		return nil, ErrNoRows
	}
	features := s.features(inputs)
	factor, err := s.factorise(features, s.penalties(inputs), ridge)
	if err != nil {
		return nil, err
	}
	links := make([]*Link, len(targets))
	for t, target := range targets {
		if len(s.Terms[target].A.Units) > 0 {
			return nil, fmt.Errorf("the target, term %d, is not linear", target)
		}
		y, weights := s.first[target], make([]float64, len(features))
		for a, i := range features {
			weights[a] = s.covariance(i, y)
		}
		kernel.CholeskySolveVec(weights, factor)
		l := &Link{Bias: s.Terms[target].Origin + s.mean(y, 0)}
		for a, i := range features {
			l.Bias -= weights[a] * s.mean(i, 0)
		}
		for _, k := range inputs {
			size := s.Terms[k].Size()
			l.Terms, l.Tables = append(l.Terms, s.Terms[k]), append(l.Tables, weights[:size:size])
			weights = weights[size:]
		}
		links[t] = l
	}
	return links, nil
}

// penalties gives each feature the mean of its own variance and its term's
// average, which holds down the weights of rarely active units. A term that
// never varies gets a penalty that leaves its weights at zero.
func (s *Sums) penalties(inputs []int) []float64 {
	var penalties []float64
	for _, k := range inputs {
		first, size := s.first[k], s.Terms[k].Size()
		var variance, square float64
		for i := first; i < first+size; i++ {
			variance += s.covariance(i, i) / float64(size)
			square += s.mean(i, i) / float64(size)
		}
		if variance <= 1e-13*square {
			variance = 1e200
		}
		for i := first; i < first+size; i++ {
			penalties = append(penalties, (max(s.covariance(i, i), 0)+variance)/2)
		}
	}
	return penalties
}

func (s *Sums) factorise(features []int, penalties []float64, ridge float64) (kernel.Matrix[float64], error) {
	n := len(features)
	factor, means := kernel.New[float64](n, n), make([]float64, n)
	for a, i := range features {
		means[a] = s.mean(i, 0)
	}
	for ridge = max(ridge, 1e-14); ridge < 1e9; ridge *= 100 {
		for a, i := range features {
			row := factor.Row(a)
			for b, j := range features[:a+1] {
				row[b] = s.mean(i, j) - means[a]*means[b]
			}
			row[a] += ridge * penalties[a]
		}
		if kernel.Cholesky(factor) {
			return factor, nil
		}
	}
	return factor, errors.New("the link's sums are not covariances: its values may be too large to square")
}
