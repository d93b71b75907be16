package depth

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/noether/noether/depth/internal/span"
	"github.com/noether/noether/depth/internal/view"
	"github.com/noether/noether/internal/parallel"
)

// MaxOperators is the most that flat views can identify.
const MaxOperators = span.Most

const (
	minLearnFrames = 4
	minClips       = 8
	maxDoubt       = 10 // degrees
)

// Config adjusts [Learn]. The zero Config finds everything from the data.
type Config struct {
	// Operators fixes the number of operators, up to [MaxOperators].
	Operators int
	// Restarts limits the random starts for each number of operators; 0 means 32.
	// The search ends sooner once the clips are explained to within their noise.
	Restarts int
	Seed     uint64
	// Progress, if set, receives the share of the work that is done.
	Progress func(done float64)
}

// Learn finds the 3×3 operators that move the points of the clips, and their
// number. Each clip shows one object in steady motion; the clips may differ in
// length, points and unit. Tracks may have gaps, and a minority may be wrong.
func Learn(ctx context.Context, clips []Tracks, config Config) (*Model, error) {
	if config.Operators < 0 || config.Operators > MaxOperators {
		return nil, fmt.Errorf("flat views can identify from 1 to %d operators, not %d", MaxOperators, config.Operators)
	}
	if config.Restarts < 0 {
		return nil, fmt.Errorf("the number of restarts cannot be %d", config.Restarts)
	}
	factors, notes, err := factorClips(ctx, clips)
	if err != nil {
		return nil, err
	}
	if config.Progress == nil {
		config.Progress = func(float64) {}
	}
	found, err := span.Find(ctx, factors, span.Settings{
		Operators: config.Operators, Restarts: cmp.Or(config.Restarts, 32), Seed: config.Seed, Progress: config.Progress,
	})
	if err != nil {
		return nil, err
	}
	info := Info{Clips: len(factors), Explained: found.Explained, Doubt: found.Doubt * 180 / math.Pi, Misfits: found.Misfits, Notes: notes}
	if err := judgeSpan(found, &info, config.Operators > 0); err != nil {
		return nil, err
	}
	config.Progress(1)
	return newModel(found.Operators, found.Typical, info)
}

// factorClips reduces each clip that shows depth to its factors.
func factorClips(ctx context.Context, clips []Tracks) (factors []view.Factors, notes []string, err error) {
	factors = make([]view.Factors, len(clips))
	reasons := make([]error, len(clips))
	err = parallel.Try(ctx, len(clips), func(_, k int) error {
		if err := clips[k].check(minLearnFrames); isTooFew(err) {
			reasons[k] = err
		} else if err != nil {
			return fmt.Errorf("clip %d: %w", k, err)
		} else {
			factors[k], reasons[k] = factorClip(clips[k])
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	factors = slices.DeleteFunc(factors, func(f view.Factors) bool { return f.Points == nil })
	first := slices.IndexFunc(reasons, func(err error) bool { return err != nil })
	switch {
	case len(factors) < minClips && first >= 0:
		return nil, nil, fmt.Errorf("only %d of the %d clips are usable, and %d are needed; clip %d: %w", len(factors), len(clips), minClips, first, reasons[first])
	case len(factors) < minClips:
		return nil, nil, fmt.Errorf("%w: at least %d clips are needed, not %d", ErrTooFew, minClips, len(clips))
	case first >= 0:
		notes = append(notes, fmt.Sprintf("Left out %d of %d clips, such as clip %d: %v.", len(clips)-len(factors), len(clips), first, reasons[first]))
	}
	return factors, notes, nil
}

func factorClip(clip Tracks) (view.Factors, error) {
	views, _ := view.New(clip.XY, clip.Frames, clip.Points)
	window, ok := views.Window(minLearnFrames)
	if !ok {
		return view.Factors{}, errNoWindow(minLearnFrames)
	}
	factors := views.Factor(window)
	if found, noise := factors.Parallax(); !(found > 2*noise+1e-10) {
		return view.Factors{}, fmt.Errorf("%w: the object is flat, stays within the image plane, or turns too little for the noise", ErrFlat)
	}
	return factors, nil
}

// judgeSpan refuses operators that the clips do not determine. If the caller
// fixed their number, a poor fit is only noted.
func judgeSpan(found span.Result, info *Info, fixed bool) error {
	n := len(found.Operators)
	switch {
	case !found.Explains && !fixed:
		return fmt.Errorf("%w: no number of operators up to %d clearly explains them; each clip must show one object in steady motion, so cut them shorter or give the number", ErrUnidentified, MaxOperators)
	case !(info.Doubt < maxDoubt):
		return fmt.Errorf("%w: the best %d are uncertain by %.0f degrees; use more clips, in each of which the object turns steadily by 30 degrees or more",
			ErrUnidentified, n, min(info.Doubt, 90))
	case !found.Explains:
		info.Notes = append(info.Notes, fmt.Sprintf("The operators leave %.3g times the misfit that noise explains; the clips hold other motion too.", found.Misfits[n-1]))
	}
	if found.Rough {
		info.Notes = append(info.Notes, "The motion changes within a clip, or the objects bend, which blurs the operators and may hide a weak one.")
	}
	return nil
}
