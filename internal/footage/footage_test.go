package footage_test

import (
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/internal/footage"
	"github.com/noether/noether/scene"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, name string, file *bytes.Buffer) (*footage.Source, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, file.Bytes(), 0o600))
	source, err := footage.Open(t.Context(), path, 0)
	if err == nil {
		t.Cleanup(source.Close)
	}
	return source, err
}

func readAll(t *testing.T, name string, file *bytes.Buffer) (all []scene.Cues) {
	t.Helper()
	source, err := open(t, name, file)
	must(t, err)
	for c, err := range source.Cues(t.Context(), footage.Stored) {
		must(t, err)
		all = append(all, c.Only(footage.Stored))
	}
	return all
}

func clip(t *testing.T) *bytes.Buffer {
	t.Helper()
	values := make([]uint8, 20*9*11)
	for i := range values {
		values[i] = uint8(i * i / 7)
	}
	var file bytes.Buffer
	must(t, archive.Write(&file, values, 20, 9, 11))
	return &file
}

func TestEveryWayToWriteCuesReadsBack(t *testing.T) {
	want, folder := readAll(t, "clip.npy", clip(t)), t.TempDir()
	var known, unknown, measured bytes.Buffer
	must(t, footage.Sink{Writer: &known, Steps: len(want), Folder: folder}.Put(scene.Of(want...), footage.Stored))
	must(t, footage.Sink{Writer: &unknown, Folder: folder}.Put(scene.Of(want...), footage.Stored))
	source, err := open(t, "clip.npy", clip(t))
	must(t, err)
	must(t, source.WriteCues(t.Context(), footage.Sink{Writer: &measured, Extension: ".npz", Folder: folder}))
	for k, file := range []*bytes.Buffer{&known, &unknown, &measured} {
		if !reflect.DeepEqual(readAll(t, "cues.npz", file), want) {
			t.Errorf("way %d changed the cues", k)
		}
	}
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("temporary files are left: %v", left)
	}
}

func TestSheetKeepsEvenlySpacedSteps(t *testing.T) {
	var file bytes.Buffer
	must(t, footage.Sink{Writer: &file, Extension: ".png"}.Put(scene.Of(readAll(t, "clip.npy", clip(t))...), footage.Stored))
	sheet, err := png.DecodeConfig(&file)
	must(t, err)
	if sheet.Width != 4*11+3*4 || sheet.Height != 5*9+4*4 { // every fourth of 19 steps
		t.Errorf("the sheet is %d x %d", sheet.Width, sheet.Height)
	}
}

func TestFlo(t *testing.T) {
	var file bytes.Buffer
	flow := scene.Field{X: scene.Image{Width: 2, Height: 1, Pix: []float32{1, 0}}, Y: scene.Image{Width: 2, Height: 1, Pix: []float32{-2, 0}}}
	must(t, footage.WriteFlow(&file, ".flo", flow))
	if want := "PIEH\x02\x00\x00\x00\x01\x00\x00\x00\x00\x00\x80\x3f\x00\x00\x00\xc0" + strings.Repeat("\x00", 8); file.String() != want {
		t.Errorf("got %q, want %q", file.String(), want)
	}
}

func TestWrongShapes(t *testing.T) {
	values := make([]float32, 24)
	for cause, entries := range map[string][]archive.Entry{
		"I has the shape (4, 6) instead of (any, any, any)":    {archive.Named("I", values, 4, 6)},
		"G has the shape (2, 3, 4) instead of (2, 3, 4, 2)":    {archive.Named("I", values, 2, 3, 4), archive.Named("G", values, 2, 3, 4)},
		"F has the shape (1, 2, 3, 4) instead of (1, 2, 3, 2)": {archive.Named("F", values, 1, 2, 3, 4)},
		"no array named I, V, G or F":                          {archive.Named("arr_0", values)},
		"the cues are empty":                                   {archive.Named("V", values[:0], 0, 3, 4)},
	} {
		var file bytes.Buffer
		must(t, archive.WriteZip(&file, entries...))
		if _, err := open(t, "cues.npz", &file); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}
