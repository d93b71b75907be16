package frames

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// A y4mDecoder reads YUV4MPEG2: a line of settings, then for each frame a
// line and the planes Y, Cb and Cr.
type y4mDecoder struct {
	in                      *bufio.Reader
	width, height, channels int
	mono, fullRange         bool
	shiftX, shiftY          int // chroma is subsampled by these powers of two
	bits                    int
	raw                     []byte
}

var y4mLayout = regexp.MustCompile(`^(mono|411|420|422|444)(?:jpeg|mpeg2|paldv|p?(9|1[0246]))?$`)

func newY4MDecoder(file io.Reader, channels int) (decoder, error) {
	d := &y4mDecoder{in: bufio.NewReader(file), channels: channels, bits: 8}
	line, err := d.in.ReadSlice('\n')
	if !bytes.HasPrefix(line, []byte("YUV4MPEG2 ")) {
		return nil, errors.New("this is not a Y4M video")
	} else if err != nil {
		return nil, midFile(err)
	}
	layout, levels := "420", ""
	for _, field := range strings.Fields(string(line))[1:] {
		switch field[0] {
		case 'W':
			d.width, _ = strconv.Atoi(field[1:]) // checkSize refuses what this leaves
		case 'H':
			d.height, _ = strconv.Atoi(field[1:])
		case 'C':
			layout = field[1:]
		case 'X':
			if value, ok := strings.CutPrefix(field, "XCOLORRANGE="); ok {
				levels = value
			}
		}
	}
	if err := checkSize(d.width, d.height); err != nil {
		return nil, err
	}
	parts := y4mLayout.FindStringSubmatch(layout)
	if parts == nil {
		return nil, fmt.Errorf("the Y4M colour layout %q is not supported", layout)
	}
	switch parts[1] {
	case "mono":
		d.mono = true
	case "411":
		d.shiftX = 2
	case "420":
		d.shiftX, d.shiftY = 1, 1
	case "422":
		d.shiftX = 1
	}
	if parts[2] != "" {
		d.bits, _ = strconv.Atoi(parts[2])
	}
	d.fullRange = levels == "FULL" || levels == "" && d.mono
	chromaWidth, chromaHeight := d.chromaSize()
	d.raw = make([]byte, (d.width*d.height+2*chromaWidth*chromaHeight)*((d.bits+7)/8))
	return d, nil
}

func (d *y4mDecoder) chromaSize() (width, height int) {
	if d.mono {
		return 0, 0
	}
	return (d.width-1)>>d.shiftX + 1, (d.height-1)>>d.shiftY + 1
}

func (d *y4mDecoder) sample(i int) float32 {
	if d.bits == 8 {
		return float32(d.raw[i])
	}
	return float32(binary.LittleEndian.Uint16(d.raw[2*i:]))
}

func (d *y4mDecoder) next() (Frame, error) {
	line, err := d.in.ReadSlice('\n')
	switch {
	case len(line) == 0:
		return Frame{}, err
	case err != nil:
		return Frame{}, midFile(err)
	case !bytes.HasPrefix(line, []byte("FRAME")):
		return Frame{}, errors.New("the file is damaged: no FRAME mark stands where one should")
	}
	if _, err := io.ReadFull(d.in, d.raw); err != nil {
		return Frame{}, midFile(err)
	}

	// Studio range keeps luma in 16..235 and chroma in 16..240, scaled to the depth.
	step := float32(int(1) << (d.bits - 8))
	black, lumaGain, chromaGain := 16*step, 255/(219*step), 255/(224*step)
	if d.fullRange {
		gain := 255 / (256*step - 1)
		black, lumaGain, chromaGain = 0, gain, gain
	}
	grey := New(d.width, d.height, Grey)
	for i := range grey.Pix {
		grey.Pix[i] = clip((d.sample(i) - black) * lumaGain)
	}
	if d.mono || d.channels == Grey {
		return grey, nil
	}
	f := New(d.width, d.height, Colour)
	chromaWidth, chromaHeight := d.chromaSize()
	for i, y := range grey.Pix {
		at := len(grey.Pix) + (i/d.width)>>d.shiftY*chromaWidth + (i%d.width)>>d.shiftX
		cb := (d.sample(at) - 128*step) * chromaGain
		cr := (d.sample(at+chromaWidth*chromaHeight) - 128*step) * chromaGain
		f.set(i, clip(y+1.402*cr), clip(y-0.344136*cb-0.714136*cr), clip(y+1.772*cb))
	}
	return f, nil
}

func clip(v float32) float32 {
	if v < 0 {
		return 0
	} else if v > 255 {
		return 255
	}
	return v
}
