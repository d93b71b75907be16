package regime

import (
	"math"
	"unsafe"

	"github.com/noether/noether/internal/kernel"
)

// roughLog is the logarithm of a positive x to within 1e-4.
func roughLog(x float32) float32 {
	bits := math.Float32bits(x)
	exponent := (int32(bits) - 0x3f3504f3) >> 23 // leaves m in [√½, √2)
	m := math.Float32frombits(bits - uint32(exponent<<23))
	r := (m - 1) / (m + 1)
	return float32(exponent)*math.Ln2 + r*(2+r*r*(2.0/3))
}

// address checks that x has n elements, which the assembly does not.
func address[T kernel.Float](x []T, n int) *byte {
	return (*byte)(unsafe.Pointer(unsafe.SliceData(x[:n])))
}

// addTailLogs adds the logarithm of a Student-t law's tail at each energy.
func addTailLogs(dst, energy []float64, power float64) {
	const scale = 1.0 / competingTails
	if n := len(dst); kernel.Vectorised() {
		addTailLogsAsm(kernel.Variant[float64](), address(dst, n), address(energy, n), n, power, scale)
		return
	}
	for i := range dst {
		dst[i] += power * float64(roughLog(float32(1+max(energy[i], 0)*scale)))
	}
}

// logOdds sets dst to a unit's log density of each row, which has one tail for
// the row's energy and one for its context's, and raises best to it.
func logOdds(dst, best, energy, gate []float32, bias, power float32) {
	const scale = 1.0 / competingTails
	if n := len(dst); kernel.Vectorised() {
		oddsAsm(kernel.Variant[float32](), address(dst, n), address(best, n), address(energy, n), address(gate, n),
			n, float64(bias), float64(power), scale)
		return
	}
	for i := range dst {
		dst[i] = bias + power*roughLog((1+energy[i]*scale)*(1+gate[i]*scale))
		best[i] = max(best[i], dst[i])
	}
}
