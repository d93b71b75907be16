package stamp

import (
	"math"
	"strings"
	"time"
)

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
	case !b.named && (separator == ' ' && (c.width() != 4 || r.peek() != ' ') || separator == ',' || r.text[a.end] != separator):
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
