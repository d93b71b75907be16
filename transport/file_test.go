package transport_test

import (
	"bytes"
	"math"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/noether/noether/transport"
)

func saved(model *transport.Model) []byte {
	var file bytes.Buffer
	must(0, model.Write(&file))
	return file.Bytes()
}

func reopened(model *transport.Model) *transport.Model {
	file := saved(model)
	return must(transport.Read(bytes.NewReader(file), int64(len(file))))
}

func eachForm(t *testing.T, check func(t *testing.T, before, after transport.Set, config transport.Config)) {
	t.Run("field", func(t *testing.T) {
		before, after := turnedPictures(small, 30)
		check(t, before, after, transport.Config{})
	})
	t.Run("affine", func(t *testing.T) {
		before, after := keypoints(normal(seeded(1), 150, 0.1))
		check(t, before, after, transport.Config{})
	})
	t.Run("subspace", func(t *testing.T) {
		before, after := embedded(20)
		check(t, before, after, transport.Config{Dims: 6})
	})
}

func TestASavedModelActsTheSame(t *testing.T) {
	eachForm(t, func(t *testing.T, before, after transport.Set, config transport.Config) {
		model := learn(t, before, after, config)
		again := reopened(model)
		if !reflect.DeepEqual(model.Info(), again.Info()) {
			t.Errorf("%+v became %+v", model.Info(), again.Info())
		}
		wantNear(t, "variants", must(again.Sample(t.Context(), before, 2, 1, 5)).Data, must(model.Sample(t.Context(), before, 2, 1, 5)).Data, 0)
	})
}

func TestLearningKeepsItsInputAndIgnoresTheNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	eachForm(t, func(t *testing.T, before, after transport.Set, config transport.Config) {
		input := slices.Concat(before.Data, after.Data)
		runtime.GOMAXPROCS(1)
		one := saved(learn(t, before, after, config))
		runtime.GOMAXPROCS(3)
		if !bytes.Equal(one, saved(learn(t, before, after, config))) {
			t.Error("the models differ")
		}
		wantNear(t, "input", slices.Concat(before.Data, after.Data), input, 0)
	})
}

func TestVersion1FilesOpen(t *testing.T) {
	wantTransfer(t, must(transport.Load("testdata/field-v1.npz")), math.Pi/2, pose(math.Pi/2), 0.999)
	dense := must(transport.Load("testdata/dense-v1.npz"))
	wantNear(t, "half a turn", dense.Trajectory(0, []float64{420, 240}, math.Pi, 1)[1], []float64{220, 240}, 0.01)
}
