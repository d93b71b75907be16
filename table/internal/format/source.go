// Package format is the boundary between files and tables. Every format is
// read as delimited text, so that what a column means is decided in one place,
// and is written from typed cells.
package format

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/noether/noether/table/internal/spool"
)

// A Format is a kind of file.
type Format string

// The formats.
const (
	Delimited Format = "delimited text"
	JSONLines Format = "JSON Lines"
	Workbook  Format = "xlsx"
	Parquet   Format = "Parquet"
)

// A packed file may always unpack to unpackFloor bytes, and beyond that to
// unpackRatio times its size. Logs shrink by a factor of 3 to 30.
const (
	unpackFloor = 256 << 20
	unpackRatio = 200
)

func unpackLimit(packed int64) int64 { return max(unpackFloor, unpackRatio*packed) }

var errTooLarge = errors.New("it unpacks to over 256 MB and over 200 times its size, which is the limit")

// Options choose what to read from a file.
type Options struct {
	Sheet     string
	Encoding  string
	Stdin     io.Reader
	OneOfMany bool // keep little of it in memory
}

// A Source is an open file, seen as delimited text in UTF-8.
type Source struct {
	Name   string // for messages
	Format Format
	Text   *io.SectionReader
	// Names and Types describe the columns if the format does. Text then has no
	// header, and a record for each of the file's rows or lines.
	Names []string
	Types []Type
	Sheet string
	Notes []string
	// Uncomputed are the formulas that have no stored value, and so no text.
	Uncomputed []Place

	extension string
	original  *io.SectionReader // unpacked, but not yet turned into delimited text
	encoding  encoding.Encoding // nil for UTF-8 without a byte-order mark
	marked    bool              // it has a byte-order mark
	file      *os.File
	spools    []*spool.Spool
	oneOfMany bool
}

// Open opens a file, or standard input for "-". The content decides the format.
func Open(ctx context.Context, path string, opts Options) (*Source, error) {
	s := &Source{Name: path, Format: Delimited, oneOfMany: opts.OneOfMany}
	s.extension, _ = extension(path)
	if path == "-" {
		s.Name = "standard input"
	}
	if err := s.open(ctx, path, opts); err != nil {
		s.Close()
		if cause, ok := err.(*fs.PathError); ok { //nolint:errorlint // only a bare one repeats the path
			err = cause.Err
		}
		return nil, fmt.Errorf("%s: %w", s.Name, err)
	}
	return s, nil
}

// extension returns what a name says of the format, and whether it ends in .gz.
func extension(path string) (string, bool) {
	name, packed := strings.CutSuffix(strings.ToLower(path), ".gz")
	return filepath.Ext(name), packed
}

func (s *Source) open(ctx context.Context, path string, opts Options) error {
	if err := s.load(ctx, path, opts.Stdin); err != nil {
		return err
	}
	if s.startsWith("\x1f\x8b") {
		if err := s.unpack(ctx); err != nil {
			return err
		}
	}
	s.original = s.Text
	switch {
	case s.startsWith("PK\x03\x04"):
		return s.readWorkbook(ctx, opts.Sheet)
	case s.startsWith("PAR1\x15") || s.startsWith("PAR1") && s.extension == ".parquet":
		return s.readParquet(ctx)
	case s.startsWith("\xd0\xcf\x11\xe0"):
		return errors.New("this is an old .xls workbook or one with a password; save it as .xlsx or CSV")
	}
	if err := s.decode(ctx, opts.Encoding); err != nil {
		return err
	}
	start := bytes.TrimSpace(s.start(512))
	switch {
	case bytes.HasPrefix(start, []byte("{")):
		return s.readJSONLines(ctx)
	case bytes.HasPrefix(start, []byte("[")) && (s.extension == ".json" || s.extension == ".jsonl"):
		return errors.New("this is a JSON array; a log in JSON has one object on each line")
	case s.extension == ".jsonl" && len(start) > 0:
		return s.readJSONLines(ctx)
	case bytes.Count(start, []byte{0}) > 1+len(start)/200:
		return errors.New("this is not a table in text, xlsx or Parquet (for UTF-16 without a byte-order mark, give --encoding utf-16le)")
	}
	return nil
}

