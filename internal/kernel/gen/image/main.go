// Command image generates the AVX2 twins of the image loops.
package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const lanes = 8

// Predicates of VCMPPS.
const (
	notEqualOrNaN = U8(4)
	neitherNaN    = U8(7)
	lessOrEqual   = U8(2)
)

func main() {
	ConstraintExpr("!purego")
	weigh()
	median()
	interleave()
	polyline()
	warp()
	constrain()
	solveFlow()
	Generate()
}

// A row is a function's walk along its first argument, eight pixels at a time.
type row struct{ i, last reg.Register }

func begin(name, signature, first string) row {
	TEXT(name, NOSPLIT, "func("+signature+")")
	Pragma("noescape")
	r := row{GP64(), Load(Param(first).Len(), GP64())}
	XORQ(r.i, r.i)
	SUBQ(U8(lanes), r.last)
	return r
}

// each emits the loop and the return. The last step may overlap the one before.
func (r row) each(body func()) {
	Label("next")
	CMPQ(r.i, r.last)
	CMOVQGT(r.last, r.i)
	body()
	CMPQ(r.i, r.last)
	LEAQ(Mem{Base: r.i, Disp: lanes}, r.i)
	JLT(LabelRef("next"))
	VZEROUPPER()
	RET()
}

// slice addresses the current pixels of an argument.
func (r row) slice(name string) Mem { return Mem{Base: base(name), Index: r.i, Scale: 4} }

// fiveRows addresses the current pixels of five rows that lie stride apart.
func (r row) fiveRows(name string) (rows [5]Mem) {
	rows[0] = r.slice(name)
	stride := Load(Param("stride"), GP64())
	for k := 1; k < len(rows); k++ {
		rows[k] = Mem{Base: GP64(), Index: r.i, Scale: 4}
		LEAQ(Mem{Base: rows[k-1].Base, Index: stride, Scale: 4}, rows[k].Base)
	}
	return rows
}

func base(name string) reg.Register { return Load(Param(name).Base(), GP64()) }

func load(from Op) Op {
	v := YMM()
	VMOVUPS(from, v)
	return v
}

// apply returns a∘b in a new register.
func apply(instruction func(...Op), a, b Op) Op {
	v := YMM()
	instruction(b, a, v)
	return v
}

// scalar spreads a 32-bit argument, or the low half of a longer one.
func scalar(name string) Op {
	argument, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	v := YMM()
	VBROADCASTSS(argument.Addr, v)
	return v
}

// spread fills a register with the 32 bits in from.
func spread(from reg.Register) Op {
	v := YMM()
	VMOVD(from, v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

func integer(n uint32) Op {
	bits := GP32()
	MOVL(U32(n), bits)
	return spread(bits)
}

func constant(x float32) Op { return integer(math.Float32bits(x)) }
