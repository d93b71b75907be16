package archive

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func npy(code, order, shape string, values []byte) []byte {
	text := fmt.Sprintf("{'shape': %s, 'descr': %s, 'fortran_order': %s}\n", shape, code, order)
	start := binary.LittleEndian.AppendUint32([]byte(magic+"\x03\x00"), uint32(len(text)))
	return slices.Concat(start, []byte(text), values)
}

func open(file []byte) (*Array, error) { return NewArray(bytes.NewReader(file), int64(len(file))) }

func count(n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(i)
	}
	return values
}

func TestEveryTypeAndByteOrder(t *testing.T) {
	for code, c := range map[string]struct {
		stored any
		want   []float64
	}{
		"b1": {[]uint8{0, 255}, []float64{0, 1}},
		"i1": {[]int8{-3, 100}, []float64{-3, 100}},
		"i2": {[]int16{-3, 300}, []float64{-3, 300}},
		"i4": {[]int32{-3, 1 << 30}, []float64{-3, 1 << 30}},
		"i8": {[]int64{-3, 1 << 40}, []float64{-3, 1 << 40}},
		"u1": {[]uint8{3, 255}, []float64{3, 255}},
		"u2": {[]uint16{3, 65535}, []float64{3, 65535}},
		"u4": {[]uint32{3, 1 << 31}, []float64{3, 1 << 31}},
		"u8": {[]uint64{3, 1 << 63}, []float64{3, 1 << 63}},
		"f2": {[]uint16{0x3c00, 0xc100, 1, 0x7bff, 0xfc00}, []float64{1, -2.5, 0x1p-24, 65504, math.Inf(-1)}},
		"f4": {[]float32{-0.5, 3}, []float64{-0.5, 3}},
		"f8": {[]float64{-0.1, 1e300}, []float64{-0.1, 1e300}},
	} {
		for sign, order := range map[string]binary.ByteOrder{"<": binary.LittleEndian, ">": binary.BigEndian} {
			raw, err := binary.Append(nil, order, c.stored)
			check(t, err)
			a, err := open(npy("'"+sign+code+"'", "False", FormatShape([]int{len(c.want)}), raw))
			check(t, err)
			if got, err := Read[float64](a); err != nil || !slices.Equal(got, c.want) {
				t.Errorf("%s%s: got %v, %v", sign, code, got, err)
			}
		}
	}
}

func TestFortranOrderAcrossWindows(t *testing.T) {
	defer func(old int) { windowBytes = old }(windowBytes)
	windowBytes = 3 * 6 * 2
	var raw []byte
	for k := range 3 {
		for j := range 2 {
			for i := range 7 {
				raw = binary.BigEndian.AppendUint16(raw, uint16(i*6+j*3+k))
			}
		}
	}
	a, err := open(npy("'>u2'", "True", "(7, 2, 3)", raw))
	check(t, err)
	for first := range 7 {
		got := make([]float64, (7-first)*6)
		if err := ReadRows(got, a, first); err != nil || !slices.Equal(got, count(42)[first*6:]) {
			t.Errorf("from row %d: got %v, %v", first, got, err)
		}
	}
	wantError(t, ReadRows(make([]float64, 12), a, 6), "no 12 values from row 6")
}

func TestBadArrays(t *testing.T) {
	for want, file := range map[string][]byte{
		"not a NumPy":       []byte("a,b\n1,2\n"),
		"cut short":         npy("'<f8'", "False", "(1000000000000,)", nil),
		"no array can":      npy("'<f8'", "False", "(4294967296, 4294967296)", nil),
		"must hold one":     npy("'|u1'", "False", "(1,)", []byte{1, 2}),
		"Python objects":    npy("'|O'", "False", "(1,)", nil),
		"complex":           npy("'<c16'", "False", "(1,)", nil),
		"named fields":      npy("[('a', '<f8')]", "False", "(1,)", nil),
		"header is damaged": npy("'<f8'", "False", "(x,)", nil),
	} {
		_, err := open(file)
		wantError(t, err, want)
	}
}

func TestWriterCountsValues(t *testing.T) {
	wantError(t, Write(io.Discard, count(5), 2, 3), "1 values fewer")
	wantError(t, Write(io.Discard, count(7), 2, 3), "1 values more")
	wantError(t, WriteZip(io.Discard, Named("a", count(1)), Named("a", count(1))), "both named")
}

func TestZipRowsInAnyOrder(t *testing.T) {
	const rows, cols = 5, 9000
	values := count(rows * cols)
	for _, method := range []uint16{zip.Store, zip.Deflate} {
		var file bytes.Buffer
		w := zip.NewWriter(&file)
		entry, err := w.CreateHeader(&zip.FileHeader{Name: "x.npy", Method: method})
		check(t, err)
		check(t, Write(entry, values, rows, cols))
		check(t, w.Close())
		z, err := NewZip(bytes.NewReader(file.Bytes()), int64(file.Len()))
		check(t, err)
		a, err := z.Array("x")
		check(t, err)
		got := make([]float32, 2*cols)
		for _, first := range []int{3, 0, 2, 1} {
			check(t, ReadRows(got, a, first))
			for i, v := range got {
				if float64(v) != values[first*cols+i] {
					t.Fatalf("method %d, row %d, value %d: got %v", method, first, i, v)
				}
			}
		}
	}
}

