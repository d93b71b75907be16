// Package lm minimises ½|r(x)|² + L1·|x|₁ by the Levenberg-Marquardt method.
//
// [Solver.Minimize] runs one problem to its end. A caller that evaluates many
// problems in one batch drives a Solver for each through Start, Propose and
// Judge. One that solves its own normal equations, say by a Schur complement,
// needs only [Damping].
package lm

import (
	"math"

	"github.com/noether/noether/internal/kernel"
)

// Damping is the share of its own size that is added to the diagonal of JᵀJ.
type Damping float64

// InitialDamping makes the first step nearly that of Gauss-Newton.
const InitialDamping Damping = 1e-4

// Relax follows a step that lowered the cost.
func (d *Damping) Relax() { *d = max(*d/5, 1e-12) }

// Stiffen follows a step that did not, and reports whether to try another.
func (d *Damping) Stiffen() bool {
	*d = max(*d*10, 0.3)
	return *d < 1e4
}

// Add damps the n×n matrix h in place. A parameter without any effect gets a
// small diagonal of its own, and so stays where it is.
func (d Damping) Add(h []float64, n int) {
	largest := 0.0
	for i := range n {
		largest = max(largest, h[i*n+i])
	}
	for i := range n {
		h[i*n+i] += float64(d)*h[i*n+i] + 1e-14*largest + 1e-300
	}
}

// Settings bound a search. The zero value is usable.
type Settings struct {
	Steps     int     // most trial points; 0 means 50
	Tolerance float64 // stop at a step below this share of |x|; 0 means 1e-6
	MinGain   float64 // stop at a step that promises less than this share of the cost
	MaxStep   float64 // longest step; 0 means any
	L1        float64 // weight of |x|₁
}

// A Problem is a residual r(x) with Jacobian J.
type Problem interface {
	// Cost returns |r(x)|². NaN or +Inf rejects x.
	Cost(x []float64) float64
	// Normal sets h = JᵀJ (row-major) and g = Jᵀr. Its x is always that of the
	// latest call of Cost, whose work it can reuse.
	Normal(h, g, x []float64)
}

// A Solver holds one search. It allocates only in [New].
type Solver struct {
	Settings
	X     []float64 // the best point so far
	Trial []float64 // the point that Propose wants evaluated
	H, G  []float64 // JᵀJ and Jᵀr at X; the caller sets them when Judge says so
	Cost  float64   // |r|² at X

	damping      Damping
	steps        int
	done         bool
	damped, step []float64
}

// New returns a Solver for n parameters.
func New(n int, settings Settings) *Solver {
	if settings.Steps == 0 {
		settings.Steps = 50
	}
	if settings.Tolerance == 0 {
		settings.Tolerance = 1e-6
	}
	vector := func(n int) []float64 { return make([]float64, n) }
	return &Solver{
		Settings: settings, X: vector(n), Trial: vector(n), H: vector(n * n), G: vector(n),
		damped: vector(n * n), step: vector(n),
	}
}

// Minimize moves x to a local minimum and returns |r|² there.
func (s *Solver) Minimize(p Problem, x []float64) float64 {
	s.Start(x)
	for more := true; more; more = s.Propose() {
		if s.Judge(p.Cost(s.Trial)) {
			p.Normal(s.H, s.G, s.X)
		}
	}
	copy(x, s.X)
	return s.Cost
}

// Start begins a search whose first Trial is x. Judge comes next.
func (s *Solver) Start(x []float64) {
	copy(s.X, x)
	copy(s.Trial, x)
	s.Cost, s.damping, s.steps, s.done = math.Inf(1), InitialDamping, 0, false
}

// Judge takes |r|² at Trial and reports whether X moved there, in which case
// the caller sets H and G. Propose comes next.
func (s *Solver) Judge(cost float64) bool {
	if cost+s.penalty(s.Trial) < s.Cost+s.penalty(s.X) {
		copy(s.X, s.Trial)
		s.Cost = cost
		s.damping.Relax()
		return true
	}
	s.done = s.steps == 0 || !s.damping.Stiffen()
	return false
}

// Propose sets the next Trial, or returns false when the search has ended.
func (s *Solver) Propose() bool {
	s.steps++
	if s.done || s.steps > s.Steps || !s.solve() {
		return false
	}
	length := math.Sqrt(kernel.Dot(s.step, s.step))
	shrink := 1.0
	if s.MaxStep > 0 && length > s.MaxStep {
		shrink = s.MaxStep / length
	}
	copy(s.Trial, s.X)
	kernel.Axpy(s.Trial, shrink, s.step)
	gain := s.penalty(s.X) - s.penalty(s.Trial) - kernel.Dot(s.G, s.step)
	return length > s.Tolerance*math.Sqrt(kernel.Dot(s.X, s.X)) && (s.MinGain == 0 || gain > s.MinGain*s.Cost)
}

func (s *Solver) penalty(x []float64) float64 {
	sum := 0.0
	if s.L1 > 0 {
		for _, v := range x {
			sum += math.Abs(v)
		}
	}
	return 2 * s.L1 * sum
}

// solve sets step to the minimum of the damped quadratic model.
func (s *Solver) solve() bool {
	n := len(s.X)
	factor := kernel.Wrap(n, n, s.damped)
	for {
		copy(s.damped, s.H)
		s.damping.Add(s.damped, n)
		if kernel.Cholesky(factor) {
			break
		}
		if !s.damping.Stiffen() {
			return false
		}
	}
	kernel.Scale(s.step, -1, s.G)
	kernel.CholeskySolveVec(s.step, factor)
	if s.L1 > 0 {
		copy(s.damped, s.H)
		s.damping.Add(s.damped, n)
		s.softThreshold(factor)
	}
	return true
}

// softThreshold adds the L1 term to the step, by coordinate descent.
func (s *Solver) softThreshold(h kernel.Matrix[float64]) {
	const sweeps = 30
	for range sweeps {
		for i, x := range s.X {
			curvature := h.At(i, i)
			free := x + s.step[i] - (s.G[i]+kernel.Dot(h.Row(i), s.step))/curvature
			s.step[i] = math.Copysign(max(math.Abs(free)-s.L1/curvature, 0), free) - x
		}
	}
}
