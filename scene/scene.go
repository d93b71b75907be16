// Package scene learns from video how four cues of a visual scene relate, and
// infers or cleans each from the others. The cues are intensity I, its spatial
// gradient G, its change in time V, and optical flow F.
//
// [Measure] computes the cues of two frames. [Learn] finds G = ∇I and -V = F·G
// in them without being told either law. Clips pass as iterators, so memory
// does not grow with their length.
//
// x points right and y down. No function changes its inputs, and a result may
// share the images that it leaves as they were.
package scene

import (
	"errors"
	"fmt"
	"strings"

	"github.com/noether/noether/internal/kernel"
)

// An Image has one value for each pixel. Frames run from 0 to 255.
type Image struct {
	Width, Height int
	Pix           []float32 // pixel (x, y) is Pix[y*Width+x]
}

// NewImage returns an image of zeros.
func NewImage(width, height int) Image {
	return Image{width, height, make([]float32, width*height)}
}

func (m Image) row(y int) []float32 { return m.Pix[y*m.Width:][:m.Width] }
func (m Image) blank() Image        { return NewImage(m.Width, m.Height) }
func (m Image) present() bool       { return m.Pix != nil }

func (m Image) matrix() kernel.Matrix[float32] { return kernel.Wrap(m.Height, m.Width, m.Pix) }

// A Field has a vector for each pixel.
type Field struct{ X, Y Image }

func (m Image) blankField() Field { return Field{m.blank(), m.blank()} }
func (f Field) parts() [2]Image   { return [2]Image{f.X, f.Y} }

// Cues describe the step from one frame to the next. A cue that is left at its
// zero value is absent.
type Cues struct {
	I Image // the mean of the two frames, smoothed
	V Image // the later smoothed frame less the earlier
	G Field // the gradient of I, a pixel
	F Field // the flow from the earlier frame to the later, in pixels

	Earlier, Later Image // the frames themselves
}

// A Cue names one of the [Cues], or a set of them: V|G.
type Cue uint8

// The cues, and the pair of frames behind them.
const (
	I Cue = 1 << iota
	V
	G
	F
	Frames
)

var cueNames = [...]string{"I", "V", "G", "F", "frames"}

// ParseCue reads names with commas between them, such as "V,G", in any case.
func ParseCue(text string) (Cue, error) {
	var set Cue
	for name := range strings.SplitSeq(text, ",") {
		var cue Cue
		for k, known := range cueNames {
			if strings.EqualFold(strings.TrimSpace(name), known) {
				cue = 1 << k
			}
		}
		if cue == 0 {
			return 0, fmt.Errorf("there is no cue %q; the names are %s", name, I|V|G|F|Frames)
		}
		set |= cue
	}
	return set, nil
}

// String lists the set in words: "I, V and G".
func (c Cue) String() string {
	var names []string
	for k, name := range cueNames {
		if c.Has(1 << k) {
			names = append(names, name)
		}
	}
	switch last := len(names) - 1; last {
	case -1:
		return "no cue"
	case 0:
		return names[0]
	default:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
}

// Has reports whether the set holds all of other.
func (c Cue) Has(other Cue) bool { return c&other == other }

// Images returns the places of one cue's images in c: x before y, or the
// earlier frame before the later.
func (c *Cues) Images(cue Cue) []*Image {
	switch cue {
	case I:
		return []*Image{&c.I}
	case V:
		return []*Image{&c.V}
	case G:
		return []*Image{&c.G.X, &c.G.Y}
	case F:
		return []*Image{&c.F.X, &c.F.Y}
	case Frames:
		return []*Image{&c.Earlier, &c.Later}
	}
	return nil
}

// Each yields the set's members, in the order I, V, G, F, Frames.
func (c Cue) Each(yield func(Cue) bool) {
	for cue := I; cue <= Frames; cue <<= 1 {
		if c.Has(cue) && !yield(cue) {
			return
		}
	}
}

const everything = I | V | G | F | Frames

// Present is the set of cues that c holds.
func (c Cues) Present() Cue {
	var set Cue
	for cue := range everything.Each {
		for _, m := range c.Images(cue) {
			if m.present() {
				set |= cue
			}
		}
	}
	return set
}

// Only returns c without the cues outside the set.
func (c Cues) Only(set Cue) Cues {
	for cue := range (everything &^ set).Each {
		for _, m := range c.Images(cue) {
			*m = Image{}
		}
	}
	return c
}

// Size is the width and height of the cues, or zeros if there is none.
func (c Cues) Size() (width, height int) {
	for cue := range c.Present().Each {
		first := c.Images(cue)[0]
		return first.Width, first.Height
	}
	return 0, 0
}

// Check refuses cues of mixed size and values that are no readings.
func (c Cues) Check() error {
	if c.Present() == 0 {
		return errors.New("there are no cues")
	}
	width, height := c.Size()
	for cue := range c.Present().Each {
		for _, m := range c.Images(cue) {
			if m.Width != width || m.Height != height {
				return fmt.Errorf("%s: sizes differ: %d x %d and %d x %d", cue, width, height, m.Width, m.Height)
			}
			if err := m.check(); err != nil {
				return fmt.Errorf("%s: %w", cue, err)
			}
		}
	}
	return nil
}

// largest bounds every value, so that float32 sums of squares stay meaningful.
const largest = 1e6

func (m Image) check() error {
	if m.Width < 1 || m.Height < 1 || len(m.Pix)/m.Width != m.Height || len(m.Pix)%m.Width != 0 {
		return fmt.Errorf("an image of %d x %d cannot have %d values", m.Width, m.Height, len(m.Pix))
	}
	if kernel.Dot(m.Pix, m.Pix) <= largest*largest {
		return nil
	}
	for i, v := range m.Pix {
		if !(v >= -largest && v <= largest) {
			return fmt.Errorf("the value at x=%d, y=%d is %g, but values must be numbers within ±%g", i%m.Width, i/m.Width, v, largest)
		}
	}
	return nil
}
