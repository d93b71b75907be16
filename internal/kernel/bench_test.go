package kernel

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// bench/kernel.py reads the operation, precision and shape from each name.

func BenchmarkKernel(b *testing.B) {
	b.Run("float64", benchmark[float64])
	b.Run("float32", benchmark[float32])
}

func normal[T Float](rows, cols int) Matrix[T] {
	rng, m := rand.New(rand.NewPCG(1, 1)), New[T](rows, cols)
	for i := range m.Data {
		m.Data[i] = T(rng.NormFloat64())
	}
	return m
}

func benchmark[T Float](b *testing.B) {
	run := func(name, shape string, flops int, operation func()) {
		b.Run(name+"/"+shape, func(b *testing.B) {
			operation() // touches fresh memory before the clock starts
			for b.Loop() {
				operation()
			}
			reportRate(b, flops)
		})
	}
	// A shape is rows × depth × columns.
	for _, s := range [][3]int{
		{12, 12, 12}, {24, 24, 24}, {512, 48, 48}, {512, 132, 12}, {512, 12, 132}, {4096, 256, 256}, {256, 4096, 256}, {1000, 1000, 1000},
	} {
		m, k, n := s[0], s[1], s[2]
		shape, flops := fmt.Sprintf("%dx%dx%d", m, k, n), 2*m*k*n
		x, y, z := normal[T](m, k), normal[T](k, n), New[T](m, n)
		run("Mul", shape, flops, func() { Mul(z, x, y) })
		run("MulTA", shape, flops, func() { MulTA(z, Wrap(k, m, x.Data), y) })
		run("MulTB", shape, flops, func() { MulTB(z, x, Wrap(n, k, y.Data)) })
	}
	for _, s := range [][2]int{{4096, 48}, {4096, 256}, {1024, 1000}} {
		x, z := normal[T](s[0], s[1]), New[T](s[1], s[1])
		run("GramAdd", fmt.Sprintf("%dx%d", s[0], s[1]), s[0]*s[1]*s[1], func() { GramAdd(z, 1, x) })
	}
	for _, s := range [][2]int{{12, 48}, {100, 100}, {256, 256}} {
		a, x, y := normal[T](s[0], s[1]), normal[T](1, s[1]).Data, normal[T](1, s[0]).Data
		shape, out := fmt.Sprintf("%dx%d", s[0], s[1]), make([]T, s[1])
		run("MulVec", shape, 2*len(a.Data), func() { MulVec(out[:s[0]], a, x) })
		run("MulVecT", shape, 2*len(a.Data), func() { MulVecT(out, a, y) })
	}
	for _, n := range []int{20, 100, 300, 2000} {
		a, work := New[T](n, n), New[T](n, n)
		GramAdd(a, 1, normal[T](100, n))
		for i := range n {
			a.Set(i, i, a.At(i, i)+100)
		}
		run("Cholesky", fmt.Sprint(n), n*n*n/3, func() { Copy(work, a); Cholesky(work) })
		run("Invert", fmt.Sprint(n), n*n*n, func() { Copy(work, a); Invert(work) })
	}
	x, y := normal[T](1, 1024).Data, make([]T, 1024)
	run("Exp", "1024", len(x), func() { Exp(y, x) })
}

func BenchmarkPaths(b *testing.B) {
	defer func() { active = detect() }()
	const m, k, n = 1000, 256, 256
	x, y, z := normal[float64](m, k), normal[float64](k, n), New[float64](m, n)
	for active = detect(); active <= portable; active += 2 {
		b.Run(setNames[active], func(b *testing.B) {
			for b.Loop() {
				Mul(z, x, y)
			}
			reportRate(b, 2*m*k*n)
		})
	}
	b.Run("gonum", func(b *testing.B) {
		x, y, z := mat.NewDense(m, k, x.Data), mat.NewDense(k, n, y.Data), mat.NewDense(m, n, z.Data)
		for b.Loop() {
			z.Mul(x, y)
		}
		reportRate(b, 2*m*k*n)
	})
}

func reportRate(b *testing.B, flops int) {
	b.ReportMetric(float64(flops)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
}
