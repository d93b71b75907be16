package main

import (
	"context"
	"math"
	"math/rand/v2"
	"path/filepath"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/noether/noether/depth"
	"github.com/noether/noether/scene"
)

// A lab holds what the experiments work on.
type lab struct {
	seed uint64

	eights       []glyph
	eightsSource string
	clip         []scene.Image
	clipSource   string

	operators *depth.Model // once learned
}

func newLab(ctx context.Context, seed uint64, usps, video string) (l *lab, err error) {
	l = &lab{seed: seed, eightsSource: "the Go fonts", clipSource: "a simulated camera"}
	if usps == "" {
		l.eights, err = fontEights(l.random(), 1000)
	} else {
		l.eights, err = uspsEights(usps)
		l.eightsSource = "USPS"
	}
	if err != nil {
		return nil, err
	}
	if video == "" {
		l.clip = simulateClip(l.random(), clipSide, clipFrames)
		return l, nil
	}
	l.clip, err = readClip(ctx, video)
	l.clipSource = filepath.Base(video)
	return l, err
}

// random starts afresh, so that no experiment depends on those before it.
func (l *lab) random() *rand.Rand { return rand.New(rand.NewPCG(l.seed, 0)) }

// relativeError is the root mean square error over the truth's standard deviation.
func relativeError(estimate, truth []float64) float64 {
	return floats.Distance(estimate, truth, 2) / math.Sqrt(float64(len(truth))) / stat.PopStdDev(truth, nil)
}
