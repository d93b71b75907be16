package scene_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/noether/noether/internal/property"
	"github.com/noether/noether/scene"
)

func TestLearningIgnoresTheUnitAndOffsetOfBrightness(t *testing.T) {
	skipIfShort(t)
	sample := unseen(t, 0.8, -0.5)
	want, err := trained(t).Infer(sample, scene.Query{Want: scene.V})
	must(t, err)
	property.Check(t, 3, func(rt *rapid.T) {
		unit := float32(math.Pow(10, rapid.Float64Range(-3, 3).Draw(rt, "unit")))
		offset := rapid.Float32Range(0, 500).Draw(rt, "offset")
		restate := func(clip ...scene.Image) (moved []scene.Image) {
			for _, m := range clip {
				moved = append(moved, like(m, func(i int) float32 { return unit * (m.Pix[i] + offset) }))
			}
			return moved
		}
		model, err := learn(measured(t, restate(trainingClip()...))...)
		must(t, err)
		got, err := model.Infer(measured(t, restate(sample.Earlier, sample.Later))[0], scene.Query{Want: scene.V})
		must(t, err)
		if miss := relative(like(got.V, func(i int) float32 { return got.V.Pix[i] / unit }), want.V); !(miss < 0.01) {
			rt.Fatalf("V moved by %v of its size", miss)
		}
	})
}
