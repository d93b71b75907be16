package footage

import (
	"io"
	"slices"
	"time"

	"github.com/noether/noether/internal/frames"
	"github.com/noether/noether/scene"
)

const gap = 4 // pixels between panels

// extents holds the value that is painted at full strength, for each cue.
type extents map[scene.Cue]float32

// widen makes room for the values of c.
func (e extents) widen(c scene.Cues) {
	for cue := range (c.Present() & (scene.V | scene.G | scene.F)).Each {
		var components [][]float32
		for _, m := range c.Images(cue) {
			components = append(components, m.Pix)
		}
		e[cue] = max(e[cue], frames.Extent(components...))
	}
}

// panels paints each cue: I as it is, V around mid grey, G and F as colour wheels.
func (e extents) panels(c scene.Cues) []frames.Frame {
	width, height := c.Size()
	var all []frames.Frame
	for cue := range (c.Present() & Stored).Each {
		switch images := c.Images(cue); cue {
		case scene.I:
			all = append(all, frames.Frame{Width: width, Height: height, Channels: frames.Grey, Pix: c.I.Pix})
		case scene.V:
			all = append(all, frames.Signed(width, height, c.V.Pix, e[cue]))
		default:
			all = append(all, frames.Wheel(width, height, images[0].Pix, images[1].Pix, e[cue]))
		}
	}
	return all
}

// writeSheet paints up to eight evenly spaced steps, in rows of four pictures
// or with a row for each step.
func writeSheet(w io.Writer, each steps) error {
	const most = 8
	var kept []scene.Cues
	step, every := 0, 1
	err := each(func(c scene.Cues) error {
		if step%every == 0 && len(kept) == most {
			for k := range most / 2 {
				kept[k] = kept[2*k]
			}
			kept, every = slices.Delete(kept, most/2, most), 2*every
		}
		if step%every == 0 {
			kept = append(kept, c)
		}
		step++
		return nil
	})
	if err != nil {
		return err
	}
	e := extents{}
	for _, c := range kept {
		e.widen(c)
	}
	var all []frames.Frame
	for _, c := range kept {
		all = append(all, e.panels(c)...)
	}
	columns := len(all) / len(kept)
	if columns == 1 {
		columns = 4
	}
	return frames.WritePNG(w, frames.Strip(all, columns, gap))
}

func writeAnimation(w io.Writer, each steps) error {
	animation, e := frames.NewGIFWriter(w, time.Second/25), extents{}
	err := each(func(c scene.Cues) error {
		e.widen(c)
		return animation.Add(frames.Strip(e.panels(c), 0, gap))
	})
	if err != nil {
		return err
	}
	return animation.Close()
}
