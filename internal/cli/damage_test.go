package cli

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/noether/noether/internal/archive"
)

// A modelFile is a model taken apart, so that a change survives the checksums
// and reaches the code behind them.
type modelFile struct {
	manifest map[string]any
	arrays   map[string][]byte
}

// A spot is a part of a model file, and the ways to damage it.
type spot struct {
	name    string
	damages []func()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func takeApart(t testing.TB, file []byte) *modelFile {
	in, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	check(t, err)
	m := &modelFile{arrays: map[string][]byte{}}
	for _, entry := range in.File {
		r, err := entry.Open()
		check(t, err)
		if entry.Name == "manifest.json" {
			decoder := json.NewDecoder(r)
			decoder.UseNumber()
			err = decoder.Decode(&m.manifest)
		} else {
			m.arrays[entry.Name], err = io.ReadAll(r)
		}
		check(t, err)
	}
	return m
}

func (m *modelFile) bytes(t testing.TB) []byte {
	parts := maps.Clone(m.arrays)
	var err error
	parts["manifest.json"], err = json.Marshal(m.manifest)
	check(t, err)
	var file bytes.Buffer
	out := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		w, err := out.CreateHeader(&zip.FileHeader{Name: name})
		check(t, err)
		_, _ = w.Write(parts[name])
	}
	check(t, out.Close())
	return file.Bytes()
}

// spots lists every setting and array. Index picks the element of long ones.
func (m *modelFile) spots(t testing.TB, index int) []spot {
	spots := settingSpots("settings", m.manifest["settings"], func(v any) { m.manifest["settings"] = v }, index)
	for _, name := range slices.Sorted(maps.Keys(m.arrays)) {
		array, err := archive.NewArray(bytes.NewReader(m.arrays[name]), int64(len(m.arrays[name])))
		check(t, err)
		rewrite := func(change func(values []float64, shape []int) []float64) func() {
			return func() {
				values, err := archive.Read[float64](array)
				check(t, err)
				if len(values) > 0 {
					values = change(values, array.Shape)
				}
				var file bytes.Buffer
				switch array.Type {
				case "int32":
					err = archive.Write(&file, converted[int32](values), array.Shape...)
				case "int64":
					err = archive.Write(&file, converted[int64](values), array.Shape...)
				default:
					err = archive.Write(&file, values, array.Shape...)
				}
				check(t, err)
				m.arrays[name] = file.Bytes()
			}
		}
		damages := []func(){
			func() { delete(m.arrays, name) },
			rewrite(func(values []float64, _ []int) []float64 { clear(values); return values }),
			rewrite(func(values []float64, shape []int) []float64 {
				shape[0]--
				return values[:len(values)/(shape[0]+1)*shape[0]]
			}),
		}
		for _, x := range []float64{0, -1, 77, 2e9, 1e150, math.NaN()} {
			damages = append(damages, rewrite(func(values []float64, _ []int) []float64 { values[index%len(values)] = x; return values }))
		}
		spots = append(spots, spot{name, damages})
	}
	return spots
}

func converted[T int32 | int64](values []float64) []T {
	whole := make([]T, len(values))
	for i, x := range values {
		whole[i] = T(x)
	}
	return whole
}

func settingSpots(name string, node any, set func(any), index int) []spot {
	spots, others := []spot{{name: name}}, []any{nil}
	switch node := node.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			spots = append(spots, settingSpots(name+"."+key, node[key], func(v any) { node[key] = v }, index)...)
		}
	case []any:
		if n := len(node); n > 0 {
			i := index % n
			others = append(others, node[:n-1], append(node[:n:n], node[0]))
			spots = append(spots, settingSpots(fmt.Sprintf("%s[%d]", name, i), node[i], func(v any) { node[i] = v }, index)...)
		}
	case json.Number:
		others = []any{0, -1, 77, 2_000_000_000, int64(1) << 62, 1e308, 1e-300}
	case string:
		others = append(others, "rotation")
	case bool:
		others = []any{!node}
	}
	for _, other := range others {
		spots[0].damages = append(spots[0].damages, func() { set(other) })
	}
	return spots
}
