package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// TestImageTwins runs each loop and its portable twin on rows of every small
// length, with a margin that neither may touch.
func TestImageTwins(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := func(n int, scale float32) []float32 {
		x := make([]float32, n)
		for i := range x {
			x[i] = scale * float32(random.NormFloat64())
		}
		return x
	}
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	line := Polyline{Starts: [8]float32{0, -2, -1, 0, 0.5, 1, 2, inf}, Slopes: [8]float32(noise(8, 1)), Intercepts: [8]float32(noise(8, 1))}
	for n := 1; n < 110; n++ {
		src, x, y, u, v := noise(5*n+9, 1), noise(n, 1), noise(n, 1), noise(n, 3), noise(n, 2)
		gappy, wild := noise(n, 1), slices.Clone(u)
		gappy[n/2], wild[0], wild[n/2], wild[n-1] = nan, -inf, nan, 1e20
		image, offsets, weights := Matrix[float32]{Rows: 4, Cols: n, Stride: n + 1, Data: src}, [5]int{3, 0, n, 9, 1}, noise(5, 1)
		sums := make([]float32, 5*n)
		constrainGo(sums, n, x, y, gappy, u, v, 1, 1)
		twins := map[string][2]func(dst []float32){
			"Weigh": {
				func(dst []float32) { Weigh(dst[:n], src, offsets[:], weights) },
				func(dst []float32) { weighGo(dst[:n], src, offsets[:], weights) }},
			"Median": {
				func(dst []float32) { Median(dst[:n], src, &offsets) },
				func(dst []float32) {
					medianGo(dst[:n], src, &offsets)
					five := []float32{src[3], src[0], src[n], src[9], src[1]}
					if slices.Sort(five); dst[0] != five[2] {
						t.Errorf("the median of %v is not %v", five, dst[0])
					}
				}},
			"Interleave": {
				func(dst []float32) { Interleave(dst, x, y) },
				func(dst []float32) { interleaveGo(dst, x, y) }},
			"Polyline": {
				func(dst []float32) { line.Apply(dst[:n], u) },
				func(dst []float32) { line.applyGo(dst[:n], u) }},
			"Warp": {
				func(dst []float32) { Warp(dst[:n], dst[n+1:], x, wild, v, image, 2) },
				func(dst []float32) { warpGo(dst[:n], dst[n+1:], x, wild, v, image, 2) }},
			"Constrain": {
				func(dst []float32) { Constrain(dst, n+1, x, y, gappy, u, v, 0.5, 2) },
				func(dst []float32) { constrainGo(dst, n+1, x, y, gappy, u, v, 0.5, 2) }},
			"SolveFlow": {
				func(dst []float32) { SolveFlow(dst[:n], dst[n+1:], sums, n, u, v, 0.3) },
				func(dst []float32) { solveFlowGo(dst[:n], dst[n+1:], sums, n, u, v, 0.3) }},
		}
		for name, twin := range twins {
			got, want := slices.Repeat([]float32{7}, 5*n+20), slices.Repeat([]float32{7}, 5*n+20)
			twin[0](got)
			twin[1](want)
			for i := range got {
				a, b := float64(got[i]), float64(want[i])
				if math.Abs(a-b) > 2e-5 || math.IsNaN(a) != math.IsNaN(b) {
					t.Fatalf("%s, length %d, element %d: got %v, want %v", name, n, i, a, b)
				}
			}
		}
	}
}
