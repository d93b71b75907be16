package format

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/noether/noether/table/internal/cell"
	"github.com/noether/noether/table/internal/delim"
	"github.com/noether/noether/table/internal/stamp"
)

// guard turns a panic of a format's library, on a damaged file, into an error.
func guard(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the file is damaged: %v", cause)
	}
}

func (s *Source) openWorkbook() (book *excelize.File, err error) {
	defer guard(&err)
	archive, err := zip.NewReader(s.original, s.original.Size())
	if err != nil {
		return nil, fmt.Errorf("the workbook is damaged or cut short: %w", err)
	}
	if !slices.ContainsFunc(archive.File, func(f *zip.File) bool { return strings.HasPrefix(f.Name, "xl") && strings.HasSuffix(f.Name, ".xml") }) {
		return nil, errors.New("this zip archive is not an xlsx workbook; unpack it, or save it as .xlsx or CSV")
	}
	limit := unpackLimit(s.original.Size())
	left := uint64(limit)
	for _, f := range archive.File {
		if f.UncompressedSize64 > left {
			return nil, errTooLarge
		}
		left -= f.UncompressedSize64
	}
	// With equal limits no sheet goes to a temporary file, which Ctrl-C could leave behind.
	return excelize.OpenReader(whole(s.original), excelize.Options{UnzipSizeLimit: limit, UnzipXMLSizeLimit: limit})
}

func (s *Source) readWorkbook(ctx context.Context, wanted string) (err error) {
	defer guard(&err)
	s.Format = Workbook
	book, err := s.openWorkbook()
	if err != nil {
		return err
	}
	defer book.Close()
	sheets := book.GetSheetList()
	if wanted != "" {
		i := slices.IndexFunc(sheets, func(name string) bool { return strings.EqualFold(name, wanted) })
		if number, err := strconv.Atoi(wanted); i < 0 && err == nil && number <= len(sheets) {
			i = number - 1
		}
		if i < 0 {
			return fmt.Errorf("it has no sheet %q, only %s", wanted, strings.Join(sheets, ", "))
		}
		s.Sheet = sheets[i]
	} else if s.Sheet = firstWithData(book, sheets); len(sheets) > 1 {
		s.Notes = append(s.Notes, fmt.Sprintf("sheet %s is read, of %s (--sheet picks another)", s.Sheet, strings.Join(sheets, ", ")))
	}
	s.Uncomputed = uncomputed(sheetXML(book, s.Sheet))
	width, rows := 0, 0
	err = s.setText(func(w io.Writer) (err error) {
		width, rows, err = copySheet(ctx, w, book, s.Sheet, unpackLimit(s.original.Size()))
		return err
	})
	if err != nil {
		return err
	}
	if int64(width)*int64(rows) > unpackLimit(s.original.Size()) {
		return errTooLarge
	}
	return s.padRows(width)
}

// firstWithData passes over hidden sheets and those with only a few notes.
func firstWithData(book *excelize.File, sheets []string) string {
	const enough = 20
	best, most := "", -1
	for _, sheet := range sheets {
		rows, err := book.Rows(sheet)
		if visible, _ := book.GetSheetVisible(sheet); err != nil || !visible || len(sheets) == 1 {
			continue
		}
		numbers := 0
		for i := 0; i < 200 && numbers < enough && rows.Next(); i++ {
			cells, _ := rows.Columns(excelize.Options{RawCellValue: true}) // reading the sheet reports faults
			for _, text := range cells {
				if _, ok := cell.ParseNumber([]byte(text), '.'); ok {
					numbers++
				}
			}
		}
		if numbers >= enough {
			return sheet
		}
		if numbers > most {
			best, most = sheet, numbers
		}
	}
	if best == "" && len(sheets) > 0 {
		return sheets[0]
	}
	return best
}

// styledRows is how many rows are also read as they are shown. That is slow, but
// the only way that the library's row reader tells dates and truth values from numbers.
const styledRows = 200

