package noether_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"testing"
	"time"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/benchmark"
	"github.com/noether/noether/internal/simulate"
)

var benchShapes = []struct{ rows, sensors int }{{500, 6}, {20000, 12}, {20000, 60}, {50000, 500}}

func BenchmarkLearn(b *testing.B) {
	for _, shape := range benchShapes {
		b.Run(fmt.Sprintf("%dx%d", shape.rows, shape.sensors), func(b *testing.B) {
			log := simulate.Wide(shape.rows, shape.sensors, 1).Scatter(0.2, 1)
			for b.Loop() {
				learn(b, log, noether.Config{})
			}
		})
	}
}

func BenchmarkFill(b *testing.B) {
	for _, shape := range benchShapes {
		b.Run(fmt.Sprintf("%dx%d", shape.rows, shape.sensors), func(b *testing.B) {
			truth := simulate.Wide(shape.rows, shape.sensors, 1)
			log := truth.Scatter(0.2, 1)
			model := learn(b, log, noether.Config{FillOnly: true})
			var filled simulate.Log
			for b.Loop() {
				filled = fill(b, model, log)
			}
			b.ReportMetric(miss(filled, truth, log), "error/sd")
		})
	}
}

func BenchmarkDenoise(b *testing.B) {
	for _, shape := range benchShapes[:3] {
		b.Run(fmt.Sprintf("%dx%d", shape.rows, shape.sensors), func(b *testing.B) {
			log := simulate.Wide(shape.rows, shape.sensors, 1)
			model := learn(b, log, noether.Config{FillOnly: true})
			for b.Loop() {
				denoise(b, model, log)
			}
		})
	}
}

// BenchmarkCalls times the other calls on 20,000 rows of 12 sensors.
func BenchmarkCalls(b *testing.B) {
	log := simulate.Wide(20000, 12, 1).Scatter(0.2, 1)
	ctx, source, model := b.Context(), log.Source(), learn(b, log, noether.Config{})
	var file bytes.Buffer
	tracker, err := model.NewTracker(noether.TrackerConfig{})
	if err != nil || model.Write(&file) != nil {
		b.Fatal("cannot prepare the model", err)
	}
	row := 0
	benchmark.Run(b, benchmark.Calls{
		"Check":          func() error { return benchmark.Err(model.Check(ctx, source, noether.CheckConfig{}, nil)) },
		"FillCausal":     func() error { return benchmark.Err(model.FillAll(ctx, source, noether.FillConfig{Causal: true})) },
		"FillIntervals":  func() error { return benchmark.Err(model.FillAll(ctx, source, noether.FillConfig{Intervals: true})) },
		"FillRepair":     func() error { return benchmark.Err(model.FillAll(ctx, source, noether.FillConfig{Repair: true})) },
		"LearnFrom":      func() error { return benchmark.Err(noether.Learn(ctx, source, noether.Config{From: model})) },
		"Evaluate":       func() error { return benchmark.Err(noether.Evaluate(ctx, source, noether.Config{})) },
		"Model.Evaluate": func() error { return benchmark.Err(model.Evaluate(ctx, source)) },
		"Describe":       func() error { model.Describe(); return nil },
		"Write":          func() error { return model.Write(io.Discard) },
		"Read":           func() error { return benchmark.Err(noether.Read(bytes.NewReader(file.Bytes()), int64(file.Len()))) },
		"NewTracker":     func() error { return benchmark.Err(model.NewTracker(noether.TrackerConfig{})) },
		"Tracker.Step":   func() error { row++; return benchmark.Err(tracker.Step(log.Row(row%log.Rows()), time.Time{})) },
		"Tracker.State": func() error {
			state, err := tracker.MarshalBinary()
			if err != nil {
				return err
			}
			return tracker.UnmarshalBinary(state)
		},
	})
}

// BenchmarkLaws learns each law from 2,000 rows in no order, and infers its last sensor in new rows.
func BenchmarkLaws(b *testing.B) {
	for _, law := range []struct {
		name, sensors string
		row           func(x, y float64) []float64
	}{
		{"square", "x z", func(x, _ float64) []float64 { return []float64{x, x * x} }},
		{"cube", "x z", func(x, _ float64) []float64 { return []float64{x, x * x * x} }},
		{"sine", "x z", func(x, _ float64) []float64 { return []float64{x, math.Sin(3 * x)} }},
		{"product", "x y z", func(x, y float64) []float64 { return []float64{x, y, x * y} }},
		{"norm", "x y z", func(x, y float64) []float64 { return []float64{x, y, math.Hypot(x, y)} }},
	} {
		for _, method := range []noether.Method{noether.Auto, noether.Pairwise} {
			b.Run(law.name+"/"+string(method), func(b *testing.B) {
				random := seeded(11)
				all := made(3000, law.sensors, func(int) []float64 { return law.row(2*random.Float64()-1, 2*random.Float64()-1) })
				truth := all.Part(2000, 3000)
				holed := without(truth, "z")
				var filled simulate.Log
				for b.Loop() {
					filled = fill(b, learn(b, all.Part(0, 2000), noether.Config{Method: method, FillOnly: true}), holed)
				}
				b.ReportMetric(miss(filled, truth, holed), "error/sd")
			})
		}
	}
}
