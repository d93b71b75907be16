// Package bundle fits the poses of a clip and the places of its points to flat
// tracks with gaps.
//
// Point p is seen in frame t at the first two rows of Pose[t]·X_p, plus
// Offset[t], and the operators lead from each pose to the next. Given the
// poses, the points follow by least squares, so only the poses are searched.
// Every sum over sightings is a matrix product with the table of what is seen.
package bundle

import (
	"math"
	"slices"

	"github.com/noether/noether/depth/internal/space"
	"github.com/noether/noether/depth/internal/view"
	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/lie"
)

// A Camera is the state of the object in one frame.
type Camera struct {
	Time   int
	Pose   space.Matrix
	Offset [2]float64
}

// A Bundle is a clip and its fit. It belongs to one goroutine.
type Bundle struct {
	Ops     space.Operators
	Cameras []Camera  // one for each frame of the views
	Steady  []float64 // if set, Pose is exp((Time − middle)·Σ Steady_m·Ψ_m)
	Weight  []float64 // of each point; 0 rejects it
	Points  []space.Vector

	views     view.Views
	complete  bool
	sightings []float64      // of each point
	frozen    int            // so many cameras at the start stay as they are
	noise     float64        // a variance, against which the prior on relief is weighed
	inverse   []space.Matrix // of each point's normal equations
	square    []float64      // each point's squared residual
	residual  view.Matrix
	exp       *lie.Exponential

	rows, lifted, right view.Matrix // scratch: cameras, points as columns (X, 1), right sides
	byFrame, byPoint    []float64   // scratch for sums over sightings
}

// widest is the most numbers that are summed for one frame or point.
const widest = 12

func newBundle(ops space.Operators, views view.Views, cameras []Camera) *Bundle {
	frames, points := views.Frames(), views.Points()
	b := &Bundle{
		Ops: ops, Cameras: cameras, Weight: slices.Repeat([]float64{1}, points), Points: make([]space.Vector, points),
		views: views, complete: !slices.Contains(views.Seen.Data, 0), sightings: views.Sightings(view.Range(0, frames)),
		inverse: make([]space.Matrix, points), square: make([]float64, points),
		residual: kernel.New[float64](2*frames, points), exp: lie.NewExponential(3),
		rows: kernel.New[float64](2*frames, 4), lifted: kernel.New[float64](4, points), right: kernel.New[float64](points, 4),
		byFrame: make([]float64, widest*frames), byPoint: make([]float64, widest*points),
	}
	b.place()
	return b
}

// scratch returns a row of the given width for each frame, and for each point.
func (b *Bundle) scratch(width int) (byFrame, byPoint view.Matrix) {
	return kernel.Wrap(len(b.Cameras), width, b.byFrame), kernel.Wrap(len(b.Points), width, b.byPoint)
}

// sumFrames gives each point the sum over the frames that see it.
func (b *Bundle) sumFrames(byPoint, byFrame view.Matrix) {
	if b.complete {
		sumAll(byPoint, byFrame)
	} else {
		kernel.MulTA(byPoint, b.views.Seen, byFrame)
	}
}

// sumPoints gives each frame the sum over the points that it sees.
func (b *Bundle) sumPoints(byFrame, byPoint view.Matrix) {
	if b.complete {
		sumAll(byFrame, byPoint)
	} else {
		kernel.Mul(byFrame, b.views.Seen, byPoint)
	}
}

// sumAll sets every row of dst to the sum of the rows of src.
func sumAll(dst, src view.Matrix) {
	sum := dst.Row(0)
	clear(sum)
	for i := range src.Rows {
		for j, v := range src.Row(i) {
			sum[j] += v
		}
	}
	for i := 1; i < dst.Rows; i++ {
		copy(dst.Row(i), sum)
	}
}

