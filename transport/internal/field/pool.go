package field

import (
	"context"
	"math"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/linalg"
)

// maxWorkPixels is the size to which images are reduced before they are
// compared. A few polynomial terms gain nothing from more.
const maxWorkPixels = 112 * 112

// windows returns Gaussian windows over n pixels, one a row, stride apart and
// symmetric about the centre. The outer pixels up to skip take no part.
func windows(n int, sigma, stride float64, skip int) linalg.Matrix {
	w := linalg.New(int(math.Ceil(float64(n-2*skip)/stride)), n)
	for i := range w.Rows {
		centre := float64(n-1)/2 + stride*(float64(i)-float64(w.Rows-1)/2)
		for x := skip; x < n-skip; x++ {
			if z := (float64(x) - centre) / sigma; math.Abs(z) < 5 {
				w.Set(i, x, math.Exp(-z*z/2)/(sigma*math.Sqrt(2*math.Pi)))
			}
		}
	}
	return w
}

// A reducer splits images into planes of at most maxWorkPixels.
type reducer struct {
	from, to     Grid
	factor       float64
	down, across linalg.Matrix // across is transposed
}

func newReducer(g Grid) *reducer {
	r := &reducer{from: g, to: g, factor: math.Ceil(math.Sqrt(float64(g.pixels()) / maxWorkPixels))}
	if r.factor > 1 {
		average := func(n int) linalg.Matrix {
			w := windows(n, 0.6*r.factor, r.factor, 0)
			for i := range w.Rows {
				sum := 0.0
				for _, v := range w.Row(i) {
					sum += v
				}
				kernel.Scale(w.Row(i), 1/sum, w.Row(i))
			}
			return w
		}
		r.down, r.across = average(g.Height), linalg.Transposed(average(g.Width))
		r.to = Grid{r.down.Rows, r.across.Cols, g.Channels, g.Radius / r.factor}
	}
	return r
}

func (r *reducer) len() int { return r.to.pixels() * r.to.Channels }

// reduce sets dst to the planes of an image.
func (r *reducer) reduce(dst, image []float64) {
	if r.factor == 1 {
		r.from.split(dst, image)
		return
	}
	short := Grid{Height: r.to.Height, Width: r.from.Width, Channels: r.from.Channels}
	rows := linalg.Product(r.down, kernel.Wrap(r.from.Height, short.Width*short.Channels, image))
	planes := make([]float64, len(rows.Data))
	short.split(planes, rows.Data)
	for c := range short.Channels {
		kernel.Mul(r.to.plane(dst, c), short.plane(planes, c), r.across)
	}
}

// Shrink returns images, one to a row, at no more than about the size at which
// fields are fitted.
func (g Grid) Shrink(ctx context.Context, images linalg.Matrix) (Grid, linalg.Matrix, error) {
	r := newReducer(g)
	if r.factor == 1 {
		return g, images, nil
	}
	small, pixels := linalg.New(images.Rows, r.len()), r.to.pixels()
	return r.to, small, linalg.Blocks(ctx, images.Rows, 1, func(_, i, _ int) error {
		planes := linalg.New(g.Channels, pixels)
		r.reduce(planes.Data, images.Row(i))
		kernel.Transpose(kernel.Wrap(pixels, g.Channels, small.Row(i)), planes)
		return nil
	})
}

// A level sees images through Gaussian windows of one width. The blur weights
// the residual towards what resampling and noise leave intact.
//
// Blur, polynomial term and derivative are all separable, so the response of
// an image to one term of a field is two small matrix products.
type level struct {
	Grid
	sigma         float64
	height, width int             // of the pooled image
	down, dDown   []linalg.Matrix // windows·y^j, and the same of −∂/∂y
	across        linalg.Matrix   // transposed: windows·x^i for each i, then the same of −∂/∂x
}

// newLevel supports fields up to the given degree.
func newLevel(g Grid, sigma, stride float64, skip, degree int) *level {
	// The factor keeps a sum over windows as large as that over pixels.
	axis := func(n int) (plain, derived []linalg.Matrix) {
		w := windows(n, sigma, stride, min(skip, (n-1)/2))
		kernel.Scale(w.Data, math.Sqrt(stride), w.Data)
		for range degree + 1 {
			plain, derived = append(plain, linalg.Clone(w)), append(derived, differentiate(w, -g.Radius))
			for k := range w.Data {
				w.Data[k] *= (float64(k%n) - float64(n-1)/2) / g.Radius
			}
		}
		return plain, derived
	}
	l := &level{Grid: g, sigma: sigma}
	l.down, l.dDown = axis(g.Height)
	plain, derived := axis(g.Width)
	l.height, l.width = l.down[0].Rows, plain[0].Rows
	l.across = linalg.New(g.Width, 2*(degree+1)*l.width)
	for i, block := range append(plain, derived...) {
		kernel.Transpose(l.across.View(0, i*l.width, g.Width, l.width), block)
	}
	return l
}

