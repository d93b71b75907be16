package spool

import (
	"errors"
	"io"
)

const (
	lineSize   = 8 << 10
	cacheLines = 2039 // a prime, so that evenly spaced readers seldom collide
)

// A Cache makes many small reads cheap when they come in any order, in bounded
// memory. It serves one goroutine.
type Cache struct {
	from  io.ReaderAt
	lines [cacheLines]struct {
		start int64
		data  []byte
	}
}

// NewCache returns a cache over from.
func NewCache(from io.ReaderAt) *Cache { return &Cache{from: from} }

// ReadAt implements [io.ReaderAt].
func (c *Cache) ReadAt(p []byte, offset int64) (int, error) {
	if len(p) >= lineSize {
		return c.from.ReadAt(p, offset)
	}
	done := 0
	for done < len(p) {
		line, start := &c.lines[offset/lineSize%cacheLines], offset-offset%lineSize
		if line.data == nil || line.start != start {
			if line.data == nil {
				line.data = make([]byte, lineSize)
			}
			n, err := c.from.ReadAt(line.data[:lineSize], start)
			line.start, line.data = start, line.data[:n]
			if err != nil && !errors.Is(err, io.EOF) {
				return done, err
			}
		}
		if offset-start >= int64(len(line.data)) {
			return done, io.EOF
		}
		n := copy(p[done:], line.data[offset-start:])
		done += n
		offset += int64(n)
	}
	return done, nil
}
