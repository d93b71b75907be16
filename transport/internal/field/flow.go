package field

import (
	"math"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/lie"
	"github.com/noether/noether/transport/internal/linalg"
)

const (
	// The steepest fields whose flow is followed. An affine one is solved
	// exactly; any other takes steps in proportion.
	maxAffine, maxCurved = 1e6, 1e3
	// reach is how far beyond the image, in radii, a polynomial is trusted.
	reach = 0.25
)

// A flow finds where the pixels of a moved image come from.
type flow struct {
	Grid
	xs, ys      []float64 // pixel coordinates of each pixel's source
	exponential *lie.Exponential
	a, e        []float64
	lattice     swarm
}

func newFlow(g Grid) *flow {
	return &flow{g, make([]float64, g.pixels()), make([]float64, g.pixels()), lie.NewExponential(3), make([]float64, 9), make([]float64, 9), swarm{}}
}

// trace follows f backwards for the time t from every pixel. It reports false
// if that is too far to compute.
func (w *flow) trace(f Field, t float64) bool {
	if !(math.Abs(t)*math.Sqrt(linalg.Square(f)) <= maxAffine) {
		return false
	}
	if len(f) <= Len(1) {
		return w.traceAffine(f, t)
	}
	steep := math.Abs(t) * f.steepness()
	if steep > maxCurved {
		return false
	}
	// A gentle flow is followed from a lattice, whose cells it bends by less
	// than a hundredth of a pixel.
	cell := max(1, int(min(math.Sqrt(0.03*w.Radius/steep), 16)))
	cx, cy := w.Centre()
	across, down := (w.Width+cell-2)/cell+1, (w.Height+cell-2)/cell+1
	column, row := func(j int) int { return min(j*cell, w.Width-1) }, func(i int) int { return min(i*cell, w.Height-1) }
	const together = 256 // points, which fit the first-level cache
	for first, rows := 0, max(1, together/across); first < down; first += rows {
		points := linalg.Resize(&w.lattice.points, 2, min(rows, down-first)*across)
		xs, ys := points.Row(0), points.Row(1)
		for i := first; i < min(first+rows, down); i++ {
			for j := range across {
				k := (i-first)*across + j
				xs[k], ys[k] = (float64(column(j))-cx)/w.Radius, (float64(row(i))-cy)/w.Radius
			}
		}
		w.lattice.follow(w.Grid, f, -t, steep)
		for i := first; i < min(first+rows, down); i++ {
			y, lastY := row(i), row(max(i-1, 0))
			for j := range across {
				k, x, lastX := (i-first)*across+j, column(j), column(max(j-1, 0))
				w.xs[y*w.Width+x], w.ys[y*w.Width+x] = cx+w.Radius*xs[k], cy+w.Radius*ys[k]
				w.fillBetween(y*w.Width+lastX, x-lastX, 1)
			}
			w.fillBetween(lastY*w.Width, y-lastY, w.Width)
		}
	}
	return true
}

// fillBetween interpolates the runs of the given length that lie between the
// one at first and the one n runs on.
func (w *flow) fillBetween(first, n, length int) {
	for k := 1; k < n; k++ {
		share := float64(k) / float64(n)
		for p := first; p < first+length; p++ {
			w.xs[p+k*length] = w.xs[p] + share*(w.xs[p+n*length]-w.xs[p])
			w.ys[p+k*length] = w.ys[p] + share*(w.ys[p+n*length]-w.ys[p])
		}
	}
}

func (w *flow) traceAffine(f Field, t float64) bool {
	var affine [6]float64
	copy(affine[:], f)
	a, e := w.a, w.e
	a[0], a[1], a[2], a[3], a[4], a[5] = affine[2], affine[4], affine[0], affine[3], affine[5], affine[1]
	kernel.Scale(a, -t, a)
	if w.exponential.Exp(e, a); !(linalg.Square(e) < 1e30) {
		return false
	}
	cx, cy := w.Centre()
	for y := range w.Height {
		dy := float64(y) - cy
		x0, y0 := cx+e[1]*dy+e[2]*w.Radius-e[0]*cx, cy+e[4]*dy+e[5]*w.Radius-e[3]*cx
		xs, ys := w.xs[y*w.Width:][:w.Width], w.ys[y*w.Width:][:w.Width]
		for x := range xs {
			xs[x], ys[x] = x0+e[0]*float64(x), y0+e[3]*float64(x)
		}
	}
	return true
}

// Carry returns where exp(Ψ) takes the pixel at (x, y), and false if that is
// too far to compute.
func (g Grid) Carry(f Field, x, y float64) (endX, endY float64, ok bool) {
	cx, cy := g.Centre()
	if steep := f.steepness(); steep <= maxCurved {
		plane := g
		if len(f) <= Len(1) { // an affine field holds everywhere
			plane.Width, plane.Height = math.MaxInt32, math.MaxInt32
		}
		x, y = plane.follow(f, (x-cx)/g.Radius, (y-cy)/g.Radius, 1, 4*steep)
		return cx + g.Radius*x, cy + g.Radius*y, true
	}
	return 0, 0, false
}

// A Warper applies exp(Ψ) to images. It belongs to one goroutine.
type Warper struct {
	flow    *flow
	splines []spline
	planes  []float64
}

// NewWarper returns a Warper for images of this size.
func (g Grid) NewWarper() *Warper {
	return &Warper{newFlow(g), make([]spline, g.Channels), make([]float64, g.pixels()*g.Channels)}
}

// Warp moves an image along f. It reports false if f is too large to follow.
func (w *Warper) Warp(image []float64, f Field) bool {
	if !w.flow.trace(f, 1) {
		return false
	}
	w.flow.split(w.planes, image)
	for c := range w.splines {
		w.splines[c].load(w.flow.plane(w.planes, c))
	}
	values := w.planes[:w.flow.pixels()]
	for c := range w.splines {
		w.splines[c].sample(values, w.flow.xs, w.flow.ys)
		for p, v := range values {
			image[p*len(w.splines)+c] = v
		}
	}
	return true
}

// plane views one channel of a split image.
func (g Grid) plane(planes []float64, c int) linalg.Matrix {
	return kernel.Wrap(g.Height, g.Width, planes[c*g.pixels():])
}
