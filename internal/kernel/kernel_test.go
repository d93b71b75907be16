package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var setNames = map[instructionSet]string{avx512: "avx512", avx2: "avx2", portable: "portable"}

// onEveryPath runs a test in both precisions on each instruction set of this CPU.
func onEveryPath(t *testing.T, single, double func(*testing.T)) {
	defer func() { active = detect() }()
	for set, name := range setNames {
		if active = set; set >= detect() {
			t.Run(name+"/float32", single)
			t.Run(name+"/float64", double)
		}
	}
}

// whole returns small whole numbers, whose sums are exact in any order, as a
// view inside a frame of NaN.
func whole[T Float](rng *rand.Rand, rows, cols int) (view, frame Matrix[T]) {
	frame = New[T](rows+2, cols+3)
	for i := range frame.Data {
		frame.Data[i] = T(math.NaN())
	}
	view = frame.View(1, 1, rows, cols)
	for i := range rows {
		for j := range cols {
			view.Set(i, j, T(int(rng.Uint32()%9)-4))
		}
	}
	return view, frame
}

// expect runs operation on a framed matrix and compares each element with want
// of its old value. The frame must stay as it was.
func expect[T Float](t *testing.T, name string, rows, cols int, operation func(Matrix[T]), want func(i, j int, old T) T) {
	dst, frame := whole[T](rand.New(rand.NewPCG(2, 2)), rows, cols)
	old := slices.Clone(frame.Data)
	operation(dst)
	for n, got := range frame.Data {
		i, j := n/frame.Cols-1, n%frame.Cols-1
		if i < 0 || j < 0 || i >= rows || j >= cols {
			if !math.IsNaN(float64(got)) {
				t.Fatalf("%s %d×%d wrote to (%d, %d)", name, rows, cols, i, j)
			}
		} else if w := want(i, j, old[n]); got != w {
			t.Fatalf("%s %d×%d: (%d, %d) is %v, want %v", name, rows, cols, i, j, got, w)
		}
	}
}

func transposed[T Float](t *testing.T, a Matrix[T]) (result Matrix[T]) {
	expect(t, "Transpose", a.Cols, a.Rows, func(dst Matrix[T]) { Transpose(dst, a); result = dst },
		func(i, j int, _ T) T { return a.At(j, i) })
	return result
}

func naive[T Float](a, b Matrix[T]) Matrix[T] {
	c := New[T](a.Rows, b.Cols)
	for i := range a.Rows {
		for p, x := range a.Row(i) {
			for j, y := range b.Row(p) {
				c.Data[i*c.Stride+j] += x * y
			}
		}
	}
	return c
}

func TestProducts(t *testing.T) { onEveryPath(t, testProducts[float32], testProducts[float64]) }

