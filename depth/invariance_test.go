package depth_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/noether/noether/depth"
	"github.com/noether/noether/depth/stimulus"
	"github.com/noether/noether/internal/property"
)

func TestLearningIgnoresUnitOriginAndPointOrder(t *testing.T) {
	clips := stimulus.Clips(stimulus.ClipsConfig{Clips: 12, Noise: 0.002})
	var want [][9]float64
	for _, m := range learn(t, clips).Matrices() {
		want = append(want, [9]float64(m.RawMatrix().Data))
	}
	property.Check(t, 3, func(rt *rapid.T) {
		unit := math.Pow(10, rapid.Float64Range(-9, 9).Draw(rt, "unit"))
		offset := rapid.Float64Range(-1000, 1000).Draw(rt, "offset")
		shift := rapid.IntRange(1, 7).Draw(rt, "shift")
		moved := make([]depth.Tracks, len(clips))
		for k, clip := range clips {
			moved[k] = depth.NewTracks(clip.Frames, clip.Points)
			for i := range clip.Frames * clip.Points {
				x, y, _ := clip.At(i/clip.Points, (i+shift)%clip.Points)
				moved[k].Set(i/clip.Points, i%clip.Points, unit*(x+offset), unit*(y-offset))
			}
		}
		if angle := spanAngle(learn(t, moved), want); !(angle < 0.01) {
			rt.Fatalf("the operators turned by %v degrees", angle)
		}
	})
}
