package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Asm is an avo context with helpers for control flow.
type Asm struct {
	*build.Context
	labels int
	tables map[string]operand.Mem
}

// Kernel emits a function with one body for each instruction set and
// precision. Its first parameter, before params, is a kernel.Variant, which
// picks the body.
func (a *Asm) Kernel(name, params, results string, body func(Vec)) {
	a.Function(name)
	a.Attributes(attr.NOSPLIT)
	a.Pragma("noescape")
	a.SignatureExpr(fmt.Sprintf("func(variant int, %s) %s", params, results))
	variant := a.Arg("variant")
	variants := []Vec{{a, 64, 8}, {a, 64, 4}, {a, 32, 8}, {a, 32, 4}}
	starts := make([]operand.LabelRef, len(variants))
	for i, v := range variants {
		starts[i] = a.NewLabel(fmt.Sprintf("float%dx%d", 8*v.Size, v.Lanes()))
		if i > 0 {
			a.CMPQ(variant, Int(i))
			a.JE(starts[i])
		}
	}
	for i, v := range variants {
		a.Mark(starts[i])
		body(v)
		a.VZEROUPPER()
		a.RET()
	}
}

// Arg loads an integer or pointer parameter into a new register.
func (a *Asm) Arg(name string) reg.GPVirtual {
	r := a.GP64()
	a.Load(a.Param(name), r)
	return r
}

// Clone copies r to a new register.
func (a *Asm) Clone(r reg.Register) reg.GPVirtual {
	clone := a.GP64()
	a.MOVQ(r, clone)
	return clone
}

// NewLabel returns a label that is unique in the file.
func (a *Asm) NewLabel(name string) operand.LabelRef {
	a.labels++
	return operand.LabelRef(fmt.Sprintf("%s_%d", name, a.labels))
}

// Mark places a label.
func (a *Asm) Mark(label operand.LabelRef) { a.Label(string(label)) }

// While repeats body, and takes step from count, as long as count >= step.
func (a *Asm) While(count reg.Register, step int, body func()) {
	loop, done := a.NewLabel("loop"), a.NewLabel("done")
	a.CMPQ(count, Int(step))
	a.JL(done)
	a.Mark(loop)
	body()
	a.SUBQ(Int(step), count)
	a.CMPQ(count, Int(step))
	a.JGE(loop)
	a.Mark(done)
}

// IfNonZero runs body unless r is zero.
func (a *Asm) IfNonZero(r reg.Register, body func()) {
	skip := a.NewLabel("skip")
	a.TESTQ(r, r)
	a.JZ(skip)
	body()
	a.Mark(skip)
}

// Table returns read-only data, which is emitted once for each name.
func (a *Asm) Table(name string, values ...operand.Constant) operand.Mem {
	if _, ok := a.tables[name]; !ok {
		a.tables[name] = a.StaticGlobal(name)
		a.DataAttributes(attr.RODATA | attr.NOPTR)
		for _, value := range values {
			a.AppendDatum(value)
		}
	}
	return a.tables[name]
}

// Int is an immediate operand.
func Int(n int) operand.Op { return operand.I32(n) }

// At is the memory at a byte offset from a pointer.
func At(pointer reg.Register, offset int) operand.Mem {
	return operand.Mem{Base: pointer, Disp: offset}
}

// Rows addresses consecutive rows of a matrix, with a pointer to every fourth.
type Rows struct {
	asm            *Asm
	pointers       []reg.Register
	stride, triple reg.Register
}

// NewRows addresses n rows from first on, stride bytes apart.
func (a *Asm) NewRows(first, stride reg.Register, n int) Rows {
	r := Rows{a, []reg.Register{a.Clone(first)}, stride, a.GP64()}
	if n > 3 {
		a.LEAQ(operand.Mem{Base: stride, Index: stride, Scale: 2}, r.triple)
	}
	for i := 1; 4*i < n; i++ {
		r.pointers = append(r.pointers, a.GP64())
		a.LEAQ(operand.Mem{Base: r.pointers[i-1], Index: stride, Scale: 4}, r.pointers[i])
	}
	return r
}

// At is the current place in row i.
func (r Rows) At(i int) operand.Mem {
	m := At(r.pointers[i/4], 0)
	switch i % 4 {
	case 1, 2:
		return m.Idx(r.stride, uint8(i%4))
	case 3:
		return m.Idx(r.triple, 1)
	}
	return m
}

// Advance moves along all the rows.
func (r Rows) Advance(bytes operand.Op) {
	for _, pointer := range r.pointers {
		r.asm.ADDQ(bytes, pointer)
	}
}

// SkipRows moves pointer down by n rows.
func (a *Asm) SkipRows(pointer, stride reg.Register, n int) {
	for _, scale := range []int{8, 4, 2, 1} {
		for ; n >= scale; n -= scale {
			a.LEAQ(At(pointer, 0).Idx(stride, uint8(scale)), pointer)
		}
	}
}
