package depth

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/depth/internal/bundle"
	"github.com/noether/noether/depth/internal/space"
	"github.com/noether/noether/depth/internal/view"
)

const minFrames = 3

// A Status says what became of a point.
type Status uint8

// A point has a depth only if it is Kept.
const (
	Kept     Status = iota
	Rejected        // it does not move with the rest
	Unplaced        // it is seen too briefly
)

// A Reconstruction is the depth and the motion of a clip, in the tracks' unit.
// Its mirror image fits the views just as well.
type Reconstruction struct {
	// Depth has a row for each frame and a column for each point, measured from
	// the centre of the kept points, also where a point is out of sight. It is
	// NaN for a point that is not kept and in a frame that cannot be posed.
	Depth *mat.Dense
	// Motion has, in row t, the coefficients that lead from frame t to the next.
	Motion *mat.Dense
	Status []Status
	// Steady says that one constant motion explains the whole clip.
	Steady bool
	// Turn is the largest angle, in degrees, by which the line of sight leaves
	// that of the first frame.
	Turn float64
	// Residual is the standard deviation of a kept coordinate about the fit. A
	// small one is no proof of right depth; the next two figures are the test.
	Residual float64
	// ReliefError is the standard error of a typical point's depth, as a share of
	// the spread of depth. ScaleError is the relative standard error of that spread.
	ReliefError, ScaleError float64
	// Notes are sentences on what limited the result.
	Notes []string

	cameras []bundle.Camera // by frame, in the tracks' unit; NaN if not posed
	points  []space.Vector
}

// Position returns the fitted x, y and depth of a point in a frame. They are
// NaN where Depth is.
func (r *Reconstruction) Position(frame, point int) [3]float64 {
	camera := &r.cameras[frame]
	return camera.Pose.Apply(r.points[point]).Plus(1, space.Vector{camera.Offset[0], camera.Offset[1]})
}

// Count returns the number of points that have the status.
func (r *Reconstruction) Count(status Status) (n int) {
	for _, s := range r.Status {
		if s == status {
			n++
		}
	}
	return n
}

