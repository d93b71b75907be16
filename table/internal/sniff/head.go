// Package sniff finds how delimited text is laid out: its punctuation, its
// header and units, and where its data begins.
package sniff

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/noether/noether/table/internal/cell"
	"github.com/noether/noether/table/internal/delim"
	"github.com/noether/noether/table/internal/stamp"
)

// NoHeader as [Options.Header] says that the first row is data.
const NoHeader = -1

// Options overrule what would be found.
type Options struct {
	Dialect delim.Dialect // either field may be zero
	Header  int           // the header's line, from 1
	Names   []string      // the columns of text that is nothing but data
}

// A Row is a record with its place.
type Row struct {
	Cells        []string
	Start, End   int64 // without the line end
	Record, Line int   // from 0
}

// A Head is what stands above the data, with a sample of the data.
type Head struct {
	Dialect          delim.Dialect
	Width            int
	Names, Units     []string // Width long; empty strings where there are none
	Above            []Row
	NameRow, UnitRow int // in Above, or -1
	Body             Row // the place of the first row of data
	Sample           []Row
}

const (
	headRecords = 400
	headBytes   = 4 << 20
	// Rows are also sampled at this many places further down.
	samplePlaces, rowsPerPlace = 8, 12
)

// Read examines the start of text.
func Read(text *io.SectionReader, opts Options) (Head, error) {
	h := Head{Dialect: opts.Dialect, NameRow: -1, UnitRow: -1}
	start, err := h.readStart(text)
	if err != nil {
		return h, err
	}
	if h.Dialect.Delimiter == 0 {
		h.Dialect.Delimiter = findDelimiter(start, h.Dialect.LineEnd)
	}
	rows := readRows(start, h.Dialect, headRecords+max(opts.Header, 0))
	if len(rows) > 0 && len(rows[0].Cells) > delim.MaxColumns {
		return h, fmt.Errorf("it has %d columns, and the limit is %d", len(rows[0].Cells), delim.MaxColumns)
	}
	if spaces := singleSpaces(start, rows); h.Dialect.Delimiter == delim.Blanks && spaces > 0 {
		h.Dialect.Spaces = spaces
		rows = readRows(start, h.Dialect, len(rows))
	}
	first := 0
	if opts.Names != nil {
		h.Names, h.Width = slices.Clone(opts.Names), len(opts.Names)
	} else if first, err = h.findHeader(rows, opts.Header); err != nil {
		return h, err
	}
	if h.Width > delim.MaxColumns {
		return h, fmt.Errorf("it has %d columns, and the limit is %d", h.Width, delim.MaxColumns)
	}
	if h.Width == 0 && h.NameRow >= 0 {
		return h, fmt.Errorf("line %d is empty, and cannot be the header", rows[h.NameRow].Line+1)
	}
	if first >= len(rows) || h.Width == 0 {
		return h, errors.New("it has no rows of data")
	}
	h.Names = append(h.Names, make([]string, max(0, h.Width-len(h.Names)))...)[:h.Width]
	h.Units = append(h.Units, make([]string, max(0, h.Width-len(h.Units)))...)[:h.Width]
	h.Above, h.Body = rows[:first], rows[first]
	for _, row := range rows[first:] {
		if filled(row.Cells) > 0 && !isComment(row.Cells) && (h.NameRow < 0 || !slices.Equal(row.Cells, rows[h.NameRow].Cells)) {
			h.Sample = append(h.Sample, row)
		}
	}
	h.sampleFurther(text, rows[len(rows)-1].End)
	return h, nil
}

