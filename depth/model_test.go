package depth_test

import (
	"bytes"
	"flag"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/depth"
	"github.com/noether/noether/depth/stimulus"
	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/transport"
)

var update = flag.Bool("update", false, "rewrite default.npz")

func saved(t *testing.T, model *depth.Model) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := model.Write(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestDefaultIsWhatLearnFinds(t *testing.T) {
	model := learn(t, stimulus.Clips(stimulus.ClipsConfig{Clips: 40, Turn: 20, Others: [][9]float64{stimulus.Scaling()}}))
	if *update {
		if err := os.WriteFile("default.npz", saved(t, model), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for m, want := range rotationsAnd(stimulus.Scaling()) {
		stored := depth.Default().Matrices()[m]
		if !mat.EqualApprox(stored, model.Matrices()[m], 1e-5) || !mat.EqualApprox(stored, mat.NewDense(3, 3, want[:]), 1e-5) {
			t.Errorf("operator %d is stored as %v and learned as %v", m, stored, model.Matrices()[m])
		}
	}
}

func TestStoredModelOpens(t *testing.T) {
	model, err := depth.Load("testdata/version1.npz")
	if err != nil {
		t.Fatal(err)
	}
	if info := model.Info(); model.Len() != 4 || info.Operators[1].Kind != transport.Rotation || info.Operators[3].Kind != transport.Scale {
		t.Fatalf("%+v", info)
	}
	file := saved(t, model)
	again, err := depth.Read(bytes.NewReader(file), int64(len(file)))
	if err != nil || !reflect.DeepEqual(again.Info(), model.Info()) || !reflect.DeepEqual(again.Matrices(), model.Matrices()) {
		t.Errorf("saving changed the model: %v", err)
	}
}

func TestDamagedModelIsRefused(t *testing.T) {
	for _, value := range []float64{0, 0.5, math.NaN()} {
		values := make([]float64, 36)
		for i := range values {
			values[i] = value
		}
		var file bytes.Buffer
		format := archive.Format{Kind: depth.FileKind, Version: 1}
		if err := archive.WriteModel(&file, format, depth.Default().Info(), archive.Named("operators", values, 4, 3, 3)); err != nil {
			t.Fatal(err)
		}
		if _, err := depth.Read(bytes.NewReader(file.Bytes()), int64(file.Len())); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("operators full of %v: %v", value, err)
		}
	}
}

func TestSmallFlawsDoNotAddUpToScaling(t *testing.T) {
	grow := func(t int) [9]float64 {
		a := stimulus.Rotation(0.004, 0.004*math.Cos(0.02*float64(t)), 0.008)
		a[0], a[4], a[8] = 8e-4, 8e-4, 8e-4
		return a
	}
	scene := stimulus.Film(stimulus.Cloud(60, 1), 50, grow, 0.001, 1)
	var residuals []float64
	for _, flaw := range []float64{0, 0.01} {
		ops := rotationsAnd()
		ops[2][8] = flaw
		var file bytes.Buffer
		info := depth.Info{Operators: make([]transport.Operator, 3)}
		values := archive.Named("operators", slices.Concat(ops[0][:], ops[1][:], ops[2][:]), 3, 3, 3)
		if err := archive.WriteModel(&file, archive.Format{Kind: depth.FileKind, Version: 1}, info, values); err != nil {
			t.Fatal(err)
		}
		model, err := depth.Read(bytes.NewReader(file.Bytes()), int64(file.Len()))
		if err != nil {
			t.Fatal(err)
		}
		r, err := model.Infer(t.Context(), scene.Tracks)
		if err != nil {
			t.Fatal(err)
		}
		residuals = append(residuals, r.Residual)
	}
	if math.Abs(residuals[1]/residuals[0]-1) > 0.02 {
		t.Errorf("the residual goes from %.4f to %.4f", residuals[0], residuals[1])
	}
}
