package archive

import (
	"archive/zip"
	"fmt"
	"io"
	"time"
)

// An Entry is an array to be written to an .npz or a model file.
type Entry struct {
	file  string
	write func(io.Writer) error
}

// Named is an array in memory. Without a shape, it has one axis.
func Named[T Number](name string, values []T, shape ...int) Entry {
	return Entry{name + ".npy", func(w io.Writer) error { return Write(w, values, shape...) }}
}

// Streamed is an array whose values fill writes when its turn comes.
func Streamed[T Number](name string, shape []int, fill func(*Writer[T]) error) Entry {
	return Entry{name + ".npy", func(w io.Writer) error {
		array, err := NewWriter[T](w, shape...)
		if err != nil {
			return err
		}
		if err := fill(array); err != nil {
			return err
		}
		return array.Close()
	}}
}

// WriteZip writes an uncompressed .npz. Equal entries give equal bytes.
func WriteZip(w io.Writer, entries ...Entry) error {
	earliestZipDate := time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)
	z := zip.NewWriter(w)
	written := make(map[string]bool, len(entries))
	for _, entry := range entries {
		if written[entry.file] {
			return fmt.Errorf("two arrays are both named %s", entry.file)
		}
		written[entry.file] = true
		file, err := z.CreateHeader(&zip.FileHeader{Name: entry.file, Method: zip.Store, Modified: earliestZipDate})
		if err != nil {
			return err
		}
		if err := entry.write(file); err != nil {
			return err
		}
	}
	return z.Close()
}
