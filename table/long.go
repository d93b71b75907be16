package table

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"math"
	"slices"
	"sort"

	"github.com/noether/noether/table/internal/delim"
	"github.com/noether/noether/table/internal/format"
	"github.com/noether/noether/table/internal/spool"
)

// A longIndex remembers where the rows of a file in long form went in the wide
// table, so that the file can be written again in its own form.
type longIndex struct {
	file   *part
	cells  []wideCell // for each row of the file
	width  int
	listed []bool // for each cell of the wide table, whether the file has a row for it
	byTag  bool   // the file lists one sensor after another, not one time after another
}

type wideCell struct{ row, column int32 } // the row is -1 if there is none

func newLongIndex(c *composer) *longIndex {
	file := c.members[0].part
	x := &longIndex{file: file, cells: slices.Repeat([]wideCell{{row: -1}}, file.rows), width: len(c.columns), listed: make([]bool, c.rows*len(c.columns))}
	for _, s := range c.streams {
		for i, row := range s.run.rows {
			x.cells[row] = wideCell{int32(s.at[i]), int32(s.links[0].to.index)}
			x.listed[s.at[i]*x.width+s.links[0].to.index] = true
		}
	}
	changes := 0
	for i := 1; i < len(x.cells); i++ {
		if x.cells[i].column != x.cells[i-1].column {
			changes++
		}
	}
	x.byTag = len(c.streams) > 1 && changes < len(c.streams) && 2*changes < len(x.cells)
	return x
}

// A longWriter copies a file in long form with new values. A result that the
// file has no row for gets one, and an added column becomes a further tag.
type longWriter struct {
	*Writer
	*longIndex
	out                  *bufio.Writer
	results, olds, times *spool.Cache
	tags                 []string // of each result
	styles               []style
	described            [][]attribute
	lastOf               []int32 // for each wide row, the file's last row in it
	stamps               speller
	line, text           []byte
	err                  error
}

// writeLong writes all results, which are in w.held.
func (w *Writer) writeLong() error {
	if w.target.Own && w.target.Format == format.Delimited {
		return w.writeLongText(w.target)
	}
	// Other formats are made from the finished text.
	file, text := w.log.long.file, new(spool.Spool)
	defer text.Close()
	if err := w.writeLongText(text); err != nil {
		return err
	}
	p := &part{source: file.source.Derive(file.source.Name, text), opts: &Options{}, head: file.head, clock: file.clock}
	p.source.Names, p.source.Types = file.source.Names, file.source.Types
	defer p.close()
	for _, c := range file.columns {
		p.columns = append(p.columns, new(*c))
	}
	if err := p.parse(w.ctx); err != nil {
		return err
	}
	plain := &Log{part: p}
	copier, err := plain.startWriter(w.ctx, w.target, plain.planRewrite(w.target, Output{}))
	if err != nil {
		return err
	}
	copier.held, copier.pending = nil, make([]float64, p.rows) // it has no results to wait for
	return copier.finish()
}

func (w *Writer) writeLongText(to io.Writer) error {
	l := w.log
	lw := &longWriter{
		Writer: w, longIndex: l.long, out: bufio.NewWriterSize(to, 64<<10), lastOf: make([]int32, l.part.rows),
		results: spool.NewCache(w.held), olds: spool.NewCache(l.values), times: spool.NewCache(l.times),
		styles: slices.Concat(w.plan.sensors, w.plan.added),
	}
	for _, c := range l.sensors {
		lw.tags = append(lw.tags, c.name)
	}
	lw.tags = append(lw.tags, w.plan.schema.Names[len(w.plan.kept):]...)
	for row, at := range lw.cells {
		if at.row >= 0 {
			lw.lastOf[at.row] = int32(row)
		}
	}
	var err error
	if lw.described, err = lw.attributes(w.ctx); err != nil {
		return err
	}
	return lw.copy(w.ctx)
}

func (w *longWriter) copy(ctx context.Context) error {
	file := w.file
	_, w.err = io.Copy(w.out, io.NewSectionReader(file.source.Text, 0, file.head.Body.Start))
	var at cursor
	for _, piece := range file.chunks {
		if err := cmp.Or(w.err, ctx.Err(), at.open(file, piece)); err != nil {
			return err
		}
		for at.scan() {
			if at.row < 0 || w.cells[at.row].row < 0 {
				w.put(at.Text[at.Start:at.Next])
				continue
			}
			at.Split()
			w.copyRow(&at)
		}
	}
	return cmp.Or(w.err, w.out.Flush())
}

