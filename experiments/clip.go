package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"

	"github.com/noether/noether/internal/frames"
	"github.com/noether/noether/scene"
)

const (
	clipSide   = 200 // as in the paper
	clipFrames = 36
)

// readClip takes the central square of a video's first frames.
func readClip(ctx context.Context, path string) ([]scene.Image, error) {
	const least, most = 6, 90
	reader, err := frames.Open(ctx, path, frames.Grey)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var clip []scene.Image
	for len(clip) < most {
		frame, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		clip = append(clip, scene.Image{Width: clipSide, Height: clipSide, Pix: frame.Square(clipSide).Pix})
	}
	if len(clip) < least {
		return nil, fmt.Errorf("%s: the experiment needs %d frames, and there are %d", path, least, len(clip))
	}
	return clip, nil
}

// simulateClip films a wall of soft discs with a camera that wanders and rolls,
// and whose pixels are a little noisy.
func simulateClip(random *rand.Rand, side, length int) []scene.Image {
	type disc struct{ x, y, radius, shade float64 }
	discs, half := make([]disc, side*side/80), float64(side)/2
	for k := range discs {
		radius := 4 + 26*math.Pow(1-float64(k)/float64(len(discs)), 4)
		discs[k] = disc{1.4 * half * (2*random.Float64() - 1), 1.4 * half * (2*random.Float64() - 1), radius, 30 + 200*random.Float64()}
	}
	clip := make([]scene.Image, length)
	for k := range clip {
		t, frame := float64(k), scene.NewImage(side, side)
		sin, cos := math.Sincos(0.035 * math.Sin(0.23*t+1))
		for i := range frame.Pix {
			frame.Pix[i] = 128
		}
		for _, d := range discs {
			cx, cy := half+cos*d.x-sin*d.y+2*math.Sin(0.45*t), half+sin*d.x+cos*d.y+2*math.Cos(0.37*t)
			for y := max(0, int(cy-d.radius-2)); y < min(side, int(cy+d.radius+3)); y++ {
				for x := max(0, int(cx-d.radius-2)); x < min(side, int(cx+d.radius+3)); x++ {
					cover := max(0, min(1, 0.5+(d.radius-math.Hypot(float64(x)-cx, float64(y)-cy))/2))
					frame.Pix[y*side+x] += float32(cover) * (float32(d.shade) - frame.Pix[y*side+x])
				}
			}
		}
		for i := range frame.Pix {
			frame.Pix[i] += float32(random.NormFloat64())
		}
		clip[k] = frame
	}
	return clip
}
