package noether_test

import (
	"fmt"
	"testing"

	"github.com/noether/noether"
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