// readStart returns whole records from the start of text, and finds the line end.
func (h *Head) readStart(text *io.SectionReader) ([]byte, error) {
	for size := int64(64 << 10); ; size *= 4 {
		start := make([]byte, min(size, text.Size()))
		if len(start) == 0 {
			return nil, errors.New("it is empty")
		}
		if n, err := text.ReadAt(start, 0); n < len(start) {
			return nil, err
		}
		feeds, pairs := bytes.Count(start, []byte("\n")), bytes.Count(start, []byte("\r\n"))
		lineEnd := "\n"
		if returns := bytes.Count(start, []byte("\r")) - pairs; returns > 2*feeds {
			lineEnd = "\r"
		} else if pairs > feeds/2 {
			lineEnd = "\r\n"
		}
		last := []byte(lineEnd[len(lineEnd)-1:])
		lines := bytes.Count(start, last)
		if size < text.Size() {
			if lines == 0 && size >= delim.MaxRecord {
				return nil, fmt.Errorf("line 1: %w", delim.ErrLongRecord)
			}
			if lines < 3 && size <= delim.MaxRecord || size < headBytes && lines < headRecords/4 {
				continue
			}
			start = start[:bytes.LastIndex(start, last)+1]
		}
		if h.Dialect.LineEnd == "" {
			h.Dialect.LineEnd = lineEnd
		}
		return start, nil
	}
}

func readRows(text []byte, dialect delim.Dialect, most int) []Row {
	var rows []Row
	var records delim.Records
	for records.Reset(text, dialect); len(rows) < most && records.Scan(); {
		records.Split()
		records.Cells = records.Cells[:min(len(records.Cells), 10*delim.MaxColumns)]
		cells := records.Strings()
		if dialect.Delimiter == delim.Blanks && len(cells) > 1 && cells[0] == "#" {
			cells = append([]string{"# " + cells[1]}, cells[2:]...)
		}
		rows = append(rows, Row{cells, int64(records.Start), int64(records.End), records.Index, records.Line})
	}
	return rows
}

// sampleFurther adds rows from the rest of the text. Their lines are not known.
func (h *Head) sampleFurther(text *io.SectionReader, from int64) {
	span := max(1, from/int64(len(h.Above)+len(h.Sample)+1)) * (rowsPerPlace + 2)
	if text.Size()-from < 4 {
		return
	}
	piece := make([]byte, span)
	for place := int64(1); place <= samplePlaces; place++ {
		n, _ := text.ReadAt(piece, max(from, from+(text.Size()-from)*place/samplePlaces-span)) // the full read reports faults
		rows := readRows(piece[:n], h.Dialect, rowsPerPlace+2)
		for _, row := range rows[min(1, len(rows)):max(len(rows)-1, min(1, len(rows)))] {
			if len(row.Cells) >= len(h.Body.Cells) && filled(row.Cells) > 0 && !isComment(row.Cells) {
				h.Sample = append(h.Sample, Row{Cells: row.Cells, Record: -1, Line: -1})
			}
		}
	}
}

// A class is what a cell looks like before its column is known.
type class uint8

const (
	blank class = iota
	gap
	reading
	state // on or off
	moment
	word
)

func classify(text string) class {
	if text == "" {
		return blank
	}
	switch _, kind := cell.Parse([]byte(text), '.'); kind {
	case cell.Gap:
		return gap
	case cell.Switch:
		return state
	case cell.Text, cell.Compass:
	default:
		return reading
	}
	for _, monthFirst := range []bool{false, true} {
		if _, ok := stamp.Parse([]byte(text), monthFirst); ok {
			return moment
		}
	}
	if _, ok := stamp.ParseClock([]byte(text)); ok {
		return moment
	}
	if number, unit := SplitSuffix(text); number != "" && IsUnit(unit) {
		return reading
	}
	return word
}

func filled(cells []string) int {
	n := 0
	for _, text := range cells {
		if text != "" {
			n++
		}
	}
	return n
}

// isComment tells a comment from a row that starts with #N/A, #12 or a column named #.
func isComment(cells []string) bool {
	if len(cells) == 0 {
		return false
	}
	if rest, marked := strings.CutPrefix(cells[0], "#"); marked {
		return strings.HasPrefix(rest, " ") || classify(cells[0]) != gap && classify(rest) != reading && (rest != "" || filled(cells) == 1)
	}
	return strings.HasPrefix(cells[0], "//") || strings.HasPrefix(cells[0], "% ")
}

// usualWidth is the commonest number of cells, and the larger of two that are as common.
func usualWidth(rows []Row) int {
	counts, width := map[int]int{}, 0
	for _, row := range rows {
		n := len(row.Cells)
		if counts[n]++; counts[n] > counts[width] || counts[n] == counts[width] && n > width {
			width = n
		}
	}
	return width
}
