package frames

import (
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
)

// Extent is the length that 99% of the values, or of the vectors with these
// components, stay within. It suits [Signed] and [Wheel].
func Extent(components ...[]float32) float32 {
	const samples = 4096
	var lengths []float32
	for i, n := 0, len(components[0]); i < n; i += n/samples | 1 {
		var square float32
		for _, component := range components {
			square += component[i] * component[i]
		}
		lengths = append(lengths, square)
	}
	if len(lengths) == 0 {
		return 0
	}
	slices.Sort(lengths)
	return float32(math.Sqrt(float64(lengths[len(lengths)*99/100])))
}

// Signed paints values from -extent in black through mid grey to extent in white.
func Signed(width, height int, values []float32, extent float32) Frame {
	f := New(width, height, Grey)
	for i, v := range values {
		f.Pix[i] = 128 + 127*v/max(extent, 1e-20)
	}
	return f
}

// Wheel paints vectors with hue for direction and saturation for length. Zero is
// white; at length extent, right is red, down yellow-green, left cyan and up violet.
func Wheel(width, height int, x, y []float32, extent float32) Frame {
	f := New(width, height, Colour)
	for i := range x {
		dx, dy := float64(x[i]), float64(y[i])
		saturation := min(math.Sqrt(dx*dx+dy*dy)/max(float64(extent), 1e-20), 1)
		hue := math.Atan2(dy, dx) * 3 / math.Pi // in sixths of a turn
		for c := range Colour {
			away := math.Abs(hue - 2*float64(c))
			away = min(away, math.Abs(6-away))
			f.Pix[3*i+c] = float32(255 * (1 - saturation*min(max(away-1, 0), 1)))
		}
	}
	return f
}

// Square cuts out the largest central square of a grey frame, and resizes it to
// side x side by averaging over areas.
func (f Frame) Square(side int) Frame {
	source := min(f.Width, f.Height)
	corner := (f.Height-source)/2*f.Width + (f.Width-source)/2
	// Two passes each shrink the rows and transpose.
	shrink := func(pix []float32, stride, columns int) []float32 {
		short, turned := kernel.New[float32](side, columns), kernel.New[float32](columns, side)
		for y := range side {
			// In these units an old row is side long, and a new one source long.
			for old := y * source / side; old*side < (y+1)*source; old++ {
				overlap := min((old+1)*side, (y+1)*source) - max(old*side, y*source)
				kernel.Axpy(short.Row(y), float32(overlap)/float32(source), pix[old*stride:][:columns])
			}
		}
		kernel.Transpose(turned, short)
		return turned.Data
	}
	return Frame{side, side, Grey, shrink(shrink(f.Pix[corner:], f.Width, source), side, side)}
}
