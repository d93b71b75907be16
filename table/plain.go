package table

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/noether/noether/table/internal/cell"
	"github.com/noether/noether/table/internal/delim"
	"github.com/noether/noether/table/internal/format"
)

// A Plain is an ordinary table held in memory, such as a list of labels. It is
// read from the same formats as a log, but no column has a special meaning and
// the rows keep their order.
type Plain struct {
	part  *part
	cells [][]string // column by column
	spots []spot     // of each row
}

// ReadPlain reads a file, or standard input for "-". Only the options about the
// format and the header count.
func ReadPlain(ctx context.Context, path string, opts Options) (*Plain, error) {
	p, err := openPart(ctx, path, 0, 1, &opts)
	if err != nil {
		return nil, err
	}
	defer p.close()
	p.plain = true
	for j, c := range p.columns {
		c.examples = p.sampled(j)
	}
	p.decideReadings()
	if err := p.parseUntilSettled(ctx); err != nil {
		return nil, err
	}
	for _, c := range p.columns {
		if !c.named && c.tally.kinds[cell.Gap] == p.rows {
			c.role = padding
		}
	}
	p.columns = p.columns[:p.usedWidth()]
	t := &Plain{part: p, cells: make([][]string, len(p.columns))}
	err = p.eachRow(ctx, func(at *cursor, piece chunk) error {
		for j := range t.cells {
			t.cells[j] = append(t.cells[j], string(bytes.TrimSpace(at.Cell(j))))
		}
		t.spots = append(t.spots, spot{line: piece.line + at.Line, record: piece.record + at.Index})
		return nil
	})
	return t, err
}

// Rows is the number of rows.
func (t *Plain) Rows() int { return len(t.spots) }

// Names lists the columns. Without a header they are column1, column2 and so on.
func (t *Plain) Names() []string {
	var names []string
	for _, c := range t.part.columns {
		names = append(names, c.name)
	}
	return names
}

func (t *Plain) find(name string) (*column, error) {
	if c := t.part.lookup(name); c != nil {
		return c, nil
	}
	return nil, t.part.errorf("it has no column %s; the columns are %s", name, listNames(t.part.columns))
}

// Texts returns a column as it is written. The name's case does not matter.
func (t *Plain) Texts(name string) ([]string, error) {
	c, err := t.find(name)
	if err != nil {
		return nil, err
	}
	return slices.Clone(t.cells[c.index]), nil
}

// Numbers returns a column with NaN for gaps. Any other text is an error that
// names its place.
func (t *Plain) Numbers(name string) ([]float64, error) {
	c, err := t.find(name)
	if err != nil {
		return nil, err
	}
	numbers := make([]float64, t.Rows())
	for i, text := range t.cells[c.index] {
		n, kind := c.reading.parse([]byte(text), &t.part.missing)
		if numbers[i] = n.Value; kind != c.reading.kind && kind != cell.Gap {
			at := t.spots[i]
			at.column = c.index
			return nil, t.part.errorAt(at, "%q is not a number", text)
		}
	}
	return numbers, nil
}

// A Field is a column to be written, with either numbers or texts.
type Field struct {
	Name      string
	Numbers   []float64 // NaN leaves the cell empty
	Precision Precision
	Texts     []string
}

// WritePlain writes columns of equal length in the format that the extension of
// path names, and as CSV if it has none. Path is not opened.
func WritePlain(w io.Writer, path string, fields ...Field) error {
	target, err := format.NewTarget(path, nil, delim.CSV)
	if err != nil {
		return err
	}
	var schema format.Schema
	rows := 0
	for j, f := range fields {
		if j > 0 && rows != len(f.Numbers)+len(f.Texts) {
			return fmt.Errorf("column %s does not have %s", f.Name, count(rows, "row"))
		}
		rows = len(f.Numbers) + len(f.Texts)
		schema.Names, schema.Types = append(schema.Names, f.Name), append(schema.Types, f.kind())
	}
	schema.Rows, schema.Head = rows, [][]string{schema.Names}
	if err := target.Start(w); err != nil {
		return err
	}
	sink, err := target.Create(schema)
	if err != nil {
		return err
	}
	cells := make([]format.Cell, len(fields))
	for i := range rows {
		for j, f := range fields {
			c := format.Cell{Column: j, Type: schema.Types[j], Text: cells[j].Text[:0]}
			if c.Type == format.Text {
				c.Text = append(c.Text, f.Texts[i]...)
			} else if c.Value = f.Precision.Round(f.Numbers[i], Nearest); math.IsNaN(c.Value) || math.IsInf(c.Value, 0) {
				c.Type = format.Empty
			} else {
				c.Text = cell.AppendShortest(c.Text, c.Value)
			}
			cells[j] = c
		}
		if err := sink.Row(i, cells); err != nil {
			return err
		}
	}
	if err := sink.Close(); err != nil {
		return err
	}
	return target.Close()
}

func (f Field) kind() format.Type {
	switch {
	case f.Texts != nil:
		return format.Text
	case f.Precision == Precision{Known: true}:
		return format.Integer
	}
	return format.Number
}
