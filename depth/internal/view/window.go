package view

import (
	"math"
	"slices"
)

// MinPoints is the fewest points that span space.
const MinPoints = 4

// A Window is the frames from Lo up to Hi, and the points that last through them.
type Window struct {
	Lo, Hi int
	Points []int
}

// Window returns the stretch of at least minFrames that says most: a long one
// in which many tracks move far. It reports false if there is none.
func (v Views) Window(minFrames int) (Window, bool) {
	frames, points := v.Frames(), v.Points()
	if !slices.Contains(v.Seen.Data, 0) {
		return Window{0, frames, Range(0, points)}, frames >= minFrames && points >= MinPoints
	}
	var (
		best      Window
		bestScore float64
		gap       = v.bridgeable()
		travel    = v.travel()
		next      = slices.Repeat([]int{math.MaxInt / 2}, points) // the point's next sighting
		end       = make([]int, points)                           // where the run of that sighting ends
		ends      []int
	)
	previous := v.previousSightings()
	for lo := frames - 1; lo >= 0; lo-- {
		lasts := func(p int) bool { return next[p]-int(previous[lo*points+p]) <= gap+1 }
		ends = ends[:0]
		for p, seen := range v.Seen.Row(lo) {
			if seen > 0 {
				if next[p]-lo > gap+1 {
					end[p] = lo + 1
				}
				next[p] = lo
			}
			if lasts(p) {
				ends = append(ends, end[p])
			}
		}
		slices.Sort(ends)
		improved := false
		for i, hi := range ends {
			// Points beyond the fewest are what tells good tracks from bad.
			spare, length := float64(len(ends)-i-MinPoints)+0.1, travel[hi-1]-travel[lo]
			if score := spare * length * length; hi-lo >= minFrames && score > bestScore {
				best.Lo, best.Hi, bestScore, improved = lo, hi, score, true
			}
		}
		if improved {
			best.Points = best.Points[:0]
			for p := range points {
				if lasts(p) && end[p] >= best.Hi {
					best.Points = append(best.Points, p)
				}
			}
		}
	}
	return best, bestScore > 0
}

// previousSightings gives, for each frame and point, the latest frame up to it
// in which the point is seen.
func (v Views) previousSightings() []int32 {
	points := v.Points()
	previous := make([]int32, len(v.Seen.Data))
	for i, seen := range v.Seen.Data {
		switch {
		case seen > 0:
			previous[i] = int32(i / points)
		case i < points:
			previous[i] = math.MinInt32
		default:
			previous[i] = previous[i-points]
		}
	}
	return previous
}

// bridgeable returns the longest gap that chance dropouts would cause. A longer
// one is an occlusion, across which a straight line is no guess.
func (v Views) bridgeable() int {
	seen, lost := 1.0, 0.0
	for i, now := range v.Seen.Data[v.Points():] {
		seen += v.Seen.Data[i]
		lost += v.Seen.Data[i] * (1 - now)
	}
	return int(min(1-5/math.Log(lost/seen), 30))
}

// travel returns the distance that a typical point has covered by each frame.
func (v Views) travel() []float64 {
	travel := make([]float64, v.Frames())
	for t := 1; t < len(travel); t++ {
		sum, n := 0.0, 1e-9
		for p, seen := range v.Seen.Row(t) {
			if seen*v.Seen.At(t-1, p) > 0 {
				sum += math.Abs(v.XY.At(2*t, p)-v.XY.At(2*t-2, p)) + math.Abs(v.XY.At(2*t+1, p)-v.XY.At(2*t-1, p))
				n++
			}
		}
		travel[t] = travel[t-1] + sum/n + 1e-9
	}
	return travel
}

// bridged sets track to x and y of point p in each frame of the window, with
// straight lines across its gaps.
func (v Views) bridged(track []float64, w Window, p int) {
	before, after := w.Lo, w.Lo
	for v.Seen.At(before, p) == 0 {
		before--
	}
	for t := w.Lo; t < w.Hi; t++ {
		for after = max(after, t); v.Seen.At(after, p) == 0; {
			after++
		}
		if after == t {
			before = t
		}
		share := float64(t-before) / float64(max(after-before, 1))
		for i := range 2 {
			track[2*(t-w.Lo)+i] = (1-share)*v.XY.At(2*before+i, p) + share*v.XY.At(2*after+i, p)
		}
	}
}
