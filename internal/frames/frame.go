// Package frames reads clips one frame at a time and writes pictures.
//
// A clip is a folder of images, one image, a GIF, a .npy array, a Y4M file or
// any video that ffmpeg decodes. Values run from 0 to 255 whatever the depth
// of the file.
package frames

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
)

// MaxPixels is the size of the largest frame that is read: 8192 x 8192.
const MaxPixels = 1 << 26

// A Frame is one picture, grey (1 channel) or red, green and blue (3).
type Frame struct {
	Width, Height, Channels int
	// Pix holds channel c of pixel (x, y) at (y*Width+x)*Channels + c.
	Pix []float32
}

// New returns a black frame.
func New(width, height, channels int) Frame {
	return Frame{width, height, channels, make([]float32, width*height*channels)}
}

func checkSize(width, height int) error {
	if width < 1 || height < 1 || width > MaxPixels/height {
		return fmt.Errorf("a frame of %d x %d is outside the limits of 1 to %d pixels", width, height, MaxPixels)
	}
	return nil
}

// luma is the brightness of a colour by ITU-R BT.601, arranged so that a grey
// keeps its exact value.
func luma(r, g, b float32) float32 { return g + 0.299*(r-g) + 0.114*(b-g) }

// As returns the frame with 1 or 3 channels: f itself if it has that many.
func (f Frame) As(channels int) Frame {
	if channels == f.Channels {
		return f
	}
	out := New(f.Width, f.Height, channels)
	for i := range f.Width * f.Height {
		if channels == 1 {
			out.Pix[i] = luma(f.Pix[3*i], f.Pix[3*i+1], f.Pix[3*i+2])
		} else {
			out.set(i, f.Pix[i], f.Pix[i], f.Pix[i])
		}
	}
	return out
}

// set stores a colour in pixel i, as its brightness if the frame is grey.
func (f Frame) set(i int, r, g, b float32) {
	if f.Channels == 1 {
		f.Pix[i] = luma(r, g, b)
	} else {
		f.Pix[3*i], f.Pix[3*i+1], f.Pix[3*i+2] = r, g, b
	}
}

// FromImage converts an image to a frame of 1 or 3 channels. Transparent parts
// show white.
func FromImage(picture image.Image, channels int) Frame {
	box := picture.Bounds()
	f := New(box.Dx(), box.Dy(), channels)
	switch p := picture.(type) {
	case *image.Gray:
		return fromPlane(p.Pix, p.Stride, box).As(channels)
	case *image.YCbCr:
		if channels == 1 {
			return fromPlane(p.Y, p.YStride, box)
		}
	case *image.RGBA:
		for y := range f.Height {
			for x, row := 0, p.Pix[y*p.Stride:]; x < f.Width; x, row = x+1, row[4:] {
				white := 255 - float32(row[3])
				f.set(y*f.Width+x, float32(row[0])+white, float32(row[1])+white, float32(row[2])+white)
			}
		}
		return f
	}
	deep := image.NewRGBA64(box)
	draw.Draw(deep, box, picture, box.Min, draw.Src)
	for i := range f.Width * f.Height {
		c := deep.RGBA64At(box.Min.X+i%f.Width, box.Min.Y+i/f.Width)
		white := 0xffff - float32(c.A)
		f.set(i, (float32(c.R)+white)/257, (float32(c.G)+white)/257, (float32(c.B)+white)/257)
	}
	return f
}

func fromPlane(pix []uint8, stride int, box image.Rectangle) Frame {
	f := New(box.Dx(), box.Dy(), 1)
	for y := range f.Height {
		row := f.Pix[y*f.Width:][:f.Width]
		for x, v := range pix[y*stride:][:f.Width] {
			row[x] = float32(v)
		}
	}
	return f
}

// Image rounds the frame to 8 bits. Values are clipped, and NaN is black.
func (f Frame) Image() image.Image {
	box := image.Rect(0, 0, f.Width, f.Height)
	if f.Channels == 1 {
		grey := image.NewGray(box)
		for i, v := range f.Pix {
			grey.Pix[i] = toByte(v)
		}
		return grey
	}
	colour := image.NewRGBA(box)
	for i := range f.Width * f.Height {
		colour.SetRGBA(i%f.Width, i/f.Width, color.RGBA{toByte(f.Pix[3*i]), toByte(f.Pix[3*i+1]), toByte(f.Pix[3*i+2]), 255})
	}
	return colour
}

func toByte(v float32) uint8 {
	if v > 0 {
		return uint8(min(v, 255) + 0.5)
	}
	return 0
}
