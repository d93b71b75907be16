package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// mix returns a + fraction·(b-a).
func mix(a, b, fraction Op) Op {
	v := apply(VSUBPS, b, a)
	VFMADD213PS(a, fraction, v)
	return v
}

// neighbours loads the pixels at eight stored indices and those to their right.
// Plain loads of pairs are quicker than gather instructions.
func neighbours(pix reg.Register, indices Mem) (left, right Op) {
	pairs := func(first int) reg.VecVirtual {
		v, index := YMM(), GP64()
		pair := Mem{Base: pix, Index: index, Scale: 4}
		MOVL(indices.Offset(4*first), index.As32())
		VMOVSD(pair, v.AsX())
		MOVL(indices.Offset(4*first+4), index.As32())
		VMOVHPS(pair, v.AsX(), v.AsX())
		return v
	}
	a := pairs(0)
	VINSERTF128(U8(1), pairs(4).AsX(), a, a)
	b := pairs(2)
	VINSERTF128(U8(1), pairs(6).AsX(), b, b)
	left, right = YMM(), YMM()
	VSHUFPS(U8(0x88), b, a, left)
	VSHUFPS(U8(0xdd), b, a, right)
	return left, right
}

func warp() {
	ramp := GLOBL("ramp", RODATA|NOPTR)
	for k := range lanes {
		DATA(4*k, U32(k))
	}
	r := begin("warpAVX2", "mean, change, a, u, v, b []float32, stride int, right, bottom, y float32", "mean")
	mean, change, a, u, v := r.slice("mean"), r.slice("change"), r.slice("a"), r.slice("u"), r.slice("v")
	above, below, stride := base("b"), GP64(), Load(Param("stride"), GP64()).(reg.GPVirtual)
	LEAQ(Mem{Base: above, Index: stride, Scale: 4}, below)
	strides, zero, one, half := spread(stride.As32()), constant(0), constant(1), constant(0.5)
	indices := AllocLocal(4 * lanes)

	// locate clamps a coordinate, which also turns NaN into 0, and splits it.
	locate := func(x Op, limit string) (cell, fraction, outside Op) {
		last := scalar(limit)
		clamped := apply(VMINPS, apply(VMAXPS, x, zero), last)
		cell, fraction, outside = YMM(), YMM(), YMM()
		VCMPPS(notEqualOrNaN, x, clamped, outside)
		VCVTTPS2DQ(apply(VMINPS, clamped, apply(VSUBPS, last, one)), cell)
		VCVTDQ2PS(cell, fraction)
		return cell, apply(VSUBPS, clamped, fraction), outside
	}
	r.each(func() {
		column := apply(VPADDD, spread(r.i.(reg.GPVirtual).As32()), ramp)
		VCVTDQ2PS(column, column)
		x, fx, outsideX := locate(apply(VADDPS, column, u), "right")
		y, fy, outsideY := locate(apply(VADDPS, scalar("y"), v), "bottom")
		outside := apply(VORPS, outsideX, outsideY) // all bits set is a NaN
		VMOVUPS(apply(VPADDD, x, apply(VPMULLD, y, strides)), indices)
		left, right := neighbours(above, indices)
		top := mix(left, right, fx)
		left, right = neighbours(below, indices)
		w := mix(top, mix(left, right, fx), fy)
		VMOVUPS(apply(VMULPS, apply(VADDPS, w, a), half), mean)
		VMOVUPS(apply(VORPS, apply(VSUBPS, w, a), outside), change)
	})
}

func constrain() {
	r := begin("constrainAVX2", "ex, ey, change, u, v, dst []float32, stride int, floor, doubt float32", "ex")
	ex, ey, change, u, v, dst := r.slice("ex"), r.slice("ey"), r.slice("change"), r.slice("u"), r.slice("v"), r.fiveRows("dst")
	floor, doubt, one := scalar("floor"), scalar("doubt"), constant(1)
	r.each(func() {
		x, y, d, known := load(ex), load(ey), load(change), YMM()
		VCMPPS(neitherNaN, d, d, known)
		spread := apply(VMULPS, d, doubt)
		VFMADD213PS(floor, d, spread)
		VFMADD231PS(x, x, spread)
		VFMADD231PS(y, y, spread)
		w := apply(VANDPS, apply(VDIVPS, one, spread), known)
		VFMSUB231PS(u, x, d)
		VFMADD231PS(v, y, d)
		t, wx, wy := apply(VANDPS, d, known), apply(VMULPS, w, x), apply(VMULPS, w, y)
		for k, factors := range [5][2]Op{{wx, x}, {wx, y}, {wy, y}, {wx, t}, {wy, t}} {
			VMOVUPS(apply(VMULPS, factors[0], factors[1]), dst[k])
		}
	})
}

func solveFlow() {
	r := begin("solveFlowAVX2", "newU, newV, u, v, sums []float32, stride int, ridge float32", "newU")
	newU, newV, u, v, sums := r.slice("newU"), r.slice("newV"), r.slice("u"), r.slice("v"), r.fiveRows("sums")
	ridge, one := scalar("ridge"), constant(1)
	determinant := func(a, b, c, d Op) Op {
		v := apply(VMULPS, a, b)
		VFNMADD231PS(c, d, v)
		return v
	}
	r.each(func() {
		a, b, c := apply(VADDPS, ridge, sums[0]), load(sums[1]), apply(VADDPS, ridge, sums[2])
		p, q := load(sums[3]), load(sums[4])
		VFMADD231PS(u, ridge, p)
		VFMADD231PS(v, ridge, q)
		scale := apply(VDIVPS, one, determinant(a, c, b, b))
		VMOVUPS(apply(VMULPS, determinant(c, p, b, q), scale), newU)
		VMOVUPS(apply(VMULPS, determinant(a, q, b, p), scale), newV)
	})
}
