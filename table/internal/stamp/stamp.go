// Package stamp reads time stamps, and spells new ones like those it has read.
package stamp

import (
	"bytes"
	"math"
	"strings"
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

// The fields of a stamp.
const (
	year = iota
	month
	day
	hour
	minute
	second
	fraction
	meridiem
	weekday
	fieldCount
)

// A field is a number or a name, and its place in the text.
type field struct {
	value, start, end int
	named             bool
}

func (f field) width() int { return f.end - f.start }

// A reader takes one stamp apart.
type reader struct {
	text   []byte
	at     int
	fields [fieldCount]field
	offset int
	shape  Shape
}

func (r *reader) read(monthFirst bool) bool {
	if len(r.text) < 4 || len(r.text) > 64 {
		return false
	}
	if f, ok := r.name(weekdays); ok {
		r.fields[weekday] = f
		r.skip(" ,")
	}
	start := r.at
	if r.date(monthFirst) {
		r.shape |= HasDate
		if r.at == len(r.text) {
			return true
		}
		r.skip(" T_,-:")
	} else {
		r.at, r.shape, r.fields = start, 0, [fieldCount]field{}
	}
	return r.readClock()
}

func (r *reader) readClock() bool {
	if !r.clock() {
		return false
	}
	r.shape |= HasClock
	return r.zone() && r.at == len(r.text)
}

func (r *reader) stamp() (Stamp, bool) {
	f := &r.fields
	y, m, d, h := 1970, 1, 1, f[hour].value
	if r.shape&HasDate != 0 {
		y, m, d = f[year].value, f[month].value, f[day].value
	}
	if f[year].width() == 2 {
		y = 1969 + (y+31)%100
	}
	if f[meridiem].named {
		if h > 12 {
			return Stamp{}, false
		}
		h = h%12 + 12*(f[meridiem].value-1)
	}
	wall, ok := Civil(y, m, d, 0, f[minute].value, f[second].value)
	wall += int64(h)*int64(time.Hour) + int64(f[fraction].value)
	// Without a date, the hours may be those that a run has lasted.
	return Stamp{wall, int32(r.offset), r.shape}, ok && (h <= 24 || r.shape&HasDate == 0)
}

func (r *reader) peek() byte {
	if r.at < len(r.text) {
		return r.text[r.at]
	}
	return 0
}

func (r *reader) skip(set string) bool {
	start := r.at
	for strings.IndexByte(set, r.peek()) >= 0 {
		r.at++
	}
	return r.at > start
}

// digits reads up to most digits.
func (r *reader) digits(most int) field {
	f := field{start: r.at}
	for r.at-f.start < most && r.peek()-'0' <= 9 {
		f.value = f.value*10 + int(r.peek()-'0')
		r.at++
	}
	f.end = r.at
	return f
}

func (r *reader) letters() []byte {
	end := r.at
	for end < len(r.text) && r.text[end]|0x20-'a' < 26 {
		end++
	}
	return r.text[r.at:end]
}

var (
	months    = strings.Fields("January February March April May June July August September October November December")
	weekdays  = strings.Fields("Sunday Monday Tuesday Wednesday Thursday Friday Saturday")
	meridiems = []string{"AM", "PM"}
)

// name reads one of names, whole or cut to three letters or more. Values count from 1.
func (r *reader) name(names []string) (field, bool) {
	word := r.letters()
	for i := 0; i < len(names) && len(word) > 0; i++ {
		if name := names[i]; len(word) >= min(3, len(name)) && len(word) <= len(name) && strings.EqualFold(string(word), name[:len(word)]) {
			r.at += len(word)
			return field{i + 1, r.at - len(word), r.at, true}, true
		}
	}
	return field{}, false
}

func (r *reader) date(monthFirst bool) bool {
	f, start := &r.fields, r.at
	if r.digits(9).width() == 8 && strings.IndexByte("T _", r.peek()) >= 0 {
		r.at = start
		f[year], f[month], f[day] = r.digits(4), r.digits(2), r.digits(2)
		return true
	}
	r.at = start
	var parts [3]field
	var separator byte
	for i := range parts {
		if i > 0 {
			if separator = r.peek(); i == 2 && separator == 0 && parts[0].width() == 4 && !parts[0].named && r.text[parts[0].end] == '-' {
				f[year], f[month], f[day] = parts[0], parts[1], field{value: 1}
				return parts[1].width() == 2
			}
			r.skip("-/., ")
		}
		var ok bool
		if parts[i], ok = r.name(months); !ok {
			parts[i] = r.digits(4)
		}
		if parts[i].width() == 0 || i > 0 && parts[i].start == parts[i-1].end && parts[i].named == parts[i-1].named {
			return false
		}
	}
	a, b, c := parts[0], parts[1], parts[2]
	switch {
	case a.named:
		f[month], f[day], f[year] = a, b, c
	case !b.named && (separator == ' ' || separator == ',' || r.text[a.end] != separator):
		return false
	case a.width() == 4:
		f[year], f[month], f[day] = a, b, c
	case b.named || separator == '.' && !monthFirst:
		f[day], f[month], f[year] = a, b, c
	case monthFirst:
		f[month], f[day], f[year], r.shape = a, b, c, Ordered
	default:
		f[day], f[month], f[year], r.shape = a, b, c, Ordered
	}
	return !f[year].named && !f[day].named && f[year].width()%2 == 0 && f[day].width() <= 2
}

func (r *reader) clock() bool {
	f, start, dated := &r.fields, r.at, r.shape&HasDate != 0
	f[hour] = r.digits(6)
	if width := f[hour].width(); dated && (width == 4 || width == 6) {
		r.at = start
		f[hour], f[minute], f[second] = r.digits(2), r.digits(2), r.digits(2)
	} else if separator := r.peek(); width == 0 || width > 4 {
		return false
	} else if separator == ':' || separator == '.' || separator == '-' && dated {
		r.at++
		if f[minute] = r.digits(2); r.peek() == separator {
			r.at++
			if f[second] = r.digits(2); f[second].width() == 0 {
				return false
			}
		}
		// 12.30 alone is a number.
		if f[minute].width() == 0 || separator == '.' && !dated && (f[minute].width() < 2 || f[second].width() < 2) {
			return false
		}
	} else if !dated {
		return false
	}
	if f[second].width() > 0 && r.skip(".,:") {
		f[fraction] = r.digits(9)
		f[fraction].value *= int(math.Pow10(9 - f[fraction].width()))
		r.skip("0123456789")
	}
	r.skip(" \xe2\x80\xaf") // also the narrow space that newer systems put before AM
	f[meridiem], _ = r.name(meridiems)
	return true
}

// zoneHours holds the abbreviations that loggers commonly write.
var zoneHours = map[string]int{
	"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3,
	"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "JST": 9, "AEST": 10, "AEDT": 11,
}

func (r *reader) zone() bool {
	r.skip(" ")
	r.offsetOrName()
	return r.offset > -24*3600 && r.offset < 24*3600
}

func (r *reader) offsetOrName() {
	if hours, ok := zoneHours[string(r.letters())]; ok {
		r.at += len(r.letters())
		r.offset, r.shape = 3600*hours, r.shape|HasZone
	}
	if sign := r.peek(); sign == '+' || sign == '-' {
		r.at++
		hours := r.digits(2)
		r.skip(":")
		r.offset, r.shape = 3600*hours.value+60*r.digits(2).value, r.shape|HasZone
		if sign == '-' {
			r.offset = -r.offset
		}
		r.skip(" ")
		r.at += len(r.letters()) // a name after the offset adds nothing
	}
}
