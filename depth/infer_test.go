package depth_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/noether/noether/depth"
	"github.com/noether/noether/depth/stimulus"
	"github.com/noether/noether/internal/property"
)

func infer(tb testing.TB, tracks depth.Tracks) *depth.Reconstruction {
	tb.Helper()
	r, err := depth.Default().Infer(tb.Context(), tracks)
	if err != nil {
		tb.Fatal(err)
	}
	return r
}

func wobble(t int) [9]float64 {
	return stimulus.Rotation(0.05*math.Sin(0.2*float64(t)), 0.06*math.Cos(0.13*float64(t)), 0.02)
}

func TestCylinderWithWanderingDots(t *testing.T) {
	for seed := range uint64(5) {
		scene := stimulus.Cylinder(stimulus.CylinderConfig{Wandering: 20, Noise: 0.02, Seed: seed})
		r := infer(t, scene.Tracks)
		want := append(make([]depth.Status, 80), slices.Repeat([]depth.Status{depth.Rejected}, 20)...)
		if scene.Agreement(r.Depth) < 0.999 || !slices.Equal(r.Status, want) || !math.IsNaN(r.Depth.At(0, 99)) {
			t.Errorf("seed %d: |r| %.4f, status %v", seed, scene.Agreement(r.Depth), r.Status)
		}
		if !r.Steady || math.Abs(r.Turn-58) > 2 || math.Abs(r.Residual-0.02) > 0.002 || r.Notes != nil {
			t.Errorf("seed %d: steady %v, turn %.1f, residual %.4f, notes %q", seed, r.Steady, r.Turn, r.Residual, r.Notes)
		}
	}
}

func TestGaps(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for name, hidden := range map[string]func(s stimulus.Scene, t, p int) bool{
		"30% absent":  func(stimulus.Scene, int, int) bool { return rng.Float64() < 0.3 },
		"late starts": func(_ stimulus.Scene, t, p int) bool { return t < p%40 },
		"short lives": func(_ stimulus.Scene, t, p int) bool { return (t+100-p)%100 >= 25 },
		"opaque":      func(s stimulus.Scene, t, p int) bool { return s.Depth.At(t, p) < 0 },
	} {
		scene := stimulus.Cylinder(stimulus.CylinderConfig{Frames: 70, Turn: 3, Noise: 0.01})
		hide(scene.Tracks, func(t, p int) bool { return hidden(scene, t, p) })
		if r := infer(t, scene.Tracks); scene.Agreement(r.Depth) < 0.995 || r.Count(depth.Kept) < 85 || r.Notes != nil {
			t.Errorf("%s: |r| %.4f, %d kept, notes %q", name, scene.Agreement(r.Depth), r.Count(depth.Kept), r.Notes)
		}
	}
}

func TestBlankFramesAndBriefTracks(t *testing.T) {
	scene := stimulus.Cylinder(stimulus.CylinderConfig{Noise: 0.01})
	hide(scene.Tracks, func(t, p int) bool { return t == 0 || t == 14 || p == 0 || p == 1 && t != 5 })
	r := infer(t, scene.Tracks)
	if !math.IsNaN(r.Depth.At(14, 5)) || r.Count(depth.Unplaced) != 2 || scene.Agreement(r.Depth) < 0.999 || !strings.Contains(r.Notes[0], "2 of the 30") {
		t.Errorf("|r| %.4f, status %v, notes %q", scene.Agreement(r.Depth), r.Status, r.Notes)
	}
}

func TestChangingMotionIsRecovered(t *testing.T) {
	grow := func(t int) [9]float64 {
		a := wobble(t)
		a[0], a[4], a[8] = 0.01, 0.01, 0.01
		return a
	}
	scene := stimulus.Film(stimulus.Cloud(6, 1), 40, grow, 1e-5, 1)
	r := infer(t, scene.Tracks)
	sign := math.Copysign(1, r.Motion.At(0, 1)) // reversing depth reverses turns about x and y
	for frame := range 39 {
		a := grow(frame)
		if want := mat.NewVecDense(4, []float64{sign * a[7], sign * a[2], a[3], 0.01}); !mat.EqualApprox(r.Motion.RowView(frame), want, 1e-3) {
			t.Fatalf("frame %d: %v, not %v", frame, r.Motion.RawRowView(frame), want)
		}
	}
	x, y, _ := scene.At(20, 3)
	z := scene.Depth.At(20, 3) - mat.Sum(scene.Depth.RowView(20))/6
	if at := r.Position(20, 3); r.Steady || math.Abs(at[0]-x)+math.Abs(at[1]-y)+math.Abs(sign*at[2]-z) > 1e-3 {
		t.Errorf("at %v, not (%v, %v, %v)", at, x, y, z)
	}
}

func TestWeakClipsAreNoted(t *testing.T) {
	r := infer(t, stimulus.Cylinder(stimulus.CylinderConfig{Frames: 5, Noise: 0.01}).Tracks)
	if r.ScaleError < 0.15 || len(r.Notes) != 1 || !strings.Contains(r.Notes[0], "scale of depth") {
		t.Errorf("scale error %.2f, notes %q", r.ScaleError, r.Notes)
	}
}

