package pairwise_test

import (
	"bytes"
	"testing"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/pairwise"
)

const prefix = "pairwise_"

func stored(t *testing.T, arrays []archive.Entry) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := archive.WriteZip(&file, arrays...); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func load(t *testing.T, arrays []archive.Entry) (*pairwise.Model, error) {
	t.Helper()
	file := stored(t, arrays)
	z, err := archive.NewZip(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	return pairwise.Load(z, prefix)
}

func reload(t *testing.T, m *pairwise.Model) *pairwise.Model {
	t.Helper()
	back, err := load(t, m.Arrays(prefix))
	if err != nil {
		t.Fatal(err)
	}
	return back
}

func TestStoredModelInfersTheSame(t *testing.T) {
	data := sample(random(1), 500, tree)
	m := learn(t, data, treeLinks)
	if back := reload(t, m); worstError(back, data, 0, 2) != worstError(m, data, 0, 2) || back.Noise(1) != m.Noise(1) {
		t.Error("the model changed")
	}
}

func TestDamageIsRefused(t *testing.T) {
	m := learn(t, sample(random(1), 100, line), nil)
	for at, damaged := range map[int]archive.Entry{
		0: archive.Named(prefix+"preferred", make([]float64, 200), 2, 100),
		1: archive.Named(prefix+"widths", make([]float64, 100), 1, 100),
		3: archive.Named(prefix+"noise", []float64{0, nan}),
		5: archive.Named(prefix+"links", []int64{0, 2}, 1, 2),
		6: archive.Named("other", []float64{1}),
	} {
		arrays := m.Arrays(prefix)
		arrays[at] = damaged
		if _, err := load(t, arrays); err == nil {
			t.Errorf("array %d: accepted", at)
		}
	}
}