// differentiate returns factor·w·D, where D is the nine-point derivative.
func differentiate(w linalg.Matrix, factor float64) linalg.Matrix {
	d := linalg.New(w.Rows, w.Cols)
	for i := range w.Rows {
		for x, weight := range w.Row(i) {
			for k, tap := range [...]float64{4. / 5, -1. / 5, 4. / 105, -1. / 280} {
				d.Row(i)[min(x+k+1, w.Cols-1)] += factor * weight * tap
				d.Row(i)[max(x-k-1, 0)] -= factor * weight * tap
			}
		}
	}
	return d
}

// newLevels returns levels from the finest to the coarsest.
func newLevels(g Grid, degree int) []*level {
	side := float64(min(g.Height, g.Width))
	skip := 0
	if side >= 12 { // the outermost pixels depend on what lies beyond the image
		skip = 1
	}
	var levels []*level
	for sigma := min(max(side/16, 0.7), 1.5); len(levels) < 2 || sigma <= side/6; sigma *= 2 {
		levels = append(levels, newLevel(g, sigma, math.Round(1.5*sigma), skip, degree))
	}
	return levels
}

// len is the number of values in a pooled image.
func (l *level) len() int { return l.height * l.width * l.Channels }

func (l *level) pooled(values []float64, c int) linalg.Matrix {
	return kernel.Wrap(l.height, l.width, values[c*l.height*l.width:])
}

// pool sets dst to the blurred planes.
func (l *level) pool(dst, planes []float64, scratch *linalg.Matrix) {
	half := linalg.Resize(scratch, l.height, l.Width)
	for c := range l.Channels {
		kernel.Mul(half, l.down[0], l.plane(planes, c))
		kernel.Mul(l.pooled(dst, c), half, l.across.View(0, 0, l.Width, l.width))
	}
}

// respond sets row k of dst to the blurred Ψ·planes for the field that has
// only the coefficient k.
func (l *level) respond(dst linalg.Matrix, planes []float64, scratch *linalg.Matrix) {
	half := linalg.Resize(scratch, l.Height, l.across.Cols)
	block := func(i int) linalg.Matrix { return half.View(0, i*l.width, l.Height, l.width) }
	for c := range l.Channels {
		kernel.Mul(half, l.plane(planes, c), l.across)
		for n, k := 0, 0; k < dst.Rows; n++ {
			for j := 0; j <= n; j, k = j+1, k+2 {
				kernel.Mul(l.pooled(dst.Row(k), c), l.down[j], block(len(l.down)+n-j))
				kernel.Mul(l.pooled(dst.Row(k+1), c), l.dDown[j], block(n-j))
			}
		}
	}
}

// A Lens turns images into the blurred features by which they are recognised.
// It is safe for concurrent use.
type Lens struct {
	reducer *reducer
	level   *level
	fields  linalg.Matrix
}

// NewLens returns a Lens that also gives the features' velocity along each field.
func (g Grid) NewLens(fields linalg.Matrix) *Lens {
	r := newReducer(g)
	sigma := max(0.7, math.Sqrt(float64(r.to.pixels()))/19)
	return &Lens{r, newLevel(r.to, sigma, math.Round(1.5*sigma), 0, Field(fields.Row(0)).Degree()), fields}
}

// Len is the number of features.
func (l *Lens) Len() int { return l.level.len() }

// Look sets features for an image and, if tangents has rows, one for each field.
// The mean of the border counts as zero.
func (l *Lens) Look(features []float64, tangents linalg.Matrix, image []float64) {
	var scratch linalg.Matrix
	planes := make([]float64, l.reducer.len())
	l.reducer.reduce(planes, image)
	for c := range l.level.Channels {
		plane := l.level.plane(planes, c)
		ground := rim(plane)
		for i := range plane.Data {
			plane.Data[i] -= ground
		}
	}
	if l.level.pool(features, planes, &scratch); tangents.Rows > 0 {
		responses := linalg.New(l.fields.Cols, l.Len())
		l.level.respond(responses, planes, &scratch)
		kernel.Mul(tangents, l.fields, responses)
	}
}

// rim returns the mean of a plane's border.
func rim(plane linalg.Matrix) float64 {
	sum := 0.0
	for x := range plane.Cols {
		sum += plane.At(0, x) + plane.At(plane.Rows-1, x)
	}
	for y := range plane.Rows {
		sum += plane.At(y, 0) + plane.At(y, plane.Cols-1)
	}
	return sum / float64(2*(plane.Rows+plane.Cols))
}
