package link

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/som"
)

// dotProduct makes rows (a, b, c, d, y) with y = 100 - ac - bd, and a table for each pair of inputs.
func dotProduct(n int, noise, outliers float64) (kernel.Matrix[float64], []Term) {
	rng := rand.New(rand.NewPCG(3, 4))
	rows := kernel.New[float64](n, 5)
	for i := range n {
		row := rows.Row(i)
		for j := range 4 {
			row[j] = rng.NormFloat64()
		}
		row[4] = 100 - row[0]*row[2] - row[1]*row[3] + noise*rng.NormFloat64()
		if rng.Float64() < outliers {
			row[4] += 30
		}
	}
	units := som.Tents{-1.5, -0.6, 0, 0.7, 1.4}
	var terms []Term
	for p := range 4 {
		for q := range p {
			terms = append(terms, SigmaPi(Input{Column: q, Units: units}, Input{Column: p, Units: units}))
		}
	}
	return rows, terms
}

func TestFitFindsTheDotProductDespiteOutliers(t *testing.T) {
	for _, c := range [][2]float64{{0.1, 0.05}, {0, 0}} {
		rows, terms := dotProduct(4000, c[0], c[1])
		rows.Set(0, 4, math.NaN())
		rows.Set(1, 0, math.Inf(1))
		l, err := Fit(t.Context(), rows, 4, terms, Config{Reweights: 5, Prune: true})
		if err != nil {
			t.Fatal(err)
		}
		if len(l.Terms) != 2 || l.Terms[0].B.Column != l.Terms[0].A.Column+2 || l.Terms[1].B.Column != l.Terms[1].A.Column+2 {
			t.Errorf("kept %v", l.Terms)
		}
		if got := l.Predict([]float64{2, 1, -2, 0.5, 0}); math.Abs(got-103.5) > 0.1 {
			t.Errorf("predicted %g beyond the outermost units, want 103.5", got)
		}
	}
}

func TestFoldsGiveTheHeldOutError(t *testing.T) {
	rows, terms := dotProduct(1000, 0.3, 0)
	terms = append(terms, Linear(4, 99), Linear(0, 0), Additive(Input{1, som.Tents{-1, 0, 1}, som.Clamp}))
	all, held := NewSums(terms), NewSums(terms)
	for i := range rows.Rows {
		all.AddRow(rows.Row(i), 1)
		if i < 200 {
			held.AddRow(rows.Row(i), 2)
		}
	}
	held.Scale(0.5)
	rest := all.Clone()
	rest.Add(held, -1)
	inputs := []int{8, 1, 7, 4}
	links, err := rest.Solve([]int{6}, inputs, 1e-4)
	if err != nil {
		t.Fatal(err)
	}
	want := 0.0
	for i := range 200 {
		want += math.Pow(links[0].Predict(rows.Row(i))-rows.At(i, 4), 2) / 200
	}
	if got := held.SquaredError(links[0], 6, inputs); math.Abs(got-want) > 1e-9 || want > 0.15 || all.Weight() != 1000 {
		t.Errorf("error %g from the sums, %g from the rows", got, want)
	}
}

func TestConstantInputsGetNoWeight(t *testing.T) {
	s := NewSums([]Term{Linear(0, 0), Linear(1, 0), Linear(2, 0), Additive(Input{Column: 2, Units: som.Tents{0.3, 1}})})
	if _, err := s.Solve([]int{1}, []int{0}, 0); !errors.Is(err, ErrNoRows) {
		t.Errorf("empty sums: %v", err)
	}
	for i := range 50 {
		s.AddRow([]float64{float64(i), 3*float64(i) + 1, 0.7}, 1)
	}
	for _, c := range []struct {
		inputs []int
		want   float64
	}{{[]int{0, 2, 3}, 31}, {nil, 74.5}} {
		links, err := s.Solve([]int{1}, c.inputs, 1e-12)
		if err != nil {
			t.Fatal(err)
		}
		if got := links[0].Predict([]float64{10, 0, 1000}); math.Abs(got-c.want) > 1e-6 {
			t.Errorf("inputs %v: got %g, want %g", c.inputs, got, c.want)
		}
	}
}

func TestStoredLinkIsValidated(t *testing.T) {
	rows, terms := dotProduct(300, 0, 0)
	l, _ := Fit(t.Context(), rows, 4, terms, Config{})
	text, _ := json.Marshal(l)
	var back Link
	if err := errors.Join(json.Unmarshal(text, &back), back.Validate(4)); err != nil || back.Predict(rows.Row(0)) != l.Predict(rows.Row(0)) {
		t.Fatalf("the link changed on its way through JSON: %v", err)
	}
	if back.Validate(3) == nil {
		t.Error("accepted a column out of range")
	}
	back.Tables[0] = back.Tables[0][1:]
	if back.Validate(4) == nil {
		t.Error("accepted a short table")
	}
}

func BenchmarkFit(b *testing.B) {
	rows, terms := dotProduct(60000, 0.1, 0.05)
	for b.Loop() {
		if _, err := Fit(b.Context(), rows, 4, terms, Config{Reweights: 5, Prune: true}); err != nil {
			b.Fatal(err)
		}
	}
}
