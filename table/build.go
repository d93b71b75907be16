package table

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"math"
	"slices"

	"github.com/noether/noether/table/internal/cell"
	"github.com/noether/noether/table/internal/delim"
	"github.com/noether/noether/table/internal/format"
	"github.com/noether/noether/table/internal/sniff"
	"github.com/noether/noether/table/internal/spool"
)

// A sample is a row of a stream.
type sample struct{ stream, index int32 }

// A builder writes the text of a composed table.
type builder struct {
	*composer
	dialect delim.Dialect
	mark    byte
	samples []sample // sorted by their row in the result
	starts  []int    // of each row in samples
	finder  *finder
	stamps  speller

	cells  [][]byte // the content of the row being made
	filled []*column
	line   []byte
}

// build writes the composed table and reads it as a part.
func (c *composer) build(ctx context.Context) (*part, error) {
	first := c.members[0]
	b := &builder{composer: c, dialect: first.head.Dialect, mark: first.columns[len(first.columns)-1].reading.mark}
	b.cells, b.filled = make([][]byte, len(c.columns)), make([]*column, len(c.columns))
	if sensors := first.withRole(sensor); len(sensors) > 0 {
		b.mark = sensors[0].reading.mark
	}
	b.sortSamples()
	var err error
	if b.finder, err = newFinder(ctx, c.members); err != nil {
		return nil, err
	}
	text, opts := new(spool.Spool), *c.opts
	opts.Decimal, opts.Progress = b.mark, nil
	p := &part{opts: &opts, columns: c.columns, clock: c.clock, missing: first.missing, rows: c.rows, composed: true}
	out := bufio.NewWriterSize(text, 64<<10)
	if p.head, err = b.writeHead(out); err == nil {
		p.inserted, err = b.writeRows(ctx, out)
	}
	err = cmp.Or(err, out.Flush())
	if p.source = first.source.Derive(c.name(), text); first.source.Names != nil {
		p.source.Names = p.head.Names
	}
	if err != nil {
		return p, err
	}
	if err := p.applyChoices(); err != nil {
		return p, err
	}
	p.decideReadings()
	if err := p.parseUntilSettled(ctx); err != nil {
		return p, err
	}
	p.census = census{shapes: first.census.shapes, unzoned: first.census.unzoned}
	for _, column := range p.withRole(undecided) {
		if column.role = p.judge(column); column.role != prose {
			column.role = sensor
		}
	}
	return p, nil
}

func (b *builder) sortSamples() {
	b.starts = make([]int, b.rows+2)
	for _, s := range b.streams {
		for _, row := range s.at {
			b.starts[row+2]++
		}
	}
	for row := range b.rows {
		b.starts[row+2] += b.starts[row+1]
	}
	b.samples = make([]sample, b.starts[b.rows+1])
	for k, s := range b.streams {
		for i, row := range s.at {
			b.samples[b.starts[row+1]] = sample{int32(k), int32(i)}
			b.starts[row+1]++
		}
	}
}

// writeHead keeps the first file's titles and header if the columns are its own.
func (b *builder) writeHead(w io.Writer) (sniff.Head, error) {
	first := b.members[0]
	head := sniff.Head{Dialect: b.dialect, Width: len(b.columns), UnitRow: -1}
	if slices.EqualFunc(b.columns, first.columns[:first.usedWidth()], func(a, b *column) bool { return a.name == b.name }) {
		head = first.head
		_, err := io.Copy(w, io.NewSectionReader(first.source.Text, 0, head.Body.Start))
		return head, err
	}
	var line []byte
	for j, c := range b.columns {
		if head.Names = append(head.Names, c.name); j > 0 {
			line = append(line, b.dialect.Delimiter)
		}
		line = b.dialect.AppendText(line, []byte(c.name))
	}
	line = append(line, b.dialect.LineEnd...)
	head.Above, head.Body = []sniff.Row{{Cells: head.Names}}, sniff.Row{Start: int64(len(line)), Record: 1, Line: 1}
	_, err := w.Write(line)
	return head, err
}

