package footage

import (
	"fmt"
	"slices"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/internal/frames"
	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/scene"
)

// shapeOf is the shape of a cue's array: G and F have x and y on a last axis.
func shapeOf(cue scene.Cue, steps, width, height int) []int {
	if cue == scene.G || cue == scene.F {
		return []int{steps, height, width, 2}
	}
	return []int{steps, height, width}
}

func (s *Source) findArrays() error {
	s.arrays = map[scene.Cue]*archive.Array{}
	for cue := range Stored.Each {
		if !s.file.Has(cue.String()) {
			continue
		}
		array, err := s.file.Array(cue.String())
		if err != nil {
			return err
		}
		want := shapeOf(cue, -1, -1, -1)
		if s.Holds == 0 && len(array.Shape) == len(want) {
			s.Steps, s.height, s.width = array.Shape[0], array.Shape[1], array.Shape[2]
		}
		if s.Holds != 0 || len(array.Shape) == len(want) {
			want = shapeOf(cue, s.Steps, s.width, s.height)
		}
		if !slices.Equal(array.Shape, want) {
			return fmt.Errorf("%s: %s has the shape %s instead of %s; the axes are frames, height, width and, for G and F, x and y",
				s.Path, cue, archive.FormatShape(array.Shape), archive.FormatShape(want))
		}
		s.arrays[cue], s.Holds = array, s.Holds|cue
	}
	switch {
	case s.Holds == 0:
		return fmt.Errorf("%s: this is no cue file: it has no array named I, V, G or F", s.Path)
	case s.Steps == 0 || s.width == 0 || s.height == 0:
		return fmt.Errorf("%s: the cues are empty", s.Path)
	case s.width > frames.MaxPixels/s.height:
		return fmt.Errorf("%s: a frame of %d x %d is over the limit of %d pixels", s.Path, s.width, s.height, frames.MaxPixels)
	}
	return nil
}

func (s *Source) read(wanted scene.Cue) scene.Stream {
	return func(yield func(scene.Cues, error) bool) {
		pairs := make([]float32, 2*s.width*s.height)
		for step := range s.Steps {
			var c scene.Cues
			for cue := range wanted.Each {
				images := c.Images(cue)
				for _, m := range images {
					*m = scene.NewImage(s.width, s.height)
				}
				values := images[0].Pix
				if len(images) == 2 {
					values = pairs
				}
				if err := archive.ReadRows(values, s.arrays[cue], step); err != nil {
					yield(scene.Cues{}, err)
					return
				}
				if len(images) == 2 {
					xs, ys := images[0].Pix, images[1].Pix
					for i := range xs {
						xs[i], ys[i] = pairs[2*i], pairs[2*i+1]
					}
				}
			}
			s.report(step)
			if !yield(c, nil) {
				return
			}
		}
	}
}

// flatten returns one cue's values in the order of its array. It may use buffer.
func flatten(buffer *[]float32, c scene.Cues, cue scene.Cue) []float32 {
	images := c.Images(cue)
	if len(images) == 1 {
		return images[0].Pix
	}
	n := 2 * len(images[0].Pix)
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	kernel.Interleave(*buffer, images[0].Pix, images[1].Pix)
	return *buffer
}
