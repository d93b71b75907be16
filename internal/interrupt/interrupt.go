// Package interrupt makes reads and writes give up when a context ends.
package interrupt

import (
	"context"
	"io"
)

// Reader returns a reader that stops waiting for a terminal or a silent pipe
// when ctx ends. The read that it abandons may still consume input.
func Reader(ctx context.Context, r io.Reader) io.Reader {
	return &reader{ctx: ctx, source: r}
}

type reader struct {
	ctx    context.Context
	source io.Reader
	buffer []byte // an abandoned read must not write to the caller's memory
}

func (r *reader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	if r.buffer == nil {
		r.buffer = make([]byte, 1<<18)
	}
	var n int
	room, done := r.buffer[:min(len(p), len(r.buffer))], make(chan error, 1)
	go func() {
		var err error
		n, err = r.source.Read(room)
		done <- err
	}()
	select {
	case err := <-done:
		return copy(p, room[:n]), err
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}

// Writer returns a writer that fails once ctx has ended.
func Writer(ctx context.Context, w io.Writer) io.Writer { return writer{ctx, w} }

type writer struct {
	ctx         context.Context
	destination io.Writer
}

func (w writer) Write(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.destination.Write(p)
}
