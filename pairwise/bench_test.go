package pairwise_test

import (
	"fmt"
	"testing"

	"github.com/noether/noether/internal/benchmark"
	"github.com/noether/noether/pairwise"
)

// BenchmarkTrain is online learning of two populations of 100 units and their link.
func BenchmarkTrain(b *testing.B) {
	const rows = 100000
	data := sample(random(1), rows, cube)
	n, err := pairwise.NewNetwork(b.Context(), data, pairwise.Config{Units: 100})
	for err == nil && b.Loop() {
		err = n.Learn(data.RawMatrix().Data)
	}
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(b.N)*rows/b.Elapsed().Seconds(), "samples/s")
}

// BenchmarkTable learns 50,000 rows, links included, and fills rows with a fifth missing.
func BenchmarkTable(b *testing.B) {
	for _, sensors := range []int{5, 50, 500} {
		b.Run(fmt.Sprint(sensors), func(b *testing.B) {
			const rows = 50000
			rng := random(1)
			data := withNoise(rng, sample(rng, rows, families(sensors)), 0.05)
			var m *pairwise.Model
			b.Run("learn", func(b *testing.B) {
				for b.Loop() {
					m = learn(b, data, nil)
				}
			})
			b.Run("fill-row", func(b *testing.B) {
				if m == nil {
					m = learn(b, data, nil)
				}
				w, row := m.NewWorkspace(), make([]float64, sensors)
				for b.Loop() {
					copy(row, data.RawRowView(rng.IntN(rows)))
					for range sensors / 5 {
						row[rng.IntN(sensors)] = nan
					}
					w.Fill(row)
				}
			})
		})
	}
}

// BenchmarkCalls times the other calls on five sensors.
func BenchmarkCalls(b *testing.B) {
	rng := random(1)
	data := withNoise(rng, sample(rng, 5000, families(5)), 0.05)
	m := learn(b, data, nil)
	w, row, estimates := m.NewWorkspace(), make([]float64, 5), make([]pairwise.Estimate, 5)
	next := func() []float64 { copy(row, data.RawRowView(rng.IntN(5000))); return row }
	benchmark.Run(b, benchmark.Calls{
		"Denoise": func() error { w.Denoise(next()); return nil },
		"Expect":  func() error { w.Expect(estimates, next()); return nil },
		"Infer":   func() error { next()[0] = nan; w.Infer(estimates, row); return nil },
		"Resume":  func() error { return benchmark.Err(m.Resume(pairwise.Config{}).Fit(b.Context(), data)) },
	})
}
