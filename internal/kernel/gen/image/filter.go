package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func weigh() {
	r := begin("weighAVX2", "dst, src []float32, offsets []int, weights []float32", "dst")
	dst, src, offsets, weights := r.slice("dst"), r.slice("src"), base("offsets"), base("weights")
	taps := Load(Param("offsets").Len(), GP64())
	block := func(label string, vectors int) {
		here, k, offset, weight := GP64(), GP64(), GP64(), YMM()
		sums := make([]Op, vectors)
		for j := range sums {
			sums[j] = YMM()
			VXORPS(sums[j], sums[j], sums[j])
		}
		LEAQ(src, here)
		XORQ(k, k)
		Label(label)
		MOVQ(Mem{Base: offsets, Index: k, Scale: 8}, offset)
		VBROADCASTSS(Mem{Base: weights, Index: k, Scale: 4}, weight)
		for j, sum := range sums {
			VFMADD231PS(Mem{Base: here, Index: offset, Scale: 4, Disp: 32 * j}, weight, sum)
		}
		INCQ(k)
		CMPQ(k, taps)
		JLT(LabelRef(label))
		for j, sum := range sums {
			VMOVUPS(sum, dst.Offset(32*j))
		}
	}

	// Six vectors at once hide the latency of the sums.
	const wide = 6
	end := GP64()
	Label("wide")
	LEAQ(Mem{Base: r.i, Disp: wide*lanes - lanes}, end)
	CMPQ(end, r.last)
	JGE(LabelRef("next"))
	block("wideTap", wide)
	ADDQ(U8(wide*lanes), r.i)
	JMP(LabelRef("wide"))
	r.each(func() { block("tap", 1) })
}

func median() {
	r := begin("medianAVX2", "dst, src []float32, offsets []int", "dst")
	dst, src, offsets := r.slice("dst"), base("src"), base("offsets")
	var rows [5]Mem
	for k := range rows {
		rows[k] = Mem{Base: GP64(), Index: r.i, Scale: 4}
		MOVQ(Mem{Base: offsets, Disp: 8 * k}, rows[k].Base)
		LEAQ(Mem{Base: src, Index: rows[k].Base, Scale: 4}, rows[k].Base)
	}
	lower := func(a, b Op) Op { return apply(VMINPS, a, b) }
	upper := func(a, b Op) Op { return apply(VMAXPS, a, b) }
	r.each(func() {
		a, b, c, d := load(rows[0]), load(rows[1]), load(rows[2]), load(rows[3])
		x, y := upper(lower(a, b), lower(c, d)), lower(upper(a, b), upper(c, d))
		VMOVUPS(upper(lower(x, y), lower(upper(x, y), rows[4])), dst)
	})
}

func interleave() {
	r := begin("interleaveAVX2", "even, odd, dst []float32", "even")
	even, odd, dst := r.slice("even"), r.slice("odd"), Mem{Base: base("dst"), Index: r.i, Scale: 8}
	r.each(func() {
		a, b, out := load(even), load(odd), YMM()
		low, high := apply(VUNPCKLPS, a, b), apply(VUNPCKHPS, a, b)
		VPERM2F128(U8(0x20), high, low, out)
		VMOVUPS(out, dst)
		VPERM2F128(U8(0x31), high, low, out)
		VMOVUPS(out, dst.Offset(32))
	})
}

func polyline() {
	r := begin("polylineAVX2", "dst, x, starts, slopes, intercepts []float32", "dst")
	dst, xs := r.slice("dst"), r.slice("x")
	table := func(name string) Op { return load(Mem{Base: base(name)}) }
	starts, slopes, intercepts := table("starts"), table("slopes"), table("intercepts")
	zero, steps := integer(0), []Op{integer(4), integer(2), integer(1)}
	r.each(func() {
		x, piece := load(xs), zero
		for _, step := range steps {
			passed := apply(VPERMPS, apply(VPADDD, piece, step), starts)
			VCMPPS(lessOrEqual, x, passed, passed)
			piece = apply(VPADDD, piece, apply(VANDPS, passed, step))
		}
		y := apply(VPERMPS, piece, intercepts)
		VFMADD231PS(apply(VPERMPS, piece, slopes), x, y)
		VMOVUPS(y, dst)
	})
}
