package pairwise_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/noether/noether/pairwise"
)

// A law gives a row for x in [-1, 1].
type law func(x float64) []float64

var (
	treeLinks   = [][2]int{{0, 1}, {1, 2}, {0, 3}, {0, 4}}
	circleLinks = [][2]int{{0, 1}, {1, 2}, {2, 3}, {3, 0}}
	nan         = math.NaN()
)

func line(x float64) []float64   { return []float64{x, x} }
func square(x float64) []float64 { return []float64{x, x * x} }
func cube(x float64) []float64   { return []float64{x, x * x * x} }
func sine(x float64) []float64   { return []float64{x, math.Sin(3 * x)} }
func tree(x float64) []float64 {
	return []float64{x, x * x * x, math.Pow(x, 6), math.Sin(3 * x), (x - x*x*x) * (x - x*x*x)}
}

func circle(x float64) []float64 {
	return []float64{x, math.Exp(x), math.Exp(2 * x), math.Exp(2*x) + x}
}

// raw gives every column its own offset and unit.
func (f law) raw(x float64) []float64 {
	row := f(x)
	for j := range row {
		row[j] = 20 + math.Pow10(j%4-1)*row[j]
	}
	return row
}

func random(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 7)) }

func sample(rng *rand.Rand, rows int, f law) *mat.Dense {
	var values []float64
	for range rows {
		values = append(values, f(2*rng.Float64()-1)...)
	}
	return mat.NewDense(rows, len(values)/rows, values)
}

