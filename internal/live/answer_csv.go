package live

import (
	"bytes"
	"strings"

	"github.com/noether/noether"
)

// A csvLayout writes answers as a table with commas: time, device, the sensors,
// what was found, and then the input's other columns.
type csvLayout struct {
	schema       *Schema
	time, device string // headings; empty if there is no such column
	others       []string
	// fromJSON says that text was not in a table before, so it must be kept
	// from becoming a spreadsheet's formula.
	fromJSON bool
}

var findingHeadings = []string{"filled", "score", "alarm", "sensor", "verdict", "notice"}

func (p *csvParser) layout() *csvLayout {
	l := &csvLayout{schema: p.schema}
	for i, name := range p.columns.names {
		switch p.columns.roles[i] {
		case timeRole:
			if l.time = name; name == "" {
				l.time = "time"
			}
		case deviceRole:
			l.device = name
		case otherRole:
			l.others = append(l.others, name)
		}
	}
	return l
}

func (l *csvLayout) appendHeader(dst []byte) []byte {
	for _, name := range []string{l.time, l.device} {
		if name != "" {
			dst = l.appendText(dst, name)
		}
	}
	for _, names := range [][]string{l.schema.names, findingHeadings, l.others} {
		for _, name := range names {
			dst = l.appendText(dst, name)
		}
	}
	return closeList(dst, '\n')
}

func (l *csvLayout) appendAnswer(dst []byte, row *Row, a Answer) []byte {
	if l.time != "" {
		dst = l.appendText(dst, string(row.stamp.text))
	}
	if l.device != "" {
		dst = l.appendText(dst, row.Device)
	}
	if a.Status == Taken {
		dst = l.appendResult(dst, row, a.Result)
	} else {
		dst = append(dst, bytes.Repeat([]byte{','}, len(l.schema.names)+len(findingHeadings)-1)...)
		dst = l.appendText(dst, string(a.Status)+": "+a.Message)
	}
	for i := range l.others {
		text := ""
		if i < len(row.others) {
			text = string(row.others[i].text)
		}
		dst = l.appendText(dst, text)
	}
	return closeList(dst, '\n')
}

func (l *csvLayout) appendResult(dst []byte, row *Row, r *noether.Result) []byte {
	var room [128]byte
	filled := room[:0]
	for j, name := range l.schema.names {
		dst = append(l.schema.appendValue(dst, row, r, j, ""), ',')
		if r.Filled[j] {
			filled = append(append(filled, name...), ';')
		}
	}
	dst = l.appendText(dst, string(bytes.TrimSuffix(filled, []byte{';'})))
	dst = append(appendScore(dst, r), ",0,"...)
	if r.Alarm {
		dst[len(dst)-2] = '1'
	}
	dst = l.appendText(dst, l.schema.names[r.Suspect])
	return append(l.appendText(dst, string(r.Verdict)), ',')
}

// appendText appends a cell and its comma.
func (l *csvLayout) appendText(dst []byte, text string) []byte {
	if l.fromJSON && text != "" && strings.ContainsAny(text[:1], "=+-@") {
		text = "'" + text
	}
	if strings.ContainsAny(text, ",\"\r\n") {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return append(append(dst, text...), ',')
}
