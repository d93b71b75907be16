package format

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

type workbookSink struct {
	w      io.Writer
	book   *excelize.File
	stream *excelize.StreamWriter
	dates  int // the style of times
	rows   int
	values []any
}

func createWorkbook(w io.Writer, schema Schema, sheet string) (Sink, error) {
	if rows := schema.Rows + len(schema.Head); rows > excelize.TotalRows || len(schema.Names) > excelize.MaxColumns {
		return nil, fmt.Errorf("a worksheet holds %d rows and %d columns, not %d and %d; write .csv or .parquet",
			excelize.TotalRows, excelize.MaxColumns, rows, len(schema.Names))
	}
	s := &workbookSink{w: w, book: excelize.NewFile()}
	sheet, layout := cmp.Or(sheet, "Sheet1"), "yyyy-mm-dd hh:mm:ss"
	err := s.book.SetSheetName("Sheet1", sheet)
	if err == nil {
		s.dates, err = s.book.NewStyle(&excelize.Style{CustomNumFmt: &layout})
	}
	if err == nil {
		s.stream, err = s.book.NewStreamWriter(sheet)
	}
	for j, kind := range schema.Types {
		if err == nil && (kind == Time || kind == ZonedTime) {
			err = s.stream.SetColWidth(j+1, j+1, 20) // a date that does not fit shows as ###
		}
	}
	for _, row := range schema.Head {
		if err == nil {
			err = s.Row(0, textCells(row))
		}
	}
	return s, err
}

// sheetValue is a cell as the library takes it. A string is never a formula.
func sheetValue(c Cell) any {
	switch {
	case len(c.Text) == 0:
		return nil
	case c.Type == Number || c.Type == Integer && math.Abs(c.Value) < 1e15:
		return c.Value
	case c.Type == Bool:
		return c.Value != 0
	}
	return strings.ToValidUTF8(string(c.Text), "\ufffd")
}

func (s *workbookSink) Row(_ int, cells []Cell) error {
	s.rows++
	s.values = s.values[:0]
	for _, c := range cells {
		value := sheetValue(c)
		if when := time.Unix(0, c.Unix).UTC(); c.Type == Time && when.Year() > 1900 {
			value = excelize.Cell{StyleID: s.dates, Value: when}
		}
		s.values = append(s.values, value)
	}
	return s.stream.SetRow(fmt.Sprint("A", s.rows), s.values)
}

func (s *workbookSink) Close() error {
	err := s.stream.Flush()
	if err == nil {
		err = s.book.Write(s.w)
	}
	return errors.Join(err, s.book.Close())
}

// Discard removes the temporary files of a workbook that is not completed.
func (s *workbookSink) Discard() { _ = s.book.Close() }

// A workbookPatch keeps the other sheets, the styles and the formulas.
type workbookPatch struct {
	w     io.Writer
	book  *excelize.File
	sheet string
}

func patchWorkbook(w io.Writer, source *Source, schema Schema, kept int) (Sink, error) {
	book, err := source.openWorkbook()
	if err != nil {
		return nil, err
	}
	p := &workbookPatch{w, book, source.Sheet}
	if schema.NameRow >= 0 {
		err = p.Row(schema.NameRow, textCells(schema.Names)[kept:])
	}
	return p, err
}

func (p *workbookPatch) Row(record int, cells []Cell) (err error) {
	defer guard(&err)
	for _, c := range cells {
		if c.Type == Empty {
			continue
		}
		name, err := excelize.CoordinatesToCellName(c.Column+1, record+1)
		if err != nil {
			return err
		}
		if err := p.book.SetCellValue(p.sheet, name, sheetValue(c)); err != nil {
			return err
		}
	}
	return nil
}

func (p *workbookPatch) Close() (err error) {
	defer guard(&err)
	again := true // formulas may depend on the new values
	if err = p.book.SetCalcProps(&excelize.CalcPropsOptions{FullCalcOnLoad: &again}); err == nil {
		err = p.book.Write(p.w)
	}
	return errors.Join(err, p.book.Close())
}
