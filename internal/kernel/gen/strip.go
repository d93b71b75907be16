package main

import (
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	outputs["internal/kernel/strip"] = func(a *Asm) {
		a.Kernel("stripAsm",
			"c, a, b *byte, rows, cols, depth, cStride, aStride, aStep, bStride int, alpha float64, add int", "", strip)
	}
}

// A stripCode emits c = alpha·a·b, or c += alpha·a·b, for a few columns. It
// goes down the rows in tiles whose sums stay in registers: elements of a are
// broadcast, so a may have any strides, and rows of b are loaded as vectors.
type stripCode struct {
	Vec
	c, a, rows, aStride, aStep, bStride reg.Register
}

func strip(v Vec) {
	s := stripCode{v, v.Arg("c"), v.Arg("a"), v.Arg("rows"), v.Stride("aStride"), v.Stride("aStep"), v.Stride("bStride")}
	// The tallest tile that fits the registers, for a width of 1, 2, ... vectors.
	heights := []int{12, 6}
	if v.Wide() {
		heights = []int{12, 12, 8, 6}
	}
	cols, end := v.Arg("cols"), v.NewLabel("end")
	v.SetMask(cols)
	for i, height := range heights {
		wider := v.NewLabel("wider")
		limit := (i + 1) * v.Lanes()
		if i == len(heights)-1 {
			limit-- // the full width needs no mask
		}
		v.CMPQ(cols, Int(limit))
		v.JG(wider)
		s.tiles(height, i+1, true)
		v.JMP(end)
		v.Mark(wider)
	}
	s.tiles(heights[len(heights)-1], len(heights), false)
	v.Mark(end)
}

func (s stripCode) tiles(tallest, width int, masked bool) {
	s.Commentf("%d vectors wide, masked: %t", width, masked)
	s.While(s.rows, tallest, func() { s.tile(tallest, width, masked) })
	for _, height := range []int{8, 4, 2, 1} {
		if height < tallest {
			s.While(s.rows, height, func() { s.tile(height, width, masked) })
		}
	}
}

// tile keeps a row of b in the first registers, then an element of a, then the sums.
func (s stripCode) tile(height, width int, masked bool) {
	scalar := width
	sum := func(i, j int) int { return width + 1 + i*width + j }
	partial := func(j int) bool { return masked && j == width-1 }
	for i := range height * width {
		s.Zero(sum(0, i))
	}

	a, b, depth := s.NewRows(s.a, s.aStride, height), s.Arg("b"), s.Arg("depth")
	loop := s.NewLabel("depth")
	s.Mark(loop)
	for j := range width {
		s.Read(At(b, j*s.Bytes), s.R(j), partial(j))
	}
	for i := range height {
		s.Broadcast(a.At(i), s.R(scalar))
		for j := range width {
			s.MulAdd(s.R(j), s.R(scalar), s.R(sum(i, j)))
		}
	}
	a.Advance(s.aStep)
	s.ADDQ(s.bStride, b)
	s.DECQ(depth)
	s.JNZ(loop)

	s.BroadcastArg("alpha", scalar)
	cStride := s.Stride("cStride")
	stored := s.NewLabel("stored")
	s.IfNonZero(s.Arg("add"), func() {
		// All loads come first: one that overlaps a masked store must wait for it.
		row := s.Clone(s.c)
		for i := range height {
			for j := range width {
				s.Read(At(row, j*s.Bytes), s.R(0), partial(j))
				s.Horner(s.R(0), s.R(scalar), s.R(sum(i, j)))
			}
			s.ADDQ(cStride, row)
		}
		s.JMP(stored)
	})
	for i := range height * width {
		s.Mul(s.R(scalar), s.R(sum(0, i)), s.R(sum(0, i)))
	}
	s.Mark(stored)
	for i := range height {
		for j := range width {
			s.Write(s.R(sum(i, j)), At(s.c, j*s.Bytes), partial(j))
		}
		s.ADDQ(cStride, s.c)
	}
	s.SkipRows(s.a, s.aStride, height)
}
