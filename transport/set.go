// Package transport learns transformations from unlabelled pairs, and carries
// them to new objects.
//
// The model is that of Connor and Rozell: two views of one thing are related by
//
//	x1 = exp(Σ c_m·Ψ_m)·x0 + noise
//
// where all pairs share the operators Ψ and each has its own coefficients c.
// [Learn] finds the operators and their number, says what each is, and lists
// the quantities that the pairs conserve. A [Model] then infers coefficients,
// applies them, draws new variants and recognises moved items.
package transport

import (
	"errors"
	"fmt"
	"math"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/linalg"
)

// A Shape is that of one item. Make it with [Vectors], [Points] or [Images].
type Shape struct {
	Height int `json:"height,omitempty"`
	Width  int `json:"width,omitempty"`
	Points int `json:"points,omitempty"`
	// Values counts the values of a vector, a point or a pixel.
	Values int `json:"values"`
}

// Vectors is the shape of vectors of n values.
func Vectors(n int) Shape { return Shape{Values: n} }

// Points is the shape of k points in d dimensions that move together.
func Points(k, d int) Shape { return Shape{Points: k, Values: d} }

// Images is the shape of images whose pixels run row by row, with the channels
// of a pixel together.
func Images(height, width, channels int) Shape {
	return Shape{Height: height, Width: width, Values: channels}
}

// IsImage reports whether the items are images.
func (s Shape) IsImage() bool { return s.Height > 0 }

// Len is the number of values in an item.
func (s Shape) Len() int { return max(s.Points, 1) * s.order() }

// order is the length of the vectors on which an operator acts.
func (s Shape) order() int { return max(s.Height, 1) * max(s.Width, 1) * s.Values }

func (s Shape) valid() bool {
	const most = 1 << 31
	size := float64(max(s.Height, 1)) * float64(max(s.Width, 1)) * float64(max(s.Points, 1)) * float64(s.Values)
	return size > 0 && size < most && min(s.Height, s.Width, s.Points) == 0 &&
		(s.Height > 0) == (s.Width > 0) && (s.Height == 0 || s.Points == 0)
}

func (s Shape) String() string {
	switch {
	case s.IsImage() && s.Values > 1:
		return fmt.Sprintf("%d x %d images with %d channels", s.Height, s.Width, s.Values)
	case s.IsImage():
		return fmt.Sprintf("%d x %d images", s.Height, s.Width)
	case s.Points > 0:
		return fmt.Sprintf("sets of %d points in %d dimensions", s.Points, s.Values)
	}
	return fmt.Sprintf("vectors of %d values", s.Values)
}

// A Set is items of one shape, one after another. No function changes a Set
// that it is given.
type Set struct {
	Shape Shape
	Data  []float64
	// Names optionally names the values of a vector or a point.
	Names []string
}

// Len is the number of items.
func (s Set) Len() int {
	if !s.Shape.valid() {
		return 0
	}
	return len(s.Data) / s.Shape.Len()
}

// Item returns item i without copying it.
func (s Set) Item(i int) []float64 { return s.Slice(i, i+1).Data }

// Slice returns the items from lo up to hi without copying them.
func (s Set) Slice(lo, hi int) Set {
	n := s.Shape.Len()
	return Set{s.Shape, s.Data[lo*n : hi*n : hi*n], s.Names}
}

func (s Set) matrix() linalg.Matrix { return kernel.Wrap(s.Len(), s.Shape.Len(), s.Data) }

// blank returns n zero items like those of s.
func (s Set) blank(n int) Set { return Set{s.Shape, make([]float64, n*s.Shape.Len()), s.Names} }

// checkLayout tests everything but the values.
func (s Set) checkLayout() error {
	switch {
	case len(s.Data) == 0:
		return errors.New("there are no items")
	case !s.Shape.valid():
		return fmt.Errorf("%#v is not a valid shape", s.Shape)
	case len(s.Data)%s.Shape.Len() != 0:
		return fmt.Errorf("%d values are no whole number of %v", len(s.Data), s.Shape)
	case s.Names != nil && len(s.Names) != s.Shape.Values:
		return fmt.Errorf("%d names for %v", len(s.Names), s.Shape)
	}
	return nil
}

// largest bounds the input, so that its fourth power is finite.
const largest = 1e50

// An InputError is a fault in one of a function's sets.
type InputError struct {
	Input string // the argument's name
	Err   error
}

func (e *InputError) Error() string { return e.Input + ": " + e.Err.Error() }
func (e *InputError) Unwrap() error { return e.Err }

// check names the set by its role in an error.
func (s Set) check(role string) error {
	err := s.checkLayout()
	for i := 0; err == nil && i < s.Len(); i++ {
		err = s.checkItem(i)
	}
	if err != nil {
		return &InputError{role, err}
	}
	return nil
}

func (s Set) checkItem(i int) error {
	if linalg.Square(s.Item(i)) <= largest*largest {
		return nil
	}
	for k, v := range s.Item(i) {
		if !(math.Abs(v) <= largest) {
			place := fmt.Sprint("value ", k)
			if s.Shape.IsImage() {
				place = fmt.Sprintf("row %d, column %d", k/s.Shape.Values/s.Shape.Width, k/s.Shape.Values%s.Shape.Width)
			} else if s.Names != nil {
				place = s.Names[k%s.Shape.Values]
			}
			return fmt.Errorf("item %d (counting from 0) has %g at %s; values must be finite and below %g", i, v, place, largest)
		}
	}
	return nil
}

// checkPaired tests that two sets can be paired item by item.
func checkPaired(before, after Set) error {
	if err := before.check("before"); err != nil {
		return err
	}
	if err := after.check("after"); err != nil {
		return err
	}
	if before.Shape != after.Shape {
		return fmt.Errorf("before holds %v, but after holds %v", before.Shape, after.Shape)
	}
	if before.Len() != after.Len() {
		return fmt.Errorf("before holds %d items, but after holds %d; each needs its partner", before.Len(), after.Len())
	}
	return nil
}
