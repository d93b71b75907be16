package scene

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/internal/atomicfile"
	"github.com/noether/noether/internal/link"
)

// FileKind is the name that a scene model has in its file.
const FileKind = "scene"

var format = archive.Format{Kind: FileKind, Version: 1}

// A Model holds the learned links. It is safe for concurrent use.
type Model struct {
	stored
	motion       *motion
	followsShift func() error
	lastSpectrum atomic.Pointer[spectrum]
}

// stored is what the model file keeps. A link that was not learned is nil.
type stored struct {
	Steps      int          `json:"steps"`
	Brightness float64      `json:"brightness"` // the mean of I, of which G tells nothing
	Motion     *motionLink  `json:"motion,omitempty"`
	Gradient   *stencilLink `json:"gradient,omitempty"`
	Change     *stencilLink `json:"change,omitempty"`
}

// A motionLink predicts V from Gx, Gy, Fx and Fy.
type motionLink struct {
	Link    link.Link        `json:"link"`
	Fit     Fit              `json:"fit"`
	Ranges  [colV][2]float64 `json:"ranges"`  // hold 99% of each input's samples
	Spreads [colV]float64    `json:"spreads"` // half the width that holds 80%
}

// A stencilLink predicts Gx and Gy from I with one stencil and bias each, or V
// as the sum of the stencils on two frames and the first bias.
type stencilLink struct {
	Stencils [2]Stencil `json:"stencils"`
	Biases   [2]float64 `json:"biases"`
	Fit      Fit        `json:"fit"`
}

// Fit says how well a link predicts pixels drawn evenly from the training clips,
// apart from cuts.
type Fit struct {
	R2   float64 `json:"r2"`
	RMSE float64 `json:"rmse"`
}

func newModel(s stored) *Model {
	m := &Model{stored: s}
	if s.Motion != nil {
		m.motion = newMotion(s.Motion)
	}
	m.followsShift = sync.OnceValue(m.tryShift)
	return m
}

// Save writes the model to a file, which appears whole or not at all.
func (m *Model) Save(path string) error { return atomicfile.Write(path, m.Write) }

// Write writes the model as an .npz archive, which numpy.load opens too.
func (m *Model) Write(w io.Writer) error { return archive.WriteModel(w, format, m.stored) }

// Load reads a model from a file.
func Load(path string) (*Model, error) { return archive.LoadModel(path, format, decode) }

// Read reads the model in the first size bytes of r.
func Read(r io.ReaderAt, size int64) (*Model, error) {
	file, err := archive.ReadModel[stored](r, size, format)
	if err != nil {
		return nil, err
	}
	return decode(file)
}

func decode(file *archive.Model[stored]) (*Model, error) {
	if err := file.Settings.validate(); err != nil {
		return nil, fmt.Errorf("the model is damaged: %w", err)
	}
	return newModel(file.Settings), nil
}

func (s *stored) validate() error {
	if s.Motion == nil {
		if s.Gradient == nil && s.Change == nil {
			return errors.New("it has no link")
		}
		return nil
	}
	for _, term := range s.Motion.Link.Terms {
		for _, in := range []link.Input{term.A, term.B} {
			if len(in.Units) < 2 || len(in.Units) > mostUnits || in.Ends != 0 {
				return errors.New("a table has a population of the wrong form")
			}
		}
	}
	return s.Motion.Link.Validate(colV)
}
