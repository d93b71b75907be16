package live

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/noether/noether/table"
)

// A csvParser reads rows of delimited text, each on one line.
type csvParser struct {
	schema    *Schema
	columns   columns
	delimiter byte
	cells     []cell
	// seekTime says that no name told the time column, so the first row must.
	seekTime bool
	// decimalComma says that a reading between semicolons has had one.
	decimalComma bool
}

// newCSVParser takes a line for a header, with the delimiter that shows the most
// sensors. It returns nil if the line names none.
func newCSVParser(s *Schema, keys Keys, header []byte) *csvParser {
	var best *csvParser
	most := 0
	for _, delimiter := range []byte(",;\t|") {
		p := &csvParser{schema: s, delimiter: delimiter}
		if p.split(header) != nil {
			continue
		}
		p.trimTo(0)
		names, sensors := make([]string, len(p.cells)), 0
		for i, c := range p.cells {
			names[i] = string(c.text)
			_, exact := s.sensor(names[i])
			if _, near := s.folded[fold(names[i])]; exact || near {
				sensors++
			}
		}
		if sensors > most {
			p.columns = newColumns(s, keys, names)
			p.seekTime = keys.Time == "" && !p.columns.has(timeRole)
			best, most = p, sensors
		}
	}
	return best
}

func (p *csvParser) split(line []byte) error {
	p.cells = p.cells[:0]
	switch {
	case len(line) > MaxLine:
		return errLongLine
	case !utf8.Valid(line):
		return errors.New("the line is not UTF-8")
	case bytes.IndexByte(line, '"') < 0:
		for text := range bytes.SplitSeq(line, []byte{p.delimiter}) {
			p.add(text)
		}
		return nil
	}
	reader := csv.NewReader(bytes.NewReader(line))
	reader.Comma, reader.TrimLeadingSpace = rune(p.delimiter), p.delimiter != '\t'
	record, err := reader.Read()
	if err != nil {
		return errors.New("the line's quotes do not pair up")
	}
	for _, text := range record {
		p.add([]byte(text))
	}
	return nil
}

func (p *csvParser) add(text []byte) {
	c := cell{bytes.TrimSpace(text), textCell}
	if len(c.text) == 0 {
		c.kind = emptyCell
	} else if numberLength(c.text) == len(c.text) {
		c.kind = numberCell
	}
	p.cells = append(p.cells, c)
}

// trimTo drops the empty cells that a delimiter at the line's end leaves.
func (p *csvParser) trimTo(width int) {
	for len(p.cells) > width && p.cells[len(p.cells)-1].kind == emptyCell {
		p.cells = p.cells[:len(p.cells)-1]
	}
}

// Parse reads a line into row, whose buffers it reuses.
func (p *csvParser) Parse(line []byte, row *Row) {
	row.reset(len(p.schema.names))
	if row.Err = p.split(line); row.Err != nil {
		return
	}
	width := len(p.columns.names)
	p.trimTo(width)
	if len(p.cells) != width {
		row.Err = fmt.Errorf("the row has %d cells, and the header %d", len(p.cells), width)
		return
	}
	if slices.EqualFunc(p.cells, p.columns.names, func(c cell, name string) bool { return string(c.text) == name }) {
		row.Err = errors.New("the line repeats the header")
		return
	}
	for i, c := range p.cells {
		switch r := p.columns.roles[i]; {
		case c.kind != textCell:
		case r >= 0 && p.delimiter != ',':
			p.settleComma(&p.cells[i], p.columns.names[i], row)
		case r == otherRole && p.seekTime:
			if _, ok := table.ParseTime(p.columns.keys.Dates.rewrite(c.text)); ok {
				p.columns.roles[i], p.seekTime = timeRole, false
			}
		}
	}
	if p.seekTime = false; p.decimalComma {
		p.dropGroupingPoints()
	}
	p.columns.fill(row, p.schema, p.cells)
}

// settleComma decides what 1,234 means. Semicolons separate cells where the
// comma is the decimal mark; with other delimiters one row cannot tell.
func (p *csvParser) settleComma(c *cell, name string, row *Row) {
	if bytes.Count(c.text, []byte{','}) != 1 || bytes.IndexByte(c.text, '.') >= 0 {
		return
	}
	pointed := bytes.Replace(c.text, []byte{','}, []byte{'.'}, 1)
	if numberLength(pointed) != len(pointed) {
		return
	}
	asFraction, _ := table.ParseCell(pointed)
	if usual, _ := table.ParseCell(c.text); p.delimiter != ';' && usual != asFraction {
		row.fail(fmt.Errorf("%q of %q could have a decimal comma or a thousands separator; write it with a point or with neither", excerpt(c.text), name))
	}
	c.text, p.decimalComma = pointed, p.delimiter == ';' // it stays a textCell, so that its point is not dropped
}

// dropGroupingPoints reads 1.234 as a thousand and more.
func (p *csvParser) dropGroupingPoints() {
	for i, c := range p.cells {
		whole, group, _ := bytes.Cut(bytes.TrimPrefix(c.text, []byte{'-'}), []byte{'.'})
		if p.columns.roles[i] >= 0 && c.kind == numberCell && len(group) == 3 && len(whole) <= 3 && whole[0] != '0' && !bytes.ContainsAny(group, "eE") {
			p.cells[i].text = bytes.Replace(c.text, []byte{'.'}, nil, 1)
		}
	}
}
