package bundle

import (
	"context"
	"math"
	"slices"

	"github.com/noether/noether/depth/internal/space"
	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/lm"
)

// reliefSpread is the prior's standard deviation of log(depth/width). Under
// little turning, a deep object that turns less looks like a shallow one that
// turns more; only there does the prior count.
const reliefSpread = 0.7

// adjust improves the cameras by damped Gauss-Newton steps.
func (b *Bundle) adjust(ctx context.Context, steps int) {
	const longest = 0.5 // of any camera's step
	damping, shares := lm.InitialDamping/100, b.shares()
	cost := func() float64 {
		_, excess := b.relief(b.shape(shares))
		return b.misfit() + b.noise*excess*excess/(reliefSpread*reliefSpread)
	}
	current := cost()
	for ; steps > 0 && ctx.Err() == nil; steps-- {
		eq := b.linearise(shares, damping)
		step := eq.solve(eq.gradient, 1e-3)
		// A gain below the variance of one residual means nothing.
		promised := kernel.Dot(step, eq.gradient)
		if !(promised > 0.05*current/kernel.Dot(b.Weight, b.sightings)+1e-18) {
			return
		}
		cameras, steady := slices.Clone(b.Cameras), slices.Clone(b.Steady)
		length, moved := min(1, longest/eq.largestTurn(step)), false
		for range 3 {
			b.move(step, length)
			if next := cost(); next < current {
				current, moved = next, true
				break
			}
			copy(b.Cameras, cameras)
			copy(b.Steady, steady)
			length /= 3
		}
		if moved {
			damping.Relax()
		} else if b.place(); damping > 0.1 || !damping.Stiffen() {
			return
		}
	}
}

// move takes a step, which for each camera is coefficients and then an offset.
func (b *Bundle) move(step []float64, length float64) {
	n := len(b.Ops)
	if b.Steady != nil {
		kernel.Axpy(b.Steady, length, step[:n])
		b.poseSteadily()
	}
	for t := range b.Cameras {
		camera, own := &b.Cameras[t], step[t*(n+2):]
		if b.Steady == nil {
			camera.Pose = space.Exp(b.exp, b.Ops.Combine(own).Times(length)).Mul(camera.Pose)
		}
		camera.Offset[0] += length * own[n]
		camera.Offset[1] += length * own[n+1]
	}
	b.place()
}

// elapsed is the time of camera t from the middle one.
func (b *Bundle) elapsed(t int) float64 {
	return float64(b.Cameras[t].Time - b.Cameras[len(b.Cameras)/2].Time)
}

func (b *Bundle) poseSteadily() {
	a := b.Ops.Combine(b.Steady)
	for t := range b.Cameras {
		b.Cameras[t].Pose = space.Exp(b.exp, a.Times(b.elapsed(t)))
	}
}

// trySteady changes to one constant motion unless the freedom of each frame
// gains clearly more than it would from noise.
func (b *Bundle) trySteady(ctx context.Context) {
	free, misfit, steps := slices.Clone(b.Cameras), b.misfit(), b.Steps()
	allowed := misfit + 1.5*b.variance()*float64((len(free)-2)*len(b.Ops)+8)
	b.Steady = make([]float64, len(b.Ops))
	for t := range steps.Rows {
		kernel.Axpy(b.Steady, (b.elapsed(t+1)-b.elapsed(t))/float64(free[steps.Rows].Time-free[0].Time), steps.Row(t))
	}
	b.poseSteadily()
	b.place()
	if b.adjust(ctx, 2); b.misfit() < 3*allowed {
		b.adjust(ctx, 15)
	}
	if !(b.misfit() < allowed) {
		b.Steady, b.Cameras = nil, free
		b.place()
	}
}

// freedom is the number of residuals less the number of unknowns.
func (b *Bundle) freedom() float64 {
	freedom := float64(2 - 2*len(b.Cameras) - len(b.Ops))
	if b.Steady == nil {
		freedom -= float64((len(b.Cameras) - 2) * len(b.Ops))
	}
	for p, n := range b.sightings {
		if b.Weight[p] > 0 {
			freedom += math.Max(2*n-3, 0)
		}
	}
	return freedom
}

// variance estimates that of the noise in a coordinate.
func (b *Bundle) variance() float64 { return b.misfit()/max(b.freedom(), 1) + leastVariance }

// leastVariance is for exact data, in a clip of size 1.
const leastVariance = 1e-12
