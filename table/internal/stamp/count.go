package stamp

import (
	"bytes"
	"math"
	"strconv"
	"time"

	"github.com/noether/noether/table/internal/cell"
)

// A Count is a way of writing a time as a number.
type Count struct {
	Unit  time.Duration // zero for calendar digits such as 202101311530
	Excel bool          // the origin is the last day but one of 1899
}

// Excel counts days as spreadsheets do.
var Excel = Count{24 * time.Hour, true}

const excelDaysTo1970 = 25569

// Units are the names that a user can give to a count.
var Units = map[string]Count{
	"ns": {Unit: time.Nanosecond}, "us": {Unit: time.Microsecond}, "µs": {Unit: time.Microsecond}, "ms": {Unit: time.Millisecond},
	"s": {Unit: time.Second}, "sec": {Unit: time.Second}, "seconds": {Unit: time.Second},
	"min": {Unit: time.Minute}, "minutes": {Unit: time.Minute}, "h": {Unit: time.Hour}, "hours": {Unit: time.Hour},
	"d": {Unit: 24 * time.Hour}, "days": {Unit: 24 * time.Hour}, "excel": Excel,
}

// Epoch finds the unit in which x is a Unix time between 1990 and 2100.
func Epoch(x float64) (Count, bool) {
	for unit := time.Second; unit > 0; unit /= 1000 {
		if seconds := x * unit.Seconds(); seconds > 6.3e8 && seconds < 4.1e9 {
			return Count{Unit: unit}, true
		}
	}
	return Count{}, false
}

// Parse reads a number as nanoseconds since 1970.
func (c Count) Parse(text []byte, mark byte) (int64, bool) {
	text = bytes.TrimSpace(text)
	if c.Unit == 0 {
		return parseDigits(text)
	}
	n, ok := cell.ParseNumber(text, mark)
	if !ok {
		return 0, false
	}
	if c.Excel {
		n.Value -= excelDaysTo1970
	}
	if math.Abs(n.Value*float64(c.Unit)) > 9e18 {
		return 0, false
	}
	if n.Digits > 15 && !c.Excel {
		if whole, err := strconv.ParseInt(string(text), 10, 64); err == nil {
			return whole * int64(c.Unit), true
		}
	}
	// What lies below the number's own resolution is the noise of binary fractions.
	grain := 1.0
	if c.Excel {
		grain = 1e6
		if n.Decimals <= 8 {
			grain = 1e9
		}
	} else if c.Unit >= time.Millisecond && math.Abs(n.Value*float64(c.Unit)) > 1e15 {
		grain = 1e3
	}
	whole, part := math.Modf(n.Value)
	return int64(whole)*int64(c.Unit) + int64(math.Round(part*float64(c.Unit)/grain)*grain), true
}

// parseDigits reads 20210131, with an hour, a minute and a second if they follow.
func parseDigits(text []byte) (int64, bool) {
	if len(text) < 8 || len(text) > 14 || len(text)%2 != 0 {
		return 0, false
	}
	r := reader{text: text}
	wall, ok := Civil(r.digits(4).value, r.digits(2).value, r.digits(2).value, r.digits(2).value, r.digits(2).value, r.digits(2).value)
	return wall, ok && r.at == len(text)
}

// Append spells a time as this count. Calendar digits are at least width long.
func (c Count) Append(dst []byte, wall int64, mark byte, width int) []byte {
	if c.Unit == 0 {
		digits := time.Unix(0, wall).UTC().Format("20060102150405")
		for len(digits) > max(width, 8) && digits[len(digits)-2:] == "00" {
			digits = digits[:len(digits)-2]
		}
		return append(dst, digits...)
	}
	whole, rest := wall/int64(c.Unit), wall%int64(c.Unit)
	if c.Excel {
		whole += excelDaysTo1970
	}
	if rest == 0 {
		return strconv.AppendInt(dst, whole, 10)
	}
	spelling, fine := cell.Spelling{Mark: mark}, cell.Precision{Known: true, Decimals: 10}
	return spelling.Append(dst, fine.Round(float64(whole)+float64(rest)/float64(c.Unit), cell.Nearest))
}
