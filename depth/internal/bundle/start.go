package bundle

import (
	"context"
	"math"
	"slices"

	"github.com/noether/noether/depth/internal/space"
	"github.com/noether/noether/depth/internal/view"
	"github.com/noether/noether/internal/kernel"
)

// keyFrames is the most frames on which starts are compared.
const keyFrames = 16

// A Start is first cameras for the window of some factors.
type Start struct {
	ops     space.Operators
	factors view.Factors
	cameras []Camera
	// Misfit is the mean squared residual of a track.
	Misfit float64
}

// corners returns the views of four points that have the tracks' covariance,
// so that a fit to them is a fit to all the tracks.
func corners(f view.Factors) view.Views {
	frames := f.Hi - f.Lo
	v := view.Views{XY: kernel.New[float64](2*frames, 4), Seen: kernel.Wrap(frames, 4, slices.Repeat([]float64{1}, 4*frames))}
	kernel.Mul(v.XY, f.U, kernel.Wrap(3, 4, []float64{1, 1, -1, -1, 1, -1, 1, -1, 1, -1, -1, 1}))
	return v
}

// NewStart tries several depths for the factors and keeps the best.
func NewStart(ctx context.Context, ops space.Operators, f view.Factors) Start {
	views, all := corners(f), view.Range(0, 4)
	keys := view.Thin(view.Range(0, views.Frames()), keyFrames)
	few, follower := views.Pick(keys, all), newFollower(ops)
	// The poses are followed outwards from the middle, where depth is guessed.
	middle := keys[len(keys)/2]
	follow := func(points []space.Vector) []Camera {
		cameras := make([]Camera, views.Frames())
		cameras[middle] = Camera{Time: f.Lo + middle, Pose: space.Identity}
		clear(follower.speed)
		for _, way := range []int{1, -1} {
			follower.last = cameras[middle]
			for t := middle + way; t >= 0 && t < len(cameras); t += way {
				cameras[t] = follower.next(f.Lo+t, points, views.XY.Row(2*t), views.XY.Row(2*t+1), views.Seen.Row(t))
			}
			ops.Log(follower.exp, follower.speed, cameras[middle+1].Pose)
		}
		return cameras
	}
	noise := f.Left/float64(f.U.Rows*len(f.Points))*4 + leastVariance
	var best *Bundle
	for _, points := range guesses(f, middle) {
		cameras := follow(points)
		for i, t := range keys {
			cameras[i] = cameras[t]
		}
		b := newBundle(ops, few, cameras[:len(keys)])
		b.noise = noise
		b.adjust(ctx, 15)
		if best == nil || b.misfit() < best.misfit() || math.IsNaN(best.misfit()) {
			best = b
		}
		if best.misfit() < 10*noise*float64(len(keys)) { // no other start could be told from this one
			break
		}
	}
	for p, x := range best.Points {
		best.Points[p] = best.Cameras[len(keys)/2].Pose.Apply(x)
	}
	whole := newBundle(ops, views, follow(best.Points))
	whole.noise = noise
	whole.adjust(ctx, 3)
	for t := range whole.Cameras {
		whole.Cameras[t].Offset[0] += f.Centre[2*t]
		whole.Cameras[t].Offset[1] += f.Centre[2*t+1]
	}
	return Start{ops, f, whole.Cameras, whole.misfit()/4 + f.Left}
}

// guesses returns shapes for the four corners. Depth is the factor that frame
// t does not show, at some scale and with some slant.
func guesses(f view.Factors, t int) (shapes [][]space.Vector) {
	x, y := space.Vector(f.U.Row(2*t)), space.Vector(f.U.Row(2*t+1))
	hidden := x.Cross(y)
	hidden = space.Vector{}.Plus(math.Sqrt((x.Dot(x)+y.Dot(y))/2/(hidden.Dot(hidden)+1e-200)), hidden)
	for _, g := range []space.Vector{{0, 0, 0.8}, {0, 0, 0.25}, {0.7, 0, 0.3}, {0, 0.7, 0.3}, {-0.7, 0, 0.3}, {0, -0.7, 0.3}, {0, 0, 2.5}} {
		z := space.Vector{}.Plus(g[0], x).Plus(g[1], y).Plus(g[2], hidden)
		var shape []space.Vector
		for _, corner := range []space.Vector{{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}} {
			shape = append(shape, space.Vector{x.Dot(corner), y.Dot(corner), z.Dot(corner)})
		}
		shapes = append(shapes, shape)
	}
	return shapes
}
