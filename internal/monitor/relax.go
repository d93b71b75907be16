package monitor

import (
	"math"

	"github.com/noether/noether/internal/kernel"
)

// A solver is scratch memory for one panel at a time.
type solver struct {
	input    []float64 // [taps, 1], and later [1, members, bends]
	errors   []float64
	pull     []float64
	lost     []float64 // the precision that each member loses to the unknowns
	unknowns []int     // columns of the field's D
	factor   []float64 // Cholesky factor L of their precision, its diagonal inverted
	whitened []float64 // L⁻¹·DᵀP
	solution []float64
	column   []float64
}

func newSolver(m *Model) solver {
	d, stacked := 0, 0
	for i := range m.panels {
		d, stacked = max(d, len(m.panels[i].members)), max(stacked, m.panels[i].stacked())
	}
	floats := func(n int) []float64 { return make([]float64, n) }
	return solver{
		floats(stacked), floats(d), floats(d), floats(d), make([]int, 0, 2*d),
		floats(4 * d * d), floats((2*d + 1) * d), floats(2 * d), floats(2 * d),
	}
}

// relax finds the likeliest values of the panel's unknowns, and how far each
// used reading lies from what all the others imply. Values filled in the last
// row are unknowns too, held by their variance, so that a returning reading
// corrects its own past instead of accusing its neighbours.
func (t *Tracker) relax(p *panel) {
	s, d := &t.solver, len(p.members)
	f, moving := &p.still, t.model.ordered && t.stream.Unbroken > 0
	input, errors, pull, lost := s.input[:p.one()+1], s.errors[:d], s.pull[:d], s.lost[:d]
	unknowns := s.unknowns[:0]
	for k, c := range p.members {
		state := &t.channels[c]
		*(*[taps]float64)(input[k*taps:]) = state.Past
		if moving && state.Age > 0 {
			unknowns = append(unknowns, k+d*int(min(state.Age, unknownPast)))
		}
	}
	if moving {
		f = &p.moving
	}
	input[p.one()] = 1
	kernel.MulVec(errors, f.forecast, input)
	revised := len(unknowns)
	for k, c := range p.members {
		cell := &t.cells[c]
		if k < p.owned {
			cell.linear, cell.revision = errors[k], 0
		}
		if cell.used {
			errors[k] = cell.reading - errors[k]
		} else {
			errors[k], unknowns = 0, append(unknowns, k)
		}
	}
	kernel.MulVec(pull, f.pull.View(0, 0, d, d), errors)
	clear(lost)
	if len(unknowns) > 0 {
		t.eliminate(p, f, unknowns, revised)
	}
	for k, c := range p.members[:p.owned] {
		if cell := &t.cells[c]; cell.used {
			whole := f.pull.Data[k*d+k]
			precision := most(whole-lost[k], 1e-9*whole)
			cell.linear, cell.excess = cell.reading, pull[k]/precision
			cell.damping = math.Sqrt(precision) * p.moving.spread[k]
		}
	}
}

// eliminate minimises the field's energy over the unknowns, of which the first
// few are revisions, and takes their part out of the solver's pull.
func (t *Tracker) eliminate(p *panel, f *field, unknowns []int, revised int) {
	s, d, n := &t.solver, len(p.members), len(unknowns)
	errors, pull, lost, solution := s.errors[:d], s.pull[:d], s.lost[:d], s.solution[:n]
	earlier := s.whitened[d*n:][:d] // scratch
	for i, u := range unknowns {
		row, coupling := s.factor[i*n:][:i+1], f.coupling.Row(u)
		pivot := coupling[u]
		if i < revised {
			pivot += 1 / t.channels[p.members[member(u, d)]].Variance
		}
		floor := 1e-12 * pivot
		for k, v := range unknowns[:i] {
			above, sum := s.factor[k*n:][:k+1], coupling[v]
			for l, x := range above[:k] {
				sum -= x * row[l]
			}
			sum *= above[k]
			row[k], pivot = sum, pivot-sum*sum
		}
		kernel.MulVecT(earlier, matrix{Rows: i, Cols: d, Stride: d, Data: s.whitened}, row[:i])
		scale, y := 1/math.Sqrt(most(pivot, floor)), 0.0
		whitened := s.whitened[i*d:][:d]
		for l, x := range f.pull.Row(u)[:d] {
			x = (x - earlier[l]) * scale
			whitened[l], lost[l], y = x, lost[l]+x*x, y+x*errors[l]
		}
		row[i], solution[i] = scale, -y
	}
	kernel.MulVecT(earlier, kernel.Wrap(n, d, s.whitened), solution)
	for l, x := range earlier {
		pull[l] += x
	}
	for i := n - 1; i >= 0; i-- {
		row := s.factor[i*n:][:i+1]
		x := solution[i] * row[i]
		for k, l := range row[:i] {
			solution[k] -= x * l
		}
		k := member(unknowns[i], d)
		switch cell := &t.cells[p.members[k]]; {
		case k >= p.owned:
		case i < revised:
			cell.revision = x
		default:
			cell.linear, cell.variance = cell.linear+x, s.variance(i, n)
		}
	}
}

// variance returns element (i, i) of the inverse of L·Lᵀ.
func (s *solver) variance(i, n int) float64 {
	column := s.column[:n]
	column[i] = s.factor[i*n+i]
	total := square(column[i])
	for k := i + 1; k < n; k++ {
		row, sum := s.factor[k*n:][:k+1], 0.0
		for l := i; l < k; l++ {
			sum -= row[l] * column[l]
		}
		column[k] = sum * row[k]
		total += square(column[k])
	}
	return total
}

// member returns the member that a column of D belongs to, without a division.
func member(column, d int) int {
	for column >= d {
		column -= d
	}
	return column
}
