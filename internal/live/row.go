// Package live is what the stream command and the service share: the form of a
// streamed row and of its answer, and the state that a device keeps between rows.
package live

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/noether/noether/table"
)

// Limits on what a row holds, in bytes.
const (
	MaxLine = 256 << 10
	MaxName = 128 // of a device
)

var errLongLine = fmt.Errorf("the line is longer than %d KiB", MaxLine>>10)

// A cell is a value as its sender spelled it.
type cell struct {
	text []byte
	kind cellKind
}

type cellKind uint8

const (
	emptyCell  cellKind = iota
	numberCell          // in JSON's syntax
	textCell            // without quotes or escapes
	truthCell
	nestedCell // a JSON object or array
)

type member struct {
	name string
	cell
}

// A Row is one line of input. It points into that line.
type Row struct {
	Device string
	Values []float64 // for each of the model's sensors; NaN is missing
	Time   int64     // Unix nanoseconds
	Timed  bool
	// Accept names a sensor whose present behaviour is to count as normal. Such
	// a line is a request and holds no readings.
	Accept string
	Err    error // why the line is malformed

	stamp    cell
	spelling [][]byte // of each reading that came as a plain number
	unread   []int    // sensors whose cells held text that is no reading
	others   []member
	readings int // cells that belong to sensors
}

func (r *Row) reset(sensors int) {
	if len(r.Values) != sensors {
		r.Values, r.spelling = make([]float64, sensors), make([][]byte, sensors)
	}
	for j := range r.Values {
		r.Values[j], r.spelling[j] = math.NaN(), nil
	}
	*r = Row{Values: r.Values, spelling: r.spelling, unread: r.unread[:0], others: r.others[:0]}
}

// fail keeps the first thing that is wrong with a row.
func (r *Row) fail(err error) {
	if r.Err == nil {
		r.Err = err
	}
}

func (r *Row) setReading(j int, name string, c cell, markers []float64) {
	r.readings++
	if !math.IsNaN(r.Values[j]) {
		r.fail(fmt.Errorf("%q is there twice", name))
	}
	switch c.kind {
	case emptyCell:
	case nestedCell:
		r.fail(fmt.Errorf("%q holds an object or a list, not a reading", name))
	default:
		value, ok := table.ParseCell(c.text)
		if slices.Contains(markers, value) {
			value = math.NaN()
		}
		if r.Values[j] = value; !ok {
			r.unread = append(r.unread, j)
		} else if c.kind == numberCell && !math.IsNaN(value) {
			r.spelling[j] = c.text
		}
	}
}

func (r *Row) setTime(c cell, dates DateOrder) {
	if c.kind == emptyCell {
		r.fail(errors.New("the time is empty"))
		return
	}
	if r.Time, r.Timed = table.ParseTime(dates.rewrite(c.text)); !r.Timed {
		r.fail(fmt.Errorf("%q is not a time that has one meaning; write it as 2024-05-31T18:00:00 or as Unix time", excerpt(c.text)))
		return
	}
	r.stamp = c
}

func (r *Row) setDevice(c cell) {
	if c.kind == emptyCell {
		return
	}
	name := string(c.text)
	if c.kind == nestedCell {
		r.fail(errors.New("the device is an object or a list, not a name"))
	} else if err := CheckName(name); err != nil {
		r.fail(err)
	} else {
		r.Device = name
	}
}

// Address gives a row the device that it was sent to. The row must have been
// read without a device, and its own "device", if any, must agree.
func (r *Row) Address(device string) {
	r.Device = device
	r.others = slices.DeleteFunc(r.others, func(m member) bool {
		if m.name == deviceNames[0] && m.kind != emptyCell && string(m.text) != device {
			r.fail(fmt.Errorf("the row names the device %q, but was sent to %q", excerpt(m.text), device))
		}
		return m.name == deviceNames[0]
	})
}

// finish checks what concerns the row as a whole.
func (r *Row) finish(s *Schema) {
	switch {
	case r.Accept != "" && r.hasReading():
		r.fail(errors.New("a line with \"accept\" cannot hold readings too"))
	case r.Accept == "" && r.readings == 0 && (len(r.others) > 0 || !r.Timed):
		r.fail(fmt.Errorf("the row has none of the model's sensors, such as %q", s.names[0]))
	}
}

func (r *Row) hasReading() bool {
	for _, x := range r.Values {
		if !math.IsNaN(x) {
			return true
		}
	}
	return false
}

// CheckName returns why a device cannot have this name, or nil.
func CheckName(name string) error {
	switch {
	case name == "" || name == "." || name == ".." || name == "/": // no URL can hold these
		return fmt.Errorf("a device cannot be named %q", name)
	case len(name) > MaxName:
		return fmt.Errorf("the device's name has %d bytes, and the limit is %d", len(name), MaxName)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, isUnprintable):
		return fmt.Errorf("the device's name %q is not printable UTF-8", name)
	}
	return nil
}

// isUnprintable finds the characters for which an MQTT broker drops a connection.
func isUnprintable(c rune) bool {
	return unicode.IsControl(c) || c > unicode.MaxLatin1 && unicode.Is(unicode.Noncharacter_Code_Point, c) || c == utf8.RuneError
}

// excerpt shortens a user's text for a message.
func excerpt(text []byte) string {
	const most = 40
	if len(text) <= most {
		return string(text)
	}
	return string(bytes.ToValidUTF8(text[:most], nil)) + "…"
}
