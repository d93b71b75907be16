// Package archive reads and writes NumPy's .npy and .npz files, and the model
// file, which is an .npz with a manifest. Values always reach and leave the
// caller as a flat slice in row-major order.
package archive

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
)

const (
	magic         = "\x93NUMPY"
	maxHeaderSize = 1 << 16
	maxAxes       = 64 // as in NumPy
)

var (
	typeField  = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|\[)`)
	orderField = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeField = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)

	errHeader = errors.New("the array's header is damaged")
)

// A Header describes an array without its values.
type Header struct {
	Shape []int
	// Type is NumPy's name for the stored elements: "float32", "uint8", "bool".
	Type string

	size      int // of an element, in bytes
	bigEndian bool
	fortran   bool
}

// Len is the number of elements.
func (h Header) Len() int { return h.Rows() * h.RowLen() }

// Rows is the length of the leading axis. A scalar has one row.
func (h Header) Rows() int {
	if len(h.Shape) == 0 {
		return 1
	}
	return h.Shape[0]
}

// RowLen is the number of elements under one leading index.
func (h Header) RowLen() int {
	n := 1
	for axis := 1; axis < len(h.Shape); axis++ {
		n *= h.Shape[axis]
	}
	return n
}

// FormatShape spells a shape as NumPy does, and a negative length as "any".
func FormatShape(shape []int) string {
	lengths := make([]string, len(shape))
	for axis, n := range shape {
		lengths[axis] = strconv.Itoa(n)
		if n < 0 {
			lengths[axis] = "any"
		}
	}
	if len(shape) == 1 {
		return "(" + lengths[0] + ",)"
	}
	return "(" + strings.Join(lengths, ", ") + ")"
}

// readHeader returns the header and the offset of the first value.
func readHeader(r io.Reader) (Header, int64, error) {
	var start [12]byte
	if n, err := io.ReadFull(r, start[:8]); n < len(magic) || string(start[:len(magic)]) != magic {
		if err != nil && !isShort(err) {
			return Header{}, 0, err
		}
		return Header{}, 0, errors.New("not a NumPy .npy array")
	}
	prefix := 12
	switch version := start[6]; {
	case version <= 1:
		prefix = 10
	case version > 3:
		return Header{}, 0, fmt.Errorf("unknown .npy version %d", version)
	}
	if _, err := io.ReadFull(r, start[8:prefix]); err != nil {
		return Header{}, 0, describeRead(err)
	}
	length := binary.LittleEndian.Uint32(start[8:])
	if length > maxHeaderSize {
		return Header{}, 0, errHeader
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(r, text); err != nil {
		return Header{}, 0, describeRead(err)
	}
	header, err := parseHeader(string(text))
	return header, int64(prefix + len(text)), err
}

func parseHeader(text string) (Header, error) {
	code := typeField.FindStringSubmatch(text)
	order := orderField.FindStringSubmatch(text)
	shape := shapeField.FindStringSubmatch(text)
	if code == nil || order == nil || shape == nil {
		return Header{}, errHeader
	}
	element, known := elementTypes[strings.TrimLeft(code[1], "<>|=")]
	if !known {
		return Header{}, fmt.Errorf("the array holds %s; save it as plain real numbers, such as float64", describeType(code[1]))
	}
	h := Header{Type: element.name, size: element.size, bigEndian: code[1][0] == '>'}
	for _, field := range strings.Fields(strings.ReplaceAll(shape[1], ",", " ")) {
		n, err := strconv.Atoi(strings.TrimSuffix(field, "L")) // Python 2 wrote 3L
		if err != nil {
			return Header{}, errHeader
		}
		h.Shape = append(h.Shape, n)
	}
	h.fortran = order[1] == "True" && len(h.Shape) > 1
	return h, checkShape(h.Shape)
}

// checkShape makes sure that no product of the lengths, in bytes, overflows.
func checkShape(shape []int) error {
	room := math.MaxInt / 8
	for _, n := range shape {
		if n < 0 || n > room || len(shape) > maxAxes {
			return fmt.Errorf("no array can have the shape %v", shape)
		}
		room /= max(n, 1)
	}
	return nil
}

func describeType(code string) string {
	switch letter := strings.TrimLeft(code, "<>|=") + "V"; letter[0] {
	case 'V':
		return "records with named fields"
	case 'O':
		return "Python objects, perhaps rows of unequal length"
	case 'U', 'S':
		return "text"
	case 'c':
		return "complex numbers"
	case 'M', 'm':
		return "dates or durations"
	}
	return fmt.Sprintf("elements of type %q", code)
}

// formatHeader returns all that precedes the values, padded as NumPy pads it.
func formatHeader(code string, shape []int) []byte {
	const prefix, alignment = 10, 64
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s, }", code, FormatShape(shape))
	text += strings.Repeat(" ", alignment-1-(prefix+len(text))%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(text))), text...)
}

func isShort(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

func describeRead(err error) error {
	if isShort(err) {
		return errors.New("the file is cut short")
	}
	return err
}