// Infer finds the depth of every point in every frame, and the motion, whose
// speed and direction may change. Tracks may have gaps, start late and end
// early; more than half must move together. Where depth cannot be known, the
// error is [ErrTooFew], [ErrFlat] or [ErrIncoherent].
func (m *Model) Infer(ctx context.Context, tracks Tracks) (*Reconstruction, error) {
	r, evidence, err := m.reconstruct(ctx, tracks)
	if err == nil {
		err = r.judge(evidence)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

var errStill = fmt.Errorf("%w: the points move only within the image plane, turn too little for their noise, or all lie in one plane", ErrFlat)

// reconstruct fits the clip, whether or not the result means anything.
func (m *Model) reconstruct(ctx context.Context, tracks Tracks) (*Reconstruction, bundle.Evidence, error) {
	if err := tracks.check(minFrames); err != nil {
		return nil, bundle.Evidence{}, err
	}
	views, units := view.New(tracks.XY, tracks.Frames, tracks.Points)
	window, ok := views.Window(minFrames)
	if !ok {
		return nil, bundle.Evidence{}, errNoWindow(minFrames)
	}
	if units.Scale == 0 {
		return nil, bundle.Evidence{}, errStill
	}
	fit := m.start(ctx, views.Factor(window)).Fit(ctx, views)
	if err := ctx.Err(); err != nil {
		return nil, bundle.Evidence{}, err
	}
	if fit == nil {
		return nil, bundle.Evidence{}, errNoWindow(minFrames)
	}
	evidence := fit.Evidence()
	r := &Reconstruction{
		Steady: fit.Steady != nil, Residual: evidence.Noise * units.Scale, ScaleError: evidence.ScaleError,
		ReliefError: evidence.ReliefError,
	}
	r.setCameras(fit, units, r.setPoints(fit, evidence, units.Scale))
	r.setMotion(fit, m.ops)
	return r, evidence, nil
}

// start uses the rotations alone unless the other operators halve the misfit:
// freedom that a clip does not need only makes its depth less certain.
func (m *Model) start(ctx context.Context, factors view.Factors) bundle.Start {
	rotations := m.rotations()
	if len(rotations) == 0 || len(rotations) == len(m.ops) {
		return bundle.NewStart(ctx, m.ops, factors)
	}
	rigid := bundle.NewStart(ctx, rotations, factors)
	if rigid.Misfit > 2*factors.Left {
		if free := bundle.NewStart(ctx, m.ops, factors); 2*free.Misfit < rigid.Misfit {
			return free
		}
	}
	return rigid
}

// setPoints sorts the points out, and returns the centre of those kept.
func (r *Reconstruction) setPoints(fit *bundle.Bundle, evidence bundle.Evidence, scale float64) (centre space.Vector) {
	r.Status, r.points = make([]Status, len(fit.Points)), make([]space.Vector, len(fit.Points))
	for p, x := range fit.Points {
		switch {
		case fit.Weight[p] == 0 && fit.Sightings(p) >= 2:
			r.Status[p] = Rejected
		case fit.Sightings(p) < minFrames || !(evidence.Errors[p] < evidence.Spread*max(0.5, 1.5*r.ReliefError)):
			r.Status[p] = Unplaced
		default:
			centre = centre.Plus(1, x)
		}
	}
	centre = space.Vector{}.Plus(1/float64(r.Count(Kept)), centre)
	for p, x := range fit.Points {
		if r.points[p] = (space.Vector{}).Plus(scale, x.Plus(-1, centre)); r.Status[p] != Kept {
			r.points[p] = space.Vector{math.NaN()}
		}
	}
	return centre
}

func (r *Reconstruction) setCameras(fit *bundle.Bundle, units view.Units, centre space.Vector) {
	r.cameras = slices.Repeat([]bundle.Camera{{Pose: space.Identity.Times(math.NaN())}}, len(units.Shift))
	first := fit.Cameras[0].Pose.Row(0).Cross(fit.Cameras[0].Pose.Row(1))
	for _, camera := range fit.Cameras {
		for i := range 2 {
			camera.Offset[i] = units.Scale*(camera.Offset[i]+camera.Pose.Row(i).Dot(centre)) + units.Shift[camera.Time][i]
		}
		r.cameras[camera.Time] = camera
		sight := camera.Pose.Row(0).Cross(camera.Pose.Row(1))
		across := sight.Cross(first)
		r.Turn = max(r.Turn, math.Atan2(math.Sqrt(across.Dot(across)), sight.Dot(first))*180/math.Pi)
	}
	r.Depth = mat.NewDense(len(r.cameras), len(r.points), nil)
	for t := range r.cameras {
		row, sight := r.Depth.RawRowView(t), r.cameras[t].Pose.Row(2)
		for p := range row {
			x := &r.points[p]
			row[p] = sight[0]*x[0] + sight[1]*x[1] + sight[2]*x[2]
		}
	}
}

func (r *Reconstruction) setMotion(fit *bundle.Bundle, ops space.Operators) {
	steps := len(r.cameras) - 1
	r.Motion = mat.NewDense(steps, len(ops), slices.Repeat([]float64{math.NaN()}, steps*len(ops)))
	found := fit.Steps()
	for i := range found.Rows {
		for t := fit.Cameras[i].Time; t < fit.Cameras[i+1].Time; t++ {
			for m, op := range ops {
				r.Motion.Set(t, m, 0)
				if used := slices.Index(fit.Ops, op); used >= 0 {
					r.Motion.Set(t, m, found.At(i, used))
				}
			}
		}
	}
}

// judge refuses a depth that the clip does not support, and notes a weak one.
func (r *Reconstruction) judge(e bundle.Evidence) error {
	const (
		roughRelief = 0.25 // errors that get a note
		roughScale  = 0.15
		// Bending can pass for depth, so with it a smaller error counts.
		riskyRelief = 0.1
	)
	switch {
	case !e.Solid || r.Count(Kept) < view.MinPoints:
		return errStill
	case !e.Coherent || e.Lasting && r.ReliefError > roughRelief:
		return fmt.Errorf("%w: they bend, drift or wander too much for how little they turn, so depth cannot be known", ErrIncoherent)
	case e.Lasting && r.ReliefError > riskyRelief:
		r.Notes = append(r.Notes, "The object bends or the tracks drift. Under so little turning that can pass for depth, so the errors may be larger than stated.")
	case r.ReliefError > roughRelief:
		r.Notes = append(r.Notes, fmt.Sprintf("Depth is rough: a point's error is about %.0f%% of the spread of depth.", 100*r.ReliefError))
	}
	if !(r.ScaleError < roughScale) {
		r.Notes = append(r.Notes, "The clip turns too little to fix the scale of depth, or the angles: they rest on the object being about as deep as it is wide.")
	}
	unposed := 0
	for _, camera := range r.cameras {
		if !posed(camera) {
			unposed++
		}
	}
	if unposed > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("No depth in %d of the %d frames, which share too few points with the others.", unposed, len(r.cameras)))
	}
	return nil
}

func posed(camera bundle.Camera) bool { return !math.IsNaN(camera.Pose[0]) }