func (w *longWriter) put(text []byte) {
	if _, err := w.out.Write(text); w.err == nil {
		w.err = err
	}
}

func load[T spool.Word](w *longWriter, from *spool.Cache, index int) T {
	var word [1]T
	w.err = cmp.Or(w.err, spool.Load(word[:], from, index))
	return word[0]
}

// copyRow writes a row of the file, and the new rows that belong beside it.
func (w *longWriter) copyRow(at *cursor) {
	row, column := int(w.cells[at.row].row), int(w.cells[at.row].column)
	k, starts := w.plan.sensorAt[column], w.log.starts
	run := sort.SearchInts(starts, row+1) - 1
	first, end := starts[run], w.log.part.rows
	if run+1 < len(starts) {
		end = starts[run+1]
	}
	forwards, edge := 1, first
	if w.file.newestFirst {
		forwards, edge = -1, end-1
	}
	unlisted := func(r int) bool { return r >= first && r < end && !w.listed[r*w.width+column] }
	if w.byTag && k >= 0 && (at.row == 0 || int(w.cells[at.row-1].column) != column) {
		for r := edge; unlisted(r); r += forwards {
			w.insert(at, r, k)
		}
	}
	w.changeRow(at, row, k)
	for r := row + forwards; w.byTag && k >= 0 && unlisted(r); r += forwards {
		w.insert(at, r, k)
	}
	for k := 0; k < len(w.tags) && int(w.lastOf[row]) == at.row; k++ {
		if k >= len(w.log.sensors) || !w.byTag && !w.listed[row*w.width+w.log.sensors[k].index] {
			w.insert(at, row, k)
		}
	}
}

func (w *longWriter) changeRow(at *cursor, row, k int) {
	dialect, value := w.file.head.Dialect, w.file.long.value.index
	w.line = append(w.line[:0], at.Record()...)
	if k >= 0 {
		c := w.log.sensors[k]
		old := load[float64](w, w.olds, row*len(w.log.part.stored)+c.slot)
		if slices.Contains(c.markers, old) {
			old = math.NaN()
		}
		if x, ok := w.styles[k].change(old, load[float64](w, w.results, row*len(w.tags)+k)); ok && !c.holdsBound(&at.Records, value, old) {
			w.text, w.line = w.styles[k].append(w.text[:0], x), w.line[:0]
			for j := range max(len(at.Cells), value+1) {
				if j > 0 {
					w.line = append(w.line, dialect.Delimiter)
				}
				if j == value {
					w.line = dialect.AppendCell(w.line, w.text)
				} else {
					w.line = append(w.line, at.Raw(j)...)
				}
			}
		}
	}
	w.line = append(w.line, dialect.LineEnd...)
	w.put(w.line)
}

// insert writes result k of a wide row, if there is one, like the file's row at.
func (w *longWriter) insert(at *cursor, row, k int) {
	x, ok := w.styles[k].round(load[float64](w, w.results, row*len(w.tags)+k))
	if !ok {
		return
	}
	file, dialect := w.file, w.file.head.Dialect
	w.stamps.follow(file, &at.Records, load[int64](w, w.times, int(w.cells[at.row].row)))
	w.line = w.line[:0]
	for j, c := range file.columns {
		w.text = w.text[:0]
		switch place := slices.Index(file.clock.columns, c); {
		case place >= 0 && int(w.cells[at.row].row) != row:
			w.text = w.stamps.append(w.text, place, load[int64](w, w.times, row))
		case place >= 0 || c.role == device:
			w.text = append(w.text, at.Cell(j)...)
		case c == file.long.tag && k < len(w.log.sensors):
			w.text = append(w.text, w.tags[k]...)
		case c == file.long.tag:
			w.text = append(w.text, delim.Defuse([]byte(w.tags[k]))...)
		case c == file.long.value:
			w.text = w.styles[k].append(w.text, x)
		case c == file.long.unit && k < len(w.log.sensors):
			w.text = append(w.text, w.log.sensors[k].unit...)
		default:
			w.text = append(w.text, w.attribute(k, j)...)
		}
		if j > 0 {
			w.line = append(w.line, dialect.Delimiter)
		}
		w.line = dialect.AppendCell(w.line, w.text)
	}
	w.line = append(w.line, dialect.LineEnd...)
	w.put(w.line)
}