// place sets the points and their residuals from the cameras.
func (b *Bundle) place() {
	byFrame, byPoint := b.scratch(12)
	for t, camera := range b.Cameras {
		x, y := camera.Pose.Row(0), camera.Pose.Row(1)
		*(*[4]float64)(b.rows.Row(2 * t)) = [4]float64{x[0], x[1], x[2], camera.Offset[0]}
		*(*[4]float64)(b.rows.Row(2*t + 1)) = [4]float64{y[0], y[1], y[2], camera.Offset[1]}
		*(*space.Matrix)(byFrame.Row(t)) = space.Outer(x, x).Plus(1, space.Outer(y, y))
		*(*space.Vector)(byFrame.Row(t)[9:]) = space.Vector{}.Plus(camera.Offset[0], x).Plus(camera.Offset[1], y)
	}
	b.sumFrames(byPoint, byFrame)
	kernel.MulTA(b.right, b.views.XY, b.rows)
	for p := range b.Points {
		normal := space.Matrix(byPoint.Row(p))
		ridge := 1e-10*normal.Trace() + 1e-30 // for a depth that no frame shows
		normal[0], normal[4], normal[8] = normal[0]+ridge, normal[4]+ridge, normal[8]+ridge
		b.inverse[p] = normal.Inverse()
		b.Points[p] = b.inverse[p].Apply(space.Vector(b.right.Row(p)).Plus(-1, space.Vector(byPoint.Row(p)[9:])))
		for i, v := range b.Points[p] {
			b.lifted.Set(i, p, v)
		}
		b.lifted.Set(3, p, 1)
	}
	kernel.Copy(b.residual, b.views.XY)
	kernel.MulAdd(b.residual, -1, b.rows, b.lifted)
	clear(b.square)
	for i := range b.residual.Rows {
		row := b.residual.Row(i)
		if !b.complete {
			kernel.MulElem(row, row, b.views.Seen.Row(i/2))
		}
		kernel.MulAddElem(b.square, row, row)
	}
}

// misfit is the weighted sum of the squared residuals.
func (b *Bundle) misfit() float64 { return kernel.Dot(b.Weight, b.square) }

// A shape is the mean and covariance of the points that have a say in the
// object's proportions, and how much say each has.
type shape struct {
	share      []float64
	mean       space.Vector
	covariance space.Matrix
}

// shares favour the points whose depth is best known.
func (b *Bundle) shares() []float64 {
	shares, sum := make([]float64, len(b.Points)), 1e-300
	for p := range shares {
		shares[p] = b.Weight[p] / b.inverse[p].Trace()
		sum += shares[p]
	}
	kernel.Scale(shares, 1/sum, shares)
	return shares
}

func (b *Bundle) shape(shares []float64) shape {
	s := shape{share: shares}
	for p, x := range b.Points {
		s.mean = s.mean.Plus(shares[p], x)
	}
	for p, x := range b.Points {
		x = x.Plus(-1, s.mean)
		s.covariance = s.covariance.Plus(shares[p], space.Outer(x, x))
	}
	return s
}

// sight returns the mean of e·eᵀ over the frames, where e·X is depth.
func (b *Bundle) sight() (sight space.Matrix) {
	for _, camera := range b.Cameras {
		e := camera.Pose.Row(2)
		sight = sight.Plus(1/float64(len(b.Cameras)), space.Outer(e, e))
	}
	return sight
}

// relief returns the variance of depth, and the logarithm of how much deeper
// the object is than things of its width usually are.
func (b *Bundle) relief(s shape) (variance, excess float64) {
	const usual = 0.5 // the variance of depth over that of width
	pose := b.Cameras[len(b.Cameras)/2].Pose
	seen := pose.Mul(s.covariance).Mul(pose.T())
	width := math.Sqrt(math.Abs(seen[0]*seen[4]-seen[1]*seen[3])) + 0.01*(seen[0]+seen[4])
	variance = b.sight().Dot(s.covariance) + 1e-30
	return variance, math.Log(variance/(usual*width+1e-30)) / 2
}

// Steps returns the coefficients that lead from each camera to the next, for
// one frame of time.
func (b *Bundle) Steps() view.Matrix {
	steps := kernel.New[float64](len(b.Cameras)-1, len(b.Ops))
	for t := range steps.Rows {
		from, to, c := b.Cameras[t], b.Cameras[t+1], steps.Row(t)
		if b.Steady != nil {
			copy(c, b.Steady)
			continue
		}
		b.Ops.Log(b.exp, c, to.Pose.Mul(from.Pose.Inverse()))
		kernel.Scale(c, 1/float64(to.Time-from.Time), c)
	}
	return steps
}
