package bundle

import (
	"math"
	"slices"

	"github.com/noether/noether/depth/internal/space"
	"github.com/noether/noether/depth/internal/view"
	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/lm"
)

// equations are the normal equations of the cameras with the points
// eliminated. They are never formed, only applied, so a step takes time in
// proportion to frames × points. A vector holds, camera by camera, a change of
// the coefficients and then of the offset.
type equations struct {
	*Bundle
	width    int
	tangents space.Operators // how each pose changes with each coefficient
	blocks   []float64       // each camera's damped equations if the points stood still
	factors  []float64       // their Cholesky factors
	gradient []float64       // downhill
	deepen   []float64       // the slope of the logarithm of relief
	prior    float64         // the weight of its square
}

// An affine is a change of the two visible rows of a camera.
type affine struct {
	rows   [2]space.Vector
	offset [2]float64
}

// change returns what the vector v does to camera t.
func (e *equations) change(v []float64, t int) affine {
	n := len(e.Ops)
	own := v[t*e.width:]
	pose := e.tangents[t*n : (t+1)*n].Combine(own)
	return affine{[2]space.Vector{pose.Row(0), pose.Row(1)}, [2]float64(own[n:])}
}

// add is the transpose of change: it adds s times the pull on camera t to v.
func (e *equations) add(v []float64, t int, s float64, pull affine) {
	n := len(e.Ops)
	own := v[t*e.width:]
	for m := range n {
		tangent := &e.tangents[t*n+m]
		own[m] += s * (tangent.Row(0).Dot(pull.rows[0]) + tangent.Row(1).Dot(pull.rows[1]))
	}
	own[n] += s * pull.offset[0]
	own[n+1] += s * pull.offset[1]
}

func (e *equations) block(all []float64, t int) view.Matrix {
	return kernel.Wrap(e.width, e.width, all[t*e.width*e.width:])
}

func (b *Bundle) linearise(shares []float64, damping lm.Damping) *equations {
	frames, n := len(b.Cameras), len(b.Ops)
	e := &equations{Bundle: b, width: n + 2, tangents: make(space.Operators, frames*n)}
	e.blocks, e.gradient = make([]float64, frames*e.width*e.width), make([]float64, frames*e.width)
	for t, camera := range b.Cameras {
		for m, op := range b.Ops {
			if b.Steady == nil {
				e.tangents[t*n+m] = op.Mul(camera.Pose)
			} else {
				a, direction := b.Ops.Combine(b.Steady).Times(b.elapsed(t)), op.Times(b.elapsed(t))
				b.exp.Derivative(camera.Pose[:], e.tangents[t*n+m][:], a[:], direction[:])
			}
		}
	}

	pulls := kernel.New[float64](2*frames, 4)
	moments, byPoint := b.scratch(10)
	for p, x := range b.Points {
		w := b.Weight[p]
		u := space.Vector{}.Plus(w, x)
		*(*[4]float64)(b.right.Row(p)) = [4]float64{u[0], u[1], u[2], w}
		*(*[10]float64)(byPoint.Row(p)) = [10]float64{u[0] * x[0], u[0] * x[1], u[0] * x[2], u[1] * x[1], u[1] * x[2], u[2] * x[2], u[0], u[1], u[2], w}
	}
	kernel.Mul(pulls, b.residual, b.right)
	b.sumPoints(moments, byPoint)
	for t := range frames {
		x, y := pulls.Row(2*t), pulls.Row(2*t+1)
		e.add(e.gradient, t, 1, affine{[2]space.Vector{space.Vector(x), space.Vector(y)}, [2]float64{x[3], y[3]}})
		s, block := moments.Row(t), e.block(e.blocks, t)
		second, first := space.Matrix{s[0], s[1], s[2], s[1], s[3], s[4], s[2], s[4], s[5]}, space.Vector(s[6:])
		for m, tangent := range e.tangents[t*n : (t+1)*n] {
			x, y := second.Apply(tangent.Row(0)), second.Apply(tangent.Row(1))
			for k := range n {
				block.Set(m, k, x.Dot(e.tangents[t*n+k].Row(0))+y.Dot(e.tangents[t*n+k].Row(1)))
			}
			for i := range 2 {
				block.Set(m, n+i, first.Dot(tangent.Row(i)))
				block.Set(n+i, m, first.Dot(tangent.Row(i)))
			}
		}
		block.Set(n, n, s[9])
		block.Set(n+1, n+1, s[9])
		damping.Add(block.Data, e.width)
	}
	e.factorise()
	e.addPrior(b.shape(shares))
	return e
}

// factorise prepares the preconditioner. In steady motion the cameras share
// their coefficients, whose blocks are summed in the first.
func (e *equations) factorise() {
	n := len(e.Ops)
	e.factors = slices.Clone(e.blocks)
	for t := len(e.Cameras) - 1; t >= 0; t-- {
		factor := e.block(e.factors, t)
		if e.Steady != nil {
			factor.View(n, 0, 2, n).Zero()
			for m := 0; m < n && t > 0; m++ {
				kernel.Axpy(e.block(e.factors, 0).Row(m)[:n], 1, factor.Row(m)[:n])
				clear(factor.Row(m))
				factor.Set(m, m, 1)
			}
		}
		// One free camera stays too. If all could turn at once, slightly flawed
		// operators would add up to motions that the model does not have.
		pinned := e.Steady == nil && t == len(e.Cameras)/2 && e.frozen == 0
		if pinned || t < e.frozen || !(factor.At(n, n) > 1e-9) || !kernel.Cholesky(factor) {
			factor.Zero()
		}
	}
}

