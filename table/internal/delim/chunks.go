package delim

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/noether/noether/internal/parallel"
)

const (
	chunkSize = 128 << 10
	// MaxRecord is the length of the longest record.
	MaxRecord = 16 << 20
	// MaxColumns is the width of the widest table.
	MaxColumns = 100_000
)

// ErrLongRecord reports a record past [MaxRecord].
var ErrLongRecord = errors.New("the line is longer than the limit of 16 MB, or a quote is never closed")

// A Chunker cuts text into chunks of whole records. Where it cuts depends on
// the text alone.
type Chunker struct {
	Text        io.ReaderAt
	Offset, End int64
	Dialect     Dialect
	Unquoted    bool // a line end always ends a record
	records     Records
}

// Next reads the next chunk into buffer. It is empty at the end of the text.
func (c *Chunker) Next(buffer []byte) ([]byte, error) {
	for size := int64(chunkSize); ; size *= 2 {
		n := int(min(size, c.End-c.Offset))
		if n == 0 {
			return buffer[:0], nil
		}
		buffer = slices.Grow(buffer[:0], n)[:n]
		if read, err := c.Text.ReadAt(buffer, c.Offset); read < n {
			return nil, err
		}
		if c.Offset+int64(n) < c.End {
			n = c.wholeRecords(buffer)
		}
		if n > 0 {
			c.Offset += int64(n)
			return buffer[:n], nil
		}
		if size >= MaxRecord {
			return nil, ErrLongRecord
		}
	}
}

func (c *Chunker) wholeRecords(text []byte) int {
	text = text[:bytes.LastIndexByte(text, c.Dialect.terminator())+1]
	if c.Unquoted || bytes.IndexByte(text, '"') < 0 {
		return len(text)
	}
	for c.records.Reset(text, c.Dialect); c.records.Scan(); {
		if c.records.Unclosed {
			return c.records.Start
		}
	}
	return len(text)
}

// A Job is one piece of a longer work, and the memory for it.
type Job interface {
	// Take claims the next piece, if there is one. Jobs take turns.
	Take() (bool, error)
	// Work runs beside other jobs.
	Work() error
	// Commit hands the result over, in the order in which pieces were taken.
	Commit() error
}

// Workers is the number of jobs that keep all cores busy on text of this size.
func Workers(size int64) int { return int(min(int64(2*parallel.Workers()), size/chunkSize+1)) }

// Run repeats the jobs until no piece is left. It returns the error of the
// earliest piece that has one.
func Run[J Job](ctx context.Context, jobs []J) error {
	var (
		taking, committing sync.Mutex
		turn               = sync.NewCond(&committing)
		taken, committed   int
		failure            error
	)
	repeat := func(job J) {
		for more := true; more; {
			taking.Lock()
			piece := taken
			taken++
			found, err := job.Take()
			taking.Unlock()
			if err == nil {
				err = ctx.Err()
			}
			if found && err == nil {
				err = job.Work()
			}
			committing.Lock()
			for committed != piece {
				turn.Wait()
			}
			if failure == nil && found && err == nil {
				err = job.Commit()
			}
			if failure == nil {
				failure = err
			}
			committed++
			more = found && failure == nil
			committing.Unlock()
			turn.Broadcast()
		}
	}
	var others sync.WaitGroup
	for _, job := range jobs[1:] {
		others.Go(func() { repeat(job) })
	}
	repeat(jobs[0])
	others.Wait()
	return failure
}