func learn(t testing.TB, data *mat.Dense, links [][2]int) *pairwise.Model {
	t.Helper()
	m, err := pairwise.Learn(t.Context(), data, pairwise.Config{Links: links})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func deviation(data *mat.Dense, j int) float64 { return stat.StdDev(mat.Col(nil, j, data), nil) }

// worstError is the worst hidden sensor's RMSE over its standard deviation.
func worstError(m *pairwise.Model, truth *mat.Dense, hidden ...int) (worst float64) {
	rows, sensors := truth.Dims()
	w, squares := m.NewWorkspace(), make([]float64, sensors)
	for i := range rows {
		row := slices.Clone(truth.RawRowView(i))
		for _, j := range hidden {
			row[j] = nan
		}
		w.Fill(row)
		for j, x := range row {
			squares[j] += math.Pow(x-truth.At(i, j), 2) / float64(rows)
		}
	}
	for _, j := range hidden {
		worst = max(worst, math.Sqrt(squares[j])/deviation(truth, j))
	}
	return worst
}

func seeds() uint64 {
	if testing.Short() {
		return 1
	}
	return 3
}

func TestLaws(t *testing.T) {
	var allPairs [][2]int
	for a := range 4 {
		for b := range a {
			allPairs = append(allPairs, [2]int{a, b})
		}
	}
	for _, c := range []struct {
		name   string
		f      law
		rows   int
		links  [][2]int
		hidden []int
		bound  float64
	}{
		{"x", line, 1500, nil, []int{1}, 0.025},
		{"x^2", square, 1500, nil, []int{1}, 0.025},
		{"x^3", cube, 1500, nil, []int{1}, 0.025},
		{"sin 3x", sine, 1500, nil, []int{1}, 0.025},
		{"tree", tree, 3000, treeLinks, []int{1, 2, 3, 4}, 0.06},
		{"tree, links found", tree, 3000, nil, []int{1, 2, 3, 4}, 0.1},
		{"circle", circle, 3000, circleLinks, []int{0, 1, 3}, 0.025},
		{"all pairs", circle, 3000, allPairs, []int{0, 1, 3}, 0.05},
	} {
		worst := 0.0
		for seed := range seeds() {
			rng := random(seed)
			m := learn(t, sample(rng, c.rows, c.f.raw), c.links)
			worst = max(worst, worstError(m, sample(rng, 1000, c.f.raw), c.hidden...))
		}
		t.Logf("%s: %.4f", c.name, worst)
		if !(worst <= c.bound) {
			t.Errorf("%s: error %.4f, want at most %g", c.name, worst, c.bound)
		}
	}
}

func TestRootsAreNeverAveraged(t *testing.T) {
	apart := func(x float64) []float64 { return square(x*0.7 + math.Copysign(0.3, x)) }
	for name, f := range map[string]law{"whole range": square, "two ranges": apart} {
		for seed := range seeds() {
			w := learn(t, sample(random(seed), 1500, f), nil).NewWorkspace()
			got, total := make([]pairwise.Estimate, 2), 0.0
			for k := range 200 {
				x := 0.3 + 0.65*float64(k)/199
				w.Infer(got, []float64{nan, x * x})
				e := got[0]
				total += math.Abs(math.Abs(e.Value)-x) / 200
				if math.Abs(math.Abs(e.Value)-x) > 0.04 || math.Abs(e.Value+e.Other) > 0.06 || e.SD < x/3 {
					t.Fatalf("%s: the roots ±%.3f came back as %+v", name, x, e)
				}
			}
			t.Logf("%s: %.4f", name, total)
			if total > 0.01 {
				t.Errorf("%s: mean distance from a root %.4f", name, total)
			}
		}
	}
}

func TestAnotherSensorDecidesTheRoot(t *testing.T) {
	rng := random(1)
	f := func(x float64) []float64 { return []float64{x, x * x, x + 0.2*rng.NormFloat64(), -x * x * x} }
	w := learn(t, sample(rng, 4000, f), [][2]int{{0, 1}, {0, 2}, {0, 3}}).NewWorkspace()
	got := make([]pairwise.Estimate, 4)
	for x := -0.9; x < 1; x += 0.36 {
		w.Infer(got, []float64{nan, x * x, 0.5 * math.Copysign(1, x), nan})
		if math.Abs(got[0].Value-x) > 0.02 || !math.IsNaN(got[0].Other) {
			t.Errorf("x = %.2f with a hint: %+v", x, got[0])
		}
		w.Infer(got, []float64{nan, x * x, nan, nan})
		if math.Abs(got[3].Value+cube(got[0].Value)[1]) > 0.03 {
			t.Errorf("x = ±%.2f: the chosen roots disagree: %+v", x, got)
		}
	}
}

func withNoise(rng *rand.Rand, clean *mat.Dense, level float64) *mat.Dense {
	noisy := mat.DenseCopyOf(clean)
	rows, sensors := clean.Dims()
	for j := range sensors {
		sd := level * deviation(clean, j)
		for i := range rows {
			noisy.Set(i, j, clean.At(i, j)+sd*rng.NormFloat64())
		}
	}
	return noisy
}

func TestDenoise(t *testing.T) {
	// The last case is a smooth clean signal, of which each sensor has a part of its own.
	phase := 0.0
	smooth := func(float64) []float64 {
		phase += 0.01
		return []float64{math.Sin(phase), math.Sin(phase) + 0.3*math.Sin(2.7*phase)}
	}
	for _, c := range []struct {
		f           law
		noise, left float64
	}{{law(tree).raw, 0.1, 0.075}, {law(tree).raw, 0, 0.01}, {smooth, 0, 0.001}} {
		rng := random(2)
		w := learn(t, withNoise(rng, sample(rng, 5000, c.f), c.noise), nil).NewWorkspace()
		clean := sample(rng, 1000, c.f)
		data := withNoise(rng, clean, c.noise)
		for i := range 1000 {
			w.Denoise(data.RawRowView(i))
		}
		data.Sub(data, clean)
		_, sensors := data.Dims()
		squares := 0.0
		for j := range sensors {
			squares += math.Pow(mat.Norm(data.ColView(j), 2)/deviation(clean, j), 2) / float64(1000*sensors)
		}
		t.Logf("noise %g: %.4f left", c.noise, math.Sqrt(squares))
		if !(math.Sqrt(squares) <= c.left) {
			t.Errorf("noise %g: %.4f left, want at most %g", c.noise, math.Sqrt(squares), c.left)
		}
	}
}

func TestIntervalsCoverNineInTen(t *testing.T) {
	rng := random(3)
	w := learn(t, withNoise(rng, sample(rng, 5000, sine), 0.2), nil).NewWorkspace()
	test, got := withNoise(rng, sample(rng, 2000, sine), 0.2), make([]pairwise.Estimate, 2)
	var covered, squares float64
	for i := range 2000 {
		w.Infer(got, []float64{test.At(i, 0), nan})
		if y := test.At(i, 1); y >= got[1].Lo && y <= got[1].Hi {
			covered += 1.0 / 2000
		}
		squares += math.Pow((test.At(i, 1)-got[1].Value)/got[1].SD, 2) / 2000
	}
	if covered < 0.87 || covered > 0.95 || squares < 0.7 || squares > 1.2 {
		t.Errorf("coverage %.3f, mean squared error in SDs %.2f", covered, squares)
	}
}

func TestCirclesOfMissingSensorsDoNotConfirmThemselves(t *testing.T) {
	data := sample(random(1), 3000, circle)
	got := make([]pairwise.Estimate, 4)
	learn(t, data, circleLinks).NewWorkspace().Infer(got, []float64{nan, nan, nan, nan})
	for j, e := range got {
		if math.Abs(e.SD/deviation(data, j)-1) > 0.1 {
			t.Errorf("sensor %d: SD %.3f with no evidence, want %.3f", j, e.SD, deviation(data, j))
		}
	}
}

func TestShortAndSortedTables(t *testing.T) {
	for _, c := range []struct {
		rows, steps int
		bound       float64
	}{{10, 10, 0.5}, {200, 200, 0.03}, {3000, 3000, 0.02}, {3000, 12, 0.02}} {
		data := mat.NewDense(c.rows, 2, nil)
		for i := range c.rows {
			data.SetRow(i, sine(float64(i*c.steps/c.rows)/float64(c.steps)*2-1))
		}
		if got := worstError(learn(t, data, [][2]int{{0, 1}}), data, 1); !(got <= c.bound) {
			t.Errorf("%d rows in %d steps: error %.3f", c.rows, c.steps, got)
		}
	}
}
