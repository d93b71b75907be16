package main

import (
	"math"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Vec emits vector code for one instruction set and one precision. Vector
// registers are numbered by hand. The tail mask lives in K1 or, with AVX2, in
// register 15.
type Vec struct {
	*Asm
	Bytes int // of a register: 64 for AVX-512, 32 for AVX2
	Size  int // of an element
}

// Pick chooses by precision, as in Pick(v, v.VADDPS, v.VADDPD).
func Pick[T any](v Vec, single, double T) T {
	if v.Size == 4 {
		return single
	}
	return double
}

// Wide reports whether the instruction set is AVX-512.
func (v Vec) Wide() bool { return v.Bytes == 64 }

// Lanes is the number of elements in a register.
func (v Vec) Lanes() int { return v.Bytes / v.Size }

// R is vector register i at full width.
func (v Vec) R(i int) reg.Register {
	if v.Wide() {
		return reg.Vector.Lookup(reg.Index(i), reg.S512)
	}
	return Y(i)
}

// Y is the low 32 bytes of vector register i.
func Y(i int) reg.Register { return reg.Vector.Lookup(reg.Index(i), reg.S256) }

// X is the low 16 bytes of vector register i.
func X(i int) reg.Register { return reg.Vector.Lookup(reg.Index(i), reg.S128) }

// Zero clears register i.
func (v Vec) Zero(i int) { v.VXORPS(X(i), X(i), X(i)) }

// Add sets dst = x + y.
func (v Vec) Add(x, y, dst operand.Op) { Pick(v, v.VADDPS, v.VADDPD)(x, y, dst) }

// Sub sets dst = y - x.
func (v Vec) Sub(x, y, dst operand.Op) { Pick(v, v.VSUBPS, v.VSUBPD)(x, y, dst) }

// Mul sets dst = x·y.
func (v Vec) Mul(x, y, dst operand.Op) { Pick(v, v.VMULPS, v.VMULPD)(x, y, dst) }

// MulAdd sets dst += x·y.
func (v Vec) MulAdd(x, y, dst operand.Op) { Pick(v, v.VFMADD231PS, v.VFMADD231PD)(x, y, dst) }

// Horner sets dst = dst·x + term.
func (v Vec) Horner(term, x, dst operand.Op) { Pick(v, v.VFMADD213PS, v.VFMADD213PD)(term, x, dst) }

// Broadcast fills dst with one element.
func (v Vec) Broadcast(src, dst operand.Op) { Pick(v, v.VBROADCASTSS, v.VBROADCASTSD)(src, dst) }

// BroadcastArg fills register i with a float64 parameter.
func (v Vec) BroadcastArg(name string, i int) {
	v.VMOVSD(v.address(name), X(i))
	if v.Size == 4 {
		v.VCVTSD2SS(X(i), X(i), X(i))
	}
	v.Broadcast(X(i), v.R(i))
}

// Constant fills register i with a value, and returns the register.
func (v Vec) Constant(value float64, i int) reg.Register {
	bits := Pick[operand.Constant](v, operand.U32(math.Float32bits(float32(value))), operand.U64(math.Float64bits(value)))
	v.Broadcast(v.Table("bits"+bits.Asm()[1:], bits), v.R(i))
	return v.R(i)
}

// address is where a parameter lies on the stack.
func (v Vec) address(name string) operand.Mem {
	param, err := v.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return param.Addr
}

// Stride loads a parameter that counts elements, as a count of bytes.
func (v Vec) Stride(name string) reg.GPVirtual {
	r := v.Arg(name)
	v.SHLQ(Pick(v, operand.U8(2), operand.U8(3)), r)
	return r
}

// SetMask selects the lanes that the last of n > 0 elements' vectors fills.
func (v Vec) SetMask(n reg.Register) {
	unused, mask := v.Clone(n), v.GP64()
	v.NEGQ(unused)
	v.ANDQ(Int(v.Lanes()-1), unused)
	if v.Wide() {
		v.MOVQ(Int(1<<v.Lanes()-1), mask)
		v.SHRXQ(unused, mask, mask)
		v.KMOVW(mask.As32(), reg.K1)
		return
	}
	ones, zeros := []operand.Constant{operand.U64(math.MaxUint64)}, []operand.Constant{operand.U64(0)}
	v.LEAQ(v.Table("onesThenZeros", slices.Concat(slices.Repeat(ones, 4), slices.Repeat(zeros, 4))...), mask)
	v.VMOVUPS(At(mask, 0).Idx(unused, uint8(v.Size)), Y(15))
}

// Read loads a vector. If masked, the other lanes are zero and not touched in memory.
func (v Vec) Read(src operand.Mem, dst reg.Register, masked bool) {
	switch {
	case !masked:
		v.VMOVUPS(src, dst)
	case v.Wide():
		Pick(v, v.VMOVUPS_Z, v.VMOVUPD_Z)(src, reg.K1, dst)
	default:
		v.VMASKMOVPS(src, Y(15), dst)
	}
}

// Write stores a vector, or only its masked lanes.
func (v Vec) Write(src reg.Register, dst operand.Mem, masked bool) {
	switch {
	case !masked:
		v.VMOVUPS(src, dst)
	case v.Wide():
		Pick(v, v.VMOVUPS, v.VMOVUPD)(src, reg.K1, dst)
	default:
		v.VMASKMOVPS(src, Y(15), dst)
	}
}

// Each runs body over n elements: unroll vectors at a time, then single
// vectors, then a masked one. The body finds its vector at slot*Bytes from
// each pointer. Each uses up n and the pointers.
func (v Vec) Each(n reg.Register, unroll int, pointers []reg.Register, body func(slot int, masked bool)) {
	for _, vectors := range slices.Compact([]int{unroll, 1}) {
		v.While(n, vectors*v.Lanes(), func() {
			for slot := range vectors {
				body(slot, false)
			}
			for _, pointer := range pointers {
				v.ADDQ(Int(vectors*v.Bytes), pointer)
			}
		})
	}
	v.IfNonZero(n, func() {
		v.SetMask(n)
		body(0, true)
	})
}

// Sums adds up the lanes of each of the n registers from first on, where n is
// at most 16/Size, and leaves the sums in X(first). It spoils register 14.
func (v Vec) Sums(first, n int) {
	const spare = 14
	for i := first; i < first+n && v.Wide(); i++ {
		v.VEXTRACTF64X4(operand.U8(1), v.R(i), Y(spare))
		v.Add(Y(spare), Y(i), Y(i))
	}
	for gap := 1; gap < 16/v.Size; gap *= 2 {
		for i := 0; i < n; i += 2 * gap {
			Pick(v, v.VHADDPS, v.VHADDPD)(Y(first+min(i+gap, n-1)), Y(first+i), Y(first+i))
		}
	}
	v.VEXTRACTF128(operand.U8(1), Y(first), X(spare))
	v.Add(X(spare), X(first), X(first))
}
