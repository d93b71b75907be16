package scene

import (
	"math"

	"github.com/noether/noether/internal/kernel"
)

// A Stencil weighs a pixel's 3 x 3 neighbourhood, row by row from the top.
type Stencil [3][3]float64

var sobel = [2]Stencil{
	{{-1. / 8, 0, 1. / 8}, {-2. / 8, 0, 2. / 8}, {-1. / 8, 0, 1. / 8}},
	{{-1. / 8, -2. / 8, -1. / 8}, {0, 0, 0}, {1. / 8, 2. / 8, 1. / 8}},
}

// A sweep applies a stencil to a framed image: one with a margin of one pixel.
type sweep struct {
	framed  Image
	offsets []int
	weights []float32
}

func (k *Stencil) over(framed Image) sweep {
	s := sweep{framed, make([]int, 0, 9), make([]float32, 0, 9)}
	for dy, row := range k {
		for dx, weight := range row {
			if weight != 0 {
				s.offsets, s.weights = append(s.offsets, dy*framed.Width+dx), append(s.weights, float32(weight))
			}
		}
	}
	return s
}

func (s sweep) row(dst []float32, y int) {
	kernel.Weigh(dst, s.framed.Pix[y*s.framed.Width:], s.offsets, s.weights)
}

func (s sweep) into(dst Image) Image {
	inBands(dst, func(_ *scratch, top, bottom int) {
		for y := top; y < bottom; y++ {
			s.row(dst.row(y), y)
		}
	})
	return dst
}

// inner is row y of a framed image without the margin.
func inner(framed Image, y int) []float32 { return framed.row(y + 1)[1 : framed.Width-1] }

func fillMargin(framed Image) {
	for y := 1; y < framed.Height-1; y++ {
		repeatEnds(framed.row(y), 1)
	}
	copy(framed.row(0), framed.row(1))
	copy(framed.row(framed.Height-1), framed.row(framed.Height-2))
}

func frame(s *scratch, m Image) Image {
	framed := s.image(m.Width+2, m.Height+2)
	for y := range m.Height {
		copy(inner(framed, y), m.row(y))
	}
	fillMargin(framed)
	return framed
}

// gradient applies a pair of stencils to m.
func gradient(dst Field, stencils *[2]Stencil, m Image) Field {
	s := borrow()
	defer s.release()
	framed := frame(s, m)
	return Field{stencils[0].over(framed).into(dst.X), stencils[1].over(framed).into(dst.Y)}
}

// scatter is the adjoint of gradient: it hands each value back to the pixels
// that the stencils read it from.
func scatter(dst Image, stencils *[2]Stencil, g Field) Image {
	s := borrow()
	defer s.release()
	clear(dst.Pix)
	padded := Image{dst.Width + 4, dst.Height + 4, s.zeros((dst.Width + 4) * (dst.Height + 4))}
	line := s.floats(dst.Width + 2)
	for axis, part := range g.parts() {
		for y := range part.Height {
			copy(padded.row(y + 2)[2:], part.row(y))
		}
		var turned Stencil
		for k := range 9 {
			turned[k/3][k%3] = stencils[axis][2-k/3][2-k%3]
		}
		back := turned.over(padded)
		for y := range dst.Height + 2 {
			back.row(line, y)
			line[1] += line[0]
			line[dst.Width] += line[dst.Width+1]
			kernel.Axpy(dst.row(min(max(y-1, 0), dst.Height-1)), 1, line[1:dst.Width+1])
		}
	}
	return dst
}

// power is the squared gain of a pair of stencils on each cosine of an image's
// spectrum. It follows from the stencils' autocorrelation r:
// Σ r(a, b)·cos(a·ωx)·cos(b·ωy).
func power(dst Image, stencils *[2]Stencil) Image {
	var r [3][3]float64
	for _, k := range stencils {
		for p := range 9 {
			for q := range 9 {
				r[max(p/3-q/3, q/3-p/3)][max(p%3-q%3, q%3-p%3)] += k[p/3][p%3] * k[q/3][q%3]
			}
		}
	}
	cosines := make([]float64, dst.Width)
	for x := range cosines {
		cosines[x] = math.Cos(math.Pi * float64(x) / float64(dst.Width))
	}
	series := func(c [3]float64, cos float64) float64 { return c[0] + c[1]*cos + c[2]*(2*cos*cos-1) }
	for y := range dst.Height {
		var along [3]float64
		for a := range along {
			along[a] = series([3]float64{r[0][a], r[1][a], r[2][a]}, math.Cos(math.Pi*float64(y)/float64(dst.Height)))
		}
		for x, cos := range cosines {
			dst.Pix[y*dst.Width+x] = float32(max(series(along, cos), 0))
		}
	}
	return dst
}
