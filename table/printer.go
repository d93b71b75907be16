package table

import (
	"bytes"
	"math"
	"strconv"

	"github.com/noether/noether/table/internal/cell"
	"github.com/noether/noether/table/internal/delim"
	"github.com/noether/noether/table/internal/format"
	"github.com/noether/noether/table/internal/stamp"
)

// A printer turns chunks of a log, with their results, into output.
type printer struct {
	*Writer
	piece chunk
	at    cursor
	old   []float64 // the readings of the chunk

	text    []byte // the output, or the text of cells
	scratch []byte
	cells   []format.Cell
	rows    []printedRow
}

type printedRow struct{ record, end int }

func (p *printer) Take() (bool, error) {
	if p.next == p.end {
		return false, nil
	}
	p.piece = p.log.part.chunks[p.next]
	p.next++
	return true, nil
}

func (p *printer) Work() (err error) {
	part, width, stride := p.log.part, len(p.plan.sensors), p.plan.stride()
	if width > 0 {
		if p.old, err = p.log.loadSensors(p.old, &part.values, p.piece.row, p.piece.rows); err != nil {
			return err
		}
	}
	if err := p.at.open(part, p.piece); err != nil {
		return err
	}
	p.text, p.cells, p.rows = p.text[:0], p.cells[:0], p.rows[:0]
	copied := 0
	for p.at.scan() {
		if p.at.row < 0 {
			continue
		}
		old, results := p.old[(p.at.row-p.piece.row)*width:][:width], p.pending[(p.at.row-p.first)*stride:][:stride]
		if p.plan.method == splice {
			copied = p.spliceRow(copied, old, results)
		} else {
			p.typeRow(old, results)
		}
	}
	if p.plan.method == splice {
		p.text = append(p.text, p.at.Text[copied:]...)
	}
	return nil
}

func (p *printer) Commit() error {
	if p.sink == nil {
		_, err := p.target.Write(p.text)
		return err
	}
	start := 0
	for _, row := range p.rows {
		if err := p.sink.Row(row.record, p.cells[start:row.end]); err != nil {
			return err
		}
		start = row.end
	}
	return nil
}

// change returns the value to write in place of a sensor's old one, if any.
func (s *style) change(old, result float64) (float64, bool) {
	if result == old {
		return 0, false
	}
	x, ok := s.round(result)
	return x, ok && x != old
}

// holdsBound tells whether the sensor's reading in cell j is a limit such as
// <0.1, which no number may replace.
func (c *column) holdsBound(records *delim.Records, j int, reading float64) bool {
	if c.tally.bounds == 0 || math.IsNaN(reading) {
		return false
	}
	records.Split()
	_, found := cell.CutBound(records.Cell(j))
	return found
}

// spliceRow copies the text from copied on as far as the row's last change, and
// returns how far that is.
func (p *printer) spliceRow(copied int, old, results []float64) int {
	at, dialect := &p.at, p.log.part.head.Dialect
	split, cells := false, 0
	// reach copies up to cell j, making the cells that a short row lacks, and skips the cell.
	reach := func(j int, replace bool) {
		if !split {
			at.Split()
			split, cells = true, len(at.Cells)
		}
		if j < len(at.Cells) {
			span := at.Cells[j]
			if !replace {
				span.Start = span.End
			}
			if int(span.Start) >= copied {
				p.text, copied = append(p.text, at.Text[copied:span.Start]...), int(span.End)
			}
			return
		}
		p.text, copied = append(p.text, at.Text[copied:at.End]...), at.End
		for ; cells <= j; cells++ {
			if cells > 0 {
				p.text = append(p.text, dialect.Delimiter)
			}
			if cells < j || !replace {
				p.text = dialect.AppendGap(p.text)
			}
		}
	}
	for j, before := range old {
		if results[j] == before {
			continue
		}
		if x, ok := p.plan.sensors[j].change(before, results[j]); ok && !p.log.sensors[j].holdsBound(&at.Records, p.log.sensors[j].index, before) {
			reach(p.log.sensors[j].index, true)
			p.spliceValue(&p.plan.sensors[j], x, dialect)
		}
	}
	for k := range p.plan.added {
		if k == 0 {
			reach(len(p.plan.kept)-1, false)
		}
		p.text = append(p.text, dialect.Delimiter)
		if x, ok := p.plan.added[k].round(results[len(old)+k]); ok {
			p.spliceValue(&p.plan.added[k], x, dialect)
		} else {
			p.text = dialect.AppendGap(p.text)
		}
	}
	return copied
}

