package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	outputs["internal/kernel/loops"] = func(a *Asm) {
		a.Kernel("dotAsm", "x, y *byte, n int", "float64", dot)
		a.Kernel("axpyAsm", "dst, x *byte, n int, alpha float64", "", func(v Vec) { multiply(v, true, true) })
		a.Kernel("scaleAsm", "dst, x *byte, n int, alpha float64", "", func(v Vec) { multiply(v, true, false) })
		a.Kernel("mulAddElemAsm", "dst, x, y *byte, n int", "", func(v Vec) { multiply(v, false, true) })
		a.Kernel("mulElemAsm", "dst, x, y *byte, n int", "", func(v Vec) { multiply(v, false, false) })
		a.Kernel("expAsm", "dst, x *byte, n int", "", exp)
		a.Kernel("convertAsm", "dst, x *byte, n int", "", convert)
		const rowParams = "dst, a, b *byte, rows, cols, aStride, bStride int"
		a.Kernel("mulVecAsm", rowParams, "", func(v Vec) { rowDots(v, true) })
		a.Kernel("rowDotsAsm", rowParams, "", func(v Vec) { rowDots(v, false) })
		a.Kernel("transposeAsm", "dst, a *byte, rows, cols, dstStride, aStride int", "", transpose)
	}
}

func dot(v Vec) {
	const sums = 4
	x, y := v.Arg("x"), v.Arg("y")
	for i := range sums {
		v.Zero(i)
	}
	v.Each(v.Arg("n"), sums, []reg.Register{x, y}, func(slot int, masked bool) {
		v.Read(At(x, slot*v.Bytes), v.R(sums), masked)
		v.Read(At(y, slot*v.Bytes), v.R(sums+1), masked)
		v.MulAdd(v.R(sums), v.R(sums+1), v.R(slot))
	})
	v.Add(v.R(1), v.R(0), v.R(0))
	v.Add(v.R(3), v.R(2), v.R(2))
	v.Add(v.R(2), v.R(0), v.R(0))
	v.Sums(0, 1)
	if v.Size == 4 {
		v.VCVTSS2SD(X(0), X(0), X(0))
	}
	v.VZEROUPPER() // the store is an SSE instruction
	v.Store(X(0), v.ReturnIndex(0))
}

// multiply emits dst = x·y or dst += x·y, where y may be the scalar alpha.
func multiply(v Vec, scalar, add bool) {
	pointers := []reg.Register{v.Arg("dst"), v.Arg("x")}
	if scalar {
		v.BroadcastArg("alpha", 2)
	} else {
		pointers = append(pointers, v.Arg("y"))
	}
	v.Each(v.Arg("n"), 4, pointers, func(slot int, masked bool) {
		for i, pointer := range pointers {
			if i > 0 || add {
				v.Read(At(pointer, slot*v.Bytes), v.R(i), masked)
			}
		}
		if add {
			v.MulAdd(v.R(1), v.R(2), v.R(0))
		} else {
			v.Mul(v.R(1), v.R(2), v.R(0))
		}
		v.Write(v.R(0), At(pointers[0], slot*v.Bytes), masked)
	})
}

// exp uses exp(x) = 2ⁿ·exp(r), with r = x - n·ln 2 and a Taylor series in r.
func exp(v Vec) {
	const ln2High = 0x1.62e4p-1 // short, so that n times it is exact
	fractionBits := Pick(v, 23, 52)
	dst, src := v.Arg("dst"), v.Arg("x")
	x, n, series, half := v.R(0), v.R(1), v.R(2), v.R(3)
	limit := Pick(v, 110.0, 750.0) // past both overflow and underflow
	lowest, highest := v.Constant(-limit, 5), v.Constant(limit, 6)
	// Adding this rounds to a whole number, whose last bits are a biased exponent.
	rounder := v.Constant(math.Ldexp(1.5, fractionBits)+Pick(v, 127.0, 1023.0), 7)
	log2e, high, low := v.Constant(math.Log2E, 8), v.Constant(-ln2High, 9), v.Constant(ln2High-math.Ln2, 10)
	scaleBy := func(rounded reg.Register) {
		Pick(v, v.VPSLLD, v.VPSLLQ)(operand.U8(fractionBits), rounded, rounded)
		v.Mul(rounded, series, series)
	}
	v.Each(v.Arg("n"), 1, []reg.Register{dst, src}, func(_ int, masked bool) {
		v.Read(At(src, 0), x, masked)
		Pick(v, v.VMAXPS, v.VMAXPD)(x, lowest, x) // in this order, NaN wins
		Pick(v, v.VMINPS, v.VMINPD)(x, highest, x)
		v.VMOVAPS(x, n)
		v.Horner(rounder, log2e, n)
		v.Sub(rounder, n, n)
		v.MulAdd(n, high, x)
		v.MulAdd(n, low, x)
		degree := Pick(v, 7, 13)
		v.Constant(inverseFactorial(degree), 2)
		for power := degree - 1; power >= 0; power-- {
			v.Horner(v.Constant(inverseFactorial(power), 4), x, series)
		}
		if v.Wide() {
			Pick(v, v.VSCALEFPS, v.VSCALEFPD)(n, series, series)
		} else { // in two halves, since 2ⁿ itself may be out of range
			v.Horner(rounder, n, v.Constant(0.5, 3))
			v.Sub(rounder, half, x)
			v.Sub(x, n, n)
			v.Add(rounder, n, n)
			scaleBy(half)
			scaleBy(n)
		}
		v.Write(series, At(dst, 0), masked)
	})
}

