package frames

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"image/gif"
	"image/png"
	"io"
	"slices"
	"time"
)

// WritePNG writes a frame with 8 bits a channel.
func WritePNG(w io.Writer, f Frame) error { return png.Encode(w, f.Image()) }

// Strip lays frames out in rows of the given number of columns, or in one row
// if that is 0, with gap white pixels between them.
func Strip(all []Frame, columns, gap int) Frame {
	if len(all) == 0 {
		return New(0, 0, Grey)
	}
	if columns <= 0 || columns > len(all) {
		columns = len(all)
	}
	width, height, channels := 0, 0, Grey
	for _, f := range all {
		width, height, channels = max(width, f.Width+gap), max(height, f.Height+gap), max(channels, f.Channels)
	}
	out := New(columns*width-gap, (len(all)+columns-1)/columns*height-gap, channels)
	for i := range out.Pix {
		out.Pix[i] = 255
	}
	for i, f := range all {
		f = f.As(channels)
		for y := range f.Height {
			at := (i/columns*height+y)*out.Width + i%columns*width
			copy(out.Pix[at*channels:], f.Pix[y*f.Width*channels:][:f.Width*channels])
		}
	}
	return out
}

// Enlarge turns each pixel into a square of factor x factor.
func (f Frame) Enlarge(factor int) Frame {
	out := New(f.Width*factor, f.Height*factor, f.Channels)
	for i := range out.Width * out.Height {
		from := i/out.Width/factor*f.Width + i%out.Width/factor
		copy(out.Pix[i*f.Channels:], f.Pix[from*f.Channels:][:f.Channels])
	}
	return out
}

// A GIFWriter streams a looping animation.
type GIFWriter struct {
	w     io.Writer
	delay int // hundredths of a second
	box   image.Rectangle
}

// NewGIFWriter starts an animation that shows each frame for the given time.
func NewGIFWriter(w io.Writer, delay time.Duration) *GIFWriter {
	return &GIFWriter{w: w, delay: max(2, int(delay/(10*time.Millisecond)))}
}

const gifLoopForever = "\x21\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"

// Add appends a frame, which must have the size of the first.
func (g *GIFWriter) Add(f Frame) error {
	picture := paletted(f)
	var file bytes.Buffer
	if err := gif.EncodeAll(&file, &gif.GIF{Image: []*image.Paletted{picture}, Delay: []int{g.delay}}); err != nil {
		return err
	}
	// The frame carries its own palette, so it can be lifted out of its file.
	part := file.Bytes()[gifHeaderSize : file.Len()-1]
	if g.box.Empty() {
		g.box = picture.Rect
		part = slices.Concat(file.Bytes()[:gifHeaderSize], []byte(gifLoopForever), part)
	} else if g.box != picture.Rect {
		return fmt.Errorf("a frame of %d x %d does not fit an animation of %d x %d", f.Width, f.Height, g.box.Dx(), g.box.Dy())
	}
	_, err := g.w.Write(part)
	return err
}

// Close ends the animation. It leaves the underlying writer open.
func (g *GIFWriter) Close() error {
	if g.box.Empty() {
		return errors.New("an animation needs at least one frame")
	}
	_, err := g.w.Write([]byte{gifTrailer})
	return err
}

func greys(n int) color.Palette {
	ramp := make(color.Palette, n)
	for i := range ramp {
		ramp[i] = color.Gray{uint8(i * 255 / (n - 1))}
	}
	return ramp
}

// paletted keeps a grey frame exact. A colour frame is dithered on a cube of
// six levels a channel, with the palette's spare entries for its greys.
func paletted(f Frame) *image.Paletted {
	const cube, spare = 216, 40
	out := image.NewPaletted(image.Rect(0, 0, f.Width, f.Height), greys(256))
	if f.Channels == Grey {
		for i, v := range f.Pix {
			out.Pix[i] = toByte(v)
		}
		return out
	}
	out.Palette = slices.Concat(palette.WebSafe, greys(spare))
	bayer := [4][4]int{{0, 8, 2, 10}, {12, 4, 14, 6}, {3, 11, 1, 9}, {15, 7, 13, 5}}
	for i := range out.Pix {
		r, g, b := int(toByte(f.Pix[3*i])), int(toByte(f.Pix[3*i+1])), int(toByte(f.Pix[3*i+2]))
		if r == g && g == b {
			out.Pix[i] = uint8(cube + (r*(spare-1)+127)/255)
			continue
		}
		nudge := bayer[i/f.Width%4][i%f.Width%4]*51/16 + 1
		out.Pix[i] = uint8((r+nudge)/51*36 + (g+nudge)/51*6 + (b+nudge)/51)
	}
	return out
}
