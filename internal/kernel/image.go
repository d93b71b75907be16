package kernel

//go:generate go run -C gen ./image -out ../image_amd64.s -stubs ../image_amd64.go -pkg kernel

// The loops of image filters and optical flow. Each treats one row of pixels.

// shortestRow is one vector. The assembly finishes a row by going over its last
// vector of pixels again.
const shortestRow = 8

// Weigh sets dst[i] = Σ weights[k]·src[i+offsets[k]].
func Weigh(dst, src []float32, offsets []int, weights []float32) {
	checkOffsets(len(dst), src, offsets)
	weights = weights[:len(offsets)]
	if Vectorised() && len(dst) >= shortestRow && len(offsets) > 0 {
		weighAVX2(dst, src, offsets, weights)
		return
	}
	weighGo(dst, src, offsets, weights)
}

func weighGo(dst, src []float32, offsets []int, weights []float32) {
	clear(dst)
	for k, offset := range offsets {
		weight := weights[k]
		for i, v := range src[offset:][:len(dst)] {
			dst[i] += weight * v
		}
	}
}

func checkOffsets(n int, src []float32, offsets []int) {
	for _, offset := range offsets {
		if offset < 0 || offset > len(src)-n {
			panic("kernel: an offset reaches outside the source")
		}
	}
}

// Median sets dst[i] to the median of the five src[i+offsets[k]].
func Median(dst, src []float32, offsets *[5]int) {
	checkOffsets(len(dst), src, offsets[:])
	if Vectorised() && len(dst) >= shortestRow {
		medianAVX2(dst, src, offsets[:])
		return
	}
	medianGo(dst, src, offsets)
}

func medianGo(dst, src []float32, offsets *[5]int) {
	for i := range dst {
		a, b, c, d := src[i+offsets[0]], src[i+offsets[1]], src[i+offsets[2]], src[i+offsets[3]]
		x, y := max(min(a, b), min(c, d)), min(max(a, b), max(c, d))
		dst[i] = max(min(x, y), min(max(x, y), src[i+offsets[4]]))
	}
}

// Interleave sets dst[2i] = even[i] and dst[2i+1] = odd[i].
func Interleave(dst, even, odd []float32) {
	dst, odd = dst[:2*len(even)], odd[:len(even)]
	if Vectorised() && len(even) >= shortestRow {
		interleaveAVX2(even, odd, dst)
		return
	}
	interleaveGo(dst, even, odd)
}

func interleaveGo(dst, even, odd []float32) {
	for i, v := range even {
		dst[2*i], dst[2*i+1] = v, odd[i]
	}
}

// A Polyline is a function of up to eight straight pieces. Piece k holds from
// Starts[k] on, except that piece 0 has no start. Unused pieces start at +Inf.
type Polyline struct {
	Starts, Slopes, Intercepts [8]float32
}

// Apply sets dst[i] = p(x[i]).
func (p *Polyline) Apply(dst, x []float32) {
	x = x[:len(dst)]
	if Vectorised() && len(dst) >= shortestRow {
		polylineAVX2(dst, x, p.Starts[:], p.Slopes[:], p.Intercepts[:])
		return
	}
	p.applyGo(dst, x)
}

func (p *Polyline) applyGo(dst, x []float32) {
	for i, v := range x {
		k := 0
		for step := 4; step > 0; step >>= 1 {
			passed := 0
			if p.Starts[(k+step)&7] <= v {
				passed = step
			}
			k += passed
		}
		dst[i] = p.Slopes[k&7]*v + p.Intercepts[k&7]
	}
}