func TestInferRefuses(t *testing.T) {
	cloud, flat := stimulus.Cloud(40, 1), stimulus.Cloud(40, 1)
	for p := range flat {
		flat[p][2] = 0
	}
	cylinder := func(config stimulus.CylinderConfig) depth.Tracks { return stimulus.Cylinder(config).Tracks }
	spin, bent := steady(stimulus.Rotation(0, 0, 0.05)), cylinder(stimulus.CylinderConfig{Turn: 0.5})
	bend(bent, 0.05, rand.New(rand.NewPCG(1, 1)))
	for name, c := range map[string]struct {
		tracks depth.Tracks
		want   error
	}{
		"two frames":          {cylinder(stimulus.CylinderConfig{Frames: 2, Turn: 20}), depth.ErrTooFew},
		"three points":        {cylinder(stimulus.CylinderConfig{Dots: 3}), depth.ErrTooFew},
		"nothing seen":        {depth.NewTracks(9, 9), depth.ErrTooFew},
		"one place":           {depth.Tracks{Frames: 5, Points: 5, XY: make([]float64, 50)}, depth.ErrFlat},
		"at rest":             {stimulus.Film(cloud, 9, steady([9]float64{}), 0, 1).Tracks, depth.ErrFlat},
		"in the plane":        {stimulus.Film(cloud, 30, spin, 0.01, 1).Tracks, depth.ErrFlat},
		"in the plane, exact": {stimulus.Film(cloud, 30, spin, 0, 1).Tracks, depth.ErrFlat},
		"flat object":         {stimulus.Film(flat, 30, wobble, 0.01, 1).Tracks, depth.ErrFlat},
		"little turning":      {cylinder(stimulus.CylinderConfig{Turn: 0.02, Noise: 0.02}), depth.ErrFlat},
		"random walks":        {cylinder(stimulus.CylinderConfig{Wandering: 100, Frames: 8}), depth.ErrIncoherent},
		"bending":             {bent, depth.ErrIncoherent},
	} {
		if _, err := depth.Default().Infer(t.Context(), c.tracks); !errors.Is(err, c.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestDepthFollowsTheUnitAndIgnoresShake(t *testing.T) {
	property.Check(t, 30, func(t *rapid.T) {
		seed, unit := rapid.Uint64().Draw(t, "seed"), math.Pow10(rapid.IntRange(-9, 9).Draw(t, "unit"))
		scene := stimulus.Film(stimulus.Cloud(12, seed), 14, wobble, 1e-4, seed)
		for i := range scene.XY {
			scene.XY[i] = unit * (scene.XY[i] + 100*math.Sin(float64(i/24+i%2)))
		}
		before := slices.Clone(scene.XY)
		r, err := depth.Default().Infer(t.Context(), scene.Tracks)
		if err != nil || !slices.Equal(before, scene.XY) {
			t.Fatalf("the input changed, or %v", err)
		}
		a := slices.Index(r.Status, depth.Kept)
		for p, status := range r.Status {
			got, want := (r.Depth.At(7, p)-r.Depth.At(7, a))/unit, scene.Depth.At(7, p)-scene.Depth.At(7, a)
			if status == depth.Kept && math.Abs(math.Abs(got)-math.Abs(want)) > 0.03 {
				t.Fatalf("point %d lies %v from point %d, not %v", p, got, a, want)
			}
		}
	})
}

func TestAnyNumbersGiveAnErrorOrFiniteDepth(t *testing.T) {
	property.Check(t, 30, func(t *rapid.T) {
		config := stimulus.CylinderConfig{
			Frames: rapid.IntRange(3, 12).Draw(t, "frames"), Dots: rapid.IntRange(4, 12).Draw(t, "dots"), Turn: 12,
			Absent: rapid.SampledFrom([]float64{0, 0.2, 0.6}).Draw(t, "absent"), Seed: rapid.Uint64().Draw(t, "seed"),
		}
		tracks := stimulus.Cylinder(config).Tracks
		odd := rapid.SampledFrom([]float64{0, 1, math.NaN(), 1e-300, 1e9, -1e99})
		for _, i := range rapid.SliceOf(rapid.IntRange(0, len(tracks.XY)-1)).Draw(t, "places") {
			tracks.XY[i] = odd.Draw(t, "value")
		}
		if matching, err := depth.Default().Match(t.Context(), tracks); err == nil && len(matching.Track) != tracks.Frames {
			t.Fatalf("%d frames are matched", len(matching.Track))
		}
		r, err := depth.Default().Infer(t.Context(), tracks)
		if err != nil {
			return
		}
		finite := func(v float64) bool { return !math.IsNaN(v - v) }
		if !finite(r.Turn+r.Residual+r.ReliefError+r.ScaleError) || !slices.ContainsFunc(r.Depth.RawMatrix().Data, finite) {
			t.Fatalf("%+v", r)
		}
	})
}

func TestMatch(t *testing.T) {
	scene := stimulus.Cylinder(stimulus.CylinderConfig{Dots: 60, Frames: 20, Wandering: 6, Absent: 0.05, Noise: 0.002}).Shuffled(1)
	matching, err := depth.Default().Match(t.Context(), scene.Tracks)
	if err != nil {
		t.Fatal(err)
	}
	r := infer(t, matching.Tracks)
	if agreement := scene.Agreement(matching.Depth(r)); agreement < 0.995 || r.Count(depth.Kept) != 54 {
		t.Errorf("|r| %.4f, %d kept", agreement, r.Count(depth.Kept))
	}
	far := stimulus.Cylinder(stimulus.CylinderConfig{Dots: 60, Frames: 8, Turn: 47}).Shuffled(1)
	if _, err := depth.Default().Match(t.Context(), far.Tracks); !errors.Is(err, depth.ErrIncoherent) {
		t.Errorf("dots that jump: %v", err)
	}
}