func testProducts[T Float](t *testing.T) {
	shapes := [][3]int{{70, 37, 300}, {67, 530, 20}, {3, 530, 270}, {2, 70, 33}, {130, 1, 40}, {110, 9, 9}, {5, 5, 0}}
	for rows := range 26 {
		for cols := range 68 {
			if !testing.Short() || (rows+cols)%7 == 0 {
				shapes = append(shapes, [3]int{rows, cols, 1 + (rows+cols)%5})
			}
		}
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for _, shape := range shapes {
		rows, cols := shape[0], shape[1]
		a, _ := whole[T](rng, rows, shape[2])
		b, _ := whole[T](rng, shape[2], cols)
		at, bt, c := transposed(t, a), transposed(t, b), naive(a, b)
		set := func(i, j int, _ T) T { return c.At(i, j) }
		added := func(i, j int, old T) T { return old - 2*c.At(i, j) }
		expect(t, "Mul", rows, cols, func(dst Matrix[T]) { Mul(dst, a, b) }, set)
		expect(t, "MulTA", rows, cols, func(dst Matrix[T]) { MulTA(dst, at, b) }, set)
		expect(t, "MulTB", rows, cols, func(dst Matrix[T]) { MulTB(dst, a, bt) }, set)
		expect(t, "MulAdd", rows, cols, func(dst Matrix[T]) { MulAdd(dst, -2, a, b) }, added)
		expect(t, "MulAddTA", rows, cols, func(dst Matrix[T]) { MulAddTA(dst, -2, at, b) }, added)
		expect(t, "MulAddTB", rows, cols, func(dst Matrix[T]) { MulAddTB(dst, -2, a, bt) }, added)
	}
}

func TestGram(t *testing.T) { onEveryPath(t, testGram[float32], testGram[float64]) }

func testGram[T Float](t *testing.T) {
	shapes := [][2]int{{700, 20}, {5, 270}}
	for n := range 70 {
		shapes = append(shapes, [2]int{n % 6, n})
	}
	for _, shape := range shapes {
		a, _ := whole[T](rand.New(rand.NewPCG(1, 1)), shape[0], shape[1])
		c := naive(transposed(t, a), a)
		expect(t, "GramAdd", a.Cols, a.Cols, func(dst Matrix[T]) { Copy(dst, c); GramAdd(dst, 2, a) },
			func(i, j int, _ T) T { return 3 * c.At(i, j) })
	}
}

func TestVectors(t *testing.T) { onEveryPath(t, testVectors[float32], testVectors[float64]) }

func testVectors[T Float](t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for n := range 150 {
		a, _ := whole[T](rng, 2+n%17, n)
		b, _ := whole[T](rng, a.Rows, n)
		x, y, at := b.Row(0), b.Row(1), transposed(t, a)
		dots := naive(b, at)
		vector := func(name string, n int, operation func([]T), want func(j int, old T) T) {
			expect(t, name, 1, n, func(dst Matrix[T]) { operation(dst.Row(0)) }, func(_, j int, old T) T { return want(j, old) })
		}
		vector("Dot", 1, func(dst []T) { dst[0] = Dot(a.Row(0), x) }, func(int, T) T { return dots.At(0, 0) })
		vector("Axpy", n, func(dst []T) { Axpy(dst, 3, x) }, func(j int, old T) T { return old + 3*x[j] })
		vector("Scale", n, func(dst []T) { Scale(dst, 3, dst) }, func(_ int, old T) T { return 3 * old })
		vector("MulElem", n, func(dst []T) { MulElem(dst, x, y) }, func(j int, _ T) T { return x[j] * y[j] })
		vector("MulAddElem", n, func(dst []T) { MulAddElem(dst, x, y) }, func(j int, old T) T { return old + x[j]*y[j] })
		vector("MulVec", a.Rows, func(dst []T) { MulVec(dst, a, x) }, func(j int, _ T) T { return dots.At(0, j) })
		vector("MulVecT", a.Rows, func(dst []T) { MulVecT(dst, at, x) }, func(j int, _ T) T { return dots.At(0, j) })
		vector("RowDots", a.Rows, func(dst []T) { RowDots(dst, a, b) }, func(j int, _ T) T { return dots.At(j, j) })
		vector("Exp", n, func(dst []T) { clear(dst); Exp(dst, dst) }, func(int, T) T { return 1 })
		vector("Convert", n, func(dst []T) {
			single, double := make([]float32, n), make([]float64, n)
			Convert(single, x)
			Convert(double, single)
			Convert(dst, double)
		}, func(j int, _ T) T { return x[j] })
	}
}

func epsilon[T Float]() float64 {
	if sizeOf[T]() == 4 {
		return 0x1p-23
	}
	return 0x1p-52
}

func TestExp(t *testing.T) { onEveryPath(t, testExp[float32], testExp[float64]) }

func testExp[T Float](t *testing.T) {
	x := []T{T(math.NaN()), T(math.Inf(1)), T(math.Inf(-1)), 1e30, -1e30, 1e-30}
	for v := -760.0; v < 709; v += 0.0371 {
		x = append(x, T(v))
	}
	x = append(x, 710)
	got := make([]T, len(x))
	Exp(got, x)
	smallest := map[int]float64{4: math.SmallestNonzeroFloat32, 8: math.SmallestNonzeroFloat64}[sizeOf[T]()]
	for i, v := range x {
		g, want := float64(got[i]), float64(T(math.Exp(float64(v))))
		near := !math.IsInf(want, 0) && math.Abs(g-want) <= 2*epsilon[T]()*want+smallest
		if !near && fmt.Sprint(g) != fmt.Sprint(want) {
			t.Fatalf("exp(%v) is %v, want %v", v, g, want)
		}
	}
}

func TestCholesky(t *testing.T) { onEveryPath(t, testCholesky[float32], testCholesky[float64]) }

func testCholesky[T Float](t *testing.T) {
	sizes := []int{47, 64, 65, 97, 150}
	for n := range 35 {
		sizes = append(sizes, n)
	}
	if !testing.Short() && active == avx512 {
		sizes = append(sizes, 790)
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for _, n := range sizes {
		product := func(a, b Matrix[T]) Matrix[T] { c := New[T](a.Rows, b.Cols); Mul(c, a, b); return c }
		near := func(name string, got, want Matrix[T], scale int) {
			for i := range want.Rows {
				for j, w := range want.Row(i) {
					if !(math.Abs(float64(got.At(i, j)-w)) <= 200*epsilon[T]()*float64(scale)) {
						t.Fatalf("%s of size %d: (%d, %d) is %v, want %v", name, n, i, j, got.At(i, j), w)
					}
				}
			}
		}
		samples, _ := whole[T](rng, 2*n+5, n)
		a := product(transposed(t, samples), samples)
		l, _ := whole[T](rng, n, n)
		for i := range n {
			copy(l.Row(i), a.Row(i)[:i+1])
		}
		if !Cholesky(l) {
			t.Fatalf("size %d was refused", n)
		}
		near("Cholesky", product(l, transposed(t, l)), a, n)

		x, _ := whole[T](rng, n, 1+n%40)
		b := product(a, x)
		column := transposed(t, b).Row(0)
		CholeskySolve(b, l)
		near("CholeskySolve", b, x, 3)
		CholeskySolveVec(column, l)
		near("CholeskySolveVec", Wrap(n, 1, column), x.View(0, 0, n, 1), 3)
		CholeskyInvert(l)
		near("CholeskyInvert", product(l, product(a, x)), x, 3)

		for _, bad := range []float64{0, math.NaN(), math.Inf(1)}[:min(n, 3)] {
			Copy(l, a)
			if l.Set(n-1, n-1, T(bad)); Invert(l) {
				t.Errorf("size %d with %v on the diagonal was accepted", n, bad)
			}
		}
	}
}

func TestWrongShapesPanic(t *testing.T) {
	square, short := New[float64](3, 3), Matrix[float64]{3, 3, 3, make([]float64, 8)}
	for name, call := range map[string]func(){
		"inner size": func() { Mul(square, New[float64](3, 2), square) },
		"short data": func() { Mul(square, square, short) },
		"view":       func() { square.View(1, 1, 2, 3) },
		"vector":     func() { Axpy(square.Data, 1, short.Data) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if got := recover(); got != errShape {
					t.Errorf("got %v", got)
				}
			}()
			call()
		})
	}
}

func TestNoAllocation(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector empties pools")
	}
	a, b := New[float64](100, 100), New[float64](100, 100)
	allocations := testing.AllocsPerRun(10, func() {
		var onStack [100]float64
		MulTB(a, b, b)
		GramAdd(a, 1, b)
		for i := range a.Rows {
			a.Set(i, i, 1)
		}
		Invert(a)
		MulVecT(onStack[:], a, b.Row(0))
		CholeskySolveVec(onStack[:], a)
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
