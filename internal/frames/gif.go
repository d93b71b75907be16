package frames

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/gif"
	"io"
	"slices"
)

// The layout of a GIF file.
const (
	gifHeaderSize = 13
	gifExtension  = 0x21
	gifControl    = 0xf9
	gifImage      = 0x2c
	gifTrailer    = 0x3b
)

// A gifDecoder cuts an animation into files of one frame each, because
// image/gif can only load all frames at once.
type gifDecoder struct {
	in       *bufio.Reader
	err      error
	header   []byte
	canvas   *image.RGBA
	channels int
}

func newGIFDecoder(file io.Reader, channels int) (decoder, error) {
	d := &gifDecoder{in: bufio.NewReader(file), channels: channels}
	d.header = d.take(nil, gifHeaderSize)
	if !bytes.HasPrefix(d.header, []byte("GIF8")) {
		return nil, errors.New("this is not a GIF")
	}
	if d.header = d.takePalette(d.header, d.header[10]); d.err != nil {
		return nil, d.err
	}
	width, height := int(binary.LittleEndian.Uint16(d.header[6:])), int(binary.LittleEndian.Uint16(d.header[8:]))
	if err := checkSize(width, height); err != nil {
		return nil, err
	}
	d.canvas = image.NewRGBA(image.Rect(0, 0, width, height))
	return d, nil
}

// take appends the next n bytes, or zeros once reading has failed.
func (d *gifDecoder) take(to []byte, n int) []byte {
	to = append(to, make([]byte, n)...)
	if d.err == nil {
		_, err := io.ReadFull(d.in, to[len(to)-n:])
		d.err = midFile(err)
	}
	return to
}

func (d *gifDecoder) takePalette(to []byte, flags byte) []byte {
	if flags&0x80 == 0 {
		return to
	}
	return d.take(to, 6<<(flags&7))
}

// takeBlocks appends length-prefixed blocks up to the empty one that ends them.
func (d *gifDecoder) takeBlocks(to []byte) []byte {
	for to = d.take(to, 1); to[len(to)-1] != 0; {
		to = d.take(to, int(to[len(to)-1])+1)
	}
	return to
}

func (d *gifDecoder) next() (Frame, error) {
	var control []byte
	for {
		block := d.take(nil, 1)
		switch {
		case d.err != nil:
			return Frame{}, d.err
		case block[0] == gifTrailer:
			d.err = io.EOF
		case block[0] == gifExtension:
			if block = d.takeBlocks(d.take(block, 1)); block[1] == gifControl {
				control = block
			}
		case block[0] == gifImage:
			block = d.take(block, 9)
			if block = d.takeBlocks(d.take(d.takePalette(block, block[9]), 1)); d.err == nil {
				return d.paint(slices.Concat(d.header, control, block, []byte{gifTrailer}))
			}
		default:
			d.err = fmt.Errorf("the GIF is damaged: it has a block of unknown type %#x", block[0])
		}
	}
}

// paint lays the frame of a one-frame file over what earlier frames left.
func (d *gifDecoder) paint(file []byte) (Frame, error) {
	one, err := gif.DecodeAll(bytes.NewReader(file))
	if err != nil {
		return Frame{}, damagedImage(err)
	}
	patch := one.Image[0]
	var before []byte
	if one.Disposal[0] == gif.DisposalPrevious {
		before = slices.Clone(d.canvas.Pix)
	}
	draw.Draw(d.canvas, patch.Rect, patch, patch.Rect.Min, draw.Over)
	f := FromImage(d.canvas, d.channels)
	copy(d.canvas.Pix, before)
	if one.Disposal[0] == gif.DisposalBackground {
		draw.Draw(d.canvas, patch.Rect, image.Transparent, image.Point{}, draw.Src)
	}
	return f, nil
}
