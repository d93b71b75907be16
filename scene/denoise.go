package scene

import (
	"cmp"
	"context"
	"fmt"
	"math"
)

// DenoiseClip cleans the frames of one noisy camera, using no later frame. The
// cues of such frames share their noise, so the links have nothing to compare.
// Instead each frame is fused with the last clean one, carried along the
// learned flow. noise is the standard deviation; zero has it estimated.
func (m *Model) DenoiseClip(ctx context.Context, clip Clip, noise float64) Clip {
	return func(yield func(Image, error) bool) {
		if !(noise >= 0 && noise <= largest) {
			yield(Image{}, fmt.Errorf("a level of noise cannot be %g", noise))
			return
		}
		camera, step := camera{Model: m, noise: noise}, 0
		for seen, err := range clip {
			var clean Image
			if step++; cmp.Or(err, ctx.Err(), m.followsShift()) != nil {
				err = cmp.Or(err, ctx.Err(), m.followsShift())
			} else {
				clean, err = camera.next(seen)
				err = atStep(step, err)
			}
			if !yield(clean, err) || err != nil {
				return
			}
		}
	}
}

// A camera averages each point of the scene over the frames that show it.
type camera struct {
	*Model
	noise float64
	// average is the running mean, clean that mean after spatial smoothing, and
	// left the share of one frame's noise variance that each pixel still has.
	average, clean, left Image
}

func (c *camera) next(seen Image) (Image, error) {
	first := !c.clean.present()
	if first {
		c.clean = seen
	}
	if _, err := pairOf(c.clean, seen); err != nil {
		return Image{}, err
	}
	sp, err := c.spectrumFor(seen.Width, seen.Height)
	if err != nil {
		return Image{}, err
	}
	noise := c.noise
	if noise == 0 {
		noise = noiseOf(seen)
	}
	s := borrow()
	defer s.release()
	r := relaxation{Model: c.Model, spectrum: sp, scratch: s}
	if first || noise == 0 {
		c.clean = r.clean(seen, noise)
		return c.clean, nil
	}
	own := r.clean(seen, noise)
	flow := c.learned(quickPyramid).flow(s.field(seen), own, c.clean)
	change := s.like(seen)
	warp(s.image(seen.Width+2, seen.Height+2), change, own, c.clean, flow)
	for i, d := range change.Pix {
		if math.IsNaN(float64(d)) {
			change.Pix[i] = 0
		}
	}
	square := s.like(seen)
	for i, d := range change.Pix {
		square.Pix[i] = d * d
	}
	mismatch := filter(s.like(seen), square, binomial9)
	for i := range change.Pix {
		x := mismatch.Pix[i] / float32(noise*noise)
		change.Pix[i] /= 1 + x*x
	}
	c.clean = r.clean(seen, noise, weighted(change, 1, change, 1, own))
	return c.clean, nil
}
