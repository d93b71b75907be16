package scene

import "github.com/noether/noether/internal/kernel"

// A pyramid finds dense flow by Lucas-Kanade steps from coarse to fine.
type pyramid struct {
	steps, finestSteps int
	// medianAlways filters the flow after every step instead of every level.
	medianAlways bool
	// shading is the share of each level's local mean that is taken out, which
	// makes the flow less sensitive to changing light.
	shading float32
	// learned turns a gradient into the constraint's slopes. Without it the
	// gradient itself serves, as in the textbook.
	learned *slopes
}

var (
	quickPyramid    = pyramid{steps: 3, finestSteps: 2}
	thoroughPyramid = pyramid{steps: 5, finestSteps: 4, medianAlways: true, shading: 0.5}
)

// smallestHalved is the shortest side that still gets a coarser level.
const smallestHalved = 32

func (p pyramid) flow(dst Field, earlier, later Image) Field {
	s := borrow()
	defer s.release()
	levels := [][2]Image{{earlier, later}}
	for last := levels[0]; min(last[0].Width, last[0].Height) >= smallestHalved; {
		last = [2]Image{halve(s, last[0]), halve(s, last[1])}
		levels = append(levels, last)
	}
	// A gradient counts as faint below a tenth of the frames' contrast, which
	// makes the flow independent of their scale.
	sample := levels[min(1, len(levels)-1)]
	_, first := moments(sample[0])
	_, second := moments(sample[1])
	faint := float32(first+second) / 200

	var coarser Field
	for level := len(levels) - 1; level >= 0; level-- {
		flow, steps := dst, p.finestSteps
		if level > 0 {
			flow, steps = s.field(levels[level][0]), p.steps
		}
		if coarser.X.present() {
			double(flow.X, coarser.X)
			double(flow.Y, coarser.Y)
		} else {
			clear(flow.X.Pix)
			clear(flow.Y.Pix)
		}
		p.refine(flow, levels[level][0], levels[level][1], steps, faint)
		coarser = flow
	}
	return dst
}

// refine improves flow in place.
func (p pyramid) refine(flow Field, earlier, later Image, steps int, faint float32) {
	s := borrow()
	defer s.release()
	if p.shading > 0 {
		earlier, later = p.unshade(s.like(earlier), earlier), p.unshade(s.like(later), later)
		faint *= (1 - p.shading) * (1 - p.shading)
	}
	mean, change := s.image(earlier.Width+2, earlier.Height+2), s.like(earlier)
	alongX, alongY := sobel[0].over(mean), sobel[1].over(mean)
	step := pooling{window: defaultWindow, change: change, floor: faint, doubt: 1}
	step.slopes = func(ex, ey, spare []float32, y int) {
		gx, gy := ex, ey
		if p.learned != nil {
			gx, gy, spare = spare[:len(ex)], spare[len(ex):2*len(ex)], spare[2*len(ex):]
		}
		alongX.row(gx, y)
		alongY.row(gy, y)
		if p.learned != nil {
			p.learned.apply(ex, ey, spare, gx, gy)
		}
	}
	current, other := flow, s.field(earlier)
	for k := range steps {
		warp(mean, change, earlier, later, current)
		step.solve(other, current)
		current, other = other, current
		if p.medianAlways || k == steps-1 {
			median(other.X, current.X)
			median(other.Y, current.Y)
			current, other = other, current
		}
	}
	copy(flow.X.Pix, current.X.Pix)
	copy(flow.Y.Pix, current.Y.Pix)
}

func (p pyramid) unshade(dst, m Image) Image {
	return weighted(dst, -p.shading, smooth(dst, m), 1, m)
}

// warp pulls later back along the flow and compares it with earlier. mean is
// framed, and change is NaN where the flow leaves the image.
func warp(mean, change, earlier, later Image, flow Field) {
	inBands(earlier, func(_ *scratch, top, bottom int) {
		for y := top; y < bottom; y++ {
			kernel.Warp(inner(mean, y), change.row(y), earlier.row(y), flow.X.row(y), flow.Y.row(y), later.matrix(), y)
		}
	})
	fillMargin(mean)
}
