package live

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

// A JSONParser reads rows that are JSON objects. It is not safe for concurrent use.
type JSONParser struct {
	schema  *Schema
	keys    Keys
	scanner scanner
	columns columns // of the last row
}

// NewJSONParser returns a parser. Only [JSONParser.Parse] needs the schema.
func NewJSONParser(schema *Schema, keys Keys) *JSONParser {
	return &JSONParser{schema: schema, keys: keys}
}

// Parse reads a line into row, whose buffers it reuses.
func (p *JSONParser) Parse(line []byte, row *Row) {
	row.reset(len(p.schema.names))
	if row.Err = p.scan(line); row.Err == nil {
		p.columns.fill(row, p.schema, p.scanner.cells)
	}
}

// Device returns the device that a line names.
func (p *JSONParser) Device(line []byte) (string, error) {
	if err := p.scan(line); err != nil {
		return "", err
	}
	var row Row
	if i := slices.Index(p.columns.roles, deviceRole); i >= 0 {
		row.setDevice(p.scanner.cells[i])
	}
	if row.Device == "" {
		row.fail(errors.New(`the row has no "device"`))
	}
	return row.Device, row.Err
}

// Time returns the time that a line holds.
func (p *JSONParser) Time(line []byte) (unix int64, ok bool) {
	var row Row
	if p.split(line) == nil && p.columns.has(timeRole) {
		row.setTime(p.scanner.cells[slices.Index(p.columns.roles, timeRole)], p.keys.Dates)
	}
	return row.Time, row.Timed
}

func (p *JSONParser) scan(line []byte) error {
	if len(line) > MaxLine {
		return errLongLine
	}
	return p.split(line)
}

func (p *JSONParser) split(line []byte) error {
	if !utf8.Valid(line) {
		return errors.New("the line is not UTF-8")
	}
	s := &p.scanner
	if !s.object(line) {
		if s.at >= len(line) {
			return errors.New("the line ends before its JSON object does")
		}
		return fmt.Errorf("the line is not a JSON object: unexpected %q at byte %d", excerpt(line[s.at:]), s.at+1)
	}
	same := func(name []byte, known string) bool { return string(name) == known }
	if p.columns.roles == nil || !slices.EqualFunc(s.names, p.columns.names, same) {
		names := make([]string, len(s.names))
		for i, name := range s.names {
			names[i] = string(name)
		}
		p.columns = newColumns(p.schema, p.keys, names)
	}
	return nil
}

// A scanner splits a JSON object into its members without copying them, which
// encoding/json cannot do. It leaves escapes and nested values to that package.
type scanner struct {
	line  []byte
	at    int
	names [][]byte
	cells []cell
}

func (s *scanner) object(line []byte) bool {
	s.line, s.at, s.names, s.cells = line, 0, s.names[:0], s.cells[:0]
	if !s.take('{') {
		return false
	}
	for !s.take('}') {
		if len(s.names) > 0 && !s.take(',') || !s.take('"') {
			return false
		}
		name, ok := s.text()
		if !ok || !s.take(':') {
			return false
		}
		value, ok := s.value()
		if !ok {
			return false
		}
		s.names, s.cells = append(s.names, name), append(s.cells, value)
	}
	s.skipSpace()
	return s.at == len(line)
}

func (s *scanner) skipSpace() {
	for s.at < len(s.line) {
		if c := s.line[s.at]; c > ' ' || c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return
		}
		s.at++
	}
}

func (s *scanner) take(c byte) bool {
	s.skipSpace()
	if s.at < len(s.line) && s.line[s.at] == c {
		s.at++
		return true
	}
	return false
}

// text reads the rest of a string whose opening quote has been taken.
func (s *scanner) text() ([]byte, bool) {
	start, escaped := s.at, false
	for i := start; i < len(s.line); i++ {
		switch c := s.line[i]; {
		case c == '"' && !escaped:
			s.at = i + 1
			return s.line[start:i], true
		case c == '"':
			var text string
			if json.Unmarshal(s.line[start-1:i+1], &text) != nil {
				return nil, false
			}
			s.at = i + 1
			return []byte(text), true
		case c == '\\':
			escaped = true
			i++
		case c < ' ':
			s.at = i
			return nil, false
		}
	}
	s.at = len(s.line)
	return nil, false
}

// words are the bare values. Those that JSON lacks are how Python writes gaps.
var words = []cell{
	{[]byte("null"), emptyCell}, {[]byte("true"), truthCell}, {[]byte("false"), truthCell},
	{[]byte("NaN"), emptyCell}, {[]byte("Infinity"), emptyCell}, {[]byte("-Infinity"), emptyCell},
}

func (s *scanner) value() (cell, bool) {
	if s.take('"') {
		text, ok := s.text()
		return cell{text, textCell}, ok
	}
	rest := s.line[s.at:]
	if n := numberLength(rest); n > 0 {
		s.at += n
		return cell{rest[:n], numberCell}, true
	}
	for _, word := range words {
		if bytes.HasPrefix(rest, word.text) {
			s.at += len(word.text)
			return word, true
		}
	}
	var nested json.RawMessage
	if len(rest) == 0 || rest[0] != '{' && rest[0] != '[' || json.NewDecoder(bytes.NewReader(rest)).Decode(&nested) != nil {
		return cell{}, false
	}
	s.at += len(nested)
	var compact bytes.Buffer // so that it fits on one line
	err := json.Compact(&compact, nested)
	return cell{compact.Bytes(), nestedCell}, err == nil
}

// numberLength measures the JSON number that text starts with, if any.
func numberLength(text []byte) int {
	digitsFrom := func(i int) int {
		for i < len(text) && text[i]-'0' <= 9 {
			i++
		}
		return i
	}
	start := 0
	if len(text) > 0 && text[0] == '-' {
		start = 1
	}
	end := digitsFrom(start)
	if end == start || text[start] == '0' && end > start+1 {
		return 0
	}
	if end < len(text) && text[end] == '.' {
		if start, end = end+1, digitsFrom(end+1); end == start {
			return 0
		}
	}
	if end < len(text) && text[end]|0x20 == 'e' {
		if start = end + 1; start < len(text) && (text[start] == '+' || text[start] == '-') {
			start++
		}
		if end = digitsFrom(start); end == start {
			return 0
		}
	}
	return end
}

// appendString appends valid UTF-8 as a JSON string.
func appendString[T string | []byte](dst []byte, text T) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(string(text)) // a string always has a JSON form
			return append(dst, quoted...)
		}
	}
	return append(append(append(dst, '"'), text...), '"')
}

func appendCell(dst []byte, c cell) []byte {
	switch c.kind {
	case emptyCell:
		return append(dst, "null"...)
	case textCell:
		return appendString(dst, c.text)
	}
	return append(dst, c.text...)
}
