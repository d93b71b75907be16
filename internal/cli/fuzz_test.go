package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/transport"
)

const (
	anyModel       = "show @model.npz; show @model.npz --json; report @model.npz -o @out.html; "
	relationsCalls = anyModel + "fill -m @model.npz @log.csv --intervals; denoise -m @model.npz @log.csv; " +
		"fill -m @model.npz @log.csv --causal; check -m @model.npz @log.csv; learn -m @model.npz @log.csv -o @out.npz"
	transportCalls = anyModel + "transport export -m @model.npz -o @out.npy; transport sample -m @model.npz @ITEMS -n 1 -o @out.npy; " +
		"transport apply -m @model.npz @ITEMS --by 0.5 -o @out.npy; transport infer -m @model.npz @ITEMS @ITEMS -o @out.npy"
)

// storedModels has a model of every kind and form, and the calls that use it.
var storedModels = []struct{ path, calls string }{
	{"testdata/v1-ordered.npz", relationsCalls},
	{"testdata/v1-unordered.npz", relationsCalls},
	{"testdata/v1-pairwise.npz", relationsCalls},
	{"transport/testdata/dense-v1.npz", strings.ReplaceAll(transportCalls, "ITEMS", "points.npy")},
	{"transport/testdata/field-v1.npz", strings.ReplaceAll(transportCalls, "ITEMS", "images.npy")},
	{"depth/testdata/version1.npz", anyModel + "depth infer -m @model.npz @dots.npy"},
	{"scene/testdata/model-v1.npz", anyModel + "scene infer -m @model.npz @images.npy --cue V -o @out.npz; " +
		"scene infer -m @model.npz @images.npy --cue F -o @out.npz; scene infer -m @model.npz @images.npy --cue I -o @out.npz; " +
		"scene denoise -m @model.npz @images.npy -o @out.npy"},
}

// runIn runs a command line in this process. An @ stands for the folder.
func runIn(t testing.TB, folder, call string) error {
	args := strings.Fields(call)
	for i, arg := range args {
		args[i] = strings.Replace(arg, "@", folder+string(filepath.Separator), 1)
	}
	var messages strings.Builder
	if run(t.Context(), args, nil, io.Discard, &messages) != 0 {
		return errors.New(messages.String())
	}
	return nil
}

// modelInputs returns a folder with inputs that suit the stored models.
func modelInputs(t testing.TB) string {
	folder, log := t.TempDir(), "x,y,heading\n"
	for i := range 60 {
		x := math.Sin(float64(i) / 7)
		cells := []string{fmt.Sprint(x), fmt.Sprint(x*x + 2*x), fmt.Sprint(math.Mod(360+100*x, 360)), ""}
		cells[i%4] = ""
		log += strings.Join(cells[:3], ",") + "\n"
	}
	check(t, os.WriteFile(filepath.Join(folder, "log.csv"), []byte(log), 0o600))
	for name, form := range map[string]string{"points.npy": "dense", "images.npy": "field"} {
		model, err := transport.Load("../../transport/testdata/" + form + "-v1.npz")
		check(t, err)
		s := model.Info().Shape
		shape := []int{2, s.Points, s.Values}
		if s.Height > 0 {
			shape = []int{2, s.Height, s.Width}
		}
		values := make([]float64, shape[0]*shape[1]*shape[2])
		for i := range values {
			values[i] = 100 + 90*math.Sin(float64(i)/3)
		}
		var file bytes.Buffer
		check(t, archive.Write(&file, values, shape...))
		check(t, os.WriteFile(filepath.Join(folder, name), file.Bytes(), 0o600))
	}
	check(t, runIn(t, folder, "depth simulate cylinder --points 12 --frames 8 -o @dots.npy"))
	return folder
}

// FuzzModels damages one part of a model. Each command may then fail, but must
// neither panic, hang nor exhaust memory.
func FuzzModels(f *testing.F) {
	folder := modelInputs(f)
	path := filepath.Join(folder, "model.npz")
	files := make([][]byte, len(storedModels))
	for kind, stored := range storedModels {
		var err error
		files[kind], err = os.ReadFile("../../" + stored.path)
		check(f, err)
		check(f, os.WriteFile(path, takeApart(f, files[kind]).bytes(f), 0o600))
		for call := range strings.SplitSeq(stored.calls, ";") {
			if err := runIn(f, folder, call); err != nil {
				f.Fatalf("the undamaged %s: %s: %v", stored.path, call, err)
			}
		}
		f.Add(uint8(kind), uint16(3), uint8(1), uint16(0))
	}
	f.Fuzz(func(t *testing.T, kind uint8, where uint16, how uint8, index uint16) {
		kind %= uint8(len(files))
		model := takeApart(t, files[kind])
		spots := model.spots(t, int(index))
		spot := spots[int(where)%len(spots)]
		spot.damages[int(how)%len(spot.damages)]()
		t.Log(storedModels[kind].path, spot.name)
		check(t, os.WriteFile(path, model.bytes(t), 0o600))
		for call := range strings.SplitSeq(storedModels[kind].calls, ";") {
			if err := runIn(t, folder, call); err != nil && strings.Contains(err.Error(), "runtime error") {
				t.Errorf("%s: %v", call, err)
			}
		}
	})
}
