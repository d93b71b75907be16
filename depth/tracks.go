// Package depth recovers the third dimension from flat views of moving points.
//
// It is the second half of Connor and Rozell's model. A view is the first two
// coordinates of points that move by transport operators Ψ:
//
//	y1 = K·exp(Σ c_m·Ψ_m)·[y0; depth] + noise
//
// [Learn] finds the operators from flat tracks alone, and [Default] holds those
// that it finds on simulated clips. A [Model] infers the depth and the motion
// of a new clip, matches dots that have no identities, and turns one figure
// into another to compare them. Package stimulus simulates input for all of these.
//
// The sign of depth can never be known: a mirror image that turns the other
// way gives the same views.
package depth

import (
	"errors"
	"fmt"
	"math"

	"github.com/noether/noether/depth/internal/view"
)

// Reasons for which depth, or the operators, cannot be known.
var (
	ErrTooFew       = errors.New("too little data")
	ErrFlat         = errors.New("depth cannot be known")
	ErrIncoherent   = errors.New("the points do not move together")
	ErrUnidentified = errors.New("the clips cannot identify the operators")
)

// MaxCells limits the frames times the points of one clip.
const MaxCells = 1 << 25

// largest limits a coordinate, so that sums of squares stay finite.
const largest = 1e100

// Tracks are the places of points in the frames of one clip, in any unit that
// is the same for x and y. Frames are evenly spaced in time. No function
// changes the Tracks that it is given.
type Tracks struct {
	Frames, Points int
	// XY has the shape (Frames, Points, 2). NaN means that a point is not seen.
	XY []float64
}

// NewTracks returns tracks in which nothing is seen yet.
func NewTracks(frames, points int) Tracks {
	t := Tracks{frames, points, make([]float64, 2*frames*points)}
	for i := range t.XY {
		t.XY[i] = math.NaN()
	}
	return t
}

// At returns the place of a point in a frame, and whether it is seen there.
func (t Tracks) At(frame, point int) (x, y float64, seen bool) {
	i := 2 * (frame*t.Points + point)
	return t.XY[i], t.XY[i+1], !math.IsNaN(t.XY[i] + t.XY[i+1])
}

// Set places a point in a frame.
func (t Tracks) Set(frame, point int, x, y float64) {
	i := 2 * (frame*t.Points + point)
	t.XY[i], t.XY[i+1] = x, y
}

// CheckSize refuses a clip of more than [MaxCells].
func CheckSize(frames, points int) error {
	if float64(frames)*float64(points) > MaxCells {
		return fmt.Errorf("%d frames of %d points are too many: their product may be %d at most; cut the clip into parts", frames, points, MaxCells)
	}
	return nil
}

func (t Tracks) check(minFrames int) error {
	if err := CheckSize(t.Frames, t.Points); err != nil {
		return err
	}
	switch {
	case t.Frames < 0 || t.Points < 0 || len(t.XY) != 2*t.Frames*t.Points:
		return fmt.Errorf("%d values are not x and y of %d points in %d frames", len(t.XY), t.Points, t.Frames)
	case t.Frames < minFrames:
		return fmt.Errorf("%w: at least %d frames are needed, not %d; fewer fit many depths and motions equally well", ErrTooFew, minFrames, t.Frames)
	case t.Points < view.MinPoints:
		return fmt.Errorf("%w: at least %d points are needed, not %d; fewer always lie in a plane", ErrTooFew, view.MinPoints, t.Points)
	}
	for i, v := range t.XY {
		if math.Abs(v) > largest {
			return fmt.Errorf("frame %d, point %d: %g is no coordinate; mark a gap with NaN", i/2/t.Points, i/2%t.Points, v)
		}
	}
	return nil
}
