package scene_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/noether/noether/internal/benchmark"
	"github.com/noether/noether/scene"
)

// BenchmarkClip streams 64 steps on all cores. The paper's camera gives 30
// frames a second at 200 x 200.
func BenchmarkClip(b *testing.B) {
	model := trained(b)
	for _, size := range [][2]int{{200, 200}, {640, 480}} {
		const steps = 64
		clip := scene.Of(wander(size[0], size[1], steps+1, 1.5, 3)...)
		cues := scene.MeasureClip(b.Context(), clip)
		infer := func(want scene.Cue) scene.Stream { return model.InferClip(b.Context(), cues, scene.Query{Want: want}) }
		relax := func(c scene.Cues) (scene.Cues, error) { return model.Relax(c, scene.Noise{I: 1, V: 1, G: 1, F: 1}) }
		for _, job := range []struct {
			name   string
			stream scene.Stream
		}{
			{"cues", cues},
			{"cues+V", infer(scene.V)},
			{"cues+F", infer(scene.F)},
			{"cues+I", infer(scene.I)},
			{"cues+relax", scene.Map(b.Context(), cues, relax)},
			{"flow", model.InferClip(b.Context(), scene.Pairs(clip), scene.Query{Want: scene.F})},
		} {
			b.Run(fmt.Sprintf("%dx%d/%s", size[0], size[1], job.name), func(b *testing.B) {
				for b.Loop() {
					for _, err := range job.stream {
						must(b, err)
					}
				}
				b.ReportMetric(float64(steps*b.N)/b.Elapsed().Seconds(), "frames/s")
			})
		}
	}
}

func BenchmarkLearn(b *testing.B) {
	cues := scene.Of(measured(b, wander(200, 200, 50, 1.5, 1))...)
	for b.Loop() {
		_, err := scene.Learn(b.Context(), []scene.Stream{cues}, scene.Config{})
		must(b, err)
	}
}

// BenchmarkCalls times the other calls on frames of 200 x 200.
func BenchmarkCalls(b *testing.B) {
	model, frames := trained(b), wander(200, 200, 8, 1.5, 3)
	cues, path := measured(b, frames), filepath.Join(b.TempDir(), "model.npz")
	var file bytes.Buffer
	must(b, model.Write(&file))
	must(b, os.WriteFile(path, file.Bytes(), 0o600))
	benchmark.Run(b, benchmark.Calls{
		"Measure":       func() error { return benchmark.Err(scene.Measure(frames[0], frames[1])) },
		"Flow":          func() error { return benchmark.Err(model.Flow(frames[0], frames[1])) },
		"EstimateNoise": func() error { return benchmark.Err(scene.EstimateNoise(cues[0])) },
		"DenoiseClip":   func() error { return benchmark.Err(collect(model.DenoiseClip(b.Context(), scene.Of(frames...), 5))) },
		"Sample":        func() error { return benchmark.Err(scene.Sample(b.Context(), scene.Of(cues...))) },
		"Strain":        func() error { new(scene.Strain).Add(model, cues[0]); return nil },
		"Structure":     func() error { model.Structure(); return nil },
		"Write":         func() error { return model.Write(io.Discard) },
		"Load":          func() error { return benchmark.Err(scene.Load(path)) },
	})
}
