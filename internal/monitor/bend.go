package monitor

import (
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
)

// A bend is a curved input of one law: the product of members a and b, or, if
// b is noFactor, the part of a above the knot.
type bend struct {
	target, a, b int
	knot         float64
}

const (
	noFactor    = -1
	knots       = 7  // tried for each member
	mostBends   = 6  // of one law
	mostFactors = 16 // members up to which all products are tried
)

func (b *bend) at(members []float64) float64 {
	if b.b == noFactor {
		if above := members[b.a] - b.knot; above > 0 {
			return above
		}
		return 0
	}
	return members[b.a] * members[b.b]
}

// A lean is a bend's part in the slope of a law along one member.
type lean struct {
	law, by      int // by is the member whose value sets the slope
	weight, knot float64
	hinge        bool
}

func (l *lean) slope(by float64) float64 {
	switch {
	case !l.hinge:
		return l.weight * by
	case by > l.knot:
		return l.weight
	}
	return 0
}

// slopesOn writes the slope of each law along member k, at the given members.
func (p *panel) slopesOn(slopes []float64, k int, members []float64) {
	copy(slopes, p.weights.Row(k))
	leans := p.leans[k]
	for i := range leans {
		slopes[leans[i].law] += leans[i].slope(members[leans[i].by])
	}
}

// bend completes a vector [1, members, bends].
func (p *panel) bend(present []float64) {
	members, bends := present[1:1+len(p.members)], present[1+len(p.members):]
	for i := range p.bends {
		bends[i] = p.bends[i].at(members)
	}
}

// candidateBends lists the bends worth trying on a sample of the members.
func candidateBends(sample matrix) []bend {
	var bends []bend
	column := make([]float64, min(sample.Rows, 256))
	for a := range sample.Cols {
		for i := range column {
			column[i] = sample.At(i*sample.Rows/len(column), a)
		}
		slices.Sort(column)
		n := knots
		if sample.Cols > mostFactors {
			n = 3
		}
		for k := range n {
			bends = append(bends, bend{a: a, b: noFactor, knot: column[(2*k+1)*len(column)/(2*n)]})
		}
		for b := range a + 1 {
			if b == a || sample.Cols <= mostFactors {
				bends = append(bends, bend{a: a, b: b})
			}
		}
	}
	return bends
}

// chooseBends gives each law the bends that forward selection finds on a
// weighted sample of the members.
func (p *panel) chooseBends(sample matrix, weights []float64, owner []int) {
	const fewestRows = 50
	d := len(p.members)
	if sample.Rows < fewestRows || d < 2 {
		return
	}
	trial := panel{members: p.members, bends: candidateBends(sample)}
	x := kernel.New[float64](sample.Rows, 1+d+len(trial.bends))
	for i := range x.Rows {
		row := x.Row(i)
		row[0] = 1
		copy(row[1:], sample.Row(i))
		trial.bend(row)
		kernel.Scale(row, math.Sqrt(weights[i]), row)
	}
	sums := kernel.New[float64](x.Cols, x.Cols)
	kernel.GramAdd(sums, 1, x)
	m := momentsOf(sums, 0)

	for i := range p.owned {
		other := func(k int) bool { return k == noFactor || owner[p.members[k]] != owner[p.members[i]] }
		s := newSelection(m.cov, 1+i)
		for k := range d {
			if other(k) {
				s.take(1 + k)
			}
		}
		for range mostBends {
			best, gain := -1, s.left[s.target]*max(0.03, 25/m.count)
			for b, bend := range trial.bends {
				if g := s.gain(1 + d + b); g > gain && other(bend.a) && other(bend.b) {
					best, gain = b, g
				}
			}
			if best < 0 {
				break
			}
			s.take(1 + d + best)
			chosen := trial.bends[best]
			chosen.target = i
			p.bends = append(p.bends, chosen)
		}
	}
}

// A selection is a Cholesky factorisation of a covariance in a chosen order.
type selection struct {
	cov     matrix
	target  int
	columns [][]float64
	left    []float64 // the variance that the inputs taken do not explain
	shared  []float64 // the same for the covariance with the target
}

func newSelection(cov matrix, target int) *selection {
	s := &selection{cov: cov, target: target, left: make([]float64, cov.Rows), shared: slices.Clone(cov.Row(target))}
	for i := range s.left {
		s.left[i] = cov.At(i, i)
	}
	return s
}

// gain is the target's variance that input i would explain.
func (s *selection) gain(i int) float64 { return square(s.shared[i]) / (max(s.left[i], 0) + 1e-4) }

func (s *selection) take(i int) {
	column := slices.Clone(s.cov.Row(i))
	for _, earlier := range s.columns {
		kernel.Axpy(column, -earlier[i], earlier)
	}
	kernel.Scale(column, 1/math.Sqrt(max(column[i], square(leastSpread))), column)
	kernel.Axpy(s.shared, -column[s.target], column)
	for k, v := range column {
		s.left[k] -= v * v
	}
	s.columns = append(s.columns, column)
}

// meanSlope is the slope of law i along member k, averaged over the history. A
// straight law would not do: it divides a weight between twins in its own way.
func (p *panel) meanSlope(k, i int) float64 {
	slope := p.weights.At(k, i)
	for _, l := range p.leans[k] {
		switch {
		case l.law != i:
		case l.hinge:
			slope += l.weight * math.Erfc((l.knot-p.centre[k])/math.Sqrt(2*p.cov.At(k, k))) / 2
		default:
			slope += l.weight * p.centre[l.by]
		}
	}
	return slope
}