func (s *Source) load(ctx context.Context, path string, stdin io.Reader) error {
	if path == "-" {
		if stdin == nil {
			stdin = os.Stdin
		}
		return s.replaceText(ctx, stdin)
	}
	var err error
	if s.file, err = os.Open(path); err != nil {
		return err
	}
	info, err := s.file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return s.replaceText(ctx, s.file)
	}
	s.Text = io.NewSectionReader(s.file, 0, info.Size())
	return nil
}

func (s *Source) start(n int) []byte {
	start := make([]byte, n)
	n, _ = s.Text.ReadAt(start, 0) // a fault shows again when the rest is read
	return start[:n]
}

func (s *Source) startsWith(magic string) bool { return string(s.start(len(magic))) == magic }

func whole(r *io.SectionReader) *io.SectionReader { return io.NewSectionReader(r, 0, r.Size()) }

func (s *Source) unpack(ctx context.Context) error {
	limit := unpackLimit(s.Text.Size())
	unpacked, err := gzip.NewReader(whole(s.Text))
	if err == nil {
		err = s.replaceText(ctx, io.LimitReader(unpacked, limit+1))
	}
	if err != nil {
		return fmt.Errorf("cannot unpack it: %w", err)
	}
	if s.Text.Size() > limit {
		return errTooLarge
	}
	return nil
}

func (s *Source) decode(ctx context.Context, name string) error {
	var mark string
	switch {
	case s.startsWith("\xef\xbb\xbf"):
		mark = "\xef\xbb\xbf"
	case s.startsWith("\xff\xfe"):
		mark, s.encoding = "\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case s.startsWith("\xfe\xff"):
		mark, s.encoding = "\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case name != "":
		var err error
		if s.encoding, err = htmlindex.Get(name); err != nil {
			return fmt.Errorf("--encoding %s is not known; try windows-1252, utf-16le or shift_jis", name)
		}
	}
	s.marked = mark != ""
	s.Text = io.NewSectionReader(s.Text, int64(len(mark)), s.Text.Size()-int64(len(mark)))
	if s.encoding == nil {
		return nil
	}
	return s.replaceText(ctx, transform.NewReader(whole(s.Text), s.encoding.NewDecoder()))
}

// Derive returns a source that is written like s but holds other text.
func (s *Source) Derive(name string, text *spool.Spool) *Source {
	return &Source{
		Name: name, Format: s.Format, Sheet: s.Sheet, Text: io.NewSectionReader(text, 0, text.Size()),
		extension: s.extension, encoding: s.encoding, marked: s.marked, spools: []*spool.Spool{text},
	}
}

// setText makes the text anew from what fill writes.
func (s *Source) setText(fill func(io.Writer) error) error {
	text := &spool.Spool{Small: s.oneOfMany}
	s.spools = append(s.spools, text)
	if err := fill(text); err != nil {
		return err
	}
	s.Text = io.NewSectionReader(text, 0, text.Size())
	return nil
}

func (s *Source) replaceText(ctx context.Context, from io.Reader) error {
	return s.setText(func(w io.Writer) error {
		for ctx.Err() == nil {
			if _, err := io.CopyN(w, from, 1<<20); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}

// Place names a line of the text as the file's user knows it.
func (s *Source) Place(line, record int) string {
	if s.Format == Delimited {
		return fmt.Sprintf("line %d", line+1)
	}
	if s.Format == JSONLines {
		return fmt.Sprintf("line %d", record+1)
	}
	return fmt.Sprintf("row %d", record+1)
}

// Close frees the file and its copies.
func (s *Source) Close() {
	if s.file != nil {
		_ = s.file.Close()
	}
	for _, text := range s.spools {
		text.Close()
	}
}
