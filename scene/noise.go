package scene

import (
	"fmt"
	"math"

	"github.com/noether/noether/internal/kernel"
)

// fourthDifference has unit length, so it passes white noise at full strength
// and next to nothing of a smooth image.
var fourthDifference = func() []float32 {
	weights := []float32{1, -4, 6, -4, 1}
	kernel.Scale(weights, float32(1/math.Sqrt(70)), weights)
	return weights
}()

// noiseOf estimates the standard deviation of white noise in images from the
// median size of their finest detail. Flat parts, such as black bars, are left out.
func noiseOf(images ...Image) float64 {
	const rows, perRow, medianOfUnitNoise = 32, 64, 0.6745
	s := borrow()
	defer s.release()
	sizes := make([]float64, 0, 2*rows*perRow)
	for _, m := range images {
		detail, line := s.floats(m.Width), s.floats(m.Width+len(fourthDifference))
		for y := 2; y < m.Height-2; y += 1 + m.Height/rows {
			filterRow(detail, line, m, y, fourthDifference)
			row := m.row(y)
			for x := 2; x < m.Width-2; x += 1 + m.Width/perRow {
				if row[x-1] != row[x] || row[x] != row[x+1] {
					sizes = append(sizes, math.Abs(float64(detail[x])))
				}
			}
		}
	}
	return middle(sizes) / medianOfUnitNoise
}

func checkNoise(level float64) error {
	if !(level >= 0 && level <= largest) {
		return fmt.Errorf("a level of noise cannot be %g", level)
	}
	return nil
}

// clean fuses an image, if it is present and noisy, with other images' hints.
func (sp *spectrum) clean(seen Image, noise float64, hints ...Image) Image {
	if !seen.present() || noise == 0 {
		return seen
	}
	s := borrow()
	defer s.release()
	coefficients := make([]Image, len(hints))
	for k, hint := range hints {
		coefficients[k] = sp.analyse(s.like(hint), hint)
	}
	out := fuse(sp.analyse(seen.blank(), seen), noise, coefficients...)
	return sp.synthesise(out, out)
}

func (sp *spectrum) cleanField(seen Field, noise float64, hints ...Field) Field {
	var xs, ys []Image
	for _, hint := range hints {
		xs, ys = append(xs, hint.X), append(ys, hint.Y)
	}
	return Field{sp.clean(seen.X, noise, xs...), sp.clean(seen.Y, noise, ys...)}
}

// bandEdges cuts n frequencies into bands that widen as they rise.
func bandEdges(n int) []int {
	edges := []int{0}
	for last := 0; last < n; edges = append(edges, last) {
		if last += max(6, last/4); last > n-4 {
			last = n
		}
	}
	return edges
}

// fuse cleans, in place, the coefficients of an image with white noise of the
// given size. Band by band it keeps what the hints explain, and of the rest the
// share that exceeds the noise (Wiener). The hints are coefficients too, must be
// independent of that noise, and may have any scale or error. The mean is kept.
func fuse(seen Image, noise float64, hints ...Image) Image {
	s := borrow()
	defer s.release()
	across, down := bandEdges(seen.Width), bandEdges(seen.Height)
	mean, variance := seen.Pix[0], float32(noise*noise)
	images := append([]Image{seen}, hints...)
	bands := make([][]float32, len(images))
	for k := range bands {
		bands[k] = s.floats(len(seen.Pix))
	}
	kept := s.floats(len(seen.Pix))
	for j := range len(down) - 1 {
		for i := range len(across) - 1 {
			band := func(m Image) kernel.Matrix[float32] {
				return m.matrix().View(down[j], across[i], down[j+1]-down[j], across[i+1]-across[i])
			}
			out := band(seen)
			for k, m := range images {
				bands[k] = bands[k][:out.Rows*out.Cols]
				kernel.Copy(kernel.Wrap(out.Rows, out.Cols, bands[k]), band(m))
				if i == 0 && j == 0 {
					bands[k][0] = 0
				}
			}
			fuseBand(kept[:len(bands[0])], bands[0], variance, bands[1:])
			kernel.Copy(out, kernel.Wrap(out.Rows, out.Cols, kept))
		}
	}
	seen.Pix[0] = mean
	return seen
}

// fuseBand splits seen along the hints and what is left, and shrinks each part
// by its share of noise. It overwrites seen and the hints.
func fuseBand(dst, seen []float32, variance float32, hints [][]float32) {
	// Noise alone would now and then pass for signal, hence the margins.
	const hintMargin = 4
	clear(dst)
	freedom := float32(len(seen))
	for k, hint := range hints {
		length := kernel.Dot(hint, hint)
		if !(length > 1e-20) {
			continue
		}
		for _, later := range hints[k+1:] {
			kernel.Axpy(later, -kernel.Dot(later, hint)/length, hint)
		}
		weight := kernel.Dot(seen, hint) / length
		kernel.Axpy(seen, -weight, hint)
		kernel.Axpy(dst, weight*signalShare(weight*weight*length, hintMargin*variance), hint)
		freedom--
	}
	freedom = max(freedom, 0)
	kernel.Axpy(dst, signalShare(kernel.Dot(seen, seen), variance*(freedom+float32(math.Sqrt(float64(freedom))))), seen)
}

func signalShare(total, noise float32) float32 {
	if total > noise {
		return 1 - noise/total
	}
	return 0
}
