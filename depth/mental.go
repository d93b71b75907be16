package depth

import (
	"errors"
	"fmt"
	"math"

	"github.com/noether/noether/depth/internal/space"
	"github.com/noether/noether/depth/internal/view"
	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/lie"
)

// A Figure is points (x, y, depth). Its depth must have the true sign: in a
// flat view, a mirror image looks like the original turned another way.
type Figure [][3]float64

// A Verdict says how two figures are related.
type Verdict string

// The verdicts.
const (
	Same      Verdict = "same"
	Mirrored  Verdict = "mirrored"
	Different Verdict = "different"
)

// StepDegrees is how far a figure turns in one step of [Model.Compare].
const StepDegrees = 3

// A Comparison is the outcome of mental rotation.
type Comparison struct {
	Verdict Verdict
	// Steps is the length of the walk: the model's reaction time.
	Steps int
	// Path is the first figure, centred, before the walk and after each step.
	Path []Figure
	// Mismatch is the squared distance from the end of the path to the second
	// figure, as a share of that figure's squared size.
	Mismatch float64
}

// alike is the mismatch below which two figures have one shape.
const alike = 0.08

// Compare turns the first figure towards the second, in steps of [StepDegrees]
// along the model's rotations, until no step brings it nearer. The figures list
// corresponding points in the same order; their place and size do not matter.
func (m *Model) Compare(first, second Figure) (Comparison, error) {
	ops := space.Orthonormal(m.rotations())
	if len(ops) < 3 {
		return Comparison{}, fmt.Errorf("mental rotation needs three rotations, and the model has %d", len(ops))
	}
	if len(first) != len(second) || len(first) < view.MinPoints {
		return Comparison{}, fmt.Errorf("the figures have %d and %d points; they need the same number, at least %d", len(first), len(second), view.MinPoints)
	}
	from, to := first.centred(), second.centred()
	own, other := moment(from, from), moment(to, to)
	for _, spread := range []space.Matrix{own, other} {
		if size := spread.Trace(); math.IsNaN(size - size) {
			return Comparison{}, errors.New("a figure has a coordinate that is not finite")
		} else if !(spread.Times(1/size).Det() > 1e-6) {
			return Comparison{}, errors.New("a figure is flat, so it equals its own mirror image")
		}
	}
	// Seen through the first figure's own spread, that figure is the identity
	// and the second a linear map, to which the steepest path is the shortest.
	cross := moment(to, from).Times(math.Sqrt(own.Trace() / other.Trace()))
	target := cross.Mul(own.Inverse())
	mismatch := func(pose, cross space.Matrix) float64 {
		return max(1+(pose.Mul(own).Dot(pose)-2*pose.Dot(cross))/own.Trace(), 0)
	}
	poses := walk(ops, target)
	result := Comparison{Verdict: Different, Steps: len(poses) - 1, Mismatch: mismatch(poses[len(poses)-1], cross)}
	for _, pose := range poses {
		moved := make(Figure, len(from))
		for i, point := range from {
			moved[i] = pose.Apply(point)
		}
		result.Path = append(result.Path, moved)
	}
	if target.Det() > 0 {
		if result.Mismatch < alike {
			result.Verdict = Same
		}
	} else if back := walk(ops, space.Mirror.Mul(target)); mismatch(back[len(back)-1], space.Mirror.Mul(cross)) < alike {
		result.Verdict = Mirrored
	}
	return result, nil
}

// walk returns the poses on the way from the identity towards target.
func walk(ops space.Operators, target space.Matrix) []space.Matrix {
	const stride = StepDegrees * math.Pi / 180 * math.Sqrt2 // a unit operator turns by 1/√2
	exp, poses, c := lie.NewExponential(3), []space.Matrix{space.Identity}, make([]float64, len(ops))
	distance := func(pose space.Matrix) float64 {
		d := pose.Plus(-1, target)
		return d.Dot(d)
	}
	for len(poses) <= 360/StepDegrees {
		pose := poses[len(poses)-1]
		ops.Project(c, target.Plus(-1, pose).Mul(pose.T()))
		// Half a turn away no direction is steepest, so each operator is tried too.
		directions := append(space.Operators{ops.Combine(c).Times(1 / math.Sqrt(kernel.Dot(c, c)))}, ops...)
		best := pose
		for _, direction := range directions {
			if next := space.Exp(exp, direction.Times(stride)).Mul(pose); distance(next) < distance(best)-1e-9 {
				best = next
			}
		}
		if best == pose {
			break
		}
		poses = append(poses, best)
	}
	return poses
}

func (f Figure) centred() []space.Vector {
	var mean space.Vector
	for _, point := range f {
		mean = mean.Plus(1/float64(len(f)), point)
	}
	points := make([]space.Vector, len(f))
	for i, point := range f {
		points[i] = space.Vector(point).Plus(-1, mean)
	}
	return points
}

// moment returns Σ a_i·b_iᵀ.
func moment(a, b []space.Vector) (sum space.Matrix) {
	for i := range a {
		sum = sum.Plus(1, space.Outer(a[i], b[i]))
	}
	return sum
}
