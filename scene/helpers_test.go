package scene_test

import (
	"context"
	"iter"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/noether/noether/scene"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("learns further models")
	}
}

func wantError(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want an error with %q", err, cause)
	}
}

func atLeast(t *testing.T, what string, got, bound float64) {
	t.Helper()
	if !(got >= bound) {
		t.Errorf("%s is %.5g, want at least %g", what, got, bound)
	}
}

func atMost(t *testing.T, what string, got, bound float64) {
	t.Helper()
	if !(got <= bound) {
		t.Errorf("%s is %.5g, want at most %g", what, got, bound)
	}
}

// texture draws waves of many sizes and directions, moved by (dx, dy).
func texture(width, height int, dx, dy float64, seed uint64) scene.Image {
	random, m := rand.New(rand.NewPCG(seed, 0)), scene.NewImage(width, height)
	const waves = 24
	sines, cosines := make([]float64, width), make([]float64, width)
	for k := range waves {
		frequency := 0.05 * math.Pow(20, float64(k)/waves)
		ky, kx := math.Sincos(2.4*float64(k) + random.Float64())
		phase, height := 7*random.Float64(), 5/math.Sqrt(frequency)
		for x := range width {
			sines[x], cosines[x] = math.Sincos(frequency * kx * (float64(x) - dx))
		}
		for y := range m.Height {
			sine, cosine := math.Sincos(frequency*ky*(float64(y)-dy) + phase)
			for x := range width {
				m.Pix[y*width+x] += float32(128.0/waves + height*(sines[x]*cosine+cosines[x]*sine))
			}
		}
	}
	return m
}

// wander films a texture that moves at up to the given speed, turning smoothly.
func wander(width, height, frames int, speed float64, seed uint64) []scene.Image {
	clip := make([]scene.Image, frames)
	var x, y float64
	for k := range clip {
		clip[k] = texture(width, height, x, y, seed)
		sine, cosine := math.Sincos(0.5 + 0.6*float64(k))
		pace := speed * (0.7 + 0.3*math.Cos(0.9*float64(k)))
		x, y = x+pace*cosine, y+pace*sine
	}
	return clip
}

func collect[T any](sequence iter.Seq2[T, error]) (all []T, err error) {
	for item, err := range sequence {
		if err != nil {
			return all, err
		}
		all = append(all, item)
	}
	return all, nil
}

func measured(t testing.TB, clip []scene.Image) []scene.Cues {
	t.Helper()
	cues, err := collect(scene.MeasureClip(t.Context(), scene.Of(clip...)))
	must(t, err)
	return cues
}

func learn(cues ...scene.Cues) (*scene.Model, error) {
	return scene.Learn(context.Background(), []scene.Stream{scene.Of(cues...)}, scene.Config{})
}

func trainingClip() []scene.Image { return wander(36, 36, 20, 1.5, 1) }

var trainOnce = sync.OnceValues(func() (*scene.Model, error) {
	ctx := context.Background()
	return scene.Learn(ctx, []scene.Stream{scene.MeasureClip(ctx, scene.Of(trainingClip()...))}, scene.Config{})
})

func trained(t testing.TB) *scene.Model {
	t.Helper()
	model, err := trainOnce()
	must(t, err)
	return model
}

// unseen measures another texture, of an odd size, as it moves by (dx, dy).
func unseen(t *testing.T, dx, dy float64) scene.Cues {
	t.Helper()
	c, err := scene.Measure(texture(83, 70, 0, 0, 2), texture(83, 70, dx, dy, 2))
	must(t, err)
	return c
}

// like makes an image of m's size from a function of the pixel's index.
func like(m scene.Image, value func(i int) float32) scene.Image {
	out := scene.NewImage(m.Width, m.Height)
	for i := range out.Pix {
		out.Pix[i] = value(i)
	}
	return out
}

func constant(m scene.Image, value float32) scene.Image {
	return like(m, func(int) float32 { return value })
}

// rms is the root mean square difference, 8 pixels away from the border.
func rms(a, b scene.Image) float64 {
	var sum float64
	for y := 8; y < a.Height-8; y++ {
		for x := 8; x < a.Width-8; x++ {
			sum += math.Pow(float64(a.Pix[y*a.Width+x]-b.Pix[y*a.Width+x]), 2)
		}
	}
	return math.Sqrt(sum / float64((a.Width-16)*(a.Height-16)))
}

// relative is the error of a guess as a share of the truth's size.
func relative(guess, truth scene.Image) float64 {
	return rms(guess, truth) / rms(constant(truth, 0), truth)
}

func flowError(f scene.Field, dx, dy float32) float64 {
	return math.Hypot(rms(f.X, constant(f.X, dx)), rms(f.Y, constant(f.Y, dy)))
}

func noisy(m scene.Image, level float64, seed uint64) scene.Image {
	random := rand.New(rand.NewPCG(seed, 1))
	return like(m, func(i int) float32 { return m.Pix[i] + float32(level*random.NormFloat64()) })
}
