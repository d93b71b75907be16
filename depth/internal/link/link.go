// Package link joins dots that have no identities into tracks. Each track is a
// Kalman filter, and in each frame the dots go to the tracks that expect them most.
package link

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/noether/noether/depth/internal/space"
)

// A Dot is one sighting.
type Dot struct {
	X, Y  float64
	Index int // the caller's
}

// Frames are the dots of each frame, in order of X.
type Frames [][]Dot

// Sort puts the dots in order.
func (f Frames) Sort() {
	for _, dots := range f {
		slices.SortFunc(dots, func(a, b Dot) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y)) })
	}
}

// within returns the range of the dots whose X is no further than reach from x.
func within(dots []Dot, x, reach float64) (lo, hi int) {
	byX := func(d Dot, x float64) int { return cmp.Compare(d.X, x) }
	lo, _ = slices.BinarySearchFunc(dots, x-reach, byX)
	hi, _ = slices.BinarySearchFunc(dots, x+reach, byX)
	return lo, hi
}

// Stride returns the usual distance from a dot to the nearest in the next frame.
func (f Frames) Stride() float64 { return space.Quantile(f.nearest(1), 0.7) }

// Spacing returns the usual distance from a dot to the nearest in its own frame.
func (f Frames) Spacing() float64 { return space.Quantile(f.nearest(0), 0.5) }

// nearest returns, for some dots of each frame, the distance to the nearest
// other dot lag frames later.
func (f Frames) nearest(lag int) (distances []float64) {
	const sample = 50
	for t, dots := range f[:len(f)-lag] {
		for i := 0; i < len(dots); i += 1 + len(dots)/sample {
			from, least := dots[i], math.Inf(1)
			for j, to := range f[t+lag] {
				if lag > 0 || j != i {
					least = min(least, (to.X-from.X)*(to.X-from.X)+(to.Y-from.Y)*(to.Y-from.Y))
				}
			}
			if least < math.Inf(1) {
				distances = append(distances, math.Sqrt(least))
			}
		}
	}
	return distances
}

// A forecast is a Gaussian over the place of a dot.
type forecast struct{ x, y, xx, xy, yy float64 }

// A Filter follows one track.
type Filter interface {
	expect(frame int) forecast
	observe(frame int, dot Dot)
}

const (
	gate       = 20 // the squared standard distance at which a dot is no candidate
	patience   = 6  // frames for which a track may go unseen
	mostOffers = 12
)

// Link passes through the frames in the given order, and returns the number of
// each dot's track. It goes on with the given tracks, which keep their numbers
// and never end. Any other dot starts a track. Noise is a variance.
func (f Frames) Link(ctx context.Context, order []int, given []Filter, start func(frame int, dot Dot) Filter, noise float64) ([][]int, error) {
	type track struct {
		Filter
		number, seen, missed int
	}
	var tracks []track
	for i, filter := range given {
		tracks = append(tracks, track{Filter: filter, number: i})
	}
	numbers, count := make([][]int, len(f)), len(given)
	for _, t := range order {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		offers := make([][]offer, len(tracks))
		for i, track := range tracks {
			offers[i] = track.expect(t).offers(f[t], noise, float64(min(track.missed, 2)))
		}
		numbers[t] = slices.Repeat([]int{-1}, len(f[t]))
		for i, dot := range assign(offers, len(f[t])) {
			if tracks[i].missed++; dot >= 0 {
				tracks[i].observe(t, f[t][dot])
				tracks[i].seen, tracks[i].missed, numbers[t][dot] = tracks[i].seen+1, 0, tracks[i].number
			}
		}
		tracks = slices.DeleteFunc(tracks, func(k track) bool { return k.number >= len(given) && k.missed > min(k.seen, patience) })
		for i, dot := range f[t] {
			if numbers[t][i] < 0 {
				tracks, numbers[t][i] = append(tracks, track{start(t, dot), count, 1, 0}), count
				count++
			}
		}
	}
	return numbers, nil
}

// offers lists the likely dots. The gain is twice the log-likelihood, up to a
// constant, so a sharp forecast outbids a vague one.
func (e forecast) offers(dots []Dot, noise, penalty float64) (offers []offer) {
	det := e.xx*e.yy - e.xy*e.xy
	if !(det > 0) {
		return nil
	}
	lo, hi := within(dots, e.x, math.Sqrt(gate*e.xx))
	vague := math.Log(det / (noise * noise))
	for i := lo; i < hi; i++ {
		dx, dy := dots[i].X-e.x, dots[i].Y-e.y
		if distance := (e.yy*dx*dx - 2*e.xy*dx*dy + e.xx*dy*dy) / det; distance < gate {
			offers = append(offers, offer{i, 1.5*gate - distance - min(vague, gate/2) - penalty})
		}
	}
	slices.SortStableFunc(offers, func(a, b offer) int { return cmp.Compare(b.gain, a.gain) })
	return offers[:min(len(offers), mostOffers)]
}
