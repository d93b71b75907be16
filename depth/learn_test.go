package depth_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/noether/noether/depth"
	"github.com/noether/noether/depth/stimulus"
)

func TestLearnFindsTheOperators(t *testing.T) {
	for name, c := range map[string]struct {
		others [][9]float64
		within float64
	}{
		"rotation": {nil, 0.5},
		"scale":    {[][9]float64{stimulus.Scaling()}, 1.2},
		"stretch":  {[][9]float64{stimulus.Stretch()}, 5},
	} {
		if testing.Short() && c.others != nil {
			continue
		}
		model := learn(t, stimulus.Clips(stimulus.ClipsConfig{Others: c.others, Noise: 0.01, Seed: 156}))
		if angle := spanAngle(model, rotationsAnd(c.others...)); angle > c.within || model.Info().Doubt > c.within {
			t.Errorf("%s: %.1f degrees off: %+v", name, angle, model.Info())
		}
	}
}

func TestLearnFindsOneTurntable(t *testing.T) {
	var clips []depth.Tracks
	for k := range 10 {
		turn := steady(stimulus.Rotation(0, 0.1+0.02*float64(k), 0))
		clips = append(clips, stimulus.Film(stimulus.Cloud(10+k, uint64(k)), 6+k, turn, 0.005, uint64(k)).Tracks)
	}
	if angle := spanAngle(learn(t, clips), [][9]float64{stimulus.Rotation(0, 1, 0)}); angle > 1 {
		t.Errorf("%.1f degrees off", angle)
	}
}

func TestLearnFromPixelsWithGapsAndStrays(t *testing.T) {
	rng, clips := rand.New(rand.NewPCG(1, 1)), stimulus.Clips(stimulus.ClipsConfig{Clips: 24, Points: 30, Noise: 0.005})
	for k, clip := range clips {
		for i := range clip.XY {
			if i/2%clip.Points < 4 {
				clip.XY[i] += 0.3 * rng.NormFloat64()
			}
			clip.XY[i] = 320 + float64(50+10*k)*clip.XY[i] + 3*float64(i/2/clip.Points)
		}
		hide(clip, func(int, int) bool { return rng.Float64() < 0.1 })
	}
	model := learn(t, append(clips, depth.NewTracks(2, 20)))
	if angle := spanAngle(model, rotationsAnd()); angle > 2 || len(model.Info().Notes) == 0 {
		t.Errorf("%.1f degrees off: %+v", angle, model.Info())
	}
}

func TestBendingIsNoOperator(t *testing.T) {
	rng, clips := rand.New(rand.NewPCG(1, 1)), stimulus.Clips(stimulus.ClipsConfig{Clips: 30, Noise: 0.01})
	for _, clip := range clips {
		bend(clip, 0.03, rng)
	}
	if model := learn(t, clips); spanAngle(model, rotationsAnd()) > 4 || len(model.Info().Notes) == 0 {
		t.Errorf("%+v", model.Info())
	}
}

// bend lets each point swing about its place.
func bend(tracks depth.Tracks, size float64, rng *rand.Rand) {
	for p := range tracks.Points {
		dx, dy, phase := size*rng.NormFloat64(), size*rng.NormFloat64(), 7*rng.Float64()
		for t := range tracks.Frames {
			x, y, _ := tracks.At(t, p)
			swing := math.Sin(0.4*float64(t) + phase)
			tracks.Set(t, p, x+swing*dx, y+swing*dy)
		}
	}
}

func TestLearnRefuses(t *testing.T) {
	spin := stimulus.Film(stimulus.Cloud(20, 1), 8, steady(stimulus.Rotation(0, 0, 0.2)), 0.01, 1).Tracks
	for name, c := range map[string]struct {
		clips []depth.Tracks
		want  error
	}{
		"no clips":       {nil, depth.ErrTooFew},
		"three frames":   {stimulus.Clips(stimulus.ClipsConfig{Frames: 3}), depth.ErrTooFew},
		"three points":   {stimulus.Clips(stimulus.ClipsConfig{Points: 3}), depth.ErrTooFew},
		"in the plane":   {slices.Repeat([]depth.Tracks{spin}, 20), depth.ErrFlat},
		"little turning": {stimulus.Clips(stimulus.ClipsConfig{Clips: 20, Turn: 1, Noise: 0.01}), depth.ErrUnidentified},
	} {
		if _, err := depth.Learn(t.Context(), c.clips, depth.Config{}); !errors.Is(err, c.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := depth.Learn(ctx, stimulus.Clips(stimulus.ClipsConfig{}), depth.Config{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

func TestLearnDoesNotDependOnCores(t *testing.T) {
	clips := stimulus.Clips(stimulus.ClipsConfig{Clips: 12, Noise: 0.01})
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := saved(t, learn(t, clips))
	runtime.GOMAXPROCS(3)
	if !bytes.Equal(alone, saved(t, learn(t, clips))) {
		t.Error("the models differ")
	}
}
