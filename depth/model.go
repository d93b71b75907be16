package depth

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/depth/internal/space"
	"github.com/noether/noether/depth/internal/view"
	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/internal/atomicfile"
	"github.com/noether/noether/transport"
)

// A Model is a set of 3×3 operators on (x, y, depth). It is immutable and safe
// for concurrent use.
type Model struct {
	ops       space.Operators
	transport *transport.Model
	info      Info
}

// Info is what a model says about itself.
type Info struct {
	// Operators name the motions. Learning knows none of these names; they are
	// recognised afterwards. Typical is the size of a coefficient per frame.
	Operators []transport.Operator `json:"operators"`
	// Clips is the number of clips that learning used.
	Clips int `json:"clips"`
	// Explained is the share of a typical clip's squared motion that is fitted.
	Explained float64 `json:"explained"`
	// Doubt is the standard error of the operators' span, in degrees.
	Doubt float64 `json:"doubt"`
	// Misfits are those of the best 1, 2, ... operators, as multiples of what
	// noise alone would cause, and 0 for a number that was not tried.
	Misfits []float64 `json:"misfits"`
	// Notes are sentences on what limited the result.
	Notes []string `json:"notes,omitempty"`
}

func newModel(ops space.Operators, typical []float64, info Info) (*Model, error) {
	m := &Model{ops: ops, info: info}
	var err error
	if m.transport, err = transport.FromMatrices(m.Matrices()); err != nil {
		return nil, err
	}
	m.info.Operators = slices.Clone(m.transport.Info().Operators)
	for i := range typical {
		m.info.Operators[i].Typical = typical[i]
	}
	return m, nil
}

// Len is the number of operators.
func (m *Model) Len() int { return len(m.ops) }

// Info describes the model. The caller must not change its slices.
func (m *Model) Info() Info { return m.info }

// Matrices returns copies of the operators. Each has a 2-norm of 1, so the
// coefficient of a rotation is in radians.
func (m *Model) Matrices() []*mat.Dense {
	matrices := make([]*mat.Dense, len(m.ops))
	for i, op := range m.ops {
		matrices[i] = mat.NewDense(3, 3, op[:])
	}
	return matrices
}

// Transport returns the operators as a model that moves points in space and
// draws their trajectories.
func (m *Model) Transport() *transport.Model { return m.transport }

// rotations returns the operators that are rotations.
func (m *Model) rotations() (ops space.Operators) {
	for i, op := range m.info.Operators {
		if op.Kind == transport.Rotation {
			ops = append(ops, m.ops[i])
		}
	}
	return ops
}

// FileKind is the kind that the manifest of a model file names.
const FileKind = "depth"

var format = archive.Format{Kind: FileKind, Version: 1}

// Save writes the model to a file, which appears whole or not at all.
func (m *Model) Save(path string) error { return atomicfile.Write(path, m.Write) }

// Write writes the model as an .npz archive, which numpy.load opens too.
func (m *Model) Write(w io.Writer) error {
	var values []float64
	for _, op := range m.ops {
		values = append(values, op[:]...)
	}
	return archive.WriteModel(w, format, m.info, archive.Named("operators", values, len(m.ops), 3, 3))
}

// Load reads a model from a file.
func Load(path string) (*Model, error) { return archive.LoadModel(path, format, decode) }

// Read reads the model in the first size bytes of r.
func Read(r io.ReaderAt, size int64) (*Model, error) {
	file, err := archive.ReadModel[Info](r, size, format)
	if err != nil {
		return nil, err
	}
	return decode(file)
}

var errDamaged = errors.New("the model is damaged: its parts do not fit together")

func decode(file *archive.Model[Info]) (*Model, error) {
	n := len(file.Settings.Operators)
	if n < 1 || n > MaxOperators {
		return nil, errDamaged
	}
	values, err := archive.Get[float64](file.Zip, "operators", n, 3, 3)
	if err != nil {
		return nil, err
	}
	ops, typical := make(space.Operators, n), make([]float64, n)
	for i := range ops {
		ops[i], typical[i] = space.Matrix(values[9*i:]), file.Settings.Operators[i].Typical
		size := ops[i].Dot(ops[i])
		oblique := func(other space.Matrix) bool { return math.Abs(other.Dot(ops[i])) > 1e-6 }
		if !(size > 0.5 && size < 4) || slices.ContainsFunc(ops[:i], oblique) {
			return nil, errDamaged
		}
	}
	return newModel(ops, typical, file.Settings)
}

func isTooFew(err error) bool { return errors.Is(err, ErrTooFew) }

func errNoWindow(frames int) error {
	return fmt.Errorf("%w: no %d points are seen together through %d frames in a row", ErrTooFew, view.MinPoints, frames)
}
