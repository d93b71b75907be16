package frames

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/noether/noether/internal/interrupt"
)

// The channels that a [Reader] can deliver.
const (
	Grey   = 1
	Colour = 3
)

var errTruncated = errors.New("the file is cut short")

// A decoder yields the frames of one format, and then io.EOF.
type decoder interface {
	next() (Frame, error)
}

// A Reader streams the frames of a clip, which all have one size.
type Reader struct {
	ctx           context.Context
	path          string
	channels      int
	decoder       decoder
	close         func()
	names         []string
	length, read  int
	width, height int
	warning       string
}

// Open starts to read the clip at path as [Grey] or [Colour] frames. The
// images of a folder come in natural order: frame2 before frame10. The path
// "-" is Y4M on standard input.
func Open(ctx context.Context, path string, channels int) (*Reader, error) {
	r := &Reader{ctx: ctx, path: path, channels: channels, close: func() {}}
	if err := r.open(); err != nil {
		r.Close()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		return nil, locate(path, err)
	}
	return r, nil
}

func (r *Reader) open() (err error) {
	if r.path == "-" {
		r.decoder, err = newY4MDecoder(interrupt.Reader(r.ctx, os.Stdin), r.channels)
		return err
	}
	info, err := os.Stat(r.path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return r.openFolder()
	case info.Mode().IsRegular() && info.Size() == 0:
		return errors.New("the file is empty")
	}
	switch strings.ToLower(filepath.Ext(r.path)) {
	case ".gif":
		return r.openFile(newGIFDecoder)
	case ".npy":
		return r.openArray()
	case ".y4m":
		return r.openFile(newY4MDecoder)
	}
	if isImage(r.path) {
		r.decoder, r.length = &imageDecoder{paths: []string{r.path}, channels: r.channels}, 1
		return nil
	}
	return r.openFFmpeg()
}

func (r *Reader) openFile(start func(file io.Reader, channels int) (decoder, error)) error {
	file, err := os.Open(r.path)
	if err != nil {
		return err
	}
	r.close = func() { _ = file.Close() }
	r.decoder, err = start(file, r.channels)
	return err
}

// Next returns the next frame, which the caller may keep, or io.EOF after the
// last. A clip without any frame is an error.
func (r *Reader) Next() (Frame, error) {
	if err := r.ctx.Err(); err != nil {
		return Frame{}, err
	}
	f, err := r.decoder.next()
	switch {
	case r.ctx.Err() != nil:
		return Frame{}, r.ctx.Err()
	case errors.Is(err, io.EOF) && r.read == 0:
		return Frame{}, fmt.Errorf("%s: there are no frames", r.path)
	case errors.Is(err, io.EOF):
		return Frame{}, io.EOF
	case err != nil:
		return Frame{}, locate(r.place(), err)
	case r.read == 0:
		r.width, r.height = f.Width, f.Height
	case f.Width != r.width || f.Height != r.height:
		return Frame{}, fmt.Errorf("%s: its size is %d x %d, but that of the frames before it is %d x %d",
			r.place(), f.Width, f.Height, r.width, r.height)
	}
	r.read++
	return f.As(r.channels), nil
}

// locate names the place of an error, unless the array reader has done so.
func locate(place string, err error) error {
	if file, _, _ := strings.Cut(place, ": frame "); strings.Contains(err.Error(), file+": ") {
		return err
	}
	return fmt.Errorf("%s: %w", place, err)
}

// place names the frame that is being read.
func (r *Reader) place() string {
	switch {
	case r.read < len(r.names):
		return r.names[r.read]
	case r.read == 0:
		return r.path
	}
	return fmt.Sprintf("%s: frame %d", r.path, r.read+1)
}

// Len is the number of frames, or 0 if the format does not tell it in advance.
func (r *Reader) Len() int { return r.length }

// Files lists the images of a folder in the order of reading; nil otherwise.
func (r *Reader) Files() []string { return r.names }

// Warning describes damage that the video decoder passed over, if any. It is
// known once Next has returned io.EOF.
func (r *Reader) Warning() string { return r.warning }

// Close releases the file or ends the decoding process.
func (r *Reader) Close() { r.close() }

// ReadAll loads a whole clip into memory.
func ReadAll(ctx context.Context, path string, channels int) ([]Frame, error) {
	r, err := Open(ctx, path, channels)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	var all []Frame
	for {
		f, err := r.Next()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		all = append(all, f)
	}
}

// midFile words an end of input where more had to follow.
func midFile(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errTruncated
	}
	return err
}
