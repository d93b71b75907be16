package scene_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/noether/noether/internal/property"
	"github.com/noether/noether/scene"
)

func TestMeasureRamp(t *testing.T) {
	earlier := like(scene.NewImage(30, 21), func(i int) float32 { return float32(2*(i%30) + 3*(i/30)) })
	c, err := scene.Measure(earlier, like(earlier, func(i int) float32 { return earlier.Pix[i] + 4 }))
	must(t, err)
	const i = 10*30 + 15
	if got, want := []float32{c.I.Pix[i], c.V.Pix[i], c.G.X.Pix[i], c.G.Y.Pix[i]}, []float32{62, 4, 2, 3}; !slices.Equal(got, want) {
		t.Errorf("I, V, Gx, Gy are %v, want %v", got, want)
	}
}

func TestMeasureFlow(t *testing.T) {
	for _, shift := range [][2]float32{{0, 0}, {0.3, -0.2}, {-2, 1.5}, {6, -4}} {
		atMost(t, "the error of the flow", flowError(unseen(t, float64(shift[0]), float64(shift[1])).F, shift[0], shift[1]), 0.05)
	}
}

func TestFlowIgnoresTheScaleOfTheFrames(t *testing.T) {
	c := unseen(t, 2, 1)
	dim := func(m scene.Image) scene.Image { return like(m, func(i int) float32 { return m.Pix[i] / 1024 }) }
	faint, err := scene.Measure(dim(c.Earlier), dim(c.Later))
	must(t, err)
	atMost(t, "the difference", rms(faint.F.X, c.F.X), 1e-5)
}

func TestBandsAndCoresLeaveNoTrace(t *testing.T) {
	earlier, later := texture(301, 259, 0, 0, 1), texture(301, 259, 3, -2, 1)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one, err := scene.Measure(earlier, later)
	must(t, err)
	runtime.GOMAXPROCS(5)
	five, err := scene.Measure(earlier, later)
	must(t, err)
	if !reflect.DeepEqual(one, five) {
		t.Error("the cues depend on the number of cores")
	}
	atMost(t, "the error of the flow", flowError(one.F, 3, -2), 0.01)
}

// Frames of any size and content give finite results, and still ones no motion.
func TestAnyFrames(t *testing.T) {
	model := trained(t)
	property.Check(t, 100, func(t *rapid.T) {
		earlier := scene.NewImage(rapid.IntRange(1, 40).Draw(t, "width"), rapid.IntRange(1, 40).Draw(t, "height"))
		level := rapid.SampledFrom([]float64{0, 1e-25, 1e-3, 50, 300}).Draw(t, "level")
		earlier = noisy(earlier, level, 1)
		later, still := earlier, rapid.Bool().Draw(t, "still")
		if !still {
			later = noisy(earlier, level, 2)
		}
		check := func(c scene.Cues, err error) scene.Cues {
			if err = errors.Join(err, c.Check()); err != nil {
				t.Fatal(err)
			}
			return c
		}
		c := check(scene.Measure(earlier, later))
		if still && slices.Max(c.F.X.Pix)-slices.Min(c.F.Y.Pix) > 1e-3 {
			t.Fatalf("still frames have the flow %v", c.F)
		}
		for _, q := range []scene.Query{
			{Want: scene.I}, {Want: scene.V}, {Want: scene.G}, {Want: scene.F},
			{Want: scene.G, From: scene.V | scene.F}, {Want: scene.F, From: scene.Frames}, {Want: scene.F, Window: 63},
		} {
			check(model.Infer(c, q))
		}
		check(model.Relax(c, scene.Noise{I: level, V: 1, G: level / 10, F: 0.1}))
		clean, err := collect(model.DenoiseClip(context.Background(), scene.Of(earlier, later), 0))
		check(scene.Cues{I: clean[len(clean)-1]}, err)
	})
}

func TestBadClips(t *testing.T) {
	frame := texture(20, 20, 0, 0, 1)
	broken := like(frame, func(i int) float32 { return float32(math.Sqrt(float64(42 - i))) })
	for cause, clip := range map[string][]scene.Image{
		"at least two frames":                                {frame},
		"frame 2: frames: sizes differ: 20 x 20 and 21 x 20": {frame, frame, scene.NewImage(21, 20)},
		"x=3, y=2 is NaN":                                    {frame, broken},
		"cannot have 3 values":                               {frame, {Width: 20, Height: 20, Pix: make([]float32, 3)}},
		"no cues":                                            {{}, {}},
	} {
		_, err := collect(scene.MeasureClip(t.Context(), scene.Of(clip...)))
		wantError(t, err, cause)
	}
}

func TestAnEndlessClipStreams(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	read, steps := 0, 0
	endless := func(yield func(scene.Image, error) bool) {
		for yield(constant(scene.NewImage(4, 4), float32(read)), nil) {
			read++
		}
	}
	var last error
	for c, err := range scene.MeasureClip(ctx, endless) {
		if last = err; err != nil {
			continue
		}
		if c.Earlier.Pix[0] != float32(steps) || read > steps+2*runtime.GOMAXPROCS(0)+2 {
			t.Fatalf("step %d starts at frame %v, with %d frames read", steps, c.Earlier.Pix[0], read)
		}
		if steps++; steps == 200 {
			cancel()
		}
	}
	if !errors.Is(last, context.Canceled) {
		t.Errorf("the stream ended with %v", last)
	}
}
