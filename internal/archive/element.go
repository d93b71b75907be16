package archive

import (
	"math"
	"slices"
	"strconv"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Number is an element type in memory.
type Number interface {
	float32 | float64 | int | int64 | int32 | uint16 | uint8
}

type stored interface {
	Number | int8 | int16 | uint32 | uint64
}

// elementTypes is keyed by NumPy's type code without the byte order.
var elementTypes = map[string]struct {
	name string
	size int
}{
	"b1": {"bool", 1},
	"i1": {"int8", 1}, "i2": {"int16", 2}, "i4": {"int32", 4}, "i8": {"int64", 8},
	"u1": {"uint8", 1}, "u2": {"uint16", 2}, "u4": {"uint32", 4}, "u8": {"uint64", 8},
	"f2": {"float16", 2}, "f4": {"float32", 4}, "f8": {"float64", 8},
}

// typeCode is the key of T in elementTypes.
func typeCode[T Number]() string {
	var zero T
	letter := "i"
	if T(1)/2 > 0 {
		letter = "f"
	} else if zero-1 > 0 {
		letter = "u"
	}
	return letter + strconv.Itoa(int(unsafe.Sizeof(zero)))
}

// fitsIn reports whether converting to the type with this code can at worst round.
func (h Header) fitsIn(code string) bool {
	to := elementTypes[code]
	switch from := h.Type[0]; {
	case code[0] == 'f' || from == 'b':
		return true
	case from == code[0]:
		return h.size <= to.size
	default:
		return from == 'u' && h.size < to.size
	}
}

// reinterpret views the memory of values, which must be aligned for To.
func reinterpret[To, From stored](values []From) []To {
	n := len(values) * int(unsafe.Sizeof(From(0))) / int(unsafe.Sizeof(To(0)))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), n)
}

// toNativeOrder reverses the bytes of each element if this CPU needs it.
func (h Header) toNativeOrder(raw []byte) {
	if h.bigEndian != cpu.IsBigEndian && h.size > 1 {
		for element := range slices.Chunk(raw, h.size) {
			slices.Reverse(element)
		}
	}
}

// decode converts raw, which holds elements of the named type in native order.
func decode[T Number](dst []T, raw []byte, name string) {
	switch name {
	case "bool":
		for i, b := range raw {
			dst[i] = T(min(b, 1))
		}
	case "int8":
		convert[int8](dst, raw)
	case "int16":
		convert[int16](dst, raw)
	case "int32":
		convert[int32](dst, raw)
	case "int64":
		convert[int64](dst, raw)
	case "uint8":
		convert[uint8](dst, raw)
	case "uint16":
		convert[uint16](dst, raw)
	case "uint32":
		convert[uint32](dst, raw)
	case "uint64":
		convert[uint64](dst, raw)
	case "float16":
		for i, bits := range reinterpret[uint16](raw) {
			dst[i] = T(fromHalf(bits))
		}
	case "float32":
		convert[float32](dst, raw)
	case "float64":
		convert[float64](dst, raw)
	}
}

func convert[From stored, To Number](dst []To, raw []byte) {
	for i, v := range reinterpret[From](raw)[:len(dst)] {
		dst[i] = To(v)
	}
}

// fromHalf widens an IEEE 754 half: 1 bit of sign, 5 of exponent, 10 of fraction.
func fromHalf(half uint16) float32 {
	sign, rest := uint32(half>>15)<<31, uint32(half&0x7fff)<<13
	if half&0x7c00 == 0x7c00 { // infinity or NaN
		return math.Float32frombits(sign | 0x7f800000 | rest)
	}
	return math.Float32frombits(sign|rest) * 0x1p112 // the biases are 127 and 15
}
