package pairwise_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/noether/noether/internal/property"
	"github.com/noether/noether/pairwise"
)

func TestFollowsAChangingRelation(t *testing.T) {
	rng := random(1)
	moved := func(x float64) []float64 { return []float64{x, 3 + x*x} }
	n := reload(t, learn(t, sample(rng, 3000, cube), nil)).Resume(pairwise.Config{Memory: 1000})
	for name, f := range []law{cube, sine, moved} {
		if err := n.Learn(sample(rng, 8000, f).RawMatrix().Data); err != nil {
			t.Fatal(err)
		}
		got := worstError(n.Model(), sample(rng, 500, f), 1)
		t.Logf("relation %d: %.4f", name, got)
		if !(got < 0.05) {
			t.Errorf("relation %d: error %.3f", name, got)
		}
	}
}

func TestLearnsASweepFromItsFirstRow(t *testing.T) {
	n, err := pairwise.NewNetwork(t.Context(), mat.NewDense(1, 2, cube(-1)), pairwise.Config{Links: [][2]int{{0, 1}}})
	if err != nil {
		t.Fatal(err)
	}
	for k := range 10000 {
		if err := n.Learn(cube(float64(k)/5000 - 1)); err != nil {
			t.Fatal(err)
		}
	}
	got := worstError(n.Model(), sample(random(1), 500, cube), 1)
	t.Logf("%.4f", got)
	if !(got < 0.08) {
		t.Errorf("error %.3f", got)
	}
}

// families makes groups of five sensors, each group a tree of its own hidden cause.
func families(sensors int) law {
	rng := random(9)
	return func(float64) (row []float64) {
		for len(row) < sensors {
			row = append(row, tree(2*rng.Float64()-1)...)
		}
		return row
	}
}

func TestFindsLinksWithNoCompleteRow(t *testing.T) {
	rng, f := random(1), families(10)
	data := sample(rng, 4000, f)
	for i := range 4000 {
		for _, j := range rng.Perm(10)[:4] {
			data.Set(i, j, nan)
		}
	}
	m := learn(t, data, nil)
	for k, link := range m.Links() {
		if link[0]/5 != link[1]/5 && m.Information(k) > 0.01 {
			t.Errorf("unrelated sensors %v have a link of %.3f nats", link, m.Information(k))
		}
	}
	if got := worstError(m, sample(rng, 500, f), 2, 9); !(got < 0.1) {
		t.Errorf("error %.3f", got)
	}
}

func TestAUselessLinkGivesTheMean(t *testing.T) {
	rng := random(1)
	f := func(x float64) []float64 { return []float64{x, rng.NormFloat64()} }
	if got := worstError(learn(t, sample(rng, 1000, f), [][2]int{{0, 1}}), sample(rng, 2000, f), 1); got > 1.01 {
		t.Errorf("error %.3f", got)
	}
}

func TestExpectExposesALyingSensor(t *testing.T) {
	w := learn(t, sample(random(1), 3000, circle), circleLinks).NewWorkspace()
	row, got := circle(0.3), make([]pairwise.Estimate, 4)
	row[1] += 0.5
	row[2] = nan
	w.Expect(got, row)
	if math.Abs(got[1].Value-math.Exp(0.3)) > 0.02 || math.Abs(got[1].Value-row[1]) < 5*got[1].SD {
		t.Errorf("%+v for the reading %g", got[1], row[1])
	}
}

func TestAwkwardSensors(t *testing.T) {
	f := func(x float64) []float64 { return []float64{x, 7, math.Ceil(x), math.Round(10 * x), x} }
	data := sample(random(1), 2000, f)
	data.Set(5, 0, 1e9)
	data.Set(6, 4, math.Inf(1))
	w := learn(t, data, nil).NewWorkspace()
	for _, x := range []float64{-0.8, -0.1, 0.2, 0.9} {
		row := []float64{x, nan, nan, nan, math.Inf(-1)}
		if w.Fill(row); !floats.EqualApprox(row, f(x), 0.05) {
			t.Errorf("got %v, want %v", row, f(x))
		}
	}
	row := []float64{1e9, 7, nan, 5, nan}
	if w.Fill(row); row[0] != 1e9 || math.Abs(row[4]-0.5) > 0.05 {
		t.Errorf("beside a wild reading: %v", row)
	}
}

