package live

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Lines yields the lines of text that are not blank, trimmed at their ends and
// numbered from 1.
func Lines(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number := 0
		for line := range bytes.Lines(text) {
			number++
			if line = bytes.Trim(line, " \r\n"); len(bytes.TrimSpace(line)) > 0 && !yield(number, line) {
				return
			}
		}
	}
}

// Decode returns text as UTF-8 without a byte order mark.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// A lineReader hands out whole lines, as many as have arrived. It reads ahead
// on a goroutine, which is how it knows that no input waits.
type lineReader struct {
	pieces   chan []byte
	err      error  // set before pieces is closed
	partial  []byte // a line without its end yet
	previous byte
}

const (
	pieceSize = 4 << 10 // what Decode yields at most
	blockSize = 1 << 20
)

func newLineReader(ctx context.Context, r io.Reader) *lineReader {
	l := &lineReader{pieces: make(chan []byte, 2*blockSize/pieceSize)}
	go func() {
		defer close(l.pieces)
		var room []byte
		for text := Decode(r); l.err == nil; {
			if len(room) < pieceSize {
				room = make([]byte, 16*pieceSize)
			}
			var n int
			n, l.err = text.Read(room)
			select {
			case l.pieces <- room[:n]:
				room = room[n:]
			case <-ctx.Done():
				l.err = ctx.Err()
			}
		}
	}()
	return l
}

// next waits for a whole line and appends it to block with the others that wait, up
// to about enough bytes. It cuts a line that is over the limit. After the last
// line it returns io.EOF.
func (l *lineReader) next(ctx context.Context, block []byte, enough int) ([]byte, error) {
	for len(block) == 0 || len(block) < enough && len(l.pieces) > 0 {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case piece, open := <-l.pieces:
			if !open {
				if block, l.partial = append(block, l.partial...), nil; len(block) > 0 && errors.Is(l.err, io.EOF) {
					return block, nil
				}
				return nil, l.err
			}
			piece = l.endLines(piece)
			if end := bytes.LastIndexByte(piece, '\n') + 1; end > 0 {
				block = append(append(block, l.partial...), piece[:end]...)
				l.partial, piece = l.partial[:0], piece[end:]
			}
			if len(l.partial) <= 2*MaxLine {
				l.partial = append(l.partial, piece...)
			}
		}
	}
	return block, nil
}

// endLines turns CR and CR LF, as serial devices send them, into LF.
func (l *lineReader) endLines(piece []byte) []byte {
	if l.previous != '\r' && bytes.IndexByte(piece, '\r') < 0 {
		return piece
	}
	kept := piece[:0]
	for _, c := range piece {
		if c == '\r' {
			kept = append(kept, '\n')
		} else if c != '\n' || l.previous != '\r' {
			kept = append(kept, c)
		}
		l.previous = c
	}
	return kept
}
