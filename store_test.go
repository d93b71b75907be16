package noether_test

import (
	"archive/zip"
	"bytes"
	"flag"
	"io"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/simulate"
)

var writeFixtures = flag.Bool("write-fixtures", false, "store the model fixtures that do not exist yet")

func saved(t testing.TB, model *noether.Model) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := model.Write(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestSavedModelAnswersAsTheLiveOne(t *testing.T) {
	heavy(t)
	holed := simulate.Pump(400, 1).Scatter(0.2, 1).Hide(func(t, j int) bool { return j == 0 && t > 200 })
	for _, cfg := range []noether.Config{{}, {Method: noether.Pairwise}, {Links: [][2]string{{"speed", "head"}}}} {
		live := learn(t, holed, cfg)
		file := saved(t, live)
		loaded, err := noether.Read(bytes.NewReader(file), int64(len(file)))
		if err != nil {
			t.Fatal(err)
		}
		a, b := fillWith(t, live, holed, noether.FillConfig{Intervals: true}), fillWith(t, loaded, holed, noether.FillConfig{Intervals: true})
		if !slices.Equal(a.Values, b.Values) || !slices.Equal(a.High, b.High) || !bytes.Equal(file, saved(t, loaded)) {
			t.Errorf("%+v: the loaded model differs", cfg)
		}
	}
}

// fixtureLog has y = x² + 2x and a heading of 100x degrees. It must never change.
func fixtureLog(rows, stride int) simulate.Log {
	return made(rows, "x y heading", func(t int) []float64 {
		u := float64(t * stride % 1009)
		x := math.Sin(u/7) + 0.3*math.Sin(u*u)
		return []float64{x, x*x + 2*x, math.Mod(360+100*x, 360)}
	})
}

// Every released format keeps its fixtures here, and they must keep opening.
func TestStoredModelsOpen(t *testing.T) {
	t.Parallel()
	angles := map[string]float64{"heading": 360}
	for name, c := range map[string]struct {
		stride int
		method noether.Method
	}{"v1-ordered": {1, noether.Auto}, "v1-unordered": {389, noether.Auto}, "v1-pairwise": {1, noether.Pairwise}} {
		path, truth := "testdata/"+name+".npz", fixtureLog(120, c.stride)
		if _, err := os.Stat(path); err != nil && *writeFixtures {
			if err := learn(t, truth, noether.Config{Method: c.method, Angles: angles}).Save(path); err != nil {
				t.Fatal(err)
			}
		}
		model, err := noether.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		holed := truth.Hide(func(t, j int) bool { return j == 1 && t%5 == 2 })
		atMost(t, name, miss(fill(t, model, holed), truth, holed), 0.1)
		atMost(t, name+", causally", miss(simulate.Log{Values: fillWith(t, model, holed, noether.FillConfig{Causal: true}).Values}, truth, holed), 0.4)
		atMost(t, name+", after going on", miss(fill(t, learn(t, truth, noether.Config{From: model}), holed), truth, holed), 0.1)
	}
}

func TestGoingOnKeepsTheOldAndAddsTheNew(t *testing.T) {
	heavy(t)
	random := seeded(2)
	between := func(low, high float64) simulate.Log {
		return made(1000, "x y", func(int) []float64 { x := low + (high-low)*random.Float64(); return []float64{x, math.Sin(2 * x)} })
	}
	first := learn(t, between(0, 2), noether.Config{})
	before := saved(t, first)
	second := learn(t, between(1.5, 4), noether.Config{From: first})
	for _, truth := range []simulate.Log{between(0, 1.5), between(2, 4)} {
		atMost(t, "error", miss(fill(t, second, without(truth, "y")), truth, without(truth, "y")), 0.1)
	}
	if !bytes.Equal(before, saved(t, first)) || second.Describe().Rows != 2000 {
		t.Error("the earlier model changed, or its rows were not counted")
	}
}

// withManifest returns a model file with another manifest, and the one it had.
func withManifest(t testing.TB, file, manifest []byte) (changed, was []byte) {
	t.Helper()
	in, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	var buffer bytes.Buffer
	out := zip.NewWriter(&buffer)
	for _, entry := range in.File {
		if entry.Name != "manifest.json" {
			_ = out.Copy(entry)
			continue
		}
		r, _ := entry.Open()
		was, _ = io.ReadAll(r)
		w, _ := out.CreateHeader(&zip.FileHeader{Name: entry.Name})
		_, _ = w.Write(manifest)
	}
	_ = out.Close()
	return buffer.Bytes(), was
}

func FuzzManifest(f *testing.F) {
	log := fixtureLog(60, 1)
	file := saved(f, learn(f, log, noether.Config{}))
	_, manifest := withManifest(f, file, nil)
	f.Add(0, byte('{'))
	// Every digit in turn becomes a 9, which makes most indices too large.
	for at := range manifest {
		if c := manifest[at]; c >= '0' && c <= '9' && !bytes.ContainsAny(manifest[at-1:at+2], ".") && manifest[at-1] == ' ' && at%5 == 0 {
			f.Add(at, byte('9'))
		}
	}
	holed := log.Scatter(0.3, 1)
	f.Fuzz(func(t *testing.T, at int, c byte) {
		spoiled := slices.Clone(manifest)
		spoiled[uint(at)%uint(len(spoiled))] = c
		changed, _ := withManifest(t, file, spoiled)
		model, err := noether.Read(bytes.NewReader(changed), int64(len(changed)))
		if err != nil {
			return
		}
		model.Describe()
		if rows, err := model.FillAll(t.Context(), holed.Source(), noether.FillConfig{Intervals: true}); err == nil && rows.Len != holed.Rows() {
			t.Errorf("%d rows came back", rows.Len)
		}
	})
}