func inverseFactorial(n int) float64 {
	factorial := 1.0
	for i := range n {
		factorial *= float64(i + 1)
	}
	return 1 / factorial
}

// convert reads the other precision and writes its own, in whole groups of 8.
func convert(v Vec) {
	dst, x := v.Arg("dst"), v.Arg("x")
	from := Pick(v, 8, 4)
	v.While(v.Arg("n"), 8, func() {
		for i := 0; i < 8; i += 4 {
			result := Pick(v, X(0), Y(0))
			Pick(v, v.VCVTPD2PSY, v.VCVTPS2PD)(At(x, i*from), result)
			v.VMOVUPS(result, At(dst, i*v.Size))
		}
		v.ADDQ(Int(8*from), x)
		v.ADDQ(Int(8*v.Size), dst)
	})
}

// rowDots emits the dot product of each row of a with the same row of b or, if
// shared, with b's only row.
func rowDots(v Vec, shared bool) {
	dst, a, b, rows := v.Arg("dst"), v.Arg("a"), v.Arg("b"), v.Arg("rows")
	aStride := v.Stride("aStride")
	heights, bStride := []int{8, 4, 1}, aStride
	if !shared {
		heights, bStride = heights[1:], v.Stride("bStride")
	}
	for _, height := range heights {
		v.While(rows, height, func() {
			bHeight := height
			if shared {
				bHeight = 1
			}
			left, right := v.NewRows(a, aStride, height), v.NewRows(b, bStride, bHeight)
			for i := range height {
				v.Zero(i)
			}
			v.Each(v.Arg("cols"), 1, append(left.pointers, right.pointers...), func(_ int, masked bool) {
				for i := range height {
					if i < bHeight {
						v.Read(right.At(i), v.R(8), masked)
					}
					v.Read(left.At(i), v.R(9), masked)
					v.MulAdd(v.R(8), v.R(9), v.R(i))
				}
			})
			storeSums(v, dst, height)
			v.SkipRows(a, aStride, height)
			if !shared {
				v.SkipRows(b, bStride, height)
			}
		})
	}
}

// storeSums appends to dst the sum of each of the first n registers.
func storeSums(v Vec, dst reg.Register, n int) {
	group, store := 16/v.Size, v.VMOVUPS
	if n == 1 {
		group, store = 1, Pick(v, v.VMOVSS, v.VMOVSD)
	}
	for i := 0; i < n; i += group {
		v.Sums(i, group)
		store(X(i), At(dst, i*v.Size))
	}
	v.ADDQ(Int(n*v.Size), dst)
}

// transpose works in blocks of 32/Size rows by 16/Size columns, and needs at
// least one. At an edge, the last block overlaps the one before it.
func transpose(v Vec) {
	side := 16 / v.Size
	aStride, dstStride := v.Stride("aStride"), v.Stride("dstStride")
	overlapping := func(name string, step int, body func(index reg.Register)) {
		last, index := v.Arg(name), v.GP64()
		loop, done := v.NewLabel(name), v.NewLabel("done")
		v.SUBQ(Int(step), last)
		v.XORQ(index, index)
		v.Mark(loop)
		body(index)
		v.CMPQ(index, last)
		v.JE(done)
		v.ADDQ(Int(step), index)
		v.CMPQ(index, last)
		v.CMOVQGT(last, index)
		v.JMP(loop)
		v.Mark(done)
	}
	element := func(name string, row, stride, column reg.Register) reg.Register {
		pointer := v.Clone(row)
		v.IMULQ(stride, pointer)
		v.ADDQ(v.address(name), pointer)
		v.LEAQ(At(pointer, 0).Idx(column, uint8(v.Size)), pointer)
		return pointer
	}
	overlapping("cols", side, func(j reg.Register) {
		overlapping("rows", 2*side, func(i reg.Register) {
			from := v.NewRows(element("a", i, aStride, j), aStride, 2*side)
			for r := range side {
				v.VMOVUPS(from.At(r), X(r))
				v.VINSERTF128(operand.U8(1), from.At(r+side), Y(r), Y(r))
			}
			// Each round of interleaving rotates the bits of an element's index by one.
			in, out := 0, side
			for round := 1; round < side; round *= 2 {
				for r := range side / 2 {
					Pick(v, v.VUNPCKLPS, v.VUNPCKLPD)(Y(in+r+side/2), Y(in+r), Y(out+2*r))
					Pick(v, v.VUNPCKHPS, v.VUNPCKHPD)(Y(in+r+side/2), Y(in+r), Y(out+2*r+1))
				}
				in, out = out, in
			}
			to := v.NewRows(element("dst", j, dstStride, i), dstStride, side)
			for r := range side {
				v.VMOVUPS(Y(in+r), to.At(r))
			}
		})
	})
}
