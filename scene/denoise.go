package scene

import (
	"cmp"
	"context"
	"math"

	"github.com/noether/noether/internal/kernel"
)

// DenoiseClip cleans the frames of one noisy camera, using no later frame. The
// cues of such frames share their noise, so the links have nothing to compare.
// Instead each frame is fused with the last clean one, carried along the
// learned flow. noise is the standard deviation; zero has it estimated.
func (m *Model) DenoiseClip(ctx context.Context, clip Clip, noise float64) Clip {
	return func(yield func(Image, error) bool) {
		if err := cmp.Or(checkNoise(noise), m.followsShift()); err != nil {
			yield(Image{}, err)
			return
		}
		var clean Image
		step := 0
		for seen, err := range clip {
			step++
			if err = cmp.Or(err, ctx.Err()); err == nil {
				clean, err = m.denoiseFrame(clean, seen, noise)
				err = atStep(step, err)
			}
			if !yield(clean, err) || err != nil {
				return
			}
		}
	}
}

// denoiseFrame cleans a frame, given the clean one before it if there is one.
func (m *Model) denoiseFrame(previous, seen Image, noise float64) (Image, error) {
	first := !previous.present()
	if first {
		previous = seen
	}
	if _, err := pairOf(previous, seen); err != nil {
		return Image{}, err
	}
	sp, err := m.spectrumFor(seen.Width, seen.Height)
	if err != nil {
		return Image{}, err
	}
	if noise == 0 {
		noise = noiseOf(seen)
	}
	own := sp.clean(seen, noise)
	if first || noise < 1e-9 {
		return own, nil
	}

	s := borrow()
	defer s.release()
	flow, change := m.learned(quickPyramid).flow(s.field(seen), own, previous), s.like(seen)
	warp(s.image(seen.Width+2, seen.Height+2), change, own, previous, flow)
	for i, d := range change.Pix {
		if math.IsNaN(float64(d)) {
			change.Pix[i] = 0
		}
	}
	square, scale := s.like(seen), float32(0.5/(noise*noise))
	kernel.MulElem(square.Pix, change.Pix, change.Pix)
	fused := sp.clean(seen, noise, weighted(change, 1, change, 1, own))
	// Where the past differs by more than noise, it shows something else.
	for i, mismatch := range smooth(s.like(seen), square).Pix {
		own.Pix[i] += (fused.Pix[i] - own.Pix[i]) / (1 + (mismatch*scale)*(mismatch*scale))
	}
	return own, nil
}
