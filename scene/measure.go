package scene

import (
	"context"
	"errors"
)

// Measure computes the cues of two neighbouring frames with fixed operators:
// binomial smoothing, Sobel, a difference, and pyramidal Lucas-Kanade.
func Measure(earlier, later Image) (Cues, error) { return MeasureOnly(everything, earlier, later) }

// MeasureOnly is [Measure] for some of the cues. F takes most of the time.
func MeasureOnly(wanted Cue, earlier, later Image) (Cues, error) {
	c, err := pairOf(earlier, later)
	if err != nil {
		return Cues{}, err
	}
	s := borrow()
	defer s.release()
	// Smoothing is linear, so it may come after the mean or the difference.
	mixed := s.like(earlier)
	if wanted.Has(V) {
		c.V = smooth(earlier.blank(), weighted(mixed, -1, earlier, 1, later))
	}
	intensity := s.like(earlier)
	if wanted.Has(I) {
		c.I = earlier.blank()
		intensity = c.I
	}
	if wanted&(I|G) != 0 {
		smooth(intensity, weighted(mixed, 0.5, earlier, 0.5, later))
	}
	if wanted.Has(G) {
		c.G = gradient(earlier.blankField(), &sobel, intensity)
	}
	if wanted.Has(F) {
		c.F = quickPyramid.flow(earlier.blankField(), earlier, later)
	}
	return c, nil
}

func pairOf(earlier, later Image) (Cues, error) {
	c := Cues{Earlier: earlier, Later: later}
	return c, c.Check()
}

// MeasureClip yields the cues of each two neighbouring frames, measured on all
// cores. A clip of fewer than two frames is an error.
func MeasureClip(ctx context.Context, clip Clip) Stream {
	return Map(ctx, Pairs(clip), func(c Cues) (Cues, error) { return Measure(c.Earlier, c.Later) })
}

// ErrTooShort reports a clip in which nothing can change.
var ErrTooShort = errors.New("a clip needs at least two frames")

// Pairs yields each two neighbouring frames as cues that hold only [Frames].
func Pairs(clip Clip) Stream {
	return func(yield func(Cues, error) bool) {
		var pair Cues
		count := 0
		for frame, err := range clip {
			if err != nil {
				yield(Cues{}, err)
				return
			}
			pair.Earlier, pair.Later = pair.Later, frame
			if count++; count > 1 && !yield(pair, nil) {
				return
			}
		}
		if count < 2 {
			yield(Cues{}, ErrTooShort)
		}
	}
}
