package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/noether/noether/table/internal/cell"
	"github.com/noether/noether/table/internal/delim"
	"github.com/noether/noether/table/internal/format"
	"github.com/noether/noether/table/internal/spool"
)

// Rounding is the direction in which a column's values are rounded.
type Rounding = cell.Rounding

// The directions of rounding. The ends of an interval round outwards.
const (
	Nearest = cell.Nearest
	Down    = cell.Down
	Up      = cell.Up
)

// A Column is one that a writer adds. NaN leaves its cell empty.
type Column struct {
	Name string
	// Like names a sensor of the log whose precision and decimal mark the column takes.
	Like string
	// Precision is the least that the column gets. Use Precision{Known: true} for a flag.
	Precision Precision
	Rounding  Rounding
	// Labels make it a column of text, in which the value k stands for Labels[k].
	Labels []string
}

// An Output describes what to write.
type Output struct {
	// Path is not opened. Its extension picks the format: .csv, .tsv, .txt,
	// .jsonl, .xlsx or .parquet, with .gz after it to pack the file. Without one,
	// the format is the log's own, and CSV for results.
	Path string
	// Added are columns to put after the log's own.
	Added []Column
	// Precisions holds, by name, the least precision of a sensor's new values. A
	// model supplies it, since a short or empty column does not show its own.
	Precisions map[string]Precision
	// Exactly makes those the precisions themselves, so that how a value is
	// rounded depends on no other row.
	Exactly bool
}

// precision is that of a sensor's new values.
func (o *Output) precision(c *column) Precision {
	given := o.Precisions[c.name]
	if o.Exactly && given.Known {
		return given
	}
	return c.precision().Finer(given)
}

// CheckPath tells whether a table can be written to a file of that name, so
// that a command can refuse before it starts to work.
func (l *Log) CheckPath(path string) error {
	_, err := format.NewTarget(path, l.part.source, l.part.head.Dialect)
	return err
}

// A Writer takes results in the order of [Log.Scan] and writes them in the
// order of the file. Nothing runs between its calls, so one that has failed can
// simply be dropped.
type Writer struct {
	ctx    context.Context
	log    *Log
	target *format.Target
	sink   format.Sink // nil if the text is copied with its changes
	plan   plan

	printers  []*printer   // nil for a log in long form
	held      *spool.Spool // all results, if they cannot be printed as they come
	pending   []float64    // results from row first on
	first     int
	taken     int // rows that the caller has passed
	next, end int // the chunks being printed
}

// NewWriter starts to write the log again. A cell whose value stays the same,
// and a gap that stays NaN, keep their spelling, as does all that is not a sensor.
func (l *Log) NewWriter(ctx context.Context, w io.Writer, out Output) (*Writer, error) {
	target, err := format.NewTarget(out.Path, l.part.source, l.part.head.Dialect)
	if err != nil {
		return nil, err
	}
	return l.newWriter(ctx, w, target, l.planRewrite(target, out))
}

// NewResultWriter starts a table with a row for each of the log's: its time or
// id, its device if it has one, and then the added columns. Pass nil as the
// values to [Writer.Write].
func (l *Log) NewResultWriter(ctx context.Context, w io.Writer, out Output) (*Writer, error) {
	target, err := format.NewTarget(out.Path, nil, delim.CSV)
	if err != nil {
		return nil, err
	}
	return l.newWriter(ctx, w, target, l.planResults(out))
}

func (l *Log) newWriter(ctx context.Context, to io.Writer, target *format.Target, plan plan) (*Writer, error) {
	names := slices.Sorted(slices.Values(plan.schema.Names))
	for i := 1; i < len(names); i++ {
		if names[i] == names[i-1] {
			return nil, l.part.errorf("cannot add the column %s, because there is one of that name", names[i])
		}
	}
	if err := target.Start(to); err != nil {
		return nil, err
	}
	if l.long != nil && len(plan.sensors) > 0 {
		return &Writer{ctx: ctx, log: l, target: target, plan: plan, held: new(spool.Spool)}, nil
	}
	return l.startWriter(ctx, target, plan)
}

