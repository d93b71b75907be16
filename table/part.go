package table

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/noether/noether/table/internal/delim"
	"github.com/noether/noether/table/internal/format"
	"github.com/noether/noether/table/internal/sniff"
	"github.com/noether/noether/table/internal/spool"
)

// A part is one file, parsed once. Its rows are in the file's order.
type part struct {
	source  *format.Source
	file    int // its place among the files
	opts    *Options
	head    sniff.Head
	columns []*column
	clock   clock
	missing userGaps
	doubt   *spot // a number whose decimal mark nothing settles
	notes   []string

	rows       int
	lastFilled int // the last column that is not empty
	chunks     []chunk
	stored     []*column   // the columns that have a place in values
	values     spool.Spool // row after row
	times      spool.Spool // one for each row, if there is a clock
	census     census

	long        *longForm
	plain       bool // it is no log, and may have rows of any kind
	newestFirst bool
	composed    bool // its text was made from other parts
	inserted    int  // rows of it that none of those has
}

// A chunk is a piece of the text, cut between records.
type chunk struct {
	offset       int64
	size         int
	row, rows    int   // its first row, and how many it has
	record, line int   // where it starts
	skipped      []int // its records that are not rows
}

// openPart reads the top of a file and names its columns.
func openPart(ctx context.Context, path string, file, files int, opts *Options) (*part, error) {
	source, err := format.Open(ctx, path, format.Options{Sheet: opts.Sheet, Encoding: opts.Encoding, Stdin: opts.Stdin, OneOfMany: files > 1})
	if err != nil {
		return nil, err
	}
	p := &part{source: source, file: file, opts: opts, notes: source.Notes, missing: parseUserGaps(opts.Missing)}
	p.values.Small = files > 1
	layout := sniff.Options{Dialect: delim.CSV, Header: opts.Header, Names: source.Names}
	if source.Format == format.Delimited {
		layout.Dialect = delim.Dialect{Delimiter: opts.Delimiter}
	}
	if p.head, err = sniff.Read(source.Text, layout); err != nil {
		err = p.errorf("%w", err)
	} else {
		err = p.nameColumns(forFile(opts.Names, file))
	}
	if err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *part) close() {
	p.source.Close()
	p.values.Close()
	p.times.Close()
}

func (p *part) nameColumns(given string) error {
	names := slices.Clone(p.head.Names)
	if row := p.head.NameRow; row > 0 && row < len(p.head.Above) {
		names = underHeadings(names, p.head.Above[row-1].Cells)
	}
	if given != "" {
		list := strings.Split(given, ",")
		if len(list) > len(names) || len(list) < len(names) && p.sampled(len(list)) != nil {
			return p.errorf("--names gives %s, but there are %s", count(len(list), "name"), count(len(names), "column"))
		}
		copy(names, list)
	}
	taken := make(map[string]bool, len(names))
	for j, name := range names {
		c := &column{index: j, unit: p.head.Units[j], named: name != "", slot: -1}
		if !utf8.ValidString(name) && !slices.Contains(p.notes, notUnicode) {
			p.notes = append(p.notes, notUnicode)
		}
		name = strings.Join(strings.Fields(strings.ToValidUTF8(name, "\ufffd")), " ")
		if name == "" {
			name = "column" + strconv.Itoa(j+1)
		}
		if c.name = name; taken[name] {
			for copies := 1; taken[c.name]; copies = max(copies+1, j-20) {
				c.name = name + "." + strconv.Itoa(copies)
			}
			p.notef("column %d is also named %s, and goes by %s", j+1, name, c.name)
		}
		if c.unit = strings.ToValidUTF8(c.unit, "\ufffd"); c.unit == "" {
			c.unit = sniff.UnitInName(name)
		}
		taken[c.name] = true
		p.columns = append(p.columns, c)
	}
	return nil
}

const notUnicode = "the header is not in UTF-8; --encoding windows-1252 (or another) reads its special letters"

// sampled returns the cells of column j in the sample that are not empty.
func (p *part) sampled(j int) []string {
	var cells []string
	for _, row := range p.head.Sample {
		if j < len(row.Cells) && row.Cells[j] != "" {
			cells = append(cells, row.Cells[j])
		}
	}
	return cells
}

// forgetSample frees the memory of all but the first example of each column.
func (p *part) forgetSample() {
	p.head.Sample, p.head.Above = nil, slices.Clone(p.head.Above)
	for _, c := range p.columns {
		c.examples = slices.Clone(c.examples[:min(len(c.examples), 1)])
	}
}

