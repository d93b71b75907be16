package table

import (
	"math"

	"github.com/noether/noether/table/internal/cell"
	"github.com/noether/noether/table/internal/stamp"
)

// ParseCell reads one reading: a number, a word for on or off, or a compass
// point in degrees. A gap or an infinity is NaN. Any other text is NaN too, and
// not ok. A decimal point is expected; a decimal comma is taken where it cannot
// be a thousands separator. A bare number costs no allocation.
func ParseCell(text []byte) (value float64, ok bool) {
	if n, ok := cell.ParseBare(text, '.'); ok {
		return n.Value, true
	}
	n, kind := cell.Parse(text, '.')
	return n.Value, kind != cell.Text
}

// ParseTime reads one time stamp as Unix nanoseconds: a date with or without a
// time of day, taken as UTC unless it has a zone, or a Unix time since 1990 in
// seconds, milliseconds, microseconds or nanoseconds. A date that could have
// its day or its month first is not ok.
func ParseTime(text []byte) (unix int64, ok bool) {
	when, ok := stamp.Parse(text, false)
	if ok && when.Shape&stamp.Ordered == 0 {
		return when.Unix(), when.Shape&stamp.HasDate != 0
	}
	if other, also := stamp.Parse(text, true); also && other.Shape&stamp.Ordered != 0 {
		return other.Unix(), !ok || other == when
	}
	if ok {
		return when.Unix(), true
	}
	value, _ := ParseCell(text)
	if unit, ok := stamp.Epoch(value); ok && !math.IsNaN(value) {
		return unit.Parse(text, '.')
	}
	return 0, false
}
