package transport_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/noether/noether/internal/property"
	"github.com/noether/noether/transport"
)

// The test is of where each item is predicted to go, since the operators
// themselves are written in the data's coordinates.
func TestUnitsOffsetsAndAxisOrderChangeNothing(t *testing.T) {
	eachForm(t, func(t *testing.T, before, after transport.Set, config transport.Config) {
		predict := func(before, after transport.Set) []float64 {
			model := learn(t, before, after, config)
			return must(model.Apply(t.Context(), before, must(model.Infer(t.Context(), before, after, 0)))).Data
		}
		want := transport.Set{Shape: before.Shape, Data: predict(before, after)}
		var largest float64
		for i, x := range after.Data {
			largest = max(largest, math.Abs(x-before.Data[i]))
		}
		property.Check(t, 4, func(rt *rapid.T) {
			unit := math.Pow(10, rapid.Float64Range(-9, 9).Draw(rt, "unit"))
			offset := largest * rapid.Float64Range(-100, 100).Draw(rt, "offset")
			if config.Dims > 0 {
				offset = 0 // a subspace passes through the origin
			}
			width := before.Shape.Values
			shift := rapid.IntRange(0, width-1).Draw(rt, "shift")
			restate := func(s transport.Set) transport.Set {
				moved := transport.Set{Shape: s.Shape, Data: make([]float64, len(s.Data))}
				for i := range moved.Data {
					moved.Data[i] = unit * (s.Data[i-i%width+(i+shift)%width] + offset)
				}
				return moved
			}
			got := predict(restate(before), restate(after))
			for i, x := range restate(want).Data {
				if miss := math.Abs(got[i]-x) / (unit * largest); !(miss < 1e-3) {
					rt.Fatalf("value %d moved by %v of the largest step", i, miss)
				}
			}
		})
	})
}
