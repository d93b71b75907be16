package archive

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
)

// chunkBytes is how much is converted at a time, so that it stays in the cache.
const chunkBytes = 1 << 17

var chunks = sync.Pool{New: func() any { return new([chunkBytes / 8]uint64) }}

// An Array is an open .npy file or .npz entry whose header has been read and
// agrees with its size. It is safe for concurrent use.
type Array struct {
	Header
	name   string // begins every error, unless empty
	values *io.SectionReader
	file   *os.File // nil unless the array owns one
	window window
}

// Open opens a .npy file. Errors, also those of later reads, name the path.
func Open(path string) (*Array, error) {
	file, size, err := openFile(path)
	if err != nil {
		return nil, err
	}
	a, err := newArray(path, file, size)
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	a.file = file
	return a, nil
}

// NewArray reads the header of the .npy array in the first size bytes of r.
func NewArray(r io.ReaderAt, size int64) (*Array, error) { return newArray("", r, size) }

func newArray(name string, r io.ReaderAt, size int64) (*Array, error) {
	h, offset, err := readHeader(io.NewSectionReader(r, 0, size))
	if err != nil {
		return nil, at(name, err)
	}
	need := int64(h.Len() * h.size)
	if need > size-offset {
		return nil, at(name, fmt.Errorf("the file is cut short: %s of shape %s needs %d bytes, and only %d are there",
			h.Type, FormatShape(h.Shape), need, size-offset))
	}
	if need < size-offset {
		return nil, at(name, fmt.Errorf("%d more bytes follow the array of shape %s; a .npy file must hold one array",
			size-offset-need, FormatShape(h.Shape)))
	}
	return &Array{Header: h, name: name, values: io.NewSectionReader(r, offset, need)}, nil
}

// Close releases the file that [Open] opened.
func (a *Array) Close() error {
	if a.file == nil {
		return nil
	}
	return a.file.Close()
}

// Load reads a whole .npy file.
func Load[T Number](path string) (values []T, shape []int, err error) {
	a, err := Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer a.Close()
	values, err = Read[T](a)
	return values, a.Shape, err
}

// Read returns all the values of a, converted to T.
func Read[T Number](a *Array) ([]T, error) {
	values := make([]T, a.Len())
	if err := ReadRows(values, a, 0); err != nil {
		return nil, err
	}
	return values, nil
}

// ReadRows fills dst, whose length is a multiple of a.RowLen(), with the rows
// from leading index first on. An integer T must be able to hold every value
// of the stored type.
func ReadRows[T Number](dst []T, a *Array, first int) error {
	if len(dst) == 0 {
		return nil
	}
	rowLen := a.RowLen()
	if rowLen == 0 || len(dst)%rowLen != 0 || first < 0 || len(dst)/rowLen > a.Rows()-first {
		return at(a.name, fmt.Errorf("shape %s has no %d values from row %d on", FormatShape(a.Shape), len(dst), first))
	}
	code := typeCode[T]()
	if !a.fitsIn(code) {
		return at(a.name, fmt.Errorf("the array holds %s where whole numbers of type %s are needed", a.Type, elementTypes[code].name))
	}
	switch {
	case a.fortran:
		return readFortran(dst, a, first)
	case a.Type == elementTypes[code].name:
		return a.readRaw(reinterpret[byte](dst), first*rowLen)
	}
	chunk := chunks.Get().(*[chunkBytes / 8]uint64)
	defer chunks.Put(chunk)
	for done := 0; done < len(dst); {
		n := min(len(dst)-done, chunkBytes/a.size)
		raw := reinterpret[byte](chunk[:])[:n*a.size]
		if err := a.readRaw(raw, first*rowLen+done); err != nil {
			return err
		}
		decode(dst[done:done+n], raw, a.Type)
		done += n
	}
	return nil
}

// readRaw fills raw with the stored elements from index on, in native order.
func (a *Array) readRaw(raw []byte, index int) error {
	n, err := a.values.ReadAt(raw, int64(index*a.size))
	if err != nil && (n < len(raw) || !errors.Is(err, io.EOF)) {
		return at(a.name, describeRead(err))
	}
	a.toNativeOrder(raw)
	return nil
}

func openFile(path string) (*os.File, int64, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is a folder or a pipe, and a file is needed")
	}
	var file *os.File
	if err == nil {
		file, err = os.Open(path)
	}
	if err != nil {
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			err = failure.Err
		}
		return nil, 0, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return file, info.Size(), nil
}

// at puts the place, if there is one, before an error.
func at(place string, err error) error {
	if place == "" {
		return err
	}
	return fmt.Errorf("%s: %w", place, err)
}
