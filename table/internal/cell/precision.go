package cell

import (
	"bytes"
	"math"
	"strconv"
)

// A Precision tells how finely a column is written. The zero value keeps every
// digit.
type Precision struct {
	// Known is false for a column that has no readings.
	Known bool `json:"known,omitempty"`
	// Decimals is the most digits after the decimal mark.
	Decimals int `json:"decimals,omitempty"`
	// Digits is the most significant digits, or zero if only Decimals limits them.
	Digits int `json:"digits,omitempty"`
}

// Finer returns a precision that holds whatever p or q holds.
func (p Precision) Finer(q Precision) Precision {
	if !p.Known {
		return q
	}
	if !q.Known {
		return p
	}
	finer := Precision{true, max(p.Decimals, q.Decimals), max(p.Digits, q.Digits)}
	if p.Digits == 0 && p.Decimals >= q.Decimals || q.Digits == 0 && q.Decimals >= p.Decimals {
		finer.Digits = 0
	}
	return finer
}

// Rounding is the direction in which a value is rounded.
type Rounding int8

// The directions of rounding.
const (
	Down    Rounding = -1
	Nearest Rounding = 0
	Up      Rounding = 1
)

// Round returns x as the column would hold it.
func (p Precision) Round(x float64, direction Rounding) float64 {
	if !p.Known || x == 0 || p.Digits > exactDigits {
		return x + 0 // no negative zero
	}
	decimals := p.Decimals
	if p.Digits > 0 {
		decimals = min(decimals, p.Digits-Magnitude(x))
	}
	decimals = max(decimals, 0)
	scale := math.Pow10(decimals)
	if !(math.Abs(x)*scale < 1e15) {
		return x
	}
	steps := math.Round(x * scale)
	if (steps/scale-x)*float64(direction) < 0 {
		steps += float64(direction)
	}
	if steps == 0 {
		return 0
	}
	if decimals >= len(powersOfTen) { // scale is inexact
		x, _ = strconv.ParseFloat(strconv.Itoa(int(steps))+"e-"+strconv.Itoa(decimals), 64)
		return x
	}
	return steps / scale
}

// Magnitude is the number of digits before the decimal mark: 1 for 2.5, and -1
// for 0.025.
func Magnitude(x float64) int {
	_, exponent := math.Frexp(x)
	digits := int(math.Floor(float64(exponent-1)*(math.Ln2/math.Ln10))) + 1
	if math.Abs(x) >= math.Pow10(digits) {
		digits++
	}
	return digits
}

// A Spelling is how a column writes its values.
type Spelling struct {
	Mark       byte
	Pad        int      // the fewest decimals, or with Scientific the fewest digits
	Scientific bool     // every number has an exponent
	Suffix     string   // a unit after each number
	Kind       Kind     // Switch or Compass if there are Words
	Words      []string // from [Vocabulary]
}

// Append spells x, which is finite and already rounded.
func (s *Spelling) Append(dst []byte, x float64) []byte {
	if n := float64(len(s.Words)); n > 0 {
		if s.Kind == Compass {
			x = math.Mod(math.Mod(math.Round(x/360*n), n)+n, n)
		}
		return append(dst, s.Words[int(math.Round(min(max(x, 0), n-1)))]...)
	}
	start := len(dst)
	if s.Scientific {
		if dst = strconv.AppendFloat(dst, x, 'e', -1, 64); s.Pad <= exactDigits+4 && mantissaDigits(dst[start:]) < s.Pad {
			dst = strconv.AppendFloat(dst[:start], x, 'e', s.Pad-1, 64)
		}
	} else if dst = AppendShortest(dst, x); s.Pad > 0 && bytes.IndexByte(dst[start:], 'e') < 0 {
		point := bytes.IndexByte(dst[start:], '.')
		if point < 0 {
			point, dst = len(dst)-start, append(dst, '.')
		}
		for len(dst)-start-point-1 < s.Pad {
			dst = append(dst, '0')
		}
	}
	if s.Mark == ',' {
		if point := bytes.IndexByte(dst[start:], '.'); point >= 0 {
			dst[start+point] = ','
		}
	}
	return append(dst, s.Suffix...)
}

func mantissaDigits(text []byte) int {
	return max(1, bytes.IndexByte(bytes.TrimPrefix(text, []byte("-")), 'e')-1)
}

// AppendShortest spells x with the fewest digits that give it back.
func AppendShortest(dst []byte, x float64) []byte {
	size := math.Abs(x)
	if millionths := int64(size*1e6 + 0.5); size < 1e8 && millionths > 0 && float64(millionths)/1e6 == size {
		return appendMillionths(dst, x < 0, uint64(millionths))
	}
	if size != 0 && (size < 1e-7 || size >= 1e21) {
		return strconv.AppendFloat(dst, x, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, x, 'f', -1, 64)
}

// appendMillionths is the short way for the few digits that most readings have.
func appendMillionths(dst []byte, negative bool, n uint64) []byte {
	if negative {
		dst = append(dst, '-')
	}
	dst = strconv.AppendUint(dst, n/1e6, 10)
	if n %= 1e6; n != 0 {
		dst = append(dst, '.')
	}
	for ; n != 0; n = n % 1e5 * 10 {
		dst = append(dst, '0'+byte(n/1e5))
	}
	return dst
}
