// Package view holds flat tracks in the layout that the kernels want, and
// reduces a stretch of them to the three tracks that span the rest.
package view

import (
	"math"

	"github.com/noether/noether/internal/kernel"
)

// Matrix is the matrix type of the package.
type Matrix = kernel.Matrix[float64]

// Views are the sightings of points, with a column for each point.
type Views struct {
	XY   Matrix // rows 2t and 2t+1 are x and y in frame t; 0 where unseen
	Seen Matrix // row t is 1 where seen and 0 elsewhere
}

// Units lead back to the caller's coordinates: Scale·xy + Shift[t].
type Units struct {
	Scale float64
	Shift [][2]float64
}

// New takes (frames, points, 2) coordinates with NaN for gaps. It removes the
// common drift, so that a shaking camera does not hinder bridging the gaps.
func New(xy []float64, frames, points int) (Views, Units) {
	v := Views{kernel.New[float64](2*frames, points), kernel.New[float64](frames, points)}
	units := Units{Shift: make([][2]float64, frames)}
	largest := 0.0
	for t := range frames {
		x, y, seen, frame := v.XY.Row(2*t), v.XY.Row(2*t+1), v.Seen.Row(t), xy[2*t*points:]
		for p := range seen {
			if a, b := frame[2*p], frame[2*p+1]; !math.IsNaN(a + b) {
				x[p], y[p], seen[p] = a, b, 1
			}
		}
		before := v.Seen.Row(max(t-1, 0))
		common := kernel.Dot(seen, before)
		for i, row := range [][]float64{x, y} {
			if t > 0 && common > 0 {
				units.Shift[t][i] = (kernel.Dot(row, before) - kernel.Dot(v.XY.Row(2*t-2+i), seen)) / common
			} else {
				units.Shift[t][i] = kernel.Dot(row, seen) / max(kernel.Dot(seen, seen), 1)
			}
			kernel.Axpy(row, -units.Shift[t][i], seen)
			largest = max(largest, kernel.Dot(row, row))
		}
	}
	if units.Scale = math.Sqrt(largest / float64(points)); units.Scale > 0 {
		kernel.Scale(v.XY.Data, 1/units.Scale, v.XY.Data)
	}
	return v, units
}

// Frames is the number of frames.
func (v Views) Frames() int { return v.Seen.Rows }

// Points is the number of points.
func (v Views) Points() int { return v.Seen.Cols }

// Pick copies some frames of some points.
func (v Views) Pick(frames, points []int) Views {
	part := Views{kernel.New[float64](2*len(frames), len(points)), kernel.New[float64](len(frames), len(points))}
	gather := func(dst, src []float64) {
		for j, p := range points {
			dst[j] = src[p]
		}
	}
	for i, t := range frames {
		gather(part.XY.Row(2*i), v.XY.Row(2*t))
		gather(part.XY.Row(2*i+1), v.XY.Row(2*t+1))
		gather(part.Seen.Row(i), v.Seen.Row(t))
	}
	return part
}

// Sightings counts for each point the given frames in which it is seen.
func (v Views) Sightings(frames []int) []float64 {
	counts := make([]float64, v.Points())
	for _, t := range frames {
		kernel.Axpy(counts, 1, v.Seen.Row(t))
	}
	return counts
}

// Range lists the numbers from lo up to hi.
func Range(lo, hi int) []int {
	list := make([]int, hi-lo)
	for i := range list {
		list[i] = lo + i
	}
	return list
}

// Thin returns at most n of the items, evenly spread, with the first and the last.
func Thin[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	few := make([]T, n)
	for i := range few {
		few[i] = items[i*(len(items)-1)/(n-1)]
	}
	return few
}
