// Package span finds the few 3×3 operators whose combinations explain the
// steady motion of many flat clips.
//
// With O(A) the first two rows of exp(t·A) for each frame t, a clip's factors
// satisfy U = O(A)·X. The shape X is eliminated, so a clip's cost depends on A alone.
package span

import (
	"math"

	"github.com/noether/noether/depth/internal/space"
	"github.com/noether/noether/depth/internal/view"
	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/lie"
	"github.com/noether/noether/internal/lm"
)

// A clip is the factors of one clip, scaled to a size of 1.
type clip struct {
	u      view.Matrix
	weight float64      // the inverse of its noise variance
	own    space.Matrix // the generator that fits best, in the gauge of least norm
	floor  float64      // the cost of own
}

func (c *clip) frames() int { return c.u.Rows / 2 }

// The columns of the stacked Jacobian: for each entry of A, its effect on the
// three tracks; then O; then the residual.
const (
	atViews    = 27
	atResidual = 30
	columns    = 33
)

// A fitter evaluates clips for one goroutine. As an lm.Problem, it fits the
// coefficients of one clip.
type fitter struct {
	exp     *lie.Exponential
	solvers [10]*lm.Solver // by the number of coefficients
	ops     space.Operators
	clip    *clip
	ridge   float64 // μ in μ·(|depth|² + |A|²)
	// prior holds directions in which A is expected to have a variance of 1.
	prior []space.Matrix

	a, half, step, shape, inverse space.Matrix
	views, residual               []space.Vector
	stacked, gram                 []float64
	h                             [81]float64 // JᵀJ and Jᵀr for the entries of A
	g                             space.Matrix
}

func newFitter() *fitter {
	return &fitter{exp: lie.NewExponential(3), gram: make([]float64, columns*columns)}
}

// evaluate returns the cost of the generator a, and its part that is not the ridge.
func (f *fitter) evaluate(a space.Matrix) (cost, misfit float64) {
	f.a, f.half = a, space.Exp(f.exp, a.Times(0.5))
	f.step = f.half.Mul(f.half)
	f.views, f.residual = append(f.views[:0], space.Vector{1, 0, 0}, space.Vector{0, 1, 0}), f.residual[:0]
	u, back := f.clip.u, f.step.T()
	for i := 2; i < u.Rows; i++ {
		f.views = append(f.views, back.Apply(f.views[i-2]))
	}
	normal, right := space.Matrix{8: f.ridge}, space.Matrix{}
	for i, o := range f.views {
		track := u.Data[3*i : 3*i+3]
		for k, v := range o {
			normal[3*k] += v * o[0]
			normal[3*k+1] += v * o[1]
			normal[3*k+2] += v * o[2]
			right[3*k] += v * track[0]
			right[3*k+1] += v * track[1]
			right[3*k+2] += v * track[2]
		}
	}
	f.inverse = normal.Inverse()
	f.shape = f.inverse.Mul(right)
	shapeT := f.shape.T()
	for i, o := range f.views {
		r := shapeT.Apply(o).Plus(-1, space.Vector(u.Data[3*i:]))
		f.residual = append(f.residual, r)
		misfit += r.Dot(r)
	}
	depth := f.shape.Row(2)
	cost = misfit + f.ridge*(depth.Dot(depth)+a.Dot(a))
	for _, direction := range f.prior {
		cost += direction.Dot(a) * direction.Dot(a) / f.clip.weight
	}
	return cost, misfit
}

