package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	outputs["internal/regime/odds"] = func(a *Asm) {
		a.Kernel("addTailLogsAsm", "dst, x *byte, n int, factor, scale float64", "", addTailLogs)
		a.Kernel("oddsAsm", "dst, best, x, y *byte, n int, bias, factor, scale float64", "", odds)
	}
}

// roughLog loads its constants into registers 9 to 14. The function that it
// returns replaces register 0 by its logarithm, and spoils 1 and 2.
func roughLog(v Vec) (one reg.Register, emit func()) {
	fractionBits := Pick(v, 23, 52)
	whole := math.Ldexp(1, fractionBits) // its last bits count in ones
	one = v.Constant(1, 9)
	root, magic := v.Constant(math.Sqrt2/2, 10), v.Constant(whole, 11)
	biased, ln2, third := v.Constant(whole+Pick(v, 127.0, 1023.0), 12), v.Constant(math.Ln2, 13), v.Constant(1.0/3, 14)
	addBits, subBits := Pick(v, v.VPADDD, v.VPADDQ), Pick(v, v.VPSUBD, v.VPSUBQ)
	x, exponent, spare := v.R(0), v.R(1), v.R(2)
	return one, func() {
		addBits(one, x, x)
		subBits(root, x, exponent)
		Pick(v, v.VPSRLD, v.VPSRLQ)(operand.U8(fractionBits), exponent, exponent)
		Pick(v, v.VPSLLD, v.VPSLLQ)(operand.U8(fractionBits), exponent, spare)
		subBits(spare, x, x) // m, in [√½, √2)
		addBits(magic, exponent, exponent)
		v.Sub(biased, exponent, exponent)
		v.Add(one, x, spare)
		v.Sub(one, x, x)
		Pick(v, v.VDIVPS, v.VDIVPD)(spare, x, x) // r, and log m ≈ 2r·(1 + r²/3)
		v.Mul(x, x, spare)
		v.Horner(one, third, spare)
		v.Add(x, x, x)
		v.Mul(spare, x, x)
		v.MulAdd(exponent, ln2, x)
	}
}

// addTailLogs emits dst += factor·log(1 + scale·max(x, 0)).
func addTailLogs(v Vec) {
	dst, x := v.Arg("dst"), v.Arg("x")
	v.BroadcastArg("factor", 4)
	v.BroadcastArg("scale", 5)
	v.Zero(6)
	one, log := roughLog(v)
	v.Each(v.Arg("n"), 1, []reg.Register{dst, x}, func(_ int, masked bool) {
		v.Read(At(x, 0), v.R(0), masked)
		Pick(v, v.VMAXPS, v.VMAXPD)(v.R(6), v.R(0), v.R(0))
		v.Horner(one, v.R(5), v.R(0))
		log()
		v.Read(At(dst, 0), v.R(1), masked)
		v.MulAdd(v.R(0), v.R(4), v.R(1))
		v.Write(v.R(1), At(dst, 0), masked)
	})
}

// odds emits dst = bias + factor·log((1 + scale·x)(1 + scale·y)) and best = max(best, dst).
func odds(v Vec) {
	dst, best, x, y := v.Arg("dst"), v.Arg("best"), v.Arg("x"), v.Arg("y")
	v.BroadcastArg("factor", 4)
	v.BroadcastArg("scale", 5)
	v.BroadcastArg("bias", 6)
	one, log := roughLog(v)
	v.Each(v.Arg("n"), 1, []reg.Register{dst, best, x, y}, func(_ int, masked bool) {
		for i, pointer := range []reg.Register{x, y} {
			v.Read(At(pointer, 0), v.R(i), masked)
			v.Horner(one, v.R(5), v.R(i))
		}
		v.Mul(v.R(1), v.R(0), v.R(0))
		log()
		v.Horner(v.R(6), v.R(4), v.R(0))
		v.Write(v.R(0), At(dst, 0), masked)
		v.Read(At(best, 0), v.R(1), masked)
		Pick(v, v.VMAXPS, v.VMAXPD)(v.R(1), v.R(0), v.R(0))
		v.Write(v.R(0), At(best, 0), masked)
	})
}