func (l *Log) startWriter(ctx context.Context, target *format.Target, plan plan) (*Writer, error) {
	w := &Writer{ctx: ctx, log: l, target: target, plan: plan}
	var err error
	switch plan.method {
	case splice:
		err = w.spliceHead()
	case patch:
		w.sink, err = target.Patch(plan.schema, len(plan.kept))
	case create:
		w.sink, err = target.Create(plan.schema)
	}
	if err != nil {
		return nil, err
	}
	for range delim.Workers(l.part.source.Text.Size()) {
		w.printers = append(w.printers, &printer{Writer: w})
	}
	// A workbook is made in temporary files, so it waits until Close can see to them.
	if l.order != nil || target.Format == format.Workbook && plan.method == create {
		w.held = new(spool.Spool)
	}
	return w, nil
}

// batchValues is how many results are gathered before all cores print them.
const batchValues = 1 << 19

// Write takes the next rows, in blocks of any size. Values has the sensors of
// the layout and added has the added columns, both row after row. A NaN among
// the values leaves the cell as it was.
func (w *Writer) Write(values, added []float64) error {
	own, extra := len(w.plan.sensors), len(w.plan.added)
	rows := (len(values) + len(added)) / max(own+extra, 1)
	if len(values) != rows*own || len(added) != rows*extra || w.taken+rows > w.log.part.rows {
		return fmt.Errorf("%d values and %d added ones are not whole rows of the log", len(values), len(added))
	}
	w.taken += rows
	size := max(1, blockValues/max(own+extra, 1))
	for start := 0; start < rows; start += size {
		end := min(start+size, rows)
		if extra == 0 {
			w.pending = append(w.pending, values[start*own:end*own]...)
		}
		for i := start; i < end && extra > 0; i++ {
			w.pending = append(append(w.pending, values[i*own:(i+1)*own]...), added[i*extra:(i+1)*extra]...)
		}
		var err error
		if w.held != nil {
			err, w.pending = spool.Append(w.held, w.pending), w.pending[:0]
		} else if len(w.pending) >= batchValues {
			err = w.print()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// print writes the chunks whose results have all come.
func (w *Writer) print() error {
	chunks, stride := w.log.part.chunks, w.plan.stride()
	ready, done := w.first+len(w.pending)/stride, w.first
	for w.end < len(chunks) && chunks[w.end].row+chunks[w.end].rows <= ready {
		done = chunks[w.end].row + chunks[w.end].rows
		w.end++
	}
	err := delim.Run(w.ctx, w.printers)
	w.pending, w.first = append(w.pending[:0], w.pending[(done-w.first)*stride:]...), done
	return err
}

// Close writes what remains and completes the file. Every row must have been passed.
func (w *Writer) Close() error {
	if w.taken != w.log.part.rows {
		return fmt.Errorf("results for %d of the log's %d rows were written", w.taken, w.log.part.rows)
	}
	if w.held != nil {
		defer w.held.Close()
	}
	if w.printers == nil {
		return errors.Join(w.writeLong(), w.target.Close())
	}
	return errors.Join(w.finish(), w.target.Close())
}

func (w *Writer) finish() error {
	if temporary, ok := w.sink.(interface{ Discard() }); ok {
		defer temporary.Discard()
	}
	if w.held != nil {
		places := make([]int, w.log.part.rows)
		for place := range places {
			if w.log.order == nil {
				places[place] = place
			} else {
				places[w.log.order[place]] = place
			}
		}
		err := gather(w.ctx, w.held, w.plan.stride(), places, func(values []float64) error {
			if w.pending = append(w.pending, values...); len(w.pending) < batchValues {
				return nil
			}
			return w.print()
		})
		if err != nil {
			return err
		}
	}
	if err := w.print(); err != nil || w.sink == nil {
		return err
	}
	return w.sink.Close()
}
