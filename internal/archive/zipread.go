package archive

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
)

// maxDeflateRatio is the most that deflate can shrink anything.
const maxDeflateRatio = 1032

// A Zip is an open .npz file. It is safe for concurrent use.
type Zip struct {
	path    string // begins every error, unless empty
	source  io.ReaderAt
	size    int64
	names   []string
	entries map[string]*zip.File
	file    *os.File // nil unless the Zip owns one
}

// OpenZip opens an .npz file. Errors, also those of later reads, name the path.
func OpenZip(path string) (*Zip, error) {
	file, size, err := openFile(path)
	if err != nil {
		return nil, err
	}
	z, err := NewZip(file, size)
	if err != nil {
		_ = file.Close()
		return nil, at(path, err)
	}
	z.path, z.file = path, file
	return z, nil
}

// NewZip reads the list of arrays from the .npz in the first size bytes of r.
func NewZip(r io.ReaderAt, size int64) (*Zip, error) {
	directory, err := zip.NewReader(r, size)
	if err != nil {
		if hasAt(r, 0, "PK") {
			return nil, errors.New("the file is damaged or cut short")
		}
		return nil, errors.New("not a NumPy .npz archive")
	}
	z := &Zip{source: r, size: size, entries: make(map[string]*zip.File, len(directory.File))}
	for _, entry := range directory.File {
		z.entries[entry.Name] = entry
		if name, ok := strings.CutSuffix(entry.Name, ".npy"); ok {
			z.names = append(z.names, name)
		}
	}
	return z, nil
}

// Close releases the file, if the Zip was opened by its path.
func (z *Zip) Close() error {
	if z.file == nil {
		return nil
	}
	return z.file.Close()
}

// Names lists the arrays in the order of the file.
func (z *Zip) Names() []string { return slices.Clone(z.names) }

// Has reports whether there is an array of that name.
func (z *Zip) Has(name string) bool { return z.entries[name+".npy"] != nil }

// Array opens the named array, which is valid until z is closed. Reading it
// from start to end verifies its checksum, and is the only quick way through a
// compressed one.
func (z *Zip) Array(name string) (*Array, error) {
	entry := z.entries[name+".npy"]
	if entry == nil {
		return nil, at(z.path, fmt.Errorf("the array %q is missing", name))
	}
	place := strings.TrimPrefix(fmt.Sprintf("%s: array %q", z.path, name), ": ")
	r, err := z.open(entry)
	if err != nil {
		return nil, at(place, err)
	}
	return newArray(place, r, r.size)
}

// Get reads the named array, which must have the given shape. A negative
// length matches any, and so does no shape at all.
func Get[T Number](z *Zip, name string, shape ...int) ([]T, error) {
	a, err := z.Array(name)
	if err != nil {
		return nil, err
	}
	matches := func(want, got int) bool { return want < 0 || want == got }
	if len(shape) > 0 && !slices.EqualFunc(shape, a.Shape, matches) {
		return nil, at(a.name, fmt.Errorf("its shape is %s and should be %s", FormatShape(a.Shape), FormatShape(shape)))
	}
	return Read[T](a)
}

func (z *Zip) open(entry *zip.File) (*entryReader, error) {
	offset, err := entry.DataOffset()
	if err != nil {
		return nil, damaged(err)
	}
	limit := entry.CompressedSize64
	if entry.Method != zip.Store {
		limit *= maxDeflateRatio
	}
	if entry.CompressedSize64 > uint64(z.size) || entry.UncompressedSize64 > limit {
		return nil, damaged(errors.New("an entry claims more bytes than the file can hold"))
	}
	r := &entryReader{entry: entry, size: int64(entry.UncompressedSize64)}
	if entry.Method == zip.Store {
		r.stored = io.NewSectionReader(z.source, offset, r.size)
	}
	return r, nil
}

// An entryReader gives random access to an entry of a zip. Reads in order go
// through the stream, which verifies the checksum at its end.
type entryReader struct {
	entry  *zip.File
	size   int64
	stored *io.SectionReader // nil if compressed

	mu       sync.Mutex
	stream   io.Reader
	position int64
}

func (r *entryReader) ReadAt(p []byte, offset int64) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stored != nil && offset != r.position {
		return r.stored.ReadAt(p, offset)
	}
	if err := r.readStream(p, offset); err != nil {
		r.stream = nil
		return 0, damaged(err)
	}
	return len(p), nil
}

func (r *entryReader) readStream(p []byte, offset int64) error {
	if r.stream == nil || offset < r.position {
		stream, err := r.entry.Open()
		if err != nil {
			return err
		}
		r.stream, r.position = stream, 0
	}
	if _, err := io.CopyN(io.Discard, r.stream, offset-r.position); err != nil {
		return err
	}
	// Unlike io.ReadFull, this keeps an error that comes with the last bytes.
	for r.position = offset; len(p) > 0; {
		n, err := r.stream.Read(p)
		p, r.position = p[n:], r.position+int64(n)
		if err != nil && (len(p) > 0 || !errors.Is(err, io.EOF)) {
			return err
		}
	}
	if r.position < r.size {
		return nil
	}
	_, err := io.Copy(io.Discard, r.stream)
	return err
}

func damaged(cause error) error {
	if errors.Is(cause, zip.ErrAlgorithm) {
		return errors.New("it is compressed in a way that numpy.savez_compressed does not use")
	}
	return fmt.Errorf("the file is damaged (%w)", cause)
}

// hasAt reports whether r holds text at the offset.
func hasAt(r io.ReaderAt, offset int64, text string) bool {
	found := make([]byte, len(text))
	n, _ := r.ReadAt(found, offset)
	return string(found[:n]) == text
}
