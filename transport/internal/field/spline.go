package field

import (
	"math"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/linalg"
)

// margin is the number of pixels by which a plane is continued on each side.
const margin = 4

// A spline interpolates one plane of an image by cubic B-splines.
type spline struct {
	padded, knots linalg.Matrix // knots is transposed: a row for each x
}

// background returns the value of a plain ground that fills much of the
// plane's border, as around a drawing. A photograph has none.
func background(plane linalg.Matrix) (value float64, plain bool) {
	top, bottom := plane.Row(0), plane.Row(plane.Rows-1)
	tolerance := 1e-3 * math.Sqrt(linalg.Square(plane.Data)/float64(len(plane.Data)))
	best, border := 0, 2*(plane.Rows+plane.Cols)
	for _, corner := range [...]float64{top[0], top[plane.Cols-1], bottom[0], bottom[plane.Cols-1]} {
		count := 0
		tally := func(a, b float64) {
			if math.Abs(a-corner) <= tolerance {
				count++
			}
			if math.Abs(b-corner) <= tolerance {
				count++
			}
		}
		for x := range top {
			tally(top[x], bottom[x])
		}
		for y := range plane.Rows {
			tally(plane.At(y, 0), plane.At(y, plane.Cols-1))
		}
		if count > best {
			value, best = corner, count
		}
		if 2*best > border {
			break
		}
	}
	return value, 4*best >= border
}

// load fits the spline to a plane. Beyond the border lies the plain ground if
// there is one, which it reports, and otherwise the nearest border pixel.
func (s *spline) load(plane linalg.Matrix) (plain bool) {
	ground, plain := background(plane)
	padded := linalg.Resize(&s.padded, plane.Rows+2*margin, plane.Cols+2*margin)
	for y := range padded.Rows {
		row, source := padded.Row(y), plane.Row(min(max(y-margin, 0), plane.Rows-1))
		left, right := source[0], source[plane.Cols-1]
		if plain {
			left, right = ground, ground
		}
		for i := range margin {
			row[i], row[len(row)-1-i] = left, right
		}
		if copy(row[margin:], source); plain && (y < margin || y >= margin+plane.Rows) {
			for x := range row {
				row[x] = ground
			}
		}
	}
	prefilter(padded)
	kernel.Transpose(linalg.Resize(&s.knots, padded.Cols, padded.Rows), padded)
	prefilter(s.knots)
	return plain
}

// prefilter turns each column into the c with c[i−1] + 4c[i] + c[i+1] equal to
// it, by a causal and an anticausal recursion that start in their steady states.
func prefilter(m linalg.Matrix) {
	pole := math.Sqrt(3) - 2
	kernel.Scale(m.Data, -pole, m.Data)
	kernel.Scale(m.Row(0), 1/(1-pole), m.Row(0))
	for i := 1; i < m.Rows; i++ {
		kernel.Axpy(m.Row(i), pole, m.Row(i-1))
	}
	kernel.Scale(m.Row(m.Rows-1), 1/(1-pole), m.Row(m.Rows-1))
	for i := m.Rows - 2; i >= 0; i-- {
		kernel.Axpy(m.Row(i), pole, m.Row(i+1))
	}
}

// sample sets dst to the plane's values at the given pixel coordinates.
func (s *spline) sample(dst, xs, ys []float64) {
	stride, knots := s.knots.Stride, s.knots.Data
	lastX, lastY := float64(s.knots.Rows-3), float64(s.knots.Cols-3)
	xs, ys = xs[:len(dst)], ys[:len(dst)]
	for p := range dst {
		x, y := clamp(xs[p]+margin, 1, lastX), clamp(ys[p]+margin, 1, lastY)
		i, j := int(x), int(y)
		x0, x1, x2, x3 := weights(x - float64(i))
		y0, y1, y2, y3 := weights(y - float64(j))
		at := (i-1)*stride + j - 1
		a, b := knots[at:at+4], knots[at+stride:at+stride+4]
		c, d := knots[at+2*stride:at+2*stride+4], knots[at+3*stride:at+3*stride+4]
		dst[p] = x0*(y0*a[0]+y1*a[1]+(y2*a[2]+y3*a[3])) + x1*(y0*b[0]+y1*b[1]+(y2*b[2]+y3*b[3])) +
			(x2*(y0*c[0]+y1*c[1]+(y2*c[2]+y3*c[3])) + x3*(y0*d[0]+y1*d[1]+(y2*d[2]+y3*d[3])))
	}
}

// weights returns six times the cubic B-splines that overlap at t in [0, 1).
func weights(t float64) (w0, w1, w2, w3 float64) {
	s := 1 - t
	w0, w3 = s*s*s, t*t*t
	return w0, 4 + 3*w3 - 6*t*t, 4 + 3*w0 - 6*s*s, w3
}

// clamp takes NaN to lo.
func clamp(v, lo, hi float64) float64 {
	if !(v > lo) {
		return lo
	}
	if v > hi {
		return hi
	}
	return v
}
