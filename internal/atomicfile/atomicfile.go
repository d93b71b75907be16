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
	"strings"
)

// Write fills a temporary file beside path by calling write, and renames it to
// path if that succeeds. A file that is replaced keeps its permissions, a
// symbolic link is followed, and a device or pipe is written in place.
func Write(path string, write func(io.Writer) error) error {
	old, err := os.Stat(path)
	exists := err == nil
	if exists && (!old.Mode().IsRegular() || isDescriptor(path)) {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return describe(path, err)
		}
		defer file.Close()
		return fill(file, path, write)
	}

	target, err := follow(path)
	if err != nil {
		return describe(path, err)
	}
	folder, _ := filepath.Split(target)
	temporary := folder + ".noether-" + rand.Text()[:10] + ".tmp"
	mode := fs.FileMode(0o666)
	if exists {
		mode = old.Mode().Perm()
	}
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return describe(path, err)
	}
	defer os.Remove(temporary)
	defer file.Close()
	if err := fill(file, path, write); err != nil {
		return err
	}
	if exists {
		_ = file.Chmod(mode) // undoes the umask, where the file system has permissions
		// A power cut must not leave an empty file in place of the old one.
		if err := file.Sync(); err != nil {
			return describe(path, err)
		}
	}
	if err := file.Close(); err != nil {
		return describe(path, err)
	}
	return describe(path, os.Rename(temporary, target))
}

// isDescriptor reports whether path names a stream that the shell has opened,
// perhaps for appending to a file.
func isDescriptor(path string) bool {
	return path == "/dev/stdout" || path == "/dev/stderr" || strings.HasPrefix(path, "/dev/fd/")
}

// follow returns the end of a chain of symbolic links, which need not exist yet.
func follow(path string) (string, error) {
	const maxLinks = 40
	for range maxLinks {
		next, err := os.Readlink(path)
		if err != nil {
			return path, nil //nolint:nilerr // it is not a link
		}
		if !filepath.IsAbs(next) {
			folder, _ := filepath.Split(path)
			next = folder + next // Join would resolve ".." without regard to links
		}
		path = next
	}
	return "", errors.New("too many symbolic links")
}

// fill runs write on a buffer over file.
func fill(file *os.File, path string, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(named{file, path}, 1<<16)
	if err := write(buffer); err != nil {
		return err
	}
	return buffer.Flush()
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
