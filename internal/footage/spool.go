package footage

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"unsafe"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/scene"
)

// A spool keeps values in a temporary file.
type spool struct{ file *os.File }

func newSpool(folder string) (*spool, error) {
	file, err := os.CreateTemp(folder, ".noether-*.tmp")
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary file: %w", err)
	}
	_ = os.Remove(file.Name()) // where the system allows it, not even a crash leaves the file
	return &spool{file}, nil
}

func (s *spool) close() {
	_ = s.file.Close()
	_ = os.Remove(s.file.Name())
}

func bytesOf(values []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 4*len(values))
}

func (s *spool) write(values []float32) error {
	if _, err := s.file.Write(bytesOf(values)); err != nil {
		return fmt.Errorf("cannot write a temporary file in %s: %w", filepath.Dir(s.file.Name()), errors.Unwrap(err))
	}
	return nil
}

func (s *spool) replay(array *archive.Writer[float32]) error {
	values := make([]float32, 1<<16)
	for offset := int64(0); ; offset += 4 * int64(len(values)) {
		n, readErr := s.file.ReadAt(bytesOf(values), offset)
		if err := array.Write(values[:n/4]); err != nil {
			return err
		}
		if errors.Is(readErr, io.EOF) {
			return s.file.Truncate(0)
		} else if readErr != nil {
			return readErr
		}
	}
}

// images yields the values as a clip, as often as it is asked.
func (s *spool) images(count, width, height int) scene.Clip {
	return func(yield func(scene.Image, error) bool) {
		for k := range int64(count) {
			m := scene.NewImage(width, height)
			if _, err := s.file.ReadAt(bytesOf(m.Pix), 4*k*int64(len(m.Pix))); !yield(m, err) || err != nil {
				return
			}
		}
	}
}
