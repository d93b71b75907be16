package transport_test

import (
	"bytes"
	"io"
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/noether/noether/internal/benchmark"
	"github.com/noether/noether/transport"
)

const step = 2.5 * math.Pi / 180

func turnedPictures(shape transport.Shape, pairs int) (before, after transport.Set) {
	return picturePairs(seeded(1), shape, pairs, always(pose(step)))
}

// latentPairs has 3 of 16 random operators active in each of 4,000 pairs of 32 values.
func latentPairs() (before, after transport.Set) {
	rng := seeded(1)
	before, after = movedPairs(rng, transport.Vectors(32), 4000, randomOperators(rng, 16, 32),
		func() []float64 { return sparse(rng, 3, slices.Repeat([]float64{1.5}, 16)...) })
	return before, noisy(rng, after, 0.01)
}

func eachWorkload(b *testing.B, run func(b *testing.B, before, after transport.Set)) {
	for _, w := range []struct {
		name  string
		pairs func() (before, after transport.Set)
	}{
		{"24x24", func() (_, _ transport.Set) { return turnedPictures(small, 1000) }},
		{"200x200x3", func() (_, _ transport.Set) { return turnedPictures(transport.Images(200, 200, 3), 40) }},
		{"32values", latentPairs},
	} {
		b.Run(w.name, func(b *testing.B) {
			before, after := w.pairs()
			run(b, before, after)
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*before.Len()), "µs/pair")
		})
	}
}

func BenchmarkLearn(b *testing.B) {
	eachWorkload(b, func(b *testing.B, before, after transport.Set) {
		for b.Loop() {
			learn(b, before, after, transport.Config{})
		}
	})
}

func BenchmarkInfer(b *testing.B) {
	eachWorkload(b, func(b *testing.B, before, after transport.Set) {
		model := learn(b, before, after, transport.Config{})
		for b.Loop() {
			must(model.Infer(b.Context(), before, after, 0))
		}
	})
}

func BenchmarkApply(b *testing.B) {
	eachWorkload(b, func(b *testing.B, before, after transport.Set) {
		model := learn(b, before, after, transport.Config{})
		c := must(model.Infer(b.Context(), before, after, 0))
		for b.Loop() {
			must(model.Apply(b.Context(), before, c))
		}
	})
}

// BenchmarkCalls times the other calls on 1,000 images of 24 x 24.
func BenchmarkCalls(b *testing.B) {
	before, after := turnedPictures(small, 1000)
	ctx, model := b.Context(), learn(b, before, after, transport.Config{})
	var file bytes.Buffer
	if err := model.Write(&file); err != nil {
		b.Fatal(err)
	}
	matrices := must(model.Matrices())
	benchmark.Run(b, benchmark.Calls{
		"Path":         func() error { return benchmark.Err(model.Path(ctx, before, row(step), 4)) },
		"Sample":       func() error { return benchmark.Err(model.Sample(ctx, before, 4, 1, 1)) },
		"Classify":     func() error { return benchmark.Err(model.Classify(ctx, before.Slice(0, 10), after)) },
		"Nearest":      func() error { return benchmark.Err(transport.Nearest(ctx, before, nil)) },
		"Sequence":     func() error { return benchmark.Err(transport.Sequence(before, 1)) },
		"Matrices":     func() error { return benchmark.Err(model.Matrices()) },
		"FromMatrices": func() error { return benchmark.Err(transport.FromMatrices(matrices)) },
		"Trajectory":   func() error { model.Trajectory(0, []float64{5, 5}, 1, 100); return nil },
		"Write":        func() error { return model.Write(io.Discard) },
		"Read":         func() error { return benchmark.Err(transport.Read(bytes.NewReader(file.Bytes()), int64(file.Len()))) },
	})
}

// transferScore turns new pictures by 18 steps, as read from a few training
// pairs, and returns their correlation with the truth.
func transferScore(tb testing.TB, model *transport.Model, before, after transport.Set) float64 {
	c := must(model.Infer(tb.Context(), before.Slice(0, 10), after.Slice(0, 10), 0))
	from, want := picturePairs(seeded(99), before.Shape, 5, always(pose(18*step)))
	got := must(model.Apply(tb.Context(), from, row(18*stat.Mean(c.RawMatrix().Data, nil))))
	return stat.Correlation(got.Data, want.Data, nil)
}

// BenchmarkAgainstDescent gives the paper's method 3,000 steps on 1,000
// image pairs, and times it up to the first score within 0.01 of its best.
func BenchmarkAgainstDescent(b *testing.B) {
	before, after := turnedPictures(small, 1000)
	for b.Loop() {
		start := time.Now()
		model := learn(b, before, after, transport.Config{})
		ours := time.Since(start)

		var scores []float64
		var times []time.Duration
		start = time.Now()
		must(transport.LearnByDescent(b.Context(), must(transport.Paired(before, after)), transport.DescentConfig{
			Steps: 3000,
			Watch: func(_ int, model *transport.Model) bool {
				times = append(times, time.Since(start))
				scores = append(scores, transferScore(b, model, before, after))
				start = time.Now().Add(-times[len(times)-1])
				return true
			},
		}))
		best := slices.Max(scores)
		theirs := times[slices.IndexFunc(scores, func(score float64) bool { return score > best-0.01 })]
		b.ReportMetric(ours.Seconds(), "s")
		b.ReportMetric(transferScore(b, model, before, after), "score")
		b.ReportMetric(theirs.Seconds(), "descent-s")
		b.ReportMetric(best, "descent-score")
		b.ReportMetric(theirs.Seconds()/ours.Seconds(), "times-faster")
	}
}
