package bundle

import (
	"math"

	"github.com/noether/noether/depth/internal/space"
	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/lie"
	"github.com/noether/noether/internal/lm"
)

// A follower finds the pose of known points in one frame after another. As an
// lm.Problem, it fits the coefficients of the step from the last pose.
type follower struct {
	ops    space.Operators
	exp    *lie.Exponential
	solver *lm.Solver
	last   Camera
	speed  []float64 // the latest coefficients, for one frame

	spread, cross space.Matrix // Σ X·Xᵀ and Σ (x, y, 0)·Xᵀ, both centred
	size          float64      // Σ x² + y²
	expected      []float64
	pose          space.Matrix
}

func newFollower(ops space.Operators) *follower {
	return &follower{
		ops: ops, exp: lie.NewExponential(3), speed: make([]float64, len(ops)), expected: make([]float64, len(ops)),
		solver: lm.New(len(ops), lm.Settings{Steps: 8, MaxStep: 0.5, MinGain: 0.01}),
	}
}

// inertia is the pull towards the latest speed, which settles what a flat or
// sparse frame leaves open.
func (f *follower) inertia() float64 { return 1e-5 * f.size }

// visible is the matrix with its row of depth set to zero.
func visible(a space.Matrix) space.Matrix {
	clear(a[6:])
	return a
}

func (f *follower) Cost(c []float64) float64 {
	f.pose = space.Exp(f.exp, f.ops.Combine(c)).Mul(f.last.Pose)
	seen := visible(f.pose)
	cost := math.Abs(seen.Mul(f.spread).Plus(-2, f.cross).Dot(seen) + f.size)
	for m, v := range c {
		cost += f.inertia() * (v - f.expected[m]) * (v - f.expected[m])
	}
	return cost
}

func (f *follower) Normal(h, g, c []float64) {
	slope := visible(f.pose).Mul(f.spread).Plus(-1, f.cross)
	var tangents [9]space.Matrix
	for m, op := range f.ops {
		tangents[m] = visible(op.Mul(f.pose))
		g[m] = tangents[m].Dot(slope) + f.inertia()*(c[m]-f.expected[m])
		spread := tangents[m].Mul(f.spread)
		for k := range m + 1 {
			h[m*len(c)+k] = spread.Dot(tangents[k])
			h[k*len(c)+m] = h[m*len(c)+k]
		}
		h[m*len(c)+m] += f.inertia()
	}
}

// next returns the camera at a time when the points are seen at x and y.
func (f *follower) next(time int, points []space.Vector, x, y, weights []float64) Camera {
	var centre, middle space.Vector
	total := 0.0
	for p, w := range weights {
		centre, middle, total = centre.Plus(w, points[p]), middle.Plus(w, space.Vector{x[p], y[p]}), total+w
	}
	centre, middle = space.Vector{}.Plus(1/total, centre), space.Vector{}.Plus(1/total, middle)
	f.spread, f.cross, f.size = space.Matrix{}, space.Matrix{}, 0
	for p, w := range weights {
		if w > 0 {
			point, seen := points[p].Plus(-1, centre), space.Vector{x[p], y[p]}.Plus(-1, middle)
			f.spread, f.cross = f.spread.Plus(w, space.Outer(point, point)), f.cross.Plus(w, space.Outer(seen, point))
			f.size += w * seen.Dot(seen)
		}
	}
	elapsed := float64(time - f.last.Time)
	kernel.Scale(f.expected, elapsed, f.speed)
	copy(f.speed, f.expected)
	f.solver.Minimize(f, f.speed)
	f.Cost(f.speed)
	kernel.Scale(f.speed, 1/elapsed, f.speed)
	offset := middle.Plus(-1, f.pose.Apply(centre))
	f.last = Camera{time, f.pose, [2]float64(offset[:])}
	return f.last
}
