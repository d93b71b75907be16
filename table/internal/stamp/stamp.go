// Package stamp reads time stamps, and spells new ones like those it has read.
package stamp

import (
	"bytes"
	"math"
	"time"
)

// None stands for a time that is missing.
const None = math.MinInt64

// A Shape tells which parts a stamp has.
type Shape uint8

// The parts of a stamp.
const (
	HasDate  Shape = 1 << iota
	HasClock       // a time of day
	HasZone        // an offset from UTC
	Ordered        // day and month can be told apart only by convention
)

// A Stamp is a parsed time.
type Stamp struct {
	Wall   int64 // nanoseconds since 1970 on the clock that wrote it
	Offset int32 // seconds east of UTC
	Shape  Shape
}

// Unix is the time in nanoseconds, taking a stamp without a zone as UTC.
func (s Stamp) Unix() int64 { return s.Wall - int64(s.Offset)*int64(time.Second) }

// Parse reads a date, a time of day or both. A date such as 03/04/2021 is read
// day first unless monthFirst is set.
func Parse(text []byte, monthFirst bool) (Stamp, bool) {
	if s, ok := parseISO(text); ok {
		return s, true
	}
	r := reader{text: bytes.TrimSpace(text)}
	if !r.read(monthFirst) {
		return Stamp{}, false
	}
	return r.stamp()
}

// ParseClock reads a time of day alone, also one such as 18.01.05 that [Parse]
// would take for a date.
func ParseClock(text []byte) (Stamp, bool) {
	r := reader{text: bytes.TrimSpace(text)}
	if !r.readClock() {
		return Stamp{}, false
	}
	return r.stamp()
}

// parseISO is the short way for 2006-01-02 15:04:05.
func parseISO(t []byte) (Stamp, bool) {
	if len(t) != 19 || t[4] != '-' || t[7] != '-' || t[10] != ' ' && t[10] != 'T' || t[13] != ':' || t[16] != ':' {
		return Stamp{}, false
	}
	valid := true
	pair := func(i int) int {
		tens, ones := t[i]-'0', t[i+1]-'0'
		valid = valid && tens <= 9 && ones <= 9
		return int(tens)*10 + int(ones)
	}
	wall, ok := Civil(pair(0)*100+pair(2), pair(5), pair(8), pair(11), pair(14), pair(17))
	return Stamp{Wall: wall, Shape: HasDate | HasClock}, ok && valid
}

// Civil turns calendar fields into nanoseconds since 1970. It refuses a day
// that does not exist, and years that nanoseconds cannot count.
func Civil(year, month, day, hour, minute, second int) (int64, bool) {
	if year < 1679 || year > 2260 || month < 1 || month > 12 || day < 1 || uint(hour) > 24 || uint(minute) > 59 || uint(second) > 60 {
		return 0, false
	}
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if day > 28 && date.Day() != day {
		return 0, false
	}
	return (date.Unix() + int64(hour*3600+minute*60+second)) * int64(time.Second), true
}
