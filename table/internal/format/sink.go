package format

import (
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/noether/noether/table/internal/delim"
)

// A Type is what a cell or a column holds.
type Type uint8

// The types.
const (
	Empty Type = iota
	Text
	Number
	Integer
	Bool
	Time      // on a wall clock
	ZonedTime // with an offset from UTC
)

// A Cell is a value on its way into a file.
type Cell struct {
	Column int
	Type   Type
	Text   []byte  // for every type; numbers have a decimal point and no separators
	Value  float64 // of a Number, Integer or Bool
	Unix   int64   // of a Time or ZonedTime, in nanoseconds
}

// A Schema describes the columns to be written.
type Schema struct {
	Rows  int
	Names []string
	Types []Type
	// Head holds the rows above the data, for the formats that can keep titles
	// and units. Row NameRow has the names, unless it is -1.
	Head    [][]string
	NameRow int
}

// A Sink takes the rows of a table.
type Sink interface {
	// Row writes cells, which are in column order and valid only during the
	// call. A sink from [Target.Patch] changes the source's row at that record
	// and keeps the cells that are not given.
	Row(record int, cells []Cell) error
	// Close completes the file.
	Close() error
}

// A Target is a file to be written.
type Target struct {
	Format  Format
	Dialect delim.Dialect // of delimited text
	// Own tells that the format, and the dialect of text, are the source's.
	Own bool

	source  *Source
	packed  bool
	w       io.Writer
	closers []io.Closer
}

// NewTarget picks the format that the extension of path names, or else that of
// source, whose text has the given dialect. Source may be nil.
func NewTarget(path string, source *Source, dialect delim.Dialect) (*Target, error) {
	name, packed := extension(path)
	t := &Target{Format: Delimited, Dialect: delim.CSV, source: source, packed: packed}
	text := source != nil && source.Format == Delimited
	if text {
		t.Dialect = dialect
	}
	switch {
	case source != nil && (name == "" || name == source.extension):
		t.Format = source.Format
	case name == ".csv":
		if t.Dialect.Delimiter == '\t' || t.Dialect.Delimiter == delim.Blanks {
			t.Dialect.Delimiter = ','
		}
	case name == ".tsv" || name == ".tab":
		t.Dialect.Delimiter = '\t'
	case name == ".jsonl" || name == ".ndjson" || name == ".json":
		t.Format = JSONLines
	case name == ".xlsx":
		t.Format = Workbook
	case name == ".parquet" || name == ".pq":
		t.Format = Parquet
	case name != "" && name != ".txt" && name != ".dat" && name != ".log" && name != ".out":
		return nil, fmt.Errorf("cannot write a table as %s; use .csv, .tsv, .txt, .jsonl, .xlsx or .parquet", name)
	}
	t.Own = source != nil && t.Format == source.Format && (!text || t.Dialect == dialect)
	return t, nil
}

// Start directs the target's bytes to w, packed and encoded as they should be.
func (t *Target) Start(w io.Writer) (err error) {
	if t.packed {
		packer := gzip.NewWriter(w)
		w, t.closers = packer, append(t.closers, packer)
	}
	if t.Format == Delimited && t.source != nil && t.source.Format == Delimited {
		if t.source.encoding != nil {
			encoder := transform.NewWriter(w, encoding.ReplaceUnsupported(t.source.encoding.NewEncoder()))
			w, t.closers = encoder, append([]io.Closer{encoder}, t.closers...)
		}
		if t.source.marked {
			_, err = io.WriteString(w, "\ufeff")
		}
	}
	t.w = w
	return err
}

// Write passes finished text on.
func (t *Target) Write(p []byte) (int, error) { return t.w.Write(p) }

// Close ends what Start began.
func (t *Target) Close() error {
	var err error
	for _, closer := range t.closers {
		err = errors.Join(err, closer.Close())
	}
	return err
}

// CanPatch tells whether [Target.Patch] may be called.
func (t *Target) CanPatch() bool { return t.Own && t.Format != Delimited && t.source.original != nil }

// Patch returns a sink that copies the source with some cells changed. The
// schema's columns from kept on are new.
func (t *Target) Patch(schema Schema, kept int) (Sink, error) {
	switch t.Format {
	case Workbook:
		return patchWorkbook(t, t.source, schema, kept)
	case Parquet:
		return patchParquet(t, t.source, schema, kept)
	default:
		return patchJSONLines(t, t.source, schema), nil
	}
}

// Create returns a sink for a new file.
func (t *Target) Create(schema Schema) (Sink, error) {
	switch t.Format {
	case Workbook:
		sheet := ""
		if t.source != nil {
			sheet = t.source.Sheet
		}
		return createWorkbook(t, schema, sheet)
	case Parquet:
		return createParquet(t, schema), nil
	case JSONLines:
		return createJSONLines(t, schema), nil
	default:
		return createDelimited(t, t.Dialect, schema), nil
	}
}

// A batch gathers small writes.
type batch struct {
	w    io.Writer
	text []byte
}

func (b *batch) flushIfFull() error {
	if len(b.text) < 64<<10 {
		return nil
	}
	return b.Close()
}

// Close writes what has been gathered.
func (b *batch) Close() error {
	_, err := b.w.Write(b.text)
	b.text = b.text[:0]
	return err
}

type delimitedSink struct {
	batch
	dialect delim.Dialect
}

func createDelimited(w io.Writer, dialect delim.Dialect, schema Schema) Sink {
	s := &delimitedSink{batch{w: w}, dialect}
	for _, row := range schema.Head {
		s.append(textCells(row))
	}
	return s
}

func textCells(row []string) []Cell {
	cells := make([]Cell, len(row))
	for j, text := range row {
		cells[j] = Cell{Column: j, Type: Text, Text: []byte(text)}
	}
	return cells
}

func (s *delimitedSink) Row(_ int, cells []Cell) error {
	s.append(cells)
	return s.flushIfFull()
}

func (s *delimitedSink) append(cells []Cell) {
	for j, c := range cells {
		if j > 0 {
			s.text = append(s.text, s.dialect.Delimiter)
		}
		switch {
		case c.Type == Text:
			s.text = s.dialect.AppendText(s.text, c.Text)
		case len(c.Text) > 0:
			s.text = s.dialect.AppendCell(s.text, c.Text)
		case len(cells) == 1:
			s.text = append(s.text, `""`...) // an empty line would be no row
		default:
			s.text = s.dialect.AppendGap(s.text)
		}
	}
	s.text = append(s.text, s.dialect.LineEnd...)
}
