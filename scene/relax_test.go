package scene_test

import (
	"math"
	"reflect"
	"testing"

	"github.com/noether/noether/scene"
)

const fourCues = scene.I | scene.V | scene.G | scene.F

func relax(t *testing.T, c scene.Cues, noise scene.Noise) scene.Cues {
	t.Helper()
	out, err := trained(t).Relax(c, noise)
	must(t, err)
	return out
}

func TestRelaxingTogetherBeatsEachCueAlone(t *testing.T) {
	truth, levels := unseen(t, 0.8, -0.6), scene.Noise{I: 10, V: 4, G: 1, F: 0.3}
	c := scene.Cues{
		I: noisy(truth.I, levels.I, 1), V: noisy(truth.V, levels.V, 2),
		G: scene.Field{X: noisy(truth.G.X, levels.G, 3), Y: noisy(truth.G.Y, levels.G, 4)},
		F: scene.Field{X: noisy(truth.F.X, levels.F, 5), Y: noisy(truth.F.Y, levels.F, 6)},
	}
	noise, err := scene.EstimateNoise(c)
	must(t, err)
	for _, ratio := range []float64{noise.I / levels.I, noise.V / levels.V, noise.G / levels.G, noise.F / levels.F} {
		atMost(t, "the error of the estimated noise", math.Abs(ratio-1), 0.12)
	}
	together := relax(t, c, noise)
	for cue, bound := range map[scene.Cue]float64{scene.I: 0.5, scene.V: 0.6, scene.G: 1, scene.F: 1.1} {
		alone := relax(t, c.Only(cue), noise)
		miss := func(c scene.Cues) float64 { return rms(*c.Images(cue)[0], *truth.Images(cue)[0]) }
		atMost(t, cue.String()+": the error together / alone", miss(together)/miss(alone), bound)
		atMost(t, cue.String()+": the error alone / before", miss(alone)/miss(c), 0.55)
	}
}

func TestRelaxKeepsCleanCuesAndAddsAbsentOnes(t *testing.T) {
	truth := unseen(t, 0.8, -0.6).Only(fourCues)
	if !reflect.DeepEqual(relax(t, truth, scene.Noise{}), truth) {
		t.Error("cues without noise were changed")
	}
	noise, err := scene.EstimateNoise(truth)
	must(t, err)
	estimated := relax(t, truth, noise)
	for cue := range fourCues.Each {
		atMost(t, "the change to a clean "+cue.String(), relative(*estimated.Images(cue)[0], *truth.Images(cue)[0]), 0.005)
		filled := relax(t, truth.Only(^cue), scene.Noise{})
		want := *truth.Images(cue)[0]
		atMost(t, "the error of an absent "+cue.String(), offsetError(*filled.Images(cue)[0], want)/rms(want, constant(want, 0)), 0.08)
	}
	_, err = trained(t).Relax(truth, scene.Noise{V: -1})
	wantError(t, err, "noise cannot be -1")
}

func TestDenoiseClip(t *testing.T) {
	truth := append(wander(64, 64, 8, 1.5, 2), texture(64, 64, 0, 0, 9))
	var seen []scene.Image
	for k, frame := range truth {
		seen = append(seen, noisy(frame, 10, uint64(k)))
	}
	clean, err := collect(trained(t).DenoiseClip(t.Context(), scene.Of(seen...), 0))
	must(t, err)
	first := rms(clean[0], truth[0])
	atMost(t, "the error of the first frame", first, 6)
	atMost(t, "the error of the eighth frame / the first", rms(clean[7], truth[7])/first, 0.85)
	atMost(t, "the error after a cut / the first", rms(clean[8], truth[8])/first, 1.15)
}