func (p *printer) spliceValue(s *style, x float64, dialect delim.Dialect) {
	switch {
	case s.labels != nil:
		p.scratch = s.append(p.scratch[:0], x)
		p.text = dialect.AppendText(p.text, p.scratch)
	case s.Mark == dialect.Delimiter || s.Suffix != "":
		p.scratch = s.append(p.scratch[:0], x)
		p.text = dialect.AppendCell(p.text, p.scratch)
	default:
		p.text = s.append(p.text, x)
	}
}

// spliceHead copies what stands above the data, with the added columns' names.
func (w *Writer) spliceHead() error {
	head, kept := &w.log.part.head, len(w.plan.kept)
	text := make([]byte, head.Body.Start)
	if n, err := w.log.part.source.Text.ReadAt(text, 0); n < len(text) {
		return err
	}
	var out []byte
	var records delim.Records
	copied := 0
	for records.Reset(text, head.Dialect); records.Scan() && len(w.plan.added) > 0; {
		if records.Index != head.NameRow && records.Index != head.UnitRow {
			continue
		}
		records.Split()
		end := records.End
		if len(records.Cells) > kept && len(bytes.TrimSpace(records.Cell(kept))) == 0 {
			end = int(records.Cells[kept-1].End)
		}
		out, copied = append(out, text[copied:end]...), end
		for _, name := range w.plan.schema.Names[kept:] {
			if records.Index == head.UnitRow {
				name = ""
			}
			out = head.Dialect.AppendText(append(out, head.Dialect.Delimiter), []byte(name))
		}
	}
	_, err := w.target.Write(append(out, text[copied:]...))
	return err
}

// typeRow makes the cells of a row: all for a new file, the changed ones for a patch.
func (p *printer) typeRow(old, results []float64) {
	plan, column := &p.plan, 0
	if plan.method == create {
		p.at.Split()
	}
	if plan.numbered {
		p.addValue(column, &style{kind: format.Integer}, float64(p.at.row+1))
		column++
	}
	for _, c := range plan.kept {
		changed := false
		if j := plan.sensorAt[c.index]; j >= 0 {
			if x, ok := plan.sensors[j].change(old[j], results[j]); ok && !c.holdsBound(&p.at.Records, c.index, old[j]) {
				p.addValue(column, &plan.sensors[j], x)
				changed = true
			}
		}
		if !changed && plan.method == create {
			p.cells = append(p.cells, p.keepCell(column, c))
		}
		column++
	}
	for k := range plan.added {
		if x, ok := plan.added[k].round(results[len(old)+k]); ok {
			p.addValue(column+k, &plan.added[k], x)
		} else {
			p.cells = append(p.cells, format.Cell{Column: column + k})
		}
	}
	p.rows = append(p.rows, printedRow{p.piece.record + p.at.Index, len(p.cells)})
}

func (p *printer) addValue(column int, s *style, x float64) {
	start := len(p.text)
	if p.text = s.append(p.text, x); s.kind == format.Bool {
		x = math.Round(min(max(x, 0), 1))
	}
	p.cells = append(p.cells, format.Cell{Column: column, Type: s.kind, Text: p.text[start:], Value: x})
}

// keepCell gives a cell of the source the type of its column, if it fits.
func (p *printer) keepCell(column int, c *column) format.Cell {
	kept := format.Cell{Column: column, Type: p.plan.schema.Types[column], Text: p.at.Cell(c.index)}
	text := bytes.TrimSpace(kept.Text)
	fits := true
	switch kept.Type {
	case format.Number, format.Integer, format.Bool:
		n, ok := cell.ParseBare(text, '.')
		if !ok || c.reading.mark != '.' {
			var kind cell.Kind
			n, kind = c.reading.parse(text, &userGaps{})
			if fits = kind == c.reading.kind && n.Traits&cell.Bound == 0; fits && kind == cell.Numeric {
				start := len(p.text)
				p.text = cell.AppendShortest(p.text, n.Value)
				if _, err := strconv.ParseInt(string(text), 10, 64); err != nil {
					text = p.text[start:]
				}
			}
		}
		kept.Text, kept.Value = text, n.Value
	case format.Time, format.ZonedTime:
		var when stamp.Stamp
		when, fits = stamp.Parse(text, p.log.part.clock.monthFirst)
		kept.Text, kept.Unix = text, when.Unix()
	}
	if !fits || len(text) == 0 {
		if _, kind := cell.ParseWord(text); kind == cell.Gap {
			kept.Type = format.Empty
		} else {
			kept.Type = format.Text
		}
	}
	return kept
}
