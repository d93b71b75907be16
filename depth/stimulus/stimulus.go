// Package stimulus simulates input for package depth, together with its truth:
// clips of moving point clouds, the cylinder kinematogram, and the figures of
// Shepard and Metzler. The same seed gives the same stimulus.
package stimulus

import (
	"cmp"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/noether/noether/depth"
	"github.com/noether/noether/depth/internal/space"
	"github.com/noether/noether/internal/lie"
)

const degree = math.Pi / 180

// Rotation returns the generator of a turn about the axis (x, y, z) by as many
// radians as the axis is long.
func Rotation(x, y, z float64) [9]float64 { return [9]float64{0, -z, y, z, 0, -x, -y, x, 0} }

// Scaling returns the generator of growth alike in all directions.
func Scaling() [9]float64 { return space.Identity }

// Stretch returns the generator that lengthens x as it shortens y.
func Stretch() [9]float64 { return [9]float64{0: 1, 4: -1} }

func newRand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0x5717)) }

func normal(rng *rand.Rand) space.Vector {
	return space.Vector{rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()}
}

// turn returns the generator of a turn about an axis of any length.
func turn(axis space.Vector, radians float64) space.Matrix {
	return space.Matrix(Rotation(axis[0], axis[1], axis[2])).Times(radians / math.Sqrt(axis.Dot(axis)))
}

// A Scene is flat tracks and the truth behind them.
type Scene struct {
	depth.Tracks
	// Depth has a row for each frame and a column for each point. It is NaN for
	// a point that does not move with the rest.
	Depth *mat.Dense
}

// Film returns the views of points that move by exp(motion(t)) from frame t to
// the next, with Gaussian noise of the given standard deviation. There must be
// at least one point and one frame.
func Film(points [][3]float64, frames int, motion func(t int) [9]float64, noise float64, seed uint64) Scene {
	s := Scene{depth.NewTracks(frames, len(points)), mat.NewDense(frames, len(points), nil)}
	rng, exp, pose := rand.New(rand.NewPCG(seed, 1)), lie.NewExponential(3), space.Identity
	for t := range frames {
		for p, point := range points {
			at := pose.Apply(point)
			s.Set(t, p, at[0]+noise*rng.NormFloat64(), at[1]+noise*rng.NormFloat64())
			s.Depth.Set(t, p, at[2])
		}
		pose = space.Exp(exp, motion(t)).Mul(pose)
	}
	return s
}

// Cloud returns n points from the standard normal distribution.
func Cloud(n int, seed uint64) [][3]float64 {
	rng, points := newRand(seed), make([][3]float64, n)
	for p := range points {
		points[p] = normal(rng)
	}
	return points
}

// ClipsConfig describes clips to learn from. A zero size takes its default.
type ClipsConfig struct {
	Clips, Frames, Points int     // 60, 8 and 20
	Turn                  float64 // the mean degrees a frame; 10
	// Others are generators that act beside the turn, such as [Scaling], each by
	// up to 0.05 a frame.
	Others [][9]float64
	Noise  float64
	Seed   uint64
}

// Clips returns views of clouds that each turn steadily about a random axis.
func Clips(config ClipsConfig) []depth.Tracks {
	rng, clips := newRand(config.Seed), make([]depth.Tracks, cmp.Or(config.Clips, 60))
	for k := range clips {
		a := turn(normal(rng), cmp.Or(config.Turn, 10)*degree*(0.5+rng.Float64()))
		for _, other := range config.Others {
			a = a.Plus(0.1*(rng.Float64()-0.5), other)
		}
		points := Cloud(cmp.Or(config.Points, 20), rng.Uint64())
		clips[k] = Film(points, cmp.Or(config.Frames, 8), func(int) [9]float64 { return a }, config.Noise, rng.Uint64()).Tracks
	}
	return clips
}

// CylinderConfig describes a kinematogram. A zero size takes its default.
type CylinderConfig struct {
	Dots, Frames int     // 100 and 30
	Turn         float64 // degrees a frame; 2
	Wandering    int     // the last so many dots walk at random, as fast as the others
	Absent       float64 // the share of the sightings that is dropped
	Noise        float64
	Seed         uint64
}