// lookup finds a column by its name or number, or returns nil.
func (p *part) lookup(name string) *column {
	name = strings.TrimSpace(name)
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		if j := slices.IndexFunc(p.columns, func(c *column) bool { return same(c.name, name) }); j >= 0 {
			return p.columns[j]
		}
	}
	if j, err := strconv.Atoi(name); err == nil && j >= 1 && j <= len(p.columns) {
		return p.columns[j-1]
	}
	return nil
}

// find is lookup for a column that a flag names.
func (p *part) find(flag, name string) (*column, error) {
	if c := p.lookup(name); c != nil {
		return c, nil
	}
	return nil, p.errorf("%s names %q, but the columns are %s", flag, name, listNames(p.columns))
}

func listNames(columns []*column) string {
	const most = 12
	var names []string
	for _, c := range columns[:min(len(columns), most)] {
		names = append(names, c.name)
	}
	if len(columns) > most {
		names = append(names, fmt.Sprintf("and %d more", len(columns)-most))
	}
	return strings.Join(names, ", ")
}

func (p *part) errorf(message string, args ...any) error {
	return fmt.Errorf("%s: %w", p.source.Name, fmt.Errorf(message, args...))
}

func (p *part) notef(message string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(message, args...))
}

// A spot is a cell that a message quotes.
type spot struct {
	line, record, column int
	text                 string
}

func (p *part) place(at spot) string { return p.source.Place(at.line, at.record) }

// errorAt names the file, line and column.
func (p *part) errorAt(at spot, message string, args ...any) error {
	where := fmt.Sprintf("%s, column %d", p.place(at), at.column+1)
	if at.column < len(p.columns) && p.columns[at.column].named {
		where += " (" + p.columns[at.column].name + ")"
	}
	return fmt.Errorf("%s, %s: %w", p.source.Name, where, fmt.Errorf(message, args...))
}

// A cursor walks through the records of a chunk again.
type cursor struct {
	delim.Records
	row     int // of the current record, or -1 if it is not a row
	next    int
	end     int
	skipped []int
}

func (c *cursor) open(p *part, piece chunk) error {
	text := slices.Grow(c.Text[:0], piece.size)[:piece.size]
	if n, err := p.source.Text.ReadAt(text, piece.offset); n < len(text) {
		return p.errorf("cannot read it again: %w", err)
	}
	c.Reset(text, p.head.Dialect)
	c.next, c.end, c.skipped = piece.row, piece.row+piece.rows, piece.skipped
	return nil
}

func (c *cursor) scan() bool {
	if !c.Scan() {
		return false
	}
	if c.row = -1; len(c.skipped) > 0 && c.skipped[0] == c.Index {
		c.skipped = c.skipped[1:]
	} else if c.next < c.end {
		c.row = c.next
		c.next++
	}
	return true
}

// eachRow visits the rows in order, split into cells.
func (p *part) eachRow(ctx context.Context, visit func(*cursor, chunk) error) error {
	return p.eachUnsplitRow(ctx, func(c *cursor, piece chunk) error {
		c.Split()
		return visit(c, piece)
	})
}

func (p *part) eachUnsplitRow(ctx context.Context, visit func(*cursor, chunk) error) error {
	var c cursor
	for _, piece := range p.chunks {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := c.open(p, piece); err != nil {
			return err
		}
		for c.scan() {
			if c.row < 0 {
				continue
			}
			if err := visit(&c, piece); err != nil {
				return err
			}
		}
	}
	return nil
}

// chunkOf finds the chunk that holds a row.
func (p *part) chunkOf(row int) chunk {
	return p.chunks[sort.Search(len(p.chunks), func(i int) bool { return p.chunks[i].row+p.chunks[i].rows > row })]
}

// isRow tells whether a record is one of the rows.
func (p *part) isRow(record int) bool {
	i := sort.Search(len(p.chunks), func(i int) bool { return p.chunks[i].record > record }) - 1
	if i < 0 {
		return false
	}
	index := record - p.chunks[i].record
	before, skipped := slices.BinarySearch(p.chunks[i].skipped, index)
	return !skipped && index-before < p.chunks[i].rows
}

// usedWidth leaves out the empty columns at the right edge.
func (p *part) usedWidth() int {
	width := len(p.columns)
	for width > 1 && p.columns[width-1].role == padding {
		width--
	}
	return width
}