// precondition sets z to each camera's own answer to r. As z keeps frozen
// cameras still and steady ones in step, so does the whole solution.
func (e *equations) precondition(z, r []float64) {
	n := len(e.Ops)
	copy(z, r)
	for t := 1; t < len(e.Cameras) && e.Steady != nil; t++ {
		kernel.Axpy(z[:n], 1, r[t*e.width:][:n])
	}
	for t := range e.Cameras {
		own, factor := z[t*e.width:][:e.width], e.block(e.factors, t)
		if factor.At(0, 0) == 0 {
			clear(own)
		} else {
			kernel.CholeskySolveVec(own, factor)
		}
		if e.Steady != nil {
			copy(own[:n], z)
		}
	}
}

func (e *equations) addPrior(s shape) {
	variance, excess := e.relief(s)
	sight, n := e.sight(), len(e.Ops)
	e.deepen = make([]float64, len(e.gradient))
	for t, camera := range e.Cameras {
		spread := s.covariance.Apply(camera.Pose.Row(2))
		for m := range n {
			e.deepen[t*e.width+m] = spread.Dot(e.tangents[t*n+m].Row(2)) / variance / float64(len(e.Cameras))
		}
	}
	e.subtractThroughPoints(e.deepen, func(p int) space.Vector {
		return space.Vector{}.Plus(s.share[p]/variance, sight.Apply(e.Points[p].Plus(-1, s.mean)))
	})
	e.prior = e.noise / (reliefSpread * reliefSpread)
	kernel.Axpy(e.gradient, -e.prior*excess, e.deepen)
}

// subtractThroughPoints lets each point yield to a force, and subtracts from v
// what that does to the cameras. Force p may read row p of the scratch.
func (e *equations) subtractThroughPoints(v []float64, force func(p int) space.Vector) {
	byFrame, byPoint := e.scratch(12)
	for p, x := range e.Points {
		yield := e.inverse[p].Apply(force(p))
		*(*space.Matrix)(byPoint.Row(p)), *(*space.Vector)(byPoint.Row(p)[9:]) = space.Outer(x, yield), yield
	}
	e.sumPoints(byFrame, byPoint)
	for t := range e.Cameras {
		var pull affine
		for i := range 2 {
			row := e.Cameras[t].Pose.Row(i)
			pull.rows[i], pull.offset[i] = (*space.Matrix)(byFrame.Row(t)).Apply(row), row.Dot(space.Vector(byFrame.Row(t)[9:]))
		}
		e.add(v, t, -1, pull)
	}
}

// apply sets dst to the equations times v.
func (e *equations) apply(dst, v []float64) {
	byFrame, byPoint := e.scratch(12)
	for t := range e.Cameras {
		kernel.MulVec(dst[t*e.width:][:e.width], e.block(e.blocks, t), v[t*e.width:][:e.width])
		d, x, y := e.change(v, t), e.Cameras[t].Pose.Row(0), e.Cameras[t].Pose.Row(1)
		*(*space.Matrix)(byFrame.Row(t)) = space.Outer(x, d.rows[0]).Plus(1, space.Outer(y, d.rows[1]))
		*(*space.Vector)(byFrame.Row(t)[9:]) = space.Vector{}.Plus(d.offset[0], x).Plus(d.offset[1], y)
	}
	e.sumFrames(byPoint, byFrame)
	e.subtractThroughPoints(dst, func(p int) space.Vector {
		force := (*space.Matrix)(byPoint.Row(p)).Apply(e.Points[p]).Plus(1, space.Vector(byPoint.Row(p)[9:]))
		return space.Vector{}.Plus(e.Weight[p], force)
	})
	kernel.Axpy(dst, e.prior*kernel.Dot(e.deepen, v), e.deepen)
}

// solve runs conjugate gradients until the residual has shrunk by tolerance.
func (e *equations) solve(right []float64, tolerance float64) []float64 {
	const most = 100
	vector := func() []float64 { return make([]float64, len(right)) }
	x, r, z, direction, curved := vector(), slices.Clone(right), vector(), vector(), vector()
	e.precondition(direction, r)
	size := kernel.Dot(r, direction)
	goal := size * tolerance * tolerance
	for i := 0; i < most && size > goal; i++ {
		e.apply(curved, direction)
		length := size / kernel.Dot(direction, curved)
		if !(length > 0 && length < math.Inf(1)) {
			break
		}
		kernel.Axpy(x, length, direction)
		kernel.Axpy(r, -length, curved)
		e.precondition(z, r)
		next := kernel.Dot(r, z)
		kernel.Axpy(z, next/size, direction)
		z, direction, size = direction, z, next
	}
	return x
}

// largestTurn is the largest change of a coefficient in a step, over the whole
// clip if the motion is steady.
func (e *equations) largestTurn(step []float64) (largest float64) {
	for i, v := range step {
		if i%e.width < len(e.Ops) {
			largest = max(largest, math.Abs(v))
		}
	}
	if e.Steady != nil {
		largest *= -e.elapsed(0)
	}
	return largest
}