// linearise sets h and g at the latest generator.
func (f *fitter) linearise() {
	// The slope of exp(A) towards each entry, by Simpson's rule on
	// ∫ exp(sA)·D·exp((1−s)A) ds. Row (i, entry) is row i of that slope.
	var slopes [81]float64
	for i := range 3 {
		for entry := range 9 {
			r, c := entry/3, entry%3
			row := space.Vector{}.Plus(4*f.half[3*i+r]/6, f.half.Row(c))
			row[c] += f.step[3*i+r] / 6
			if i == r {
				row = row.Plus(1.0/6, f.step.Row(c))
			}
			*(*space.Vector)(slopes[27*i+3*entry:]) = row
		}
	}
	rows := len(f.views)
	if len(f.stacked) < rows*columns {
		f.stacked = make([]float64, rows*columns)
	}
	stacked := kernel.Wrap(rows, columns, f.stacked)
	// Row i of exp(tA) changes by its earlier change times exp(A), plus the
	// earlier row times the slope.
	var change [2][9]space.Vector
	back, shapeT := f.step.T(), f.shape.T()
	for i, o := range f.views {
		row := stacked.Row(i)
		for entry := range 9 {
			d := &change[i%2][entry]
			if i >= 2 {
				s, earlier := slopes[3*entry:], f.views[i-2]
				*d = back.Apply(*d).Plus(earlier[0], space.Vector(s)).Plus(earlier[1], space.Vector(s[27:])).Plus(earlier[2], space.Vector(s[54:]))
			}
			*(*space.Vector)(row[3*entry:]) = shapeT.Apply(*d)
		}
		*(*space.Vector)(row[atViews:]), *(*space.Vector)(row[atResidual:]) = o, f.residual[i]
	}
	gram := kernel.Wrap(atViews, columns, f.gram)
	kernel.MulTA(gram, stacked.View(0, 0, rows, atViews), stacked)

	// What a change of shape can absorb is taken out.
	f.h, f.g = [81]float64{}, f.a.Times(f.ridge)
	for i := range atViews {
		entry, track, row := i/3, i%3, gram.Row(i)
		absorbed := f.inverse.Apply(space.Vector(row[atViews:]))
		f.g[entry] += row[atResidual+track]
		for other := range entry + 1 {
			j := 3*other + track
			f.h[9*entry+other] += row[j] - absorbed.Dot(space.Vector(f.gram[j*columns+atViews:]))
		}
	}
	for i := range 9 {
		f.h[10*i] += f.ridge
		for j := range i {
			f.h[9*j+i] = f.h[9*i+j]
		}
	}
	for _, direction := range f.prior {
		f.g = f.g.Plus(direction.Dot(f.a)/f.clip.weight, direction)
		for i := range 9 {
			row := (*space.Matrix)(f.h[9*i:])
			*row = row.Plus(direction[i]/f.clip.weight, direction)
		}
	}
}

// curve returns h·op.
func (f *fitter) curve(op *space.Matrix) (product space.Matrix) {
	for i := range product {
		row := (*space.Matrix)(f.h[9*i:])
		sum := 0.0
		for j, v := range op {
			sum += v * row[j]
		}
		product[i] = sum
	}
	return product
}

func (f *fitter) Cost(c []float64) float64 {
	cost, _ := f.evaluate(f.ops.Combine(c))
	return cost
}

func (f *fitter) Normal(h, g, c []float64) {
	f.linearise()
	for m := range f.ops {
		g[m] = f.ops[m].Dot(f.g)
		curved := f.curve(&f.ops[m])
		for k := range m + 1 {
			h[m*len(c)+k] = curved.Dot(f.ops[k])
			h[k*len(c)+m] = h[m*len(c)+k]
		}
	}
}

// fit improves the coefficients c of the current clip and returns their cost.
func (f *fitter) fit(c []float64, steps int) float64 {
	if f.solvers[len(c)] == nil {
		f.solvers[len(c)] = lm.New(len(c), lm.Settings{MinGain: 2e-3})
	}
	solver := f.solvers[len(c)]
	solver.Steps, solver.MaxStep = steps, 2/float64(f.clip.frames())
	return solver.Minimize(f, c)
}

// entries is the basis in which a generator is free.
var entries = func() (ops space.Operators) {
	for i := range 9 {
		ops = append(ops, space.Matrix{})
		ops[i][i] = 1
	}
	return ops
}()

// fitOwn gives the clip the generator that suits it alone.
func (f *fitter) fitOwn(c *clip) {
	f.clip, f.ops = c, entries
	// Later frames are earlier ones times one matrix, in any coordinates; those
	// in which the first frame is (x, y) are a gauge.
	var earlier, later space.Matrix
	for i := range c.u.Rows - 2 {
		row := space.Vector(c.u.Row(i))
		earlier = earlier.Plus(1, space.Outer(row, row))
		later = later.Plus(1, space.Outer(row, space.Vector(c.u.Row(i+2))))
	}
	x, y := space.Vector(c.u.Row(0)), space.Vector(c.u.Row(1))
	z := x.Cross(y)
	first := space.Matrix{x[0], x[1], x[2], y[0], y[1], y[2], z[0], z[1], z[2]}
	step := first.Mul(earlier.Inverse().Mul(later)).Mul(first.Inverse())
	step = balanced(step.Plus(-1, space.Identity)).Plus(1, space.Identity)
	entries.Log(f.exp, c.own[:], step)
	if !(c.own.Dot(c.own) < math.Pi*math.Pi*2) {
		c.own = space.Matrix{2: 0.1, 7: 0.1}
	}
	for _, f.ridge = range []float64{1e-4, 1e-9} {
		f.fit(c.own[:], 20)
		c.own = balanced(c.own)
	}
	_, c.floor = f.evaluate(c.own)
}
