package scene

import (
	"slices"

	"github.com/noether/noether/internal/kernel"
)

const (
	defaultWindow = 11
	widestWindow  = 63
	// inertia is each pixel's pull towards the flow so far, against a weight of
	// at most 1 for its constraint. It settles the flow where the scene is flat.
	inertia = 0.004
)

// A pooling solves change + e·(F - flow) = 0 for F by least squares over each
// pixel's window: one step of Lucas-Kanade.
type pooling struct {
	window int
	// slopes writes row y of e. It may use spare, which holds three rows.
	slopes func(ex, ey, spare []float32, y int)
	change Image
	// A pixel weighs 1/(floor + |e|² + doubt·change²), so that neither a strong
	// edge nor a mismatch rules its window.
	floor, doubt float32
}

func (p pooling) solve(dst, flow Field) {
	width, height, radius := p.change.Width, p.change.Height, p.window/2
	ones, floor := slices.Repeat([]float32{1}, p.window), max(p.floor, 1e-20)
	// The five equations of a row lie in one line, with zeros between them.
	stride := width + radius
	size := 5*stride + radius
	inBands(p.change, func(s *scratch, top, bottom int) {
		// A ring holds the window's lines and the one that has just left it.
		// Two more lines take turns at holding the ring's running sum.
		ring := p.window + 1
		lines := s.zeros((ring + 2) * size)
		ex, ey, spare, pooled := s.floats(width), s.floats(width), s.floats(3*width), s.floats(size-2*radius)
		sum, nextSum := ring*size, (ring+1)*size
		for y := max(top-radius, 0); y < bottom+radius; y++ {
			entering, leaving := y%ring*size, (y+1)%ring*size
			if y < height {
				p.slopes(ex, ey, spare, y)
				kernel.Constrain(lines[entering+radius:], stride, ex, ey, p.change.row(y), flow.X.row(y), flow.Y.row(y), floor, p.doubt)
			} else {
				clear(lines[entering:][:size])
			}
			kernel.Weigh(lines[nextSum:][:size], lines, []int{sum, leaving, entering}, []float32{1, -1, 1})
			sum, nextSum = nextSum, sum
			if centre := y - radius; centre >= top {
				kernel.Weigh(pooled, lines[sum:], consecutive[:p.window], ones)
				kernel.SolveFlow(dst.X.row(centre), dst.Y.row(centre), pooled, stride,
					flow.X.row(centre), flow.Y.row(centre), inertia*float32(p.window*p.window))
			}
		}
	})
}
