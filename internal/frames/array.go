package frames

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/internal/kernel"
)

// An arrayDecoder reads the frames of a .npy array.
type arrayDecoder struct {
	array                   *archive.Array
	width, height, channels int
	scale                   float32
	count, read             int
}

func (r *Reader) openArray() error {
	array, err := archive.Open(r.path)
	if err != nil {
		return err
	}
	r.close = func() { _ = array.Close() }
	shape := array.Shape
	switch {
	case len(shape) == 2:
		shape = []int{1, shape[0], shape[1], Grey}
	case len(shape) == 3 && shape[2] == Colour:
		shape = []int{1, shape[0], shape[1], Colour}
	case len(shape) == 3:
		shape = []int{shape[0], shape[1], shape[2], Grey}
	case len(shape) != 4 || shape[3] != Grey && shape[3] != Colour:
		return fmt.Errorf("a clip has the shape (frames, height, width) or (frames, height, width, 3), not %s", archive.FormatShape(shape))
	}
	if err := checkSize(shape[2], shape[1]); err != nil {
		return err
	}
	d := &arrayDecoder{array: array, count: shape[0], height: shape[1], width: shape[2], channels: shape[3], scale: 1}
	r.decoder, r.length = d, d.count
	switch array.Type {
	case "uint16":
		d.scale = 1.0 / 257
	case "bool":
		d.scale = 255
	case "float16", "float32", "float64":
		d.scale, err = d.floatScale()
	}
	return err
}

// floatScale tells floats of 0 to 1, with room for noise, from those of 0 to 255.
func (d arrayDecoder) floatScale() (float32, error) {
	for {
		f, err := d.next()
		if errors.Is(err, io.EOF) {
			return 255, nil
		} else if err != nil || slices.ContainsFunc(f.Pix, func(v float32) bool { return v > 2 || v < -2 }) {
			return 1, err
		}
	}
}

func (d *arrayDecoder) next() (Frame, error) {
	if d.read == d.count {
		return Frame{}, io.EOF
	}
	f := New(d.width, d.height, d.channels)
	if err := archive.ReadRows(f.Pix, d.array, d.read); err != nil {
		return Frame{}, err
	}
	if d.read++; d.scale != 1 {
		kernel.Scale(f.Pix, d.scale, f.Pix)
	}
	return f, nil
}
