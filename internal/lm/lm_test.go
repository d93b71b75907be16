package lm

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// valley is Rosenbrock's function: r = (10(y − x²), 1 − x).
type valley struct{}

func (valley) Cost(p []float64) float64 {
	return math.Pow(10*(p[1]-p[0]*p[0]), 2) + math.Pow(1-p[0], 2)
}

func (valley) Normal(h, g, p []float64) {
	r, slope := 10*(p[1]-p[0]*p[0]), -20*p[0]
	h[0], h[1], h[2], h[3] = slope*slope+1, 10*slope, 10*slope, 100
	g[0], g[1] = slope*r-(1-p[0]), 10*r
}

// bowl has r = x − centre in the first two of three parameters.
type bowl struct{ centre []float64 }

func (b bowl) Cost(p []float64) float64 { return math.Pow(floats.Distance(p[:2], b.centre, 2), 2) }

func (b bowl) Normal(h, g, p []float64) {
	h[0], h[4] = 1, 1
	floats.SubTo(g[:2], p[:2], b.centre)
}

func TestMinimize(t *testing.T) {
	for name, c := range map[string]struct {
		problem     Problem
		settings    Settings
		start, want []float64
	}{
		"curved valley":  {valley{}, Settings{Steps: 200}, []float64{-1.2, 1}, []float64{1, 1}},
		"idle parameter": {bowl{[]float64{3, -2}}, Settings{}, []float64{0, 0, 7}, []float64{3, -2, 7}},
		"L1":             {bowl{[]float64{3, -0.2}}, Settings{L1: 0.5}, []float64{0, 1, 0}, []float64{2.5, 0, 0}},
		"short steps":    {bowl{[]float64{3, 0}}, Settings{MaxStep: 0.5, Steps: 2}, []float64{0, 0, 0}, []float64{1, 0, 0}},
		"NaN at start":   {bowl{[]float64{math.NaN(), 0}}, Settings{}, []float64{1, 2, 3}, []float64{1, 2, 3}},
	} {
		New(len(c.start), c.settings).Minimize(c.problem, c.start)
		if !floats.EqualApprox(c.start, c.want, 1e-4) {
			t.Errorf("%s: got %v, want %v", name, c.start, c.want)
		}
	}
}

func TestMinimizeDoesNotAllocate(t *testing.T) {
	s, x := New(2, Settings{}), make([]float64, 2)
	if n := testing.AllocsPerRun(10, func() { clear(x); s.Minimize(valley{}, x) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}
