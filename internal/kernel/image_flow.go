package kernel

import "math"

// Warp reads the image b by bilinear interpolation at (i+u[i], y+v[i]), and
// compares that value w with a[i]: mean[i] = (a[i]+w)/2, change[i] = w-a[i].
// Outside b, w is that of the nearest border pixel and the change is NaN.
func Warp(mean, change, a, u, v []float32, b Matrix[float32], y int) {
	n := len(mean)
	change, a, u, v = change[:n], a[:n], u[:n], v[:n]
	pix := b.Data[:(b.Rows-1)*b.Stride+b.Cols]
	const exactInFloat32 = 1 << 24
	if Vectorised() && n >= shortestRow && min(b.Rows, b.Cols) >= 2 && max(b.Rows, b.Cols) < exactInFloat32 && len(pix) <= math.MaxInt32 {
		warpAVX2(mean, change, a, u, v, pix, b.Stride, float32(b.Cols-1), float32(b.Rows-1), float32(y))
		return
	}
	warpGo(mean, change, a, u, v, b, y)
}

func warpGo(mean, change, a, u, v []float32, b Matrix[float32], row int) {
	for i := range mean {
		x0, x1, fx, insideX := between(float32(i)+u[i], b.Cols-1)
		y0, y1, fy, insideY := between(float32(row)+v[i], b.Rows-1)
		above, below := b.Data[y0*b.Stride:], b.Data[y1*b.Stride:]
		top, bottom := above[x0]+fx*(above[x1]-above[x0]), below[x0]+fx*(below[x1]-below[x0])
		w := top + fy*(bottom-top)
		mean[i], change[i] = (a[i]+w)/2, w-a[i]
		if !insideX || !insideY {
			change[i] = float32(math.NaN())
		}
	}
}

// between finds the two pixels of 0..last around x.
func between(x float32, last int) (lower, upper int, fraction float32, inside bool) {
	if !(x > 0) {
		return 0, 0, 0, x == 0
	} else if x >= float32(last) {
		return last, last, 0, x == float32(last)
	}
	lower = int(x)
	return lower, lower + 1, x - float32(lower), true
}

// Constrain writes the normal equations of e·F = t, where t = e·(u,v) - change,
// as five rows that begin stride apart: w·ex², w·ex·ey, w·ey², w·ex·t, w·ey·t.
// The weight w is 1/(floor + |e|² + doubt·change²), and 0 if the change is NaN.
func Constrain(dst []float32, stride int, ex, ey, change, u, v []float32, floor, doubt float32) {
	n := len(ex)
	dst, ey, change, u, v = fiveRows(dst, stride, n), ey[:n], change[:n], u[:n], v[:n]
	if Vectorised() && n >= shortestRow {
		constrainAVX2(ex, ey, change, u, v, dst, stride, floor, doubt)
		return
	}
	constrainGo(dst, stride, ex, ey, change, u, v, floor, doubt)
}

func fiveRows(rows []float32, stride, n int) []float32 {
	if stride < n {
		panic("kernel: the rows overlap")
	}
	return rows[:4*stride+n]
}

func constrainGo(dst []float32, stride int, ex, ey, change, u, v []float32, floor, doubt float32) {
	for i, x := range ex {
		y, d := ey[i], change[i]
		w, t := 1/(floor+x*x+y*y+doubt*d*d), x*u[i]+y*v[i]-d
		if math.IsNaN(float64(d)) {
			w, t = 0, 0
		}
		dst[i], dst[stride+i], dst[2*stride+i] = w*x*x, w*x*y, w*y*y
		dst[3*stride+i], dst[4*stride+i] = w*x*t, w*y*t
	}
}

// SolveFlow solves sums of the equations of [Constrain] for (newU, newV), with
// a pull of strength ridge towards (u, v).
func SolveFlow(newU, newV, sums []float32, stride int, u, v []float32, ridge float32) {
	n := len(newU)
	newV, sums, u, v = newV[:n], fiveRows(sums, stride, n), u[:n], v[:n]
	if Vectorised() && n >= shortestRow {
		solveFlowAVX2(newU, newV, u, v, sums, stride, ridge)
		return
	}
	solveFlowGo(newU, newV, sums, stride, u, v, ridge)
}

func solveFlowGo(newU, newV, sums []float32, stride int, u, v []float32, ridge float32) {
	for i := range newU {
		a, b, c := sums[i]+ridge, sums[stride+i], sums[2*stride+i]+ridge
		p, q := sums[3*stride+i]+ridge*u[i], sums[4*stride+i]+ridge*v[i]
		scale := 1 / (a*c - b*b)
		newU[i], newV[i] = (c*p-b*q)*scale, (a*q-b*p)*scale
	}
}
