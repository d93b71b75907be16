package scene

import "github.com/noether/noether/internal/kernel"

// Every filter repeats the border pixels outwards.

var (
	binomial5 = []float32{1. / 16, 4. / 16, 6. / 16, 4. / 16, 1. / 16}
	// binomial9 is binomial5 applied twice.
	binomial9 = []float32{1. / 256, 8. / 256, 28. / 256, 56. / 256, 70. / 256, 56. / 256, 28. / 256, 8. / 256, 1. / 256}
	// consecutive are the offsets of a filter along a row.
	consecutive = countTo(widestWindow)
)

func countTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// rowsAround sets offsets to the starts of the rows of m centred on y.
func rowsAround(offsets []int, m Image, y int) {
	for k := range offsets {
		offsets[k] = min(max(y+k-len(offsets)/2, 0), m.Height-1) * m.Width
	}
}

// repeatEnds fills the margins of a row with the values next to them.
func repeatEnds(row []float32, margin int) {
	for k := range margin {
		row[k], row[len(row)-1-k] = row[margin], row[len(row)-1-margin]
	}
}

// filterRow sets dst to row y of src, filtered with at most nine weights along
// both axes. line has room for the row and the filter's margins.
func filterRow(dst, line []float32, src Image, y int, weights []float32) {
	var offsets [9]int
	n := len(weights)
	rowsAround(offsets[:n], src, y)
	kernel.Weigh(line[n/2:][:src.Width], src.Pix, offsets[:n], weights)
	repeatEnds(line[:src.Width+n-1], n/2)
	kernel.Weigh(dst, line, consecutive[:n], weights)
}

func filter(dst, src Image, weights []float32) Image {
	inBands(src, func(s *scratch, top, bottom int) {
		line := s.floats(src.Width + len(weights))
		for y := top; y < bottom; y++ {
			filterRow(dst.row(y), line, src, y, weights)
		}
	})
	return dst
}

// smooth is the blur that frames get before I and V are taken from them.
func smooth(dst, src Image) Image { return filter(dst, src, binomial9) }

// halve blurs src and keeps its even pixels.
func halve(s *scratch, src Image) Image {
	dst := s.image((src.Width+1)/2, (src.Height+1)/2)
	inBands(dst, func(s *scratch, top, bottom int) {
		line, blurred := s.floats(src.Width+len(binomial5)), s.floats(src.Width)
		for y := top; y < bottom; y++ {
			filterRow(blurred, line, src, 2*y, binomial5)
			row := dst.row(y)
			for x := range row {
				row[x] = blurred[2*x]
			}
		}
	})
	return dst
}

// double carries a component of flow to the next finer level, where both the
// image and the motion are twice as large.
func double(dst, src Image) {
	inBands(dst, func(s *scratch, top, bottom int) {
		even, odd, both := s.floats(src.Width+1), s.floats(src.Width), s.floats(2*src.Width)
		for y := top; y < bottom; y++ {
			rows := []int{y / 2 * src.Width, min((y+1)/2, src.Height-1) * src.Width}
			kernel.Weigh(even[:src.Width], src.Pix, rows, []float32{1, 1})
			even[src.Width] = even[src.Width-1]
			kernel.Weigh(odd, even, consecutive[:2], []float32{0.5, 0.5})
			kernel.Interleave(both, even[:src.Width], odd)
			copy(dst.row(y), both)
		}
	})
}

// median takes the median of five pixels down the columns, then along the rows.
func median(dst, src Image) {
	inBands(src, func(s *scratch, top, bottom int) {
		line := s.floats(src.Width + 4)
		var rows [5]int
		for y := top; y < bottom; y++ {
			rowsAround(rows[:], src, y)
			kernel.Median(line[2:][:src.Width], src.Pix, &rows)
			repeatEnds(line, 2)
			kernel.Median(dst.row(y), line, (*[5]int)(consecutive))
		}
	})
}

// weighted sets dst = p·a + q·b. dst may be a.
func weighted(dst Image, p float32, a Image, q float32, b Image) Image {
	kernel.Scale(dst.Pix, p, a.Pix)
	kernel.Axpy(dst.Pix, q, b.Pix)
	return dst
}

func addConstant(x []float32, constant float32) {
	for i := range x {
		x[i] += constant
	}
}

// moments returns the mean and the variance of an image.
func moments(m Image) (mean, variance float64) {
	var square float64
	for _, v := range m.Pix {
		mean += float64(v)
		square += float64(v) * float64(v)
	}
	mean /= float64(len(m.Pix))
	return mean, max(square/float64(len(m.Pix))-mean*mean, 0)
}

func meanSquare(m Image) float64 { return float64(kernel.Dot(m.Pix, m.Pix)) / float64(len(m.Pix)) }
