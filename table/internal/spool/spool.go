// Package spool keeps data that is written once and read often: in memory
// while it is small, and then in a temporary file that has no name.
package spool

import (
	"fmt"
	"io"
	"os"
	"unsafe"
)

const (
	pageSize    = 256 << 10
	memoryLimit = 16 << 20
)

// A Spool is a growing run of bytes. The zero value is empty. Reads may run
// beside each other, but not beside a write.
type Spool struct {
	// Small keeps little in memory, for a spool that is one of many. Set it before the first write.
	Small bool

	pages [][]byte // the first bytes, up to the limit
	file  *os.File // the rest
	named bool     // the system would not unlink the open file
	size  int64
}

func (s *Spool) limit() int64 {
	if s.Small {
		return pageSize
	}
	return memoryLimit
}

// Size is the number of bytes written.
func (s *Spool) Size() int64 { return s.size }

// Write appends p.
func (s *Spool) Write(p []byte) (int, error) {
	total := len(p)
	for len(p) > 0 && s.size < s.limit() {
		if s.size%pageSize == 0 {
			room := pageSize
			if s.size == 0 {
				room = min(len(p), pageSize)
			}
			s.pages = append(s.pages, make([]byte, 0, room))
		}
		page := &s.pages[len(s.pages)-1]
		n := min(len(p), pageSize-len(*page))
		*page = append(*page, p[:n]...)
		p = p[n:]
		s.size += int64(n)
	}
	if len(p) == 0 {
		return total, nil
	}
	n, err := s.spill(p)
	s.size += int64(n)
	if err != nil {
		err = fmt.Errorf("cannot keep working data in %s (TMPDIR names another folder): %w", os.TempDir(), err)
	}
	return total - len(p) + n, err
}

func (s *Spool) spill(p []byte) (int, error) {
	if s.file == nil {
		file, err := os.CreateTemp("", "noether-*")
		if err != nil {
			return 0, err
		}
		s.file, s.named = file, os.Remove(file.Name()) != nil
	}
	return s.file.Write(p)
}

// ReadAt implements [io.ReaderAt].
func (s *Spool) ReadAt(p []byte, offset int64) (int, error) {
	done := 0
	for done < len(p) && offset >= 0 && offset < min(s.size, s.limit()) {
		n := copy(p[done:], s.pages[offset/pageSize][offset%pageSize:])
		done += n
		offset += int64(n)
	}
	if done == len(p) {
		return done, nil
	}
	if s.file == nil {
		return done, io.EOF
	}
	n, err := s.file.ReadAt(p[done:], offset-s.limit())
	return done + n, err
}

// Close frees the spool and leaves it empty.
func (s *Spool) Close() {
	if s.file != nil {
		_ = s.file.Close()
		if s.named {
			_ = os.Remove(s.file.Name())
		}
	}
	*s = Spool{Small: s.Small}
}

// A Word is a number of eight bytes.
type Word interface{ int64 | float64 }

// Bytes views the memory of words.
func Bytes[T Word](words []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words))
}

// Append adds words to a spool.
func Append[T Word](s *Spool, words []T) error {
	_, err := s.Write(Bytes(words))
	return err
}

// Load fills dst with the words from index first on.
func Load[T Word](dst []T, from io.ReaderAt, first int) error {
	_, err := from.ReadAt(Bytes(dst), 8*int64(first))
	return err
}
