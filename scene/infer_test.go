package scene_test

import (
	"math"
	"testing"

	"github.com/noether/noether/scene"
)

func infer(t *testing.T, c scene.Cues, given scene.Cue, q scene.Query) scene.Cues {
	t.Helper()
	got, err := trained(t).Infer(c.Only(given), q)
	must(t, err)
	return got
}

func TestInferEachCue(t *testing.T) {
	c := unseen(t, 0.8, -0.6)
	for _, test := range []struct {
		want, from scene.Cue
		bound      float64
	}{
		{scene.V, scene.G | scene.F, 0.08},
		{scene.V, scene.I | scene.F, 0.08},
		{scene.V, scene.Frames, 1e-3},
		{scene.G, scene.I, 1e-3},
		{scene.F, scene.V | scene.G, 0.05},
		{scene.F, scene.I | scene.V, 0.05},
		{scene.F, scene.Frames, 0.05},
	} {
		got := infer(t, c, test.from, scene.Query{Want: test.want})
		for k, truth := range c.Images(test.want) {
			atMost(t, "the error of "+test.want.String()+" from "+test.from.String(), relative(*got.Images(test.want)[k], *truth), test.bound)
		}
	}
}

func TestTablesOverImagesAgreeWithTheLink(t *testing.T) {
	c := unseen(t, 4, -3) // beyond the outermost units
	for i, v := range infer(t, c, scene.G|scene.F, scene.Query{Want: scene.V}).V.Pix {
		want := trained(t).ChangeAt(float64(c.G.X.Pix[i]), float64(c.G.Y.Pix[i]), float64(c.F.X.Pix[i]), float64(c.F.Y.Pix[i]))
		if math.Abs(float64(v)-want) > 1e-3 {
			t.Fatalf("pixel %d is %v, want %v", i, v, want)
		}
	}
}

// offsetError is the error of an image apart from its level.
func offsetError(guess, truth scene.Image) float64 {
	var offset float64
	for i, v := range guess.Pix {
		offset += float64(v-truth.Pix[i]) / float64(len(guess.Pix))
	}
	return rms(like(guess, func(i int) float32 { return guess.Pix[i] - float32(offset) }), truth)
}

func TestIntensityFromGradient(t *testing.T) {
	c := unseen(t, 1, 0)
	atMost(t, "the error of I", offsetError(infer(t, c, scene.G, scene.Query{Want: scene.I}).I, c.I), 0.02)
	c.G = scene.Field{X: noisy(c.G.X, 1, 1), Y: noisy(c.G.Y, 1, 2)}
	atMost(t, "the error of I from noisy G", offsetError(infer(t, c, scene.G, scene.Query{Want: scene.I}).I, c.I), 2)

	// Skewed axes make a stencil that the cosine transform does not diagonalise.
	skew := func(c scene.Cues) scene.Cues {
		x, y := c.G.X, c.G.Y
		c.G.X = like(x, func(i int) float32 { return x.Pix[i] + 0.7*y.Pix[i] })
		return c.Only(scene.I | scene.G)
	}
	model, err := learn(alter(t, skew)...)
	must(t, err)
	got, err := model.Infer(skew(unseen(t, 1, 0)), scene.Query{Want: scene.I})
	must(t, err)
	atMost(t, "the error of I from skewed G", offsetError(got.I, c.I), 0.05)
}

// along is the x component of the part of a that lies along b.
func along(a, b scene.Field) scene.Image {
	return like(a.X, func(i int) float32 {
		x, y := b.X.Pix[i], b.Y.Pix[i]
		return x * (a.X.Pix[i]*x + a.Y.Pix[i]*y) / (x*x + y*y)
	})
}

func TestOnePixelTellsOnlyAProjection(t *testing.T) {
	c := unseen(t, 0.8, -0.6)
	g := infer(t, c, scene.V|scene.F, scene.Query{Want: scene.G}).G
	atMost(t, "the error of G along the motion", relative(g.X, along(c.G, c.F)), 0.08)
	f := infer(t, c, scene.V|scene.G, scene.Query{Want: scene.F, Window: 1}).F
	atMost(t, "the error of the normal flow", relative(f.X, along(c.F, c.G)), 0.15)
}

func TestChangeFromIntensityAlone(t *testing.T) {
	cues, q := measured(t, wander(40, 40, 6, 1, 2)), scene.Query{Want: scene.V, From: scene.I}
	got, err := collect(trained(t).InferClip(t.Context(), scene.Of(cues...), q))
	must(t, err)
	if len(got) != len(cues) {
		t.Fatalf("%d steps gave %d", len(cues), len(got))
	}
	for k := range cues {
		before, after := max(k-1, 0), min(k+1, len(cues)-1)
		want := like(cues[k].I, func(i int) float32 { return (cues[after].I.Pix[i] - cues[before].I.Pix[i]) / float32(after-before) })
		atMost(t, "the error of V", relative(got[k].V, want), 1e-3)
	}
	_, err = collect(trained(t).InferClip(t.Context(), scene.Of(cues[0]), q))
	wantError(t, err, "single step")
}

func TestBadQueries(t *testing.T) {
	c := unseen(t, 1, 0).Only(scene.V | scene.F)
	for cause, q := range map[string]scene.Query{
		"I cannot be inferred from V and F; it takes G": {Want: scene.I},
		"the input lacks G":                             {Want: scene.V, From: scene.G | scene.F},
		"not V and G":                                   {Want: scene.V | scene.G},
		"odd number":                                    {Want: scene.F, Window: 4},
	} {
		_, err := trained(t).Infer(c, q)
		wantError(t, err, cause)
	}
}

func TestFlowFarBeyondTheLearnedSpeeds(t *testing.T) {
	flow, err := trained(t).Flow(texture(130, 130, 0, 0, 2), texture(130, 130, -7, 7, 2))
	must(t, err)
	atMost(t, "the error of the flow", flowError(flow, -7, 7), 0.05)
}

func TestStrain(t *testing.T) {
	var slow, fast scene.Strain
	slow.Add(trained(t), unseen(t, 1, 0))
	fast.Add(trained(t), unseen(t, 7, 0))
	atMost(t, "the unfamiliar share of slow motion", slow.Unfamiliar(), 0)
	atMost(t, "the unexplained share of slow motion", slow.Unexplained(), 0.05)
	atLeast(t, "the unfamiliar share of fast motion", fast.Unfamiliar(), 0.9)
}
