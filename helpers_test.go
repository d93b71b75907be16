package noether_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/simulate"
)

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 9)) }

// heavy skips a test of accuracy where the race detector would make it slow.
func heavy(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("heavy")
	}
	t.Parallel()
}

func made(rows int, names string, row func(t int) []float64) simulate.Log {
	return simulate.New(rows, strings.Fields(names), row)
}

func learn(t testing.TB, log simulate.Log, cfg noether.Config) *noether.Model {
	t.Helper()
	model, err := noether.Learn(t.Context(), log.Source(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func fillWith(t testing.TB, model *noether.Model, log simulate.Log, cfg noether.FillConfig) noether.Rows {
	t.Helper()
	rows, err := model.FillAll(t.Context(), log.Source(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func fill(t testing.TB, model *noether.Model, log simulate.Log) simulate.Log {
	t.Helper()
	return simulate.Log{Names: model.Columns(log.Source().Layout()), Values: fillWith(t, model, log, noether.FillConfig{}).Values}
}

// selfFill learns from a log and fills it.
func selfFill(t testing.TB, log simulate.Log) simulate.Log {
	t.Helper()
	return fill(t, learn(t, log, noether.Config{FillOnly: true}), log)
}

func denoise(t testing.TB, model *noether.Model, log simulate.Log) simulate.Log {
	t.Helper()
	rows, err := model.DenoiseAll(t.Context(), log.Source())
	if err != nil {
		t.Fatal(err)
	}
	return simulate.Log{Names: log.Names, Values: rows.Values}
}

func deviations(log simulate.Log) []float64 {
	sds, n := make([]float64, len(log.Names)), float64(log.Rows())
	for j := range sds {
		var mean float64
		for t := range log.Rows() {
			mean += log.Row(t)[j] / n
		}
		for t := range log.Rows() {
			sds[j] += math.Pow(log.Row(t)[j]-mean, 2) / n
		}
		sds[j] = math.Sqrt(sds[j])
	}
	return sds
}

// miss is the root mean square error over the gaps of holed, in standard deviations.
func miss(filled, truth, holed simulate.Log) float64 {
	sds := deviations(truth)
	var squares, n float64
	for i, x := range holed.Values {
		if math.IsNaN(x) {
			squares, n = squares+math.Pow((filled.Values[i]-truth.Values[i])/sds[i%len(sds)], 2), n+1
		}
	}
	return math.Sqrt(squares / n)
}

// distance is the same over all cells.
func distance(got, truth simulate.Log) float64 {
	return miss(got, truth, truth.Hide(func(int, int) bool { return true }))
}

func interpolated(log simulate.Log) simulate.Log {
	return log.Map(func(t, j int, x float64) float64 {
		a, b := t, t
		for a >= 0 && math.IsNaN(log.Row(a)[j]) {
			a--
		}
		for b < log.Rows() && math.IsNaN(log.Row(b)[j]) {
			b++
		}
		switch {
		case a == b:
			return x
		case a < 0:
			return log.Row(b)[j]
		case b == log.Rows():
			return log.Row(a)[j]
		}
		return (float64(b-t)*log.Row(a)[j] + float64(t-a)*log.Row(b)[j]) / float64(b-a)
	})
}

func without(log simulate.Log, names ...string) simulate.Log {
	return log.Hide(func(_, j int) bool { return slices.Contains(names, log.Names[j]) })
}

func atMost(t testing.TB, what string, got, bound float64) {
	t.Helper()
	if !(got <= bound) {
		t.Errorf("%s = %.4g, want at most %.4g", what, got, bound)
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error %v does not say %q", err, part)
		}
	}
}
