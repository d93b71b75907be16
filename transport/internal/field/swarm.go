package field

import (
	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/linalg"
)

// A swarm is a number of points that follow a field together, so that vector
// loops serve them all. Its matrices have a column for each point.
type swarm struct {
	points                   linalg.Matrix // rows x and y, in radii
	terms, slope, trial, sum linalg.Matrix
}

// follow integrates f from the points for the time t by Runge-Kutta steps.
// Steep is |t| times the field's steepness.
func (s *swarm) follow(g Grid, f Field, t, steep float64) {
	n, points := s.points.Cols, s.points.Data
	linalg.Resize(&s.terms, len(f)/2, n)
	slope, trial, sum := linalg.Resize(&s.slope, 2, n).Data, linalg.Resize(&s.trial, 2, n).Data, linalg.Resize(&s.sum, 2, n).Data
	for i := range n {
		s.terms.Data[i] = 1
	}
	slopeAfter := func(h float64) {
		copy(trial, points)
		if h != 0 {
			kernel.Axpy(trial, h, slope)
		}
		s.evaluate(g, f)
	}
	if steep < 0.15 { // second order is exact to a hundredth of a pixel
		slopeAfter(0)
		slopeAfter(t / 2)
		kernel.Axpy(points, t, slope)
		return
	}
	steps := int(2*steep) + 1
	h := t / float64(steps)
	for range steps {
		clear(sum)
		for _, stage := range [...]struct{ after, weight float64 }{{0, 1}, {h / 2, 2}, {h / 2, 2}, {h, 1}} {
			slopeAfter(stage.after)
			kernel.Axpy(sum, stage.weight, slope)
		}
		kernel.Axpy(points, h/6, sum)
	}
}

// evaluate sets slope to the velocities at the trial points.
func (s *swarm) evaluate(g Grid, f Field) {
	for axis, size := range [2]int{g.Width, g.Height} {
		limit, row := float64(size)/2/g.Radius+reach, s.trial.Row(axis)
		for i, v := range row {
			if !(v*v < limit*limit) {
				row[i] = clamp(v, -limit, limit)
			}
		}
	}
	// The terms of each degree are those of the last times x, and its last times y.
	for degree, last := 1, 0; last+degree < s.terms.Rows; degree, last = degree+1, last+degree {
		for j := last; j < last+degree; j++ {
			kernel.MulElem(s.terms.Row(j+degree), s.terms.Row(j), s.trial.Row(0))
		}
		kernel.MulElem(s.terms.Row(last+2*degree), s.terms.Row(last+degree-1), s.trial.Row(1))
	}
	kernel.MulTA(s.slope, kernel.Wrap(len(f)/2, 2, f), s.terms)
}

// follow is [swarm.follow] for one point.
func (g Grid) follow(f Field, x, y, t, steep float64) (endX, endY float64) {
	s := swarm{points: kernel.Wrap(2, 1, []float64{x, y})}
	s.follow(g, f, t, steep)
	return s.points.Data[0], s.points.Data[1]
}