// Cylinder returns dots on a transparent cylinder of radius 1 and height 2
// that turns about its upright axis.
func Cylinder(config CylinderConfig) Scene {
	rng, step := newRand(config.Seed), cmp.Or(config.Turn, 2)*degree
	points := make([][3]float64, cmp.Or(config.Dots, 100))
	for p := range points {
		z, x := math.Sincos(2 * math.Pi * rng.Float64())
		points[p] = [3]float64{x, 2*rng.Float64() - 1, z}
	}
	s := Film(points, cmp.Or(config.Frames, 30), func(int) [9]float64 { return Rotation(0, step, 0) }, config.Noise, config.Seed)
	for p := max(len(points)-config.Wandering, 0); p < len(points); p++ {
		x, y := points[p][0], points[p][1]
		for t := range s.Frames {
			s.Set(t, p, x+config.Noise*rng.NormFloat64(), y+config.Noise*rng.NormFloat64())
			s.Depth.Set(t, p, math.NaN())
			dy, dx := math.Sincos(2 * math.Pi * rng.Float64())
			x, y = x+step*dx, y+step*dy
		}
	}
	for i := range s.Frames * s.Points {
		if rng.Float64() < config.Absent {
			s.Set(i/s.Points, i%s.Points, math.NaN(), math.NaN())
		}
	}
	return s
}

// Shuffled returns the scene with the points of each frame in a random order,
// so that they have no identities.
func (s Scene) Shuffled(seed uint64) Scene {
	rng := newRand(seed)
	mixed := Scene{depth.NewTracks(s.Frames, s.Points), mat.NewDense(s.Frames, s.Points, nil)}
	for t := range s.Frames {
		for to, from := range rng.Perm(s.Points) {
			x, y, _ := s.At(t, from)
			mixed.Set(t, to, x, y)
			mixed.Depth.Set(t, to, s.Depth.At(t, from))
		}
	}
	return mixed
}

// Agreement is the absolute correlation of an estimate with the true depth,
// over the cells that both have, after each frame's mean is removed.
func (s Scene) Agreement(estimate mat.Matrix) float64 {
	var ours, truth []float64
	for t := range s.Frames {
		start := len(ours)
		for p, z := range s.Depth.RawRowView(t) {
			if !math.IsNaN(z + estimate.At(t, p)) {
				ours, truth = append(ours, estimate.At(t, p)), append(truth, z)
			}
		}
		for _, frame := range [][]float64{ours[start:], truth[start:]} {
			mean := stat.Mean(frame, nil)
			for i := range frame {
				frame[i] -= mean
			}
		}
	}
	return math.Abs(stat.Correlation(ours, truth, nil))
}

// TrialConfig describes one trial of mental rotation.
type TrialConfig struct {
	Angle    float64 // degrees between the two figures
	InPlane  bool    // turn about the line of sight, not about the upright axis
	Mirrored bool    // make the second figure a mirror image
	Noise    float64 // in cubes
	Seed     uint64
}

// Trial returns the centres of the ten cubes of a figure with three
// right-angled bends, in a random attitude, and those of its turned copy.
func Trial(config TrialConfig) (first, second depth.Figure) {
	rng, exp := newRand(config.Seed), lie.NewExponential(3)
	arms := [][4]int{{2, 3, 2, 2}, {3, 2, 2, 2}, {2, 2, 3, 2}, {1, 3, 3, 2}, {3, 3, 2, 1}}[rng.IntN(5)]
	headings := [4]space.Vector{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {float64(2*rng.IntN(2) - 1), 0, 0}}
	cubes := []space.Vector{{}}
	for arm, length := range arms {
		for range length {
			cubes = append(cubes, cubes[len(cubes)-1].Plus(1, headings[arm]))
		}
	}
	var centre space.Vector
	for _, cube := range cubes {
		centre = centre.Plus(1/float64(len(cubes)), cube)
	}
	attitude := space.Exp(exp, turn(normal(rng), math.Pi*rng.Float64()))
	axis := space.Vector{0, 1, 0}
	if config.InPlane {
		axis = space.Vector{0, 0, 1}
	}
	other := space.Exp(exp, turn(axis, config.Angle*degree))
	if config.Mirrored {
		other = other.Mul(space.Matrix{0: -1, 4: 1, 8: 1})
	}
	for _, cube := range cubes {
		at := attitude.Apply(cube.Plus(-1, centre))
		first = append(first, at.Plus(config.Noise, normal(rng)))
		second = append(second, other.Apply(at).Plus(config.Noise, normal(rng)))
	}
	return first, second
}
