package transport

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/linalg"
)

// A Kind is the name of a familiar motion. Learning knows none of them; they
// are recognised afterwards.
type Kind string

// The kinds, with the unit of a learned operator's coefficient.
const (
	Rotation Kind = "rotation" // radians
	Shift    Kind = "shift"    // pixels, or the unit of the data
	Scale    Kind = "scale"    // the logarithm of the factor
	Shear    Kind = "shear"    // strain
	Other    Kind = "other"    // pixels on average for a field; a matrix has a 2-norm of 1
)

// An Operator says what one operator does. For images, x runs to the right and
// y down from the centre of the first pixel.
type Operator struct {
	Kind Kind `json:"kind"`
	// Centre is a point that stays in place, if that is known.
	Centre []float64 `json:"centre,omitempty"`
	// Direction is that of a shift, or the right-handed axis of a rotation in
	// space. It is the single value 1 for growth, or for a rotation in the
	// plane from x towards y, and -1 for the reverse.
	Direction []float64 `json:"direction,omitempty"`
	// Period is the coefficient of a rotation's full turn, and otherwise 0.
	Period float64 `json:"period,omitempty"`
	// Typical is the root mean square of the coefficient in the training pairs.
	Typical float64 `json:"typical"`
}

// Keeps names what a motion of this kind leaves unchanged, or is empty.
func (k Kind) Keeps() string {
	return map[Kind]string{
		Rotation: "distances", Shift: "distances and directions", Scale: "angles and directions", Shear: "area or volume",
	}[k]
}

func (o Operator) String() string {
	text, backwards := string(o.Kind), len(o.Direction) == 1 && o.Direction[0] < 0
	switch {
	case o.Kind == Other:
		return "none of rotation, shift, scale or shear"
	case o.Kind == Shift:
		return "shift along " + formatPoint(o.Direction)
	case len(o.Direction) == 3 && o.Centre != nil:
		return fmt.Sprintf("rotation about the axis %s through %s", formatPoint(o.Direction), formatPoint(o.Centre))
	case o.Kind == Rotation && backwards:
		text += " from y towards x"
	case o.Kind == Rotation && len(o.Direction) == 1:
		text += " from x towards y"
	case backwards:
		text += ", shrinking,"
	}
	if len(o.Centre) > 3 && linalg.Square(o.Centre) == 0 {
		return text + " about the origin"
	} else if o.Centre != nil {
		return text + " about " + formatPoint(o.Centre)
	}
	return strings.TrimSuffix(text, ",")
}

// formatPoint rounds to three digits of the largest coordinate.
func formatPoint(point []float64) string {
	parts, decimals := make([]string, len(point)), 0
	if size := math.Abs(leading(point)); size > 0 {
		decimals = max(0, 2-int(math.Floor(math.Log10(size*1.001))))
	}
	for i, v := range point {
		unit := math.Pow(10, float64(decimals))
		parts[i] = strconv.FormatFloat(math.Round(v*unit)/unit+0, 'f', -1, 64)
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// leading returns the value of largest size.
func leading(values []float64) float64 {
	lead := 0.0
	for _, v := range values {
		if math.Abs(v) > 1.001*math.Abs(lead) {
			lead = v
		}
	}
	return lead
}

// An affine is the velocity matrix·(x − centre) + drift, over a region.
type affine struct {
	matrix        linalg.Matrix
	centre, drift []float64
	spread        []float64 // the region's variance along each axis
	bend          float64   // the mean square of the velocity that this leaves out
	units         []float64 // of the coordinates, if they are scaled
	located       bool      // whether the coordinates mean something to the user
}

// impurity is the share of an operator's squared size that may lie outside
// the motion after which it is named.
const impurity = 0.015

// energies returns the mean squared velocity from the matrix alone, and in all.
func (a affine) energies() (linear, total float64) {
	for k, v := range a.matrix.Data {
		linear += v * v * a.spread[k%a.matrix.Cols]
	}
	return linear, linear + linalg.Square(a.drift) + a.bend
}

func (a affine) describe() Operator {
	linear, total := a.energies()
	if linear+a.bend < impurity*total {
		direction := slices.Clone(a.drift)
		linalg.Normalize(direction)
		return Operator{Kind: Shift, Direction: direction}
	}
	op := Operator{Kind: a.kind()}
	if op.Kind == Other || a.bend > impurity*total {
		return Operator{Kind: Other}
	}
	m := a.matrix
	if a.located {
		var left float64
		if op.Centre, left = a.fixedPoint(); left > impurity*total { // a screw, say
			return Operator{Kind: Other}
		}
	}
	switch {
	case op.Kind == Scale:
		op.Direction = []float64{math.Copysign(1, linalg.Trace(m))}
	case op.Kind == Rotation && a.located && m.Rows == 2:
		op.Direction = []float64{math.Copysign(1, m.At(1, 0))}
	case op.Kind == Rotation && a.located && m.Rows == 3:
		op.Direction = []float64{m.At(2, 1) - m.At(1, 2), m.At(0, 2) - m.At(2, 0), m.At(1, 0) - m.At(0, 1)}
		linalg.Normalize(op.Direction)
	}
	if op.Kind == Rotation {
		op.Period = 2 * math.Pi / a.rate(Rotation)
	}
	return op
}

// kind splits the matrix into a skew part, a multiple of I and the rest.
func (a affine) kind() Kind {
	m := a.matrix
	size, traceOfSquare := linalg.Square(m.Data), kernel.Dot(m.Data, linalg.Transposed(m).Data)
	skew, even := (size-traceOfSquare)/2, linalg.Trace(m)*linalg.Trace(m)/float64(m.Rows)
	switch {
	case skew > (1-impurity)*size:
		return Rotation
	case even > (1-impurity)*size:
		return Scale
	case skew+even < impurity*size:
		return Shear
	case m.Rows <= 3 && linalg.Square(linalg.Product(m, m).Data) < impurity*size*size: // layers that slide
		return Shear
	}
	return Other
}

// fixedPoint returns the slowest point next to the centre, and its squared speed.
func (a affine) fixedPoint() (point []float64, left float64) {
	point, velocity := slices.Clone(a.centre), slices.Clone(a.drift)
	if linalg.Square(velocity) == 0 {
		return point, 0
	}
	gram, pushed := linalg.New(len(point), len(point)), make([]float64, len(point))
	kernel.GramAdd(gram, 1, a.matrix)
	directions := linalg.Whitener(gram, 0.05)
	for i := range directions.Rows {
		kernel.MulVec(pushed, a.matrix, directions.Row(i))
		amount := kernel.Dot(pushed, velocity)
		kernel.Axpy(point, -amount, directions.Row(i))
		kernel.Axpy(velocity, -amount, pushed)
	}
	// What is below a thousandth of the region is an error of the estimate.
	for i, v := range point {
		if v*v < 1e-6*a.spread[i] {
			point[i] = 0
		} else if a.units != nil {
			point[i] *= a.units[i]
		}
	}
	return point, linalg.Square(velocity)
}

// rate returns how many of its kind's units the motion covers in unit time.
func (a affine) rate(kind Kind) float64 {
	switch kind {
	case Shift:
		return math.Sqrt(linalg.Square(a.drift))
	case Scale:
		return math.Abs(linalg.Trace(a.matrix)) / float64(a.matrix.Rows)
	case Rotation: // the skew part alone: a small flaw barely changes the period
		skew := linalg.Transposed(a.matrix)
		kernel.Axpy(skew.Data, -1, a.matrix.Data)
		return linalg.SpectralNorm(skew) / 2
	default:
		return linalg.SpectralNorm(a.matrix)
	}
}
