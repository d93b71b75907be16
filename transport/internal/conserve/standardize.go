package conserve

import (
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/linalg"
)

// Units returns a unit for each column of nearby pairs: its standard deviation.
// A column that is a constant plus noise would look lively in that unit, so it
// gets its mean, or the widest column's unit if that is larger.
func Units(before, after linalg.Matrix) []float64 {
	centre, units := linalg.Region(before)
	jitter := make([]float64, len(units))
	for k, v := range before.Data {
		jitter[k%len(units)] += (after.Data[k] - v) * (after.Data[k] - v) / float64(before.Rows)
	}
	widest, noisy := slices.Max(units), make([]bool, len(units))
	for i, unit := range units {
		noisy[i] = jitter[i] > 1.5*unit*unit
	}
	someLively := slices.Contains(noisy, false)
	for i, unit := range units {
		if noisy[i] && someLively || unit <= 1e-12*math.Abs(centre[i]) {
			units[i] = max(widest, math.Abs(centre[i]), 1e-100)
		}
	}
	return units
}

// standardized holds pairs in the coordinates z = (x − centre)/unit.
type standardized struct {
	middle, change linalg.Matrix
	centre, unit   []float64
	chance         float64 // the mean square of one value of the change
}

func standardize(before, after linalg.Matrix, units []float64) *standardized {
	n := before.Cols
	s := &standardized{middle: linalg.Clone(before), change: linalg.Clone(after), unit: units}
	kernel.Axpy(s.change.Data, -1, before.Data)
	kernel.Axpy(s.middle.Data, 0.5, s.change.Data)
	s.centre = linalg.Mean(s.middle)
	for k, v := range s.middle.Data {
		s.middle.Data[k] = (v - s.centre[k%n]) / units[k%n]
		s.change.Data[k] /= units[k%n]
	}
	for range 3 {
		s.dropSpikes()
	}
	s.chance = linalg.Square(s.change.Data) / float64(len(s.change.Data))
	return s
}

// dropSpikes removes the pairs whose changes of the values, and for few values
// of their products, lie far outside those of the others. At most a tenth go.
func (s *standardized) dropSpikes() {
	const maxProducts, far = 8, 20
	n, changes := s.change.Cols, s.change
	if n <= maxProducts {
		changes = linalg.New(s.change.Rows, n*(n+3)/2)
		for p := range changes.Rows {
			m, d := s.middle.Row(p), s.change.Row(p)
			row := append(changes.Row(p)[:0], d...)
			for i := range n {
				for j := range i + 1 {
					row = append(row, m[i]*d[j]+m[j]*d[i])
				}
			}
		}
	}
	white := linalg.Product(changes, linalg.Transposed(linalg.Whitener(linalg.Moment(changes), 1e-10)))
	distances := make([]float64, white.Rows)
	kernel.RowDots(distances, white, white)
	limit := max(far*linalg.Quantile(distances, 0.5), linalg.Quantile(distances, 0.9))
	var kept []int
	for p, distance := range distances {
		if !(distance > limit) {
			kept = append(kept, p)
		}
	}
	s.middle, s.change = linalg.Pick(s.middle, kept), linalg.Pick(s.change, kept)
}