// writeRows returns the number of rows that no file has.
func (b *builder) writeRows(ctx context.Context, w io.Writer) (inserted int, err error) {
	first := b.members[0]
	backwards := first.newestFirst && first.long == nil
	if r := first.runs[0]; r.times != nil {
		records, err := b.finder.find(first.part, r.rows[0])
		if err != nil {
			return 0, err
		}
		b.stamps.follow(first.part, records, r.times[0])
	}
	written := 0
	for _, r := range b.runs {
		for k := range r.rows {
			i := k
			if backwards {
				i = len(r.rows) - 1 - k
			}
			samples := b.samples[b.starts[r.rows[i]]:b.starts[r.rows[i]+1]]
			if len(samples) == 0 {
				inserted++
			}
			if err := b.fillRow(r, i, samples); err != nil {
				return 0, err
			}
			if _, err := w.Write(b.spellRow(written)); err != nil || ctx.Err() != nil {
				return 0, cmp.Or(err, ctx.Err())
			}
			r.rows[i] = written
			written++
		}
	}
	return inserted, nil
}

// fillRow gives each cell the nearest sample that has a value for it.
func (b *builder) fillRow(r run, i int, samples []sample) error {
	for j := range b.cells {
		b.cells[j], b.filled[j] = b.cells[j][:0], nil
	}
	offBy := func(s sample) float64 { return math.Abs(float64(b.streams[s.stream].run.times[s.index] - r.times[i])) }
	if b.opts.Every > 0 && len(samples) > 1 {
		slices.SortStableFunc(samples, func(x, y sample) int { return cmp.Compare(offBy(x), offBy(y)) })
	}
	timed := r.times == nil
	for _, at := range samples {
		s := b.streams[at.stream]
		records, err := b.finder.find(s.part, s.run.rows[at.index])
		if err != nil {
			return err
		}
		if !timed && offBy(at) == 0 && s.clock.writesLike(&b.clock) {
			timed = true
			b.stamps.follow(s.part, records, r.times[i])
			for k, c := range b.clock.columns {
				b.cells[c.index] = append(b.cells[c.index], b.stamps.examples[k]...)
			}
		}
		for _, l := range s.links {
			b.fillCell(s, l, records)
		}
	}
	for k := 0; !timed && k < len(b.clock.columns); k++ {
		j := b.clock.columns[k].index
		b.cells[j] = b.stamps.append(b.cells[j], k, r.times[i])
	}
	if b.device != nil {
		b.cells[b.device.index] = append(b.cells[b.device.index], r.device...)
	}
	return nil
}

func (b *builder) fillCell(s *stream, l link, records *delim.Records) {
	j, text := l.to.index, bytes.TrimSpace(records.Cell(l.from.index))
	if l.from.gradedBad(records) {
		text = nil
	}
	if b.filled[j] != nil && (len(text) == 0 || len(b.cells[j]) > 0 && (l.from.role != sensor || !isGap(b.cells[j], b.mark))) {
		return
	}
	b.cells[j], b.filled[j] = b.cells[j][:0], l.from
	if s.long != nil && s.long.unit != nil && l.to.unit == "" {
		l.to.unit = string(bytes.ToValidUTF8(bytes.TrimSpace(records.Cell(s.long.unit.index)), nil))
	}
	foreign := s.source.Format != format.Delimited && b.members[0].source.Format == format.Delimited
	if l.from.reading.mark != b.mark || foreign {
		if n, ok := cell.ParseNumber(text, l.from.reading.mark); ok && l.from.reading.mark != b.mark && bytes.ContainsAny(text, ".,") {
			b.cells[j] = (&cell.Spelling{Mark: b.mark, Pad: int(max(n.Decimals, 0))}).Append(b.cells[j], n.Value)
			return
		} else if !ok && foreign {
			text = delim.Defuse(text)
		}
	}
	b.cells[j] = append(b.cells[j], text...)
}

func isGap(text []byte, mark byte) bool {
	n, _ := cell.Parse(text, mark)
	return math.IsNaN(n.Value) || isCommonMarker(n.Value)
}

// spellRow makes the line, and keeps examples of each column from all over the table.
func (b *builder) spellRow(row int) []byte {
	b.line = b.line[:0]
	for j, text := range b.cells {
		if j > 0 {
			b.line = append(b.line, b.dialect.Delimiter)
		}
		if len(text) == 0 {
			b.line = b.dialect.AppendGap(b.line)
			continue
		}
		b.line = b.dialect.AppendCell(b.line, text)
		if c := b.columns[j]; len(c.examples) < 50 || row%(b.rows/50+1) == 0 {
			c.examples = append(c.examples, string(text))
		}
	}
	b.line = append(b.line, b.dialect.LineEnd...)
	return b.line
}
