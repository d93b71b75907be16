package depth_test

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/noether/noether/depth"
	"github.com/noether/noether/depth/stimulus"
	"github.com/noether/noether/internal/benchmark"
)

// Each round of these benchmarks has its own seed, and they report accuracy too.

func BenchmarkLearn(b *testing.B) {
	for _, c := range []struct {
		name   string
		others [][9]float64
	}{{"rotation", nil}, {"scale", [][9]float64{stimulus.Scaling()}}, {"stretch", [][9]float64{stimulus.Stretch()}}} {
		b.Run(c.name, func(b *testing.B) {
			var angles []float64
			for b.Loop() {
				model := learn(b, stimulus.Clips(stimulus.ClipsConfig{Others: c.others, Noise: 0.01, Seed: uint64(len(angles))}))
				angles = append(angles, spanAngle(model, rotationsAnd(c.others...)))
			}
			slices.Sort(angles)
			b.ReportMetric(angles[len(angles)/2], "median-degrees")
			b.ReportMetric(slices.Max(angles), "worst-degrees")
		})
	}
}

func BenchmarkInfer(b *testing.B) {
	type config = stimulus.CylinderConfig
	for _, c := range []struct {
		name    string
		config  config
		shuffle bool
	}{
		{"wandering", config{Wandering: 20, Noise: 0.02}, false},
		{"absent", config{Absent: 0.3, Noise: 0.02}, false},
		{"100x1000", config{Frames: 100, Dots: 1000, Noise: 0.02}, false},
		{"100x1000-absent", config{Frames: 100, Dots: 1000, Absent: 0.3, Noise: 0.02}, false},
		{"matched-0.005", config{Noise: 0.005}, true},
		{"matched-0.02", config{Noise: 0.02}, true},
	} {
		b.Run(c.name, func(b *testing.B) {
			worst := 1.0
			for b.Loop() {
				b.StopTimer()
				c.config.Seed++
				scene := stimulus.Cylinder(c.config)
				if c.shuffle {
					scene = scene.Shuffled(1)
				}
				b.StartTimer()
				matching := depth.Matching{Tracks: scene.Tracks}
				if c.shuffle {
					var err error
					if matching, err = depth.Default().Match(b.Context(), scene.Tracks); err != nil {
						b.Fatal(err)
					}
				}
				r := infer(b, matching.Tracks)
				b.StopTimer()
				if c.shuffle {
					r.Depth = matching.Depth(r)
				}
				worst = min(worst, scene.Agreement(r.Depth))
				b.StartTimer()
			}
			b.ReportMetric(worst, "worst-r")
		})
	}
}

func BenchmarkMentalRotation(b *testing.B) {
	model := learn(b, stimulus.Clips(stimulus.ClipsConfig{Noise: 0.01}))
	var right, r2 float64
	for b.Loop() {
		right, r2 = mentalRotation(b, model, 2000)
	}
	b.ReportMetric(right, "right")
	b.ReportMetric(r2, "R²")
}

func BenchmarkCalls(b *testing.B) {
	model := depth.Default()
	var file bytes.Buffer
	if err := model.Write(&file); err != nil {
		b.Fatal(err)
	}
	benchmark.Run(b, benchmark.Calls{
		"Write":             func() error { return model.Write(io.Discard) },
		"Read":              func() error { return benchmark.Err(depth.Read(bytes.NewReader(file.Bytes()), int64(file.Len()))) },
		"stimulus.Clips":    func() error { stimulus.Clips(stimulus.ClipsConfig{}); return nil },
		"stimulus.Cylinder": func() error { stimulus.Cylinder(stimulus.CylinderConfig{}); return nil },
	})
}
