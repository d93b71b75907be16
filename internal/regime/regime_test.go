package regime

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/internal/kernel"
)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.6g, want %.6g ± %g", what, got, want, tolerance)
	}
}

func TestBandAgreesWithDenseAlgebra(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for size := 1; size < 120; size += 1 + size/6 {
		end := make([]int32, size)
		for i := range end {
			end[i] = int32(min(size, max(i+1+random.IntN(1+size/2)*random.IntN(2), int(end[max(0, i-1)]))))
		}
		var b band
		b.reset(end)
		dense, x := mat.NewSymDense(size, nil), make([]float64, size)
		for i := range size {
			for j := i; j < int(end[i]); j++ {
				value := random.Float64()
				if i == j {
					value += float64(size)
				}
				dense.SetSym(i, j, value)
				b.data[b.offset[i]+j] = value
			}
			x[i] = random.NormFloat64()
		}
		var inverse mat.Dense
		var want mat.VecDense
		if err := inverse.Inverse(dense); err != nil || !b.factor() {
			t.Fatal(size, err)
		}
		want.MulVec(&inverse, mat.NewVecDense(size, x))
		b.forward(x)
		b.backward(x)
		diagonal := make([]float64, size)
		b.inverseDiagonal(diagonal)
		for i := range size {
			near(t, "solution", x[i], want.AtVec(i), 1e-12)
			near(t, "inverse's diagonal", diagonal[i], inverse.At(i, i), 1e-12)
		}
	}
}

// window makes an unbroken window, with zeros as the first guesses.
func window(channels, rows int, row func(t int) []float64) *Window {
	traces, age := kernel.New[float64](channels, rows), make([]int32, rows)
	for t := range rows {
		age[t] = int32(t)
		for c, x := range row(t) {
			traces.Set(c, t, x)
		}
	}
	w := NewWindow(traces, age)
	w.Put(make([]float64, w.Gaps.Len()))
	return w
}

// For x(t) = a·x(t-1) + e with unit e, a lone gap has the mean
// a(before + after)/(1 + a²) and the variance 1/(1 + a²), and a gap in the
// first row has a·after and 1.
func TestRelaxGivesTheGaussianPosterior(t *testing.T) {
	const a = 0.8
	random, x := rand.New(rand.NewPCG(2, 2)), 0.0
	history := window(1, 50000, func(int) []float64 { x = a*x + random.NormFloat64(); return []float64{x} })
	stack := NewStack(1, []Tap{{0, 2}, {0, 1}})
	field := NewField(&stack, stack.Sum(history, Range{To: history.Rows()}, nil))

	values := []float64{math.NaN(), 2, 1, 1, 2, math.NaN(), 3, 2, 1}
	var draws []float64
	for seed := range uint64(2000) {
		w := window(1, len(values), func(t int) []float64 { return values[t : t+1] })
		options := Options{Rough: true, Variance: make([]float64, 2), Draw: make([]float64, 2), Seed: seed}
		field.Relax(w, options)
		if draws = append(draws, options.Draw[1]-w.Estimates()[1]); seed == 0 {
			near(t, "first row", w.Estimates()[0], a*2, 0.03)
			near(t, "its variance", options.Variance[0], 1, 0.03)
			near(t, "lone gap", w.Estimates()[1], a*5/(1+a*a), 0.03)
			near(t, "its variance", options.Variance[1], 1/(1+a*a), 0.02)
		}
	}
	near(t, "variance of the draws", kernel.Dot(draws, draws)/float64(len(draws)), 1/(1+a*a), 0.06)
}

func TestAtlasAgreesWithRelaxationForOneUnit(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	row := func(int) []float64 {
		x, y := random.NormFloat64(), random.NormFloat64()
		return []float64{x, y, x + y + random.NormFloat64()/3, 1 + x + random.NormFloat64()}
	}
	stack := Stack{Channels: 4}
	sums := stack.Sum(window(4, 500, row), Range{To: 500}, nil)
	w := window(4, 64, func(t int) []float64 {
		values := row(t)
		for c := range values {
			if t>>c&1 == 1 {
				values[c] = math.NaN()
			}
		}
		return values
	})
	relaxed := w.Clone()
	NewField(&stack, sums).Relax(relaxed, Options{Rough: true})
	NewAtlas(4, []Sums{sums}).Infer(w, Options{})
	for i, x := range w.Estimates() {
		near(t, "estimate", x, relaxed.Estimates()[i], 1e-4)
	}
}

func TestSelectKeepsTheTapsThatMatter(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	var causes []float64
	w := window(2, 3000, func(t int) []float64 {
		causes = append(causes, random.NormFloat64())
		return []float64{causes[t], causes[max(0, t-7)] + random.NormFloat64()/5}
	})
	var taps []Tap
	for lag := 1; lag <= 12; lag++ {
		taps = append(taps, Tap{0, lag}, Tap{1, lag})
	}
	all := NewStack(2, taps)
	if got := all.Select(all.Sum(w, Range{To: w.Rows()}, nil), 12, 5).Context; !slices.Equal(got, []Tap{{0, 1}, {1, 1}, {0, 7}}) {
		t.Errorf("context = %v", got)
	}
}

func TestNoiseOfRedundantChannels(t *testing.T) {
	random, sds := rand.New(rand.NewPCG(5, 5)), []float64{0.05, 0.1, 0.07, 0.12}
	w := window(4, 20000, func(int) (row []float64) {
		x := random.NormFloat64()
		for _, sd := range sds {
			row = append(row, x+sd*random.NormFloat64())
		}
		return row
	})
	stack := Stack{Channels: 4}
	for c, variance := range NewField(&stack, stack.Sum(w, Range{To: w.Rows()}, nil)).Noise() {
		near(t, "noise", math.Sqrt(variance), sds[c], 0.005)
	}
}