type settings struct{ Names []string }

var toy = Format{"toy", 2}

func toyModel(t testing.TB) []byte {
	var file bytes.Buffer
	check(t, WriteModel(&file, toy, settings{[]string{"flow"}},
		Named("weights", count(6), 2, 3),
		Streamed("lags", []int{2}, func(w *Writer[int]) error { return w.Write([]int{-1, 7}) })))
	return file.Bytes()
}

func readToy(file []byte) (settings, []float64, []int, error) {
	m, err := ReadModel[settings](bytes.NewReader(file), int64(len(file)), toy)
	if err != nil {
		return settings{}, nil, nil, err
	}
	weights, err := Get[float64](m.Zip, "weights", -1, 3)
	if err != nil {
		return settings{}, nil, nil, err
	}
	lags, err := Get[int](m.Zip, "lags")
	return m.Settings, weights, lags, err
}

func save(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "m.npz")
	check(t, os.WriteFile(path, content, 0o600))
	return path
}

func TestDamageNeverChangesAModel(t *testing.T) {
	file := toyModel(t)
	if !bytes.Equal(file, toyModel(t)) {
		t.Error("equal models gave different files")
	}
	for i := -1; i < len(file); i++ {
		changed := bytes.Clone(file)
		if i >= 0 {
			changed[i] ^= 1
		}
		s, weights, lags, err := readToy(changed)
		if i < 0 {
			check(t, err)
		}
		if got := fmt.Sprint(s, weights, lags); err == nil && got != "{[flow]} [0 1 2 3 4 5] [-1 7]" {
			t.Errorf("byte %d changed: got %s", i, got)
		}
	}
}

func TestModelMessages(t *testing.T) {
	path := save(t, toyModel(t))
	load := func(format Format, use func(z *Zip) error) error {
		_, err := LoadModel(path, format, func(m *Model[settings]) (*settings, error) { return &m.Settings, use(m.Zip) })
		return err
	}
	err := load(Format{"other", 2}, nil)
	wantError(t, err, `m.npz: the model is of kind "toy", and one of kind "other" is needed`)
	err = load(Format{"toy", 1}, nil)
	wantError(t, err, "version 2, newer")
	err = load(Format{"toy", 3}, func(z *Zip) error { _, err := Get[float64](z, "bias"); return err })
	wantError(t, err, `m.npz: the array "bias" is missing`)
	err = load(Format{"toy", 3}, func(z *Zip) error { _, err := Get[float64](z, "weights", 3, -1); return err })
	wantError(t, err, `m.npz: array "weights": its shape is (2, 3) and should be (3, any)`)
	err = load(Format{"toy", 3}, func(z *Zip) error { _, err := Get[int](z, "weights"); return err })
	wantError(t, err, "whole numbers")
	err = load(Format{"toy", 3}, func(z *Zip) error { _, err := Get[uint8](z, "lags"); return err })
	wantError(t, err, "holds int64 where whole numbers of type uint8")
}

func TestKind(t *testing.T) {
	var plain bytes.Buffer
	check(t, WriteZip(&plain, Named("x", count(3))))
	for path, want := range map[string]string{
		save(t, toyModel(t)): "toy", save(t, plain.Bytes()): "", save(t, []byte("PK,a\n")): "", save(t, nil): "", t.TempDir(): "",
	} {
		if got, err := Kind(path); err != nil || got != want {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	}
	_, err := Kind(save(t, toyModel(t)[:200]))
	wantError(t, err, "damaged or cut short")
}

func FuzzRead(f *testing.F) {
	f.Add(toyModel(f))
	f.Add(npy("'>f2'", "True", "(2, 1, 2)", make([]byte, 8)))
	f.Add(npy("'<i4'", "False", "()", make([]byte, 4)))
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, weights, _, err := readToy(file); err == nil && len(weights)%3 != 0 {
			t.Errorf("%d weights do not make rows of 3", len(weights))
		}
		if a, err := open(file); err == nil {
			if values, err := Read[float32](a); err != nil || len(values) > len(file) {
				t.Errorf("a sound header gave %d values and %v", len(values), err)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, order := range []string{"False", "True"} {
		for code, size := range map[string]int{"'|u1'": 1, "'<f4'": 4, "'<f8'": 8} {
			a, err := open(npy(code, order, "(500, 90, 120)", make([]byte, 500*90*120*size)))
			check(b, err)
			dst := make([]float32, a.Len())
			b.Run(a.Type+"/fortran="+order, func(b *testing.B) {
				b.SetBytes(int64(len(dst) * size))
				for b.Loop() {
					a.window.rows = 0
					check(b, ReadRows(dst, a, 0))
				}
			})
		}
	}
}
