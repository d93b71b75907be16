package regime

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/noether/noether/internal/kernel"
)

// Likelihood is the mean log density of the rows in the ranges given their
// contexts, less a constant that depends only on the number of channels. It is
// NaN if no row has a whole context.
func (f *Field) Likelihood(w *Window, ranges ...Range) float64 {
	arena := kernel.NewArena()
	defer arena.Release()
	s := newScorer(arena, f, w)
	joint, gate := make([]float64, f.Units()), make([]float64, f.Units())
	density := func(energy float32) float64 {
		return -(weighingTails + float64(f.stack.Channels)) / 2 * float64(roughLog(1+energy/weighingTails))
	}
	var sum, rows float64
	for _, r := range ranges {
		for first, n := range s.blocks(r) {
			for i := range n {
				if int(w.Age[first+i]) < f.Span() {
					continue
				}
				for k := range joint {
					near := density(s.gateEnergy.At(k, i))
					joint[k], gate[k] = f.bias[k]+near+density(s.energy.At(k, i)), f.gateBias[k]+near
				}
				sum, rows = sum+floats.LogSumExp(joint)-floats.LogSumExp(gate), rows+1
			}
		}
	}
	if rows == 0 {
		return math.NaN()
	}
	return sum / rows
}
