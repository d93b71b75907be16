package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/noether/noether/table/internal/cell"
	"github.com/noether/noether/table/internal/delim"
	"github.com/noether/noether/table/internal/spool"
)

// A parser turns chunks of a part into numbers.
type parser struct {
	*pass
	records delim.Records
	piece   chunk
	broken  *fault

	values  []float64
	times   []int64
	tallies []tally
	census  census
}

// A fault is why a record cannot be read.
type fault struct {
	spot
	cause string
}

// A pass is what the parsers of one reading share.
type pass struct {
	*part
	chunker      delim.Chunker
	record, line int
	tallied      []*column
	labelled     bool // a row without any content is no row
}

// parse reads the whole text with the readings and the clock as they stand.
func (p *part) parse(ctx context.Context) error {
	p.values.Close()
	p.times.Close()
	p.rows, p.chunks, p.stored, p.census = 0, nil, nil, census{}
	body := p.head.Body
	shared := &pass{part: p, record: body.Record, line: body.Line, labelled: p.labelled()}
	shared.chunker = delim.Chunker{Text: p.source.Text, Offset: body.Start, End: p.source.Text.Size(), Dialect: p.head.Dialect}
	for _, c := range p.columns {
		if c.tally, c.slot = newTally(), -1; c.role != timing || p.clock.counted || p.clock.calendar {
			shared.tallied = append(shared.tallied, c)
		}
		if c.role == undecided || c.role == sensor {
			c.slot, p.stored = len(p.stored), append(p.stored, c)
		}
	}
	parsers := make([]*parser, delim.Workers(p.source.Text.Size()))
	for i := range parsers {
		parsers[i] = &parser{pass: shared, tallies: make([]tally, len(p.columns))}
	}
	err := delim.Run(ctx, parsers)
	if errors.Is(err, delim.ErrLongRecord) {
		return fmt.Errorf("%s, %s: %w", p.source.Name, p.source.Place(shared.line, shared.record), err)
	}
	p.dropEmptyTail(shared.tallied)
	return err
}

// labelled tells whether every real row has a time or a name.
func (p *part) labelled() bool {
	first := p.columns[0]
	return len(p.clock.columns) > 0 || len(p.columns) > 1 && len(first.examples) > 0 &&
		(isIDName(first.name) && !strings.EqualFold(first.name, "no") || !first.named && p.head.NameRow >= 0 || isProse(first))
}

func isProse(c *column) bool {
	return !slices.ContainsFunc(c.examples, func(text string) bool {
		_, kind := c.reading.parse([]byte(text), &userGaps{})
		return kind == c.reading.kind
	})
}

func (p *part) dropEmptyTail(tallied []*column) {
	p.rows -= p.census.emptyTail
	for _, c := range tallied {
		c.tally.kinds[cell.Gap] -= p.census.emptyTail
	}
	for i := len(p.chunks) - 1; i >= 0 && p.chunks[i].row+p.chunks[i].rows > p.rows; i-- {
		p.chunks[i].row = min(p.chunks[i].row, p.rows)
		p.chunks[i].rows = p.rows - p.chunks[i].row
	}
}

func (r *parser) Take() (bool, error) {
	r.piece = chunk{offset: r.chunker.Offset}
	text, err := r.chunker.Next(r.records.Text)
	r.records.Reset(text, r.head.Dialect)
	r.piece.size = len(text)
	return len(text) > 0, err
}

func (r *parser) Work() error {
	r.values, r.times, r.census, r.broken = r.values[:0], r.times[:0], census{}, nil
	for j := range r.tallies {
		r.tallies[j] = newTally()
	}
	for r.broken == nil && r.records.Scan() {
		r.records.Split()
		if !r.admit() {
			r.piece.skipped = append(r.piece.skipped, r.records.Index)
			continue
		}
		r.piece.rows++
		r.readCells()
	}
	return nil
}

func (r *parser) here(j int) *spot {
	text := bytes.TrimSpace(r.records.Cell(j))
	return &spot{r.records.Line, r.records.Index, j, strings.ToValidUTF8(string(text[:min(len(text), 60)]), "\ufffd")}
}

func (r *parser) readCells() {
	start := len(r.values)
	r.values = slices.Grow(r.values, len(r.stored))[:start+len(r.stored)]
	row, plain := r.values[start:], len(r.missing.numbers) == 0
	for _, c := range r.tallied {
		t, text := &r.tallies[c.index], r.records.Cell(c.index)
		if c.quality != nil && len(text) > 0 && c.gradedBad(&r.records) {
			t.gradedBad, text = t.gradedBad+1, nil
		}
		n, ok := cell.ParseBare(text, c.reading.mark)
		if ok && plain && c.reading.kind == cell.Numeric {
			t.add(n, cell.Numeric)
		} else {
			n.Value = r.readOddCell(c, t, text)
		}
		if c.slot >= 0 {
			row[c.slot] = n.Value
		}
	}
}

func (r *parser) readOddCell(c *column, t *tally, text []byte) float64 {
	if len(text) == 0 {
		t.kinds[cell.Gap]++
		return math.NaN()
	}
	n, kind := c.reading.parse(text, &r.missing)
	if kind == c.reading.kind {
		if t.add(n, kind); kind != cell.Numeric || n.Traits&(cell.Grouped|cell.OtherMark) != 0 {
			t.surprise(text)
		}
		if n.Traits&cell.Bound != 0 {
			t.bounds++
		}
		return n.Value
	}
	if t.kinds[kind]++; kind != cell.Gap && kind != cell.Infinite {
		if t.surprise(text); t.stray == nil {
			t.stray = r.here(c.index)
		}
	}
	return n.Value
}

func (r *parser) Commit() error {
	r.piece.row, r.piece.record, r.piece.line = r.rows, r.record, r.line
	if r.broken != nil {
		return r.errorAt(*earlier(nil, &r.broken.spot, r.piece), "%s", r.broken.cause)
	}
	r.record, r.line, r.rows = r.record+r.records.Index, r.line+r.records.Line, r.rows+r.piece.rows
	r.chunks = append(r.chunks, r.piece)
	for _, c := range r.tallied {
		c.tally.merge(&r.tallies[c.index], r.piece)
	}
	r.part.census.merge(&r.census, r.piece)
	if r.opts.Progress != nil {
		r.opts.Progress(float64(r.piece.offset+int64(r.piece.size)) / float64(r.source.Text.Size()))
	}
	return errors.Join(spool.Append(&r.part.values, r.values), spool.Append(&r.part.times, r.times))
}
