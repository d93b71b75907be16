package transport

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/transport/internal/linalg"
)

// A Form is the way in which operators are stored.
type Form string

// The forms. The zero Form is Field for images and Dense for all else.
const (
	Field Form = "field" // a polynomial flow field that carries pixels along
	Dense Form = "dense" // a full matrix, as in the paper
)

// ErrNoOperators comes from using a model that holds only conserved quantities.
var ErrNoOperators = errors.New("the model has no operators")

// Info is what a model says about itself.
type Info struct {
	Shape Shape    `json:"shape"`
	Names []string `json:"names,omitempty"`
	Form  Form     `json:"form"`
	// Degree is that of a field's polynomials.
	Degree int `json:"degree,omitempty"`
	// Dims is the size of the subspace in which dense operators act, if any.
	Dims int `json:"dims,omitempty"`
	// Affine says that dense operators act on (x, 1), so that they can shift x.
	Affine bool `json:"affine,omitempty"`
	// Units holds what each value is divided by before dense operators act, if
	// a table's columns differ greatly in size. Kinds refer to the scaled values.
	Units []float64 `json:"units,omitempty"`
	// Pairs is the number of pairs on offer in learning.
	Pairs int `json:"pairs"`
	// Explained is the share of the squared change that the operators account
	// for: after blur for a field, and on held-out pairs for dense operators.
	Explained float64    `json:"explained"`
	Operators []Operator `json:"operators"`
	Conserved []Quantity `json:"conserved"`
	// Centre and Spread are the mean and standard deviation of each value of
	// the training vectors or points: where a picture of an operator belongs.
	Centre []float64 `json:"centre,omitempty"`
	Spread []float64 `json:"spread,omitempty"`
	// Notes are sentences on what limited the result.
	Notes []string `json:"notes,omitempty"`
}

// A Model is a set of operators. It is immutable and safe for concurrent use.
type Model struct {
	info  Info
	form  form          // nil without operators
	drawn linalg.Matrix // coefficients of training pairs
	noise float64       // a usual |residual|²/|x1|²
}

// A form does the arithmetic of one kind of operator. Sets and coefficients
// have been checked, and c has a row for each item.
type form interface {
	// move moves the items in place, or reports ErrOverflow.
	move(ctx context.Context, x Set, c linalg.Matrix) error
	// infer fills c, and returns each pair's |residual|² and |change|².
	infer(ctx context.Context, c linalg.Matrix, before, after Set, how inference) (costs, changes []float64, err error)
	// matrix returns Ψ_m in the coordinates of the input.
	matrix(m int) linalg.Matrix
	// velocity returns operator m's velocity at a point, and carry its end after the time t.
	velocity(m int, point []float64) []float64
	carry(m int, point []float64, t float64) (end []float64, ok bool)
}

type inference struct {
	l1, noise float64
	periods   []float64 // nil turns the scan of orbits off
}

// FromMatrices returns a model of the given square operators, which acts on
// vectors or points of their order. It keeps their order and scale.
func FromMatrices(operators []*mat.Dense) (*Model, error) {
	if len(operators) == 0 {
		return nil, ErrNoOperators
	}
	n, _ := operators[0].Dims()
	psi := linalg.New(len(operators), n*n)
	for m, op := range operators {
		if rows, cols := op.Dims(); rows != n || cols != n || n == 0 {
			return nil, fmt.Errorf("operator %d is %d x %d; all must be square and of one order", m, rows, cols)
		}
		mat.NewDense(n, n, psi.Row(m)).Copy(op)
		if size := linalg.Square(psi.Row(m)); !(size > 0 && size < largest*largest) {
			return nil, fmt.Errorf("operator %d is zero or not finite", m)
		}
	}
	d := newDenseForm(frame{}, psi, strides(psi, linalg.Identity(n)))
	model := &Model{info: Info{Shape: Vectors(n), Form: Dense, Centre: make([]float64, n), Spread: slices.Repeat([]float64{1}, n)}, form: d}
	for m := range psi.Rows {
		model.info.Operators = append(model.info.Operators, d.affine(m, model.info).describe())
	}
	return model, nil
}

// Info describes the model. The caller must not change its slices.
func (m *Model) Info() Info { return m.info }

// Len is the number of operators. It is 0 if the pairs did not determine any.
func (m *Model) Len() int { return len(m.info.Operators) }

func (m *Model) usable() error {
	if m.form == nil {
		return fmt.Errorf("%w, only conserved quantities. %s", ErrNoOperators, strings.Join(m.info.Notes, " "))
	}
	return nil
}

// fits tests a set's shape against the model. A field moves any number of
// channels, and operators for points or vectors move any number of points.
func (m *Model) fits(role string, s Shape) error {
	own := m.info.Shape
	switch {
	case m.form == nil:
		return m.usable()
	case m.info.Form == Field && s.Height == own.Height && s.Width == own.Width,
		m.info.Form == Dense && s.order() == own.order() && (s == own || !s.IsImage() || !own.IsImage()):
		return nil
	}
	return &InputError{role, fmt.Errorf("the model is for %v, not %v", own, s)}
}

func (m *Model) accept(role string, s Set) error {
	if err := s.check(role); err != nil {
		return err
	}
	return m.fits(role, s.Shape)
}

// Matrices returns the operators as matrices on flattened items, or on single
// points. Those of an affine model have one more row and column, for a last
// value of 1. A field's matrix is its discretisation, whose exponential agrees
// with [Model.Apply] on smooth images that fade to zero before the border.
func (m *Model) Matrices() ([]*mat.Dense, error) {
	if err := m.usable(); err != nil {
		return nil, err
	}
	n := float64(m.info.Shape.order())
	if bytes := 8 * n * n * float64(m.Len()); bytes > maxBytes/2 {
		return nil, fmt.Errorf("as matrices of order %.0f the operators would take %.1f GB; the limit is %.1f GB", n, bytes/1e9, maxBytes/2e9)
	}
	matrices := make([]*mat.Dense, m.Len())
	for i := range matrices {
		matrices[i] = linalg.Dense(m.form.matrix(i))
	}
	return matrices, nil
}

// Velocity returns the arrow of an operator at a point: Ψ·point, or for a field
// the motion of the pixel at (x, y). It returns nil if there is no such
// operator or the point has the wrong length.
func (m *Model) Velocity(operator int, point []float64) []float64 {
	want := m.info.Shape.order()
	if m.info.Form == Field {
		want = 2
	}
	if operator < 0 || operator >= m.Len() || len(point) != want {
		return nil
	}
	return m.form.velocity(operator, point)
}

// Trajectory returns the steps+1 places that a point passes as an operator's
// coefficient grows from 0 to c. It ends early where the path overflows, and is
// nil where [Model.Velocity] is.
func (m *Model) Trajectory(operator int, point []float64, c float64, steps int) [][]float64 {
	if m.Velocity(operator, point) == nil || math.IsNaN(c) {
		return nil
	}
	path := [][]float64{slices.Clone(point)}
	for i := range steps {
		next, ok := m.form.carry(operator, path[i], c/float64(steps))
		if !ok {
			break
		}
		path = append(path, next)
	}
	return path
}

func (m *Model) inference(l1 float64) inference {
	how := inference{l1: l1, noise: m.noise}
	for _, op := range m.info.Operators {
		how.periods = append(how.periods, op.Period)
	}
	return how
}
