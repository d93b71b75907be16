package pairwise

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/internal/parallel"
)

// Denoise pulls each reading of row, in place, towards what the other sensors
// say, by the part of their disagreement that its [Model.Noise] explains. No
// reading moves by more than three times its noise. Missing readings stay missing.
func (w *Workspace) Denoise(row []float64) {
	w.Expect(w.results, row)
	for j, x := range row {
		if e, noise := w.results[j], w.m.sensors[j].noise; w.known[j] && noise > 0 {
			ratio := noise / max(e.SD, noise)
			row[j] += min(max(ratio*ratio*(e.Value-x), -3*noise), 3*noise)
		}
	}
}

// estimateNoise sets the noise levels of a model that nobody else has yet.
//
// What its neighbours cannot explain of a sensor is its own noise, theirs, and
// signal that they do not share. Pairs cannot tell these apart, so the sensor
// is given an even part of it, less if it is loosely tied, and never more than
// its jitter from row to row.
func (m *Model) estimateNoise(ctx context.Context, data *mat.Dense) error {
	rows, sensors := data.Dims()
	size := min(rows, max(min(50000/sensors, 1000), 100))
	residuals := mat.NewDense(size, sensors, nil)
	spaces := make([]*Workspace, parallel.Workers())
	err := parallel.Try(ctx, size, func(worker, k int) error {
		if spaces[worker] == nil {
			spaces[worker] = m.NewWorkspace()
		}
		w, row := spaces[worker], data.RawRowView(k*rows/size)
		w.Expect(w.results, row)
		for j, x := range row {
			residuals.Set(k, j, x-w.results[j].Value)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for j := range m.sensors {
		s := &m.sensors[j]
		unexplained := robustDeviation(mat.Col(nil, j, residuals))
		whole := s.newPeak(s.prior, 0, m.units)
		loose := unexplained / s.deviation(whole, s.value(whole.mean))
		s.noise = 0
		if loose < 1 {
			neighbours := float64(len(s.out))
			s.noise = unexplained * math.Sqrt(neighbours/(neighbours+1)) * (1 - loose*loose)
			if limit := jitter(data, j); limit < s.noise {
				s.noise = limit
			}
		}
	}
	return nil
}

// jitter is the most white noise that a column's second differences allow.
func jitter(data *mat.Dense, j int) float64 {
	rows, _ := data.Dims()
	var bends []float64
	for i := 2; i < rows; i += 1 + rows/2000 {
		bends = append(bends, data.At(i, j)-2*data.At(i-1, j)+data.At(i-2, j))
	}
	return robustDeviation(bends) / math.Sqrt(6)
}

// robustDeviation is the standard deviation about zero that the median size of
// the finite values implies, or NaN if there are none. It spoils values.
func robustDeviation(values []float64) float64 {
	values = slices.DeleteFunc(values, func(x float64) bool { return !finite(x) })
	if len(values) == 0 {
		return math.NaN()
	}
	for i, x := range values {
		values[i] = math.Abs(x)
	}
	slices.Sort(values)
	return values[len(values)/2] / 0.6745
}
