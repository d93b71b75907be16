package transport

import (
	"errors"
	"io"
	"math"
	"slices"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/internal/atomicfile"
	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/field"
	"github.com/noether/noether/transport/internal/linalg"
)

// FileKind is the kind that the manifest of a model file names.
const FileKind = "transport"

var format = archive.Format{Kind: FileKind, Version: 1}

// settings is the manifest's part of a model file.
type settings struct {
	Info
	Noise   float64   `json:"noise"`
	Strides []float64 `json:"strides,omitempty"`
	Lift    float64   `json:"lift,omitempty"`
}

// Save writes the model to a file, which appears whole or not at all.
func (m *Model) Save(path string) error { return atomicfile.Write(path, m.Write) }

// Write writes the model as an .npz archive, which numpy.load opens too.
func (m *Model) Write(w io.Writer) error {
	s := settings{Info: m.info, Noise: m.noise}
	var arrays []archive.Entry
	add := func(name string, a linalg.Matrix) {
		if a.Rows > 0 {
			arrays = append(arrays, archive.Named(name, a.Data, a.Rows, a.Cols))
		}
	}
	add("coefficients", m.drawn)
	switch f := m.form.(type) {
	case *fieldForm:
		add("fields", f.fields)
	case *denseForm:
		s.Strides, s.Lift = f.strides, f.lift
		arrays = append(arrays, archive.Named("operators", f.Psi.Data, f.Psi.Rows, f.N, f.N))
		add("basis", f.basis)
	}
	return archive.WriteModel(w, format, s, arrays...)
}

// Load reads a model from a file.
func Load(path string) (*Model, error) { return archive.LoadModel(path, format, decode) }

// Read reads the model in the first size bytes of r.
func Read(r io.ReaderAt, size int64) (*Model, error) {
	file, err := archive.ReadModel[settings](r, size, format)
	if err != nil {
		return nil, err
	}
	return decode(file)
}

var errDamaged = errors.New("the model is damaged: its parts do not fit together")

func decode(file *archive.Model[settings]) (*Model, error) {
	s := file.Settings
	if !s.consistent() {
		return nil, errDamaged
	}
	model, count := &Model{info: s.Info, noise: s.Noise}, len(s.Operators)
	if count == 0 {
		return model, nil
	}
	var err error
	get := func(name string, shape ...int) linalg.Matrix {
		values, failed := archive.Get[float64](file.Zip, name, shape...)
		if size := linalg.Square(values); failed == nil && (len(values) == 0 || math.IsNaN(size-size)) {
			failed = errDamaged
		}
		if err = errors.Join(err, failed); failed != nil {
			return linalg.Matrix{}
		}
		cols := 1
		for _, n := range shape[1:] {
			cols *= n
		}
		return kernel.Wrap(len(values)/cols, cols, values)
	}
	if file.Has("coefficients") {
		model.drawn = get("coefficients", -1, count)
	}
	if s.Form == Field {
		model.form = &fieldForm{gridOf(s.Shape), get("fields", count, field.Len(s.Degree))}
	} else {
		f := frame{units: s.Units}
		if s.Dims > 0 {
			f.basis = get("basis", s.Dims, s.Shape.order())
		} else if s.Affine {
			f.origin, f.lift = s.Centre, s.Lift
		}
		n := f.order(s.Shape.order())
		model.form = newDenseForm(f, get("operators", count, n, n), s.Strides)
	}
	if err != nil {
		return nil, err
	}
	return model, nil
}

func (s settings) consistent() bool {
	if !s.Shape.valid() || s.Names != nil && len(s.Names) != s.Shape.Values {
		return false
	}
	if s.Form == Field {
		return min(s.Shape.Height, s.Shape.Width) >= minSide && s.Degree >= 0 && s.Degree <= field.MaxDegree
	}
	if s.Units != nil && (len(s.Units) != s.Shape.order() || s.Dims > 0 || slices.Min(s.Units) <= 0) {
		return false
	}
	return s.Form == Dense && len(s.Strides) == len(s.Operators) && s.Dims >= 0 && (!s.Affine || len(s.Centre) == s.Shape.order())
}
