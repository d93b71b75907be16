package table

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/noether/noether/table/internal/delim"
	"github.com/noether/noether/table/internal/spool"
)

// A finder reads the rows of several files in any order, through one cache.
type finder struct {
	cache   *spool.Cache
	files   []*part
	places  [][]place // of each file's rows
	records delim.Records
}

type place struct {
	offset int64
	size   int32
}

// fileSpacing is how far apart files lie in the cache's eyes. The odd part
// spreads their starts over its lines.
const fileSpacing = 1<<44 + 101<<13

func newFinder(ctx context.Context, members []*member) (*finder, error) {
	f := &finder{}
	for _, m := range members {
		places := make([]place, 0, m.rows)
		err := m.eachUnsplitRow(ctx, func(at *cursor, piece chunk) error {
			places = append(places, place{piece.offset + int64(at.Start), int32(at.End - at.Start)})
			return nil
		})
		if err != nil {
			return nil, err
		}
		f.files, f.places = append(f.files, m.part), append(f.places, places)
	}
	f.cache = spool.NewCache(f)
	return f, nil
}

// ReadAt serves the cache.
func (f *finder) ReadAt(p []byte, offset int64) (int, error) {
	return f.files[offset/fileSpacing].source.Text.ReadAt(p, offset%fileSpacing)
}

// find returns a row split into cells, valid until the next call.
func (f *finder) find(p *part, row int) (*delim.Records, error) {
	at := f.places[p.file][row]
	text := slices.Grow(f.records.Text[:0], int(at.size)+1)[:at.size]
	if n, err := f.cache.ReadAt(text, int64(p.file)*fileSpacing+at.offset); n < len(text) {
		return nil, p.errorf("cannot read it again: %w", cmp.Or(err, io.ErrUnexpectedEOF))
	}
	f.records.Reset(append(text, p.head.Dialect.LineEnd...), p.head.Dialect)
	f.records.Scan()
	f.records.Split()
	return &f.records, nil
}
