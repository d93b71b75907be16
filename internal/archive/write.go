package archive

import (
	"fmt"
	"io"

	"golang.org/x/sys/cpu"
)

// A Writer writes one .npy array piece by piece.
type Writer[T Number] struct {
	w       io.Writer
	missing int
}

// NewWriter writes the header of an array of the given shape.
func NewWriter[T Number](w io.Writer, shape ...int) (*Writer[T], error) {
	if err := checkShape(shape); err != nil {
		return nil, err
	}
	order := "<"
	if cpu.IsBigEndian {
		order = ">"
	}
	if _, err := w.Write(formatHeader(order+typeCode[T](), shape)); err != nil {
		return nil, err
	}
	return &Writer[T]{w, Header{Shape: shape}.Len()}, nil
}

// Write appends values.
func (w *Writer[T]) Write(values []T) error {
	if len(values) > w.missing {
		return fmt.Errorf("the array got %d values more than its shape holds", len(values)-w.missing)
	}
	w.missing -= len(values)
	_, err := w.w.Write(reinterpret[byte](values))
	return err
}

// Close checks that the array is complete. It leaves the destination open.
func (w *Writer[T]) Close() error {
	if w.missing > 0 {
		return fmt.Errorf("the array got %d values fewer than its shape holds", w.missing)
	}
	return nil
}

// Write writes values as a .npy array. Without a shape, the array has one axis.
func Write[T Number](w io.Writer, values []T, shape ...int) error {
	if len(shape) == 0 {
		shape = []int{len(values)}
	}
	array, err := NewWriter[T](w, shape...)
	if err != nil {
		return err
	}
	if err := array.Write(values); err != nil {
		return err
	}
	return array.Close()
}
