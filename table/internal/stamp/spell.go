package stamp

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"
)

// AppendLike spells a wall-clock time in the layout, and with the zone, of the
// stamp example. It reports whether that layout holds the time exactly; a date
// or a time of day alone is judged on its own part.
func AppendLike(dst, example []byte, monthFirst, clockOnly bool, wall int64) ([]byte, bool) {
	r := reader{text: bytes.TrimSpace(example)}
	if clockOnly && !r.readClock() || !clockOnly && !r.read(monthFirst) {
		return dst, false
	}
	t, f := time.Unix(0, wall).UTC(), &r.fields
	values := [fieldCount]int{
		t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(),
		t.Nanosecond() / int(math.Pow10(9-f[fraction].width())), t.Hour()/12 + 1, int(t.Weekday()) + 1,
	}
	if f[year].width() == 2 {
		values[year] %= 100
	}
	if f[meridiem].named {
		values[hour] = (values[hour]+11)%12 + 1
	}
	order := []int{year, month, day, hour, minute, second, fraction, meridiem, weekday}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(f[a].start, f[b].start) })
	unpadded := f[month].width() == 1 || f[day].width() == 1 || f[hour].width() == 1
	start, at := len(dst), 0
	for _, k := range order {
		width := f[k].width()
		if width == 0 {
			continue
		}
		dst, at = append(dst, r.text[at:f[k].start]...), f[k].end
		if f[k].named {
			name := [fieldCount][]string{month: months, meridiem: meridiems, weekday: weekdays}[k][values[k]-1]
			if width == 3 {
				name = name[:3]
			}
			dst = append(dst, name...)
			continue
		}
		if unpadded && k != year && k <= hour && r.text[f[k].start] != '0' {
			width = 1
		}
		dst = fmt.Appendf(dst, "%0*d", width, values[k])
	}
	dst = append(dst, r.text[at:]...)
	back, ok := Parse(dst[start:], monthFirst)
	if clockOnly {
		back, ok = ParseClock(dst[start:])
	}
	switch r.shape & (HasDate | HasClock) {
	case HasDate:
		wall = t.Truncate(24 * time.Hour).UnixNano()
	case HasClock:
		wall -= t.Truncate(24 * time.Hour).UnixNano()
	}
	return dst, ok && back.Wall == wall
}

// AppendISO spells a wall-clock time as 2006-01-02 15:04:05, with as many
// decimals as it needs.
func AppendISO(dst []byte, wall int64) []byte {
	return time.Unix(0, wall).UTC().AppendFormat(dst, "2006-01-02 15:04:05.999999999")
}
