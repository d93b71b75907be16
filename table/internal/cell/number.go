// Package cell reads and spells the content of one cell: numbers as they are
// written in different places, and the words that stand for them.
package cell

import (
	"bytes"
	"math"
	"strconv"
)

// Traits tell how a number was spelled.
type Traits uint8

// The traits of a number.
const (
	Scientific Traits = 1 << iota // it has an exponent
	Grouped                       // it has thousands separators
	OtherMark                     // it has the decimal mark that was not expected
	Bound                         // it is a limit of measurement, as in <0.1
)

// A Number is a value with the precision of its spelling.
type Number struct {
	Value    float64
	Decimals int32 // the last digit counts 10^-Decimals
	Digits   int32 // significant digits
	Traits   Traits
}

// WithoutNoise gives a number such as 19.990000000000002, which is a short one
// with the error of binary arithmetic, the precision of the short one.
func (n Number) WithoutNoise() Number {
	const kept = 10 // digits that a short number has at most
	decimals := n.Decimals - (n.Digits - kept)
	if decimals < 0 || int(decimals) >= len(powersOfTen) {
		return n
	}
	scaled := n.Value * powersOfTen[decimals]
	if math.Abs(scaled-math.Round(scaled)) > 1e-15*math.Abs(scaled) || n.Traits&Scientific != 0 {
		return n
	}
	n.Decimals, n.Digits = decimals, kept
	for whole := int64(math.Round(scaled)); whole%10 == 0 && n.Decimals > 1; whole /= 10 {
		n.Decimals, n.Digits = n.Decimals-1, n.Digits-1
	}
	return n
}

var powersOfTen = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// exactDigits is the most decimal digits that a float64 always holds.
const exactDigits = 15

// ParseBare reads a finite number that has only a sign, digits, the given
// decimal mark and an exponent.
func ParseBare(text []byte, mark byte) (Number, bool) {
	if len(text) == 0 {
		return Number{}, false
	}
	i := 0
	if text[0] == '-' || text[0] == '+' {
		i = 1
	}
	first, point := i, -1
	var mantissa uint64
	for ; i < len(text); i++ {
		if digit := text[i] - '0'; digit <= 9 {
			mantissa = mantissa*10 + uint64(digit)
		} else if text[i] == mark && point < 0 {
			point = i
		} else {
			break
		}
	}
	digits, decimals := i-first, 0
	if point >= 0 {
		digits, decimals = digits-1, i-point-1
	}
	if digits == 0 {
		return Number{}, false
	}
	for k := first; k < i && text[k] <= '0'; k++ {
		if text[k] == '0' {
			digits--
		}
	}
	var traits Traits
	if i < len(text) {
		exponent, ok := parseExponent(text[i:])
		if !ok {
			return Number{}, false
		}
		decimals, traits = decimals-exponent, Scientific
	}
	n := Number{float64(int64(mantissa)), int32(decimals), int32(digits), traits}
	switch exact := digits <= 18 && mantissa < 1<<53; {
	case exact && uint(decimals) < uint(len(powersOfTen)):
		n.Value /= powersOfTen[decimals] // both are exact, so the quotient is correctly rounded
	case exact && uint(-decimals) < uint(len(powersOfTen)):
		n.Value *= powersOfTen[-decimals]
	default:
		n.Value = parseLong(text, point)
		return n, !math.IsInf(n.Value, 0)
	}
	if text[0] == '-' {
		n.Value = -n.Value
	}
	return n, true
}

func parseExponent(text []byte) (int, bool) {
	if text[0]|0x20 != 'e' || len(text) > 5 {
		return 0, false
	}
	exponent, err := strconv.Atoi(string(text[1:]))
	return exponent, err == nil
}

func parseLong(text []byte, point int) float64 {
	if point >= 0 && text[point] != '.' {
		var room [32]byte
		text = append(room[:0], text...)
		text[point] = '.'
	}
	value, _ := strconv.ParseFloat(string(text), 64) // the syntax is known to be right
	return value
}

// ParseNumber reads a finite number, which may have thousands separators. The
// other decimal mark is accepted where it cannot be such a separator.
func ParseNumber(text []byte, mark byte) (Number, bool) {
	text = bytes.TrimSpace(text)
	if rest, ok := bytes.CutPrefix(text, []byte("−")); ok {
		text = append([]byte{'-'}, rest...)
	}
	if len(text) == 0 || text[0] > '9' {
		return Number{}, false
	}
	if n, ok := parseGrouped(text, mark); ok {
		return n, true
	}
	n, ok := parseGrouped(text, Other(mark))
	n.Traits |= OtherMark
	return n, ok
}

// Other returns the decimal mark that mark is not.
func Other(mark byte) byte { return '.' + ',' - mark }

func parseGrouped(text []byte, mark byte) (Number, bool) {
	if n, ok := ParseBare(text, mark); ok {
		return n, true
	}
	var room [32]byte
	bare, rest := room[:0], text
	if rest[0] == '-' || rest[0] == '+' {
		bare, rest = append(bare, rest[0]), rest[1:]
	}
	run := leadingDigits(rest)
	if run == 0 || run > 3 || rest[0] == '0' {
		return Number{}, false
	}
	for groups := 0; ; groups++ {
		bare, rest = append(bare, rest[:run]...), rest[run:]
		width := separatorWidth(rest, mark)
		if width == 0 {
			n, ok := ParseBare(append(bare, rest...), mark)
			n.Traits |= Grouped
			return n, ok && groups > 0 && run == 3
		}
		// Groups of two are the Indian way: 12,34,567.
		comma := rest[0] == ','
		rest = rest[width:]
		if run = leadingDigits(rest); run != 3 && (run != 2 || !comma) {
			return Number{}, false
		}
	}
}

func leadingDigits(text []byte) int {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

func separatorWidth(text []byte, mark byte) int {
	if len(text) > 0 && text[0] == Other(mark) {
		return 1
	}
	for _, separator := range [...]string{" ", "'", "’", "\u00a0", "\u202f", "\u2009"} {
		if bytes.HasPrefix(text, []byte(separator)) {
			return len(separator)
		}
	}
	return 0
}
