package bundle

import (
	"context"
	"slices"

	"github.com/noether/noether/depth/internal/space"
	"github.com/noether/noether/depth/internal/view"
	"github.com/noether/noether/internal/kernel"
)

// fewestKnown is the number of placed points that a frame needs for a pose.
const fewestKnown = 3

// Fit extends the start to every frame that tracks connect with it, and
// adjusts the whole. Frames that are left out have no camera. It returns nil
// if the start has too few frames that show any points.
func (s Start) Fit(ctx context.Context, views view.Views) *Bundle {
	cameras := slices.DeleteFunc(slices.Clone(s.cameras), func(c Camera) bool {
		seen := views.Seen.Row(c.Time)
		return kernel.Dot(seen, seen) < fewestKnown
	})
	if len(cameras) < 3 {
		return nil
	}
	for _, way := range []int{1, -1} {
		cameras = s.grow(ctx, views, cameras, way)
		slices.Reverse(cameras)
	}
	if len(cameras) < views.Frames() {
		views = views.Pick(times(cameras), view.Range(0, views.Points()))
	}
	b := newBundle(s.ops, views, cameras)
	b.settle(ctx, 4, 10)
	b.trySteady(ctx)
	b.settle(ctx, 2, 10)
	return b
}

func times(cameras []Camera) []int {
	list := make([]int, len(cameras))
	for i, camera := range cameras {
		list[i] = camera.Time
	}
	return list
}

// grow appends cameras in one direction of time, a few at once. Each lot is
// posed by the points that the latest frames have placed.
func (s Start) grow(ctx context.Context, views view.Views, cameras []Camera, way int) []Camera {
	reach := max(2*len(s.cameras), 8)
	lot, follower := max(reach/8, 1), newFollower(s.ops)
	inside := func(t int) bool { return t >= 0 && t < views.Frames() }
	for t := cameras[len(cameras)-1].Time + way; inside(t) && ctx.Err() == nil; {
		latest := cameras[max(len(cameras)-reach, 0):]
		var points []int
		for p, n := range views.Sightings(times(latest)) {
			if n >= 2 {
				points = append(points, p)
			}
		}
		if len(points) < fewestKnown {
			break
		}
		b := newBundle(s.ops, views.Pick(times(latest), points), latest)
		if len(latest) < len(cameras) {
			b.frozen = len(latest) / 3
		}
		b.settle(ctx, 2, 2)
		trust := b.trust()
		follower.last = latest[len(latest)-1]
		copy(follower.speed, b.Steps().Row(len(latest)-2))
		weights := make([]float64, len(points))
		for goal := len(cameras) + lot; len(cameras) < goal && inside(t); t += way {
			frame, known := views.Pick([]int{t}, points), 0
			kernel.MulElem(weights, trust, frame.Seen.Data)
			for _, w := range weights {
				if w > 0 {
					known++
				}
			}
			if known >= fewestKnown {
				cameras = append(cameras, follower.next(t, b.Points, frame.XY.Row(0), frame.XY.Row(1), weights))
			}
		}
	}
	return cameras
}

// trust weighs the points for posing a new frame, by how well they are placed.
func (b *Bundle) trust() []float64 {
	trust := b.shares()
	full := space.Quantile(trust, 0.75)
	for p := range trust {
		trust[p] = min(trust[p], full)
	}
	return trust
}