func copySheet(ctx context.Context, w io.Writer, book *excelize.File, sheet string, limit int64) (width, filled int, err error) {
	raw, err := book.Rows(sheet)
	if err != nil {
		return 0, 0, err
	}
	shown, err := book.Rows(sheet)
	if err != nil {
		return 0, 0, err
	}
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return 0, 0, err
	}
	from1904 := properties.Date1904 != nil && *properties.Date1904
	out, types := batch{w: w}, map[int]Type{}
	var text []byte
	read := 0
	for ; raw.Next() && ctx.Err() == nil; read++ {
		cells, err := raw.Columns(excelize.Options{RawCellValue: true})
		var styled []string
		if err == nil && filled < styledRows && shown.Next() {
			styled, err = shown.Columns()
		}
		if err != nil {
			return 0, 0, err
		}
		start := len(out.text)
		for j, value := range cells {
			text = append(text[:0], value...)
			if n, ok := cell.ParseBare(text, '.'); ok {
				if j < len(styled) {
					types[j] = shownType(value, styled[j])
				}
				text = spellNumber(text, n, types[j], from1904)
			}
			if j > 0 {
				out.text = append(out.text, ',')
			}
			out.text = delim.CSV.AppendCell(out.text, text)
		}
		if len(cells) > 0 {
			width, filled = max(width, len(cells)), filled+1
		}
		if limit -= int64(len(out.text) - start); limit < 0 {
			return 0, 0, errTooLarge
		}
		out.text = append(out.text, '\n')
		if err := out.flushIfFull(); err != nil {
			return 0, 0, err
		}
	}
	if last := lastRow(sheetXML(book, sheet)); read < last && ctx.Err() == nil {
		return 0, 0, fmt.Errorf("sheet %s is damaged near row %d of %d", sheet, read, last)
	}
	return width, filled, errors.Join(ctx.Err(), raw.Error(), out.Close())
}

func shownType(raw, shown string) Type {
	if shown == "TRUE" || shown == "FALSE" {
		return Bool
	}
	if _, ok := cell.ParseNumber([]byte(shown), '.'); ok || raw == shown {
		return Number
	}
	for _, text := range []string{shown, "1 " + shown, shown + " 2000", shown + "/2000"} { // formats may leave out the day or the year
		for _, monthFirst := range []bool{false, true} {
			if _, ok := stamp.Parse([]byte(text), monthFirst); ok {
				return Time
			}
		}
	}
	if strings.Count(shown, ":") > 0 && strings.Trim(shown, "0123456789:.") == "" || strings.Contains(shown, "年") {
		return Time
	}
	return Number
}

// spellNumber replaces the text of a numeric cell with what it stands for.
func spellNumber(text []byte, n cell.Number, kind Type, from1904 bool) []byte {
	switch {
	case kind == Bool && (n.Value == 0 || n.Value == 1):
		return append(text[:0], [...]string{"FALSE", "TRUE"}[int(n.Value)]...)
	case kind == Time && n.Value >= 0 && n.Value < 400: // a time of day, or a duration
		return appendHours(text[:0], time.Duration(n.Value*float64(24*time.Hour)).Round(time.Millisecond))
	case kind == Time:
		if from1904 {
			n.Value += 1462
		}
		if wall, ok := stamp.Excel.Parse(strconv.AppendFloat(nil, n.Value, 'f', 12, 64), '.'); ok {
			return stamp.AppendISO(text[:0], wall)
		}
	case n.Digits > 15 && n.Decimals > 0 || n.Traits&cell.Scientific != 0 && bytes.ContainsAny(text, ".+-"):
		return cell.AppendShortest(text[:0], n.Value) // Excel stores 14.96 as 14.960000000000001
	}
	return text
}

func appendHours(dst []byte, d time.Duration) []byte {
	dst = fmt.Appendf(dst, "%02d", d/time.Hour)
	return time.Unix(0, int64(d%time.Hour)).UTC().AppendFormat(dst, ":04:05.999999999")
}

// padRows gives every row with content the same number of cells.
func (s *Source) padRows(width int) error {
	chunker := delim.Chunker{Text: s.Text, End: s.Text.Size(), Dialect: delim.CSV}
	commas := bytes.Repeat([]byte{','}, width)
	return s.setText(func(w io.Writer) error {
		out := batch{w: w}
		var records delim.Records
		for {
			text, err := chunker.Next(records.Text)
			if err != nil || len(text) == 0 {
				return errors.Join(err, out.Close())
			}
			for records.Reset(text, delim.CSV); records.Scan(); {
				if records.Split(); records.End > records.Start {
					out.text = append(append(out.text, records.Record()...), commas[:width-len(records.Cells)]...)
				}
				out.text = append(out.text, '\n')
				if err := out.flushIfFull(); err != nil {
					return err
				}
			}
		}
	})
}
