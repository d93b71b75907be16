// Package atomicfile writes a file so that it appears whole or not at all.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write fills a temporary file beside path by calling write, and renames it to
// path if that succeeds. A file that is replaced keeps its permissions, a
// symbolic link is followed, and a device or pipe is written in place.
func Write(path string, write func(io.Writer) error) error {
	target := path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved
	}
	old, err := os.Stat(target)
	exists := err == nil
	if exists && !old.Mode().IsRegular() {
		file, err := os.OpenFile(target, os.O_WRONLY, 0)
		if err != nil {
			return describe(path, err)
		}
		return fill(file, path, write)
	}

	temporary := filepath.Join(filepath.Dir(target), ".noether-"+rand.Text()[:10]+".tmp")
	mode := fs.FileMode(0o666)
	if exists {
		mode = old.Mode().Perm()
	}
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return describe(path, err)
	}
	if err = fill(file, path, write); err == nil {
		err = describe(path, os.Rename(temporary, target))
	}
	if err != nil {
		_ = os.Remove(temporary)
	}
	return err
}

// fill runs write on a buffer over file, then closes the file.
func fill(file *os.File, path string, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(named{file, path}, 1<<16)
	err := write(buffer)
	if err == nil {
		err = buffer.Flush()
	}
	if closed := describe(path, file.Close()); err == nil {
		err = closed
	}
	return err
}

// named reports write errors under the name that the user gave.
type named struct {
	file *os.File
	path string
}

func (n named) Write(p []byte) (int, error) {
	written, err := n.file.Write(p)
	return written, describe(n.path, err)
}

func describe(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
