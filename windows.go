package noether

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/noether/noether/internal/blend"
	"github.com/noether/noether/internal/parallel"
	"github.com/noether/noether/series"
)

// A window is a piece of a log, with a margin of its neighbours' rows.
type window struct {
	chunk
	from, to int // its own rows, within the chunk
	first    int // the chunk's first row, within the log
}

// inWindows cuts a source of so many rows into windows, runs work on them on
// all cores, and passes the results to emit in order. The cuts depend on the
// log alone, and only a few windows are in memory at once.
func inWindows[T any](ctx context.Context, src series.Source, rows int, work func(*window) T, emit func(T) error) error {
	width := len(src.Layout().Sensors)
	length := max(1024, min(4096, (2<<20)/width))
	count := (rows + length - 1) / length
	start := func(i int) *window {
		from, to := i*rows/count, (i+1)*rows/count
		first, room := max(0, from-blend.Margin), to-from+2*blend.Margin
		return &window{chunk{width, make([]float64, 0, room*width), make([]int, 0, room), nil}, from - first, to - first, first}
	}

	group, ctx := errgroup.WithContext(ctx)
	// A wide window keeps several cores busy by itself, and is large.
	pending := make(chan chan T, max(1, parallel.Workers()*64/max(64, width)))
	group.Go(func() error {
		defer close(pending)
		var open []*window
		read, started := 0, 0
		err := scan(ctx, src, func(b series.Block) error {
			for at := 0; at < b.Rows; {
				if read == rows {
					return errChanged
				}
				// Take rows up to the next place where a window opens or closes.
				next := min(rows, read+b.Rows-at)
				for ; started < count && started*rows/count-blend.Margin <= read; started++ {
					open = append(open, start(started))
				}
				if started < count {
					next = min(next, started*rows/count-blend.Margin)
				}
				end := func(w *window) int { return min(rows, w.first+w.to+blend.Margin) }
				next = min(next, end(open[0]))
				for _, w := range open {
					w.add(b, at, at+next-read)
				}
				at, read = at+next-read, next
				for ; len(open) > 0 && end(open[0]) == read; open = open[1:] {
					w, result := open[0], make(chan T, 1)
					select {
					case pending <- result:
						group.Go(func() error { result <- work(w); return nil })
					case <-ctx.Done():
						return ctx.Err()
					}
				}
			}
			return nil
		})
		if err == nil && read < rows {
			return errChanged
		}
		return err
	})
	group.Go(func() error {
		for result := range pending {
			if err := emit(<-result); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

var errChanged = errors.New("the log changed while it was being read")
