package scene_test

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/scene"
)

func checkStencils(t *testing.T, got *scene.StencilPair, want [2]scene.Stencil) {
	t.Helper()
	for k := range 18 {
		atMost(t, "the error of a weight", math.Abs(got.Stencils[k/9][k%9/3][k%3]-want[k/9][k%9/3][k%3]), 1e-3)
	}
}

func checkLaws(t *testing.T, model *scene.Model) {
	t.Helper()
	s := model.Structure()
	var pairs []string
	for _, table := range s.Motion.Tables {
		pairs = append(pairs, table.A+table.B)
		atMost(t, "the gain's distance from -1", math.Abs(table.Gain+1), 0.1)
		atLeast(t, "purity", table.Purity, 0.99)
	}
	if !slices.Equal(pairs, []string{"GxFx", "GyFy"}) {
		t.Errorf("the tables are %v", pairs)
	}
	atMost(t, "the error of V at one point", math.Abs(model.ChangeAt(4, -2, 1, 0.5)+3), 0.3)
	checkStencils(t, s.Gradient, [2]scene.Stencil{
		{{-0.125, 0, 0.125}, {-0.25, 0, 0.25}, {-0.125, 0, 0.125}},
		{{-0.125, -0.25, -0.125}, {}, {0.125, 0.25, 0.125}},
	})
	checkStencils(t, s.Change, [2]scene.Stencil{{1: {1: -1}}, {1: {1: 1}}})
}

// alter measures the training clip and changes each step's cues.
func alter(t *testing.T, change func(scene.Cues) scene.Cues) []scene.Cues {
	t.Helper()
	cues := measured(t, trainingClip())
	for k := range cues {
		cues[k] = change(cues[k])
	}
	return cues
}

func TestLearnFindsTheLaws(t *testing.T) {
	checkLaws(t, trained(t))
	withoutFrames, err := learn(alter(t, func(c scene.Cues) scene.Cues { return c.Only(^scene.Frames) })...)
	must(t, err)
	checkLaws(t, withoutFrames)
}

func TestCutsAreLeftOutOfTheSample(t *testing.T) {
	skipIfShort(t)
	var clip []scene.Image
	for seed := range uint64(4) {
		clip = append(clip, wander(90, 90, 7, 1.5, seed)...)
	}
	rows, err := scene.Sample(t.Context(), scene.Of(measured(t, clip)...))
	must(t, err)
	wild := 0
	for i := range rows.RawMatrix().Rows {
		if math.Hypot(rows.At(i, 2), rows.At(i, 3)) > 2 {
			wild++
		}
	}
	atMost(t, "the share of false flow", float64(wild)/float64(rows.RawMatrix().Rows), 0.005)
}

func TestLearnFollowsDistortedSensors(t *testing.T) {
	skipIfShort(t)
	root := func(m scene.Image) scene.Image {
		return like(m, func(i int) float32 { return float32(math.Cbrt(float64(m.Pix[i]))) })
	}
	distort := func(c scene.Cues) scene.Cues {
		c.G, c.F = scene.Field{X: root(c.G.X), Y: root(c.G.Y)}, scene.Field{X: c.F.Y, Y: c.F.X}
		return c
	}
	model, err := learn(alter(t, distort)...)
	must(t, err)
	c := distort(unseen(t, 0.8, -0.5))
	got, err := model.Infer(c, scene.Query{Want: scene.V})
	must(t, err)
	atMost(t, "the error of V", relative(got.V, c.V), 0.2)
	if tables := model.Structure().Motion.Tables; len(tables) != 2 || tables[0].A+tables[0].B != "GyFx" {
		t.Errorf("the tables are %v", tables)
	}
	_, err = model.Flow(c.Earlier, c.Later)
	wantError(t, err, "cannot follow motion")
}

func TestLearnFromSomeCues(t *testing.T) {
	model, err := learn(alter(t, func(c scene.Cues) scene.Cues { return c.Only(scene.I | scene.G) })...)
	must(t, err)
	c := unseen(t, 1, 0)
	got, err := model.Infer(c, scene.Query{Want: scene.G})
	must(t, err)
	atMost(t, "the error of G", relative(got.G.X, c.G.X), 1e-3)
	_, err = model.Infer(c, scene.Query{Want: scene.V})
	wantError(t, err, "no link between V, G and F")
}

func TestLearnRefuses(t *testing.T) {
	skipIfShort(t)
	frame := texture(80, 80, 0, 0, 1)
	for _, still := range []scene.Image{frame, constant(frame, 0)} {
		if _, err := learn(measured(t, []scene.Image{still, still, still})...); !errors.Is(err, scene.ErrStill) {
			t.Errorf("a still clip gave %v", err)
		}
	}
	_, err := learn(measured(t, []scene.Image{noisy(frame, 2, 1), noisy(frame, 2, 2), noisy(frame, 2, 3)})...)
	wantError(t, err, "still but for noise")
	_, err = learn(measured(t, wander(8, 8, 3, 1, 1))...)
	wantError(t, err, "too few pixels")
	_, err = learn(scene.Cues{V: frame})
	wantError(t, err, "no relation can be learned from V")
	_, err = scene.Learn(t.Context(), nil, scene.Config{Units: 10})
	wantError(t, err, "2 to 9 units")
}

func TestOneSteadyMotionIsNotInverted(t *testing.T) {
	skipIfShort(t)
	var clip []scene.Image
	for k := range 6 {
		clip = append(clip, texture(48, 48, float64(k), 0, 1))
	}
	model, err := learn(measured(t, clip)...)
	if err == nil {
		_, err = model.Infer(unseen(t, 0, 1), scene.Query{Want: scene.F, From: scene.V | scene.G})
	}
	wantError(t, err, "one steady motion")
}

func TestSample(t *testing.T) {
	rows, err := scene.Sample(t.Context(), scene.Of(unseen(t, 0.5, -0.25)))
	must(t, err)
	var missed, total float64
	for i := range rows.RawMatrix().Rows {
		r := rows.RawRowView(i)
		missed, total = missed+math.Abs(r[4]+r[0]*r[2]+r[1]*r[3]), total+math.Abs(r[4])
	}
	atMost(t, "the rows' distance from -V = F·G", missed/total, 0.1)
}

func TestSaveAndLoad(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 3))
	again, err := learn(measured(t, trainingClip())...)
	must(t, err)
	var file bytes.Buffer
	must(t, again.Write(&file))
	path := filepath.Join(t.TempDir(), "model.npz")
	must(t, os.WriteFile(path, file.Bytes(), 0o600))
	loaded, err := scene.Load(path)
	must(t, err)
	if !reflect.DeepEqual(loaded.Structure(), trained(t).Structure()) {
		t.Error("learning again on more cores, saving and loading changed the model")
	}

	file.Reset()
	damaged := map[string]any{"motion": map[string]any{"link": map[string]any{"Terms": []any{map[string]any{}}}}}
	must(t, archive.WriteModel(&file, archive.Format{Kind: scene.FileKind, Version: 1}, damaged))
	must(t, os.WriteFile(path, file.Bytes(), 0o600))
	_, err = scene.Load(path)
	wantError(t, err, "the model is damaged")
}

func TestStoredModelStillOpens(t *testing.T) {
	model, err := scene.Load("testdata/model-v1.npz")
	must(t, err)
	checkLaws(t, model)
}