func TestHebbianMatrixShowsTheRelation(t *testing.T) {
	m := learn(t, sample(random(1), 3000, square), nil)
	weights := m.Hebbian(0)
	for i, x := range m.Population(0).Preferred() {
		row := weights.RawRowView(i)
		if y := m.Population(1).Preferred()[floats.MaxIdx(row)]; math.Abs(y-x*x) > 0.04 || floats.Min(row) >= 0 {
			t.Errorf("unit %d, at %.2f, is tied to %.2f", i, x, y)
		}
	}
}

func TestRowsAllocateNothing(t *testing.T) {
	w := learn(t, sample(random(1), 1000, tree), append(treeLinks, [2]int{2, 3})).NewWorkspace()
	row := make([]float64, 5)
	if n := testing.AllocsPerRun(20, func() {
		copy(row, []float64{nan, nan, nan, nan, 0.05})
		w.Fill(row)
		w.Denoise(row)
	}); n != 0 {
		t.Errorf("%g allocations", n)
	}
}

func TestCoresDoNotMatter(t *testing.T) {
	data := sample(random(1), 600, families(10))
	before := mat.DenseCopyOf(data)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := stored(t, learn(t, data, nil).Arrays(prefix))
	runtime.GOMAXPROCS(3)
	if !bytes.Equal(one, stored(t, learn(t, data, nil).Arrays(prefix))) || !mat.Equal(data, before) {
		t.Error("the model or the data differ")
	}
}

func TestBadInput(t *testing.T) {
	data := sample(random(1), 10, line)
	for want, cfg := range map[string]pairwise.Config{
		"outside":  {Links: [][2]int{{0, 2}}},
		"itself":   {Links: [][2]int{{1, 1}}},
		"twice":    {Links: [][2]int{{0, 1}, {1, 0}}},
		"units":    {Units: 2},
		"negative": {Memory: -1},
	} {
		if _, err := pairwise.Learn(t.Context(), data, cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v", cfg, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := pairwise.Learn(ctx, data, pairwise.Config{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	data.SetCol(1, slices.Repeat([]float64{nan}, 10))
	if _, err := pairwise.Learn(t.Context(), data, pairwise.Config{}); err == nil || !strings.Contains(err.Error(), "column 1") {
		t.Errorf("empty column: %v", err)
	}
}

func TestAnyTableIsFilledWithNumbers(t *testing.T) {
	value := rapid.OneOf(rapid.Float64(), rapid.Float64Range(0, 1), rapid.SampledFrom([]float64{0, 1, nan, math.Inf(1)}))
	property.Check(t, 100, func(r *rapid.T) {
		rows, sensors := rapid.IntRange(1, 30).Draw(r, "rows"), rapid.IntRange(1, 4).Draw(r, "sensors")
		data := mat.NewDense(rows, sensors, rapid.SliceOfN(value, rows*sensors, rows*sensors).Draw(r, "values"))
		cfg := pairwise.Config{Units: 12, Links: circleLinks[:[]int{0, 0, 1, 2, 4}[sensors]]}
		m, err := pairwise.Learn(t.Context(), data, cfg)
		if err != nil {
			if !strings.Contains(err.Error(), "no reading") {
				r.Fatal(err)
			}
			return
		}
		w := reload(t, m).NewWorkspace()
		for i := range rows {
			row := data.RawRowView(i)
			w.Denoise(row)
			w.Fill(row)
			if slices.ContainsFunc(row, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }) {
				r.Fatalf("row %d: %v", i, row)
			}
		}
	})
}

func TestAFarShutdownLeavesUnitsForTheRest(t *testing.T) {
	rng := random(1)
	data := sample(rng, 3000, cube)
	for i := range 150 {
		data.SetRow(1000+i, []float64{-1e6, -9999})
	}
	if got := worstError(learn(t, data, nil), sample(rng, 1000, cube), 1); !(got < 0.05) {
		t.Errorf("error %.3f", got)
	}
}
