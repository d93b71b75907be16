// Package field holds transport operators on images as flow fields.
//
// The operator of a velocity field f is Ψx = −f·∇x, and its exponential moves
// each pixel along the field's flow lines. So an operator is a few polynomial
// coefficients, and applying it costs one resampling however far it goes.
package field

import (
	"math"

	"github.com/noether/noether/transport/internal/linalg"
)

// MaxDegree is the highest degree of a field's polynomials.
const MaxDegree = 7

// A Grid is the size of an image, whose pixels run row by row with their
// channels together.
type Grid struct {
	Height, Width, Channels int
	// Radius is the unit of length in pixels. The origin is the image's centre.
	Radius float64
}

// NewGrid returns the grid whose unit is half the longer side.
func NewGrid(height, width, channels int) Grid {
	return Grid{height, width, channels, float64(max(height, width)) / 2}
}

func (g Grid) pixels() int { return g.Height * g.Width }

// Centre returns the pixel coordinates of the origin.
func (g Grid) Centre() (x, y float64) { return float64(g.Width-1) / 2, float64(g.Height-1) / 2 }

// A Field lists, for the terms 1, x, y, x², xy, y², x³ and so on up to a
// degree, the coefficient of the x velocity and then that of the y velocity.
type Field []float64

// Len is the length of a Field of the given degree.
func Len(degree int) int { return (degree + 1) * (degree + 2) }

// Degree returns the degree of the shortest Field that is as long as f.
func (f Field) Degree() int {
	degree := 0
	for Len(degree) < len(f) {
		degree++
	}
	return degree
}

// At returns the velocity at a point.
func (f Field) At(x, y float64) (u, v float64) {
	var terms [MaxDegree + 1]float64 // x^(n−j)·y^j for the current degree n
	terms[0] = 1
	for n := 0; len(f) > 0; n++ {
		for j, term := range terms[:n+1] {
			u, v = u+f[2*j]*term, v+f[2*j+1]*term
		}
		if f = f[2*n+2:]; len(f) > 0 {
			terms[n+1] = terms[n] * y
			for j := range n + 1 {
				terms[j] *= x
			}
		}
	}
	return u, v
}

// steepness bounds the derivative of the velocity within the unit square.
func (f Field) steepness() float64 {
	sum := 0.0
	for n := 1; Len(n) <= len(f); n++ {
		sum += float64(n) * math.Sqrt(linalg.Square(f[Len(n-1):Len(n)]))
	}
	return sum
}

// Samples returns points spread over the image and the velocities there, as
// rows of (x, y) in pixels.
func (g Grid) Samples(f Field) (points, velocities linalg.Matrix) {
	const side = 12
	points, velocities = linalg.New(side*side, 2), linalg.New(side*side, 2)
	for i := range side * side {
		x, y := (float64(i%side)+0.5)/side*float64(g.Width)-0.5, (float64(i/side)+0.5)/side*float64(g.Height)-0.5
		u, v := g.Velocity(f, x, y)
		copy(points.Row(i), []float64{x, y})
		copy(velocities.Row(i), []float64{u, v})
	}
	return points, velocities
}

// Velocity is [Field.At] in pixel coordinates.
func (g Grid) Velocity(f Field, x, y float64) (u, v float64) {
	cx, cy := g.Centre()
	u, v = f.At((x-cx)/g.Radius, (y-cy)/g.Radius)
	return u * g.Radius, v * g.Radius
}

// Speed is the root mean square of the velocity over the image, in pixels.
func (g Grid) Speed(f Field) float64 {
	_, velocities := g.Samples(f)
	return math.Sqrt(linalg.Square(velocities.Data) / float64(velocities.Rows))
}

// Motions rewrites the linear terms of each field as rotation, scale, stretch
// and shear, in which familiar motions have one term each.
func Motions(fields linalg.Matrix) linalg.Matrix {
	motions := linalg.Clone(fields)
	for m := range motions.Rows {
		if f := motions.Row(m); len(f) >= Len(1) {
			f[2], f[3], f[4], f[5] = (f[3]-f[4])/2, (f[2]+f[5])/2, (f[2]-f[5])/2, (f[3]+f[4])/2
		}
	}
	return motions
}

// Matrix sets dst, of order Height·Width·Channels, to Ψ = −f·∇. The derivative
// is that of the band-limited image: shorter stencils blur within a half turn.
func (g Grid) Matrix(dst linalg.Matrix, f Field) {
	sinc := func(offset int) float64 {
		if offset == 0 {
			return 0
		}
		return float64(2*(offset&1)-1) / float64(offset)
	}
	dst.Zero()
	for i := range dst.Rows {
		x, y := i/g.Channels%g.Width, i/g.Channels/g.Width
		u, v := g.Velocity(f, float64(x), float64(y))
		for k := range g.Width {
			dst.Row(i)[i+(k-x)*g.Channels] -= u * sinc(k-x)
		}
		for k := range g.Height {
			dst.Row(i)[i+(k-y)*g.Width*g.Channels] -= v * sinc(k-y)
		}
	}
}

// split copies an image into one plane for each channel.
func (g Grid) split(planes, image []float64) {
	if g.Channels == 1 {
		copy(planes, image)
		return
	}
	for c := range g.Channels {
		for i := range g.pixels() {
			planes[c*g.pixels()+i] = image[i*g.Channels+c]
		}
	}
}
