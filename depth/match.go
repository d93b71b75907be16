package depth

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/depth/internal/link"
	"github.com/noether/noether/depth/internal/space"
	"github.com/noether/noether/depth/internal/view"
)

// A Matching is dots joined into tracks.
type Matching struct {
	Tracks
	// Track[t][i] is the point of Tracks that dot i of frame t belongs to. It is
	// -1 for a dot that is absent or joins no track.
	Track [][]int
}

// Match joins dots that have no identities into tracks for [Model.Infer]. The
// order of the points within each frame of dots means nothing, and NaN pads a
// frame that has fewer. A dot should move by less than the usual distance to
// its neighbours from one frame to the next.
//
// The dots are first linked by their own velocities. That gives the motion of
// the whole, under which they are linked again, back and forth.
func (m *Model) Match(ctx context.Context, dots Tracks) (Matching, error) {
	if err := dots.check(minFrames); err != nil {
		return Matching{}, err
	}
	frames := make(link.Frames, dots.Frames)
	for t := range frames {
		for i := range dots.Points {
			if x, y, seen := dots.At(t, i); seen {
				frames[t] = append(frames[t], link.Dot{X: x, Y: y, Index: i})
			}
		}
	}
	frames.Sort()
	stride := frames.Stride()
	if stride == 0 {
		return Matching{}, errStill
	}
	order, noise := view.Range(0, dots.Frames), 0.1*stride*stride
	numbers, err := frames.Link(ctx, order, nil, func(t int, dot link.Dot) link.Filter { return link.Gliding(t, dot, stride, noise) }, noise)
	for round := 0; err == nil; round++ {
		const linking, polishing = 4, 2
		var matching Matching
		if matching, err = join(frames, numbers, dots.Points); err != nil {
			break
		}
		r, evidence, failure := m.reconstruct(ctx, matching.Tracks)
		if failure != nil {
			return Matching{}, failure
		}
		if round == linking+polishing {
			// Any motion passes near some dot, at about the dots' own spacing,
			// and random walks can be cut and joined to resemble a slight turn.
			if r.Residual > 0.38*frames.Spacing() || evidence.Lasting && r.ReliefError > 0.2 {
				return Matching{}, fmt.Errorf("%w: no motion matches the dots much better than chance; they move too far between frames for how densely they lie, or at random", ErrIncoherent)
			}
			return matching, nil
		}
		motion := r.motion(stride)
		var known []link.Filter
		for p, status := range r.Status {
			if status == Kept && round >= linking {
				known = append(known, motion.Known(r.points[p]))
			}
		}
		slices.Reverse(order)
		numbers, err = frames.Link(ctx, order, known, motion.Riding, motion.Noise)
	}
	return Matching{}, err
}

// motion returns the movement of the whole. A frame without a pose borrows one.
func (r *Reconstruction) motion(stride float64) *link.Motion {
	// Linking favours near dots, so the residual understates the noise.
	motion := &link.Motion{Noise: 1.2*r.Residual*r.Residual + 1e-4*stride*stride, Size: stride * stride}
	last := r.cameras[slices.IndexFunc(r.cameras, posed)]
	for _, camera := range r.cameras {
		if posed(camera) {
			last = camera
		}
		motion.Poses, motion.Offsets = append(motion.Poses, last.Pose), append(motion.Offsets, last.Offset)
	}
	for _, x := range r.points {
		if size := x.Dot(x); !math.IsNaN(size) {
			motion.Size += size / float64(len(r.points))
		}
	}
	return motion
}

// join gathers the dots by their numbers. It leaves out the tracks that are much
// shorter than most: a stray dot follows any motion for a few frames.
func join(frames link.Frames, numbers [][]int, width int) (Matching, error) {
	lengths := map[int]int{}
	for _, frame := range numbers {
		for _, number := range frame {
			lengths[number]++
		}
	}
	var ages []float64 // of each dot's track
	for _, frame := range numbers {
		for _, number := range frame {
			ages = append(ages, float64(lengths[number]))
		}
	}
	shortest, points := max(minFrames, int(space.Quantile(ages, 0.5)/2)), map[int]int{}
	for _, frame := range numbers {
		for _, number := range frame {
			if _, known := points[number]; !known && lengths[number] >= shortest {
				points[number] = len(points)
			}
		}
	}
	if err := CheckSize(len(frames), len(points)); err != nil {
		return Matching{}, err
	}
	matching := Matching{NewTracks(len(frames), len(points)), make([][]int, len(frames))}
	for t, dots := range frames {
		matching.Track[t] = slices.Repeat([]int{-1}, width)
		for i, dot := range dots {
			if p, known := points[numbers[t][i]]; known {
				matching.Track[t][dot.Index] = p
				matching.Set(t, p, dot.X, dot.Y)
			}
		}
	}
	return matching, nil
}

// Depth returns the depth of each dot, in the order in which Match got them,
// from the reconstruction of these tracks.
func (m Matching) Depth(r *Reconstruction) *mat.Dense {
	depth := mat.NewDense(len(m.Track), len(m.Track[0]), nil)
	for t, frame := range m.Track {
		for i, p := range frame {
			if depth.Set(t, i, math.NaN()); p >= 0 {
				depth.Set(t, i, r.Depth.At(t, p))
			}
		}
	}
	return depth
}
