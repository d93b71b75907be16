package scene

import (
	"errors"
	"math"

	"github.com/noether/noether/internal/kernel"
)

// The link V = f(G, F) is solved for F or G by taking it as linear in that cue:
// V = -e·x, with slopes e that depend on the other cue.

var errNotInvertible = errors.New("this model cannot infer F or G from V: " +
	"it learned from one steady motion or one direction only, or from cues that have offsets")

// changes returns the largest V at half the learned ranges, and the largest where
// G or F is zero instead. Solving for F or G assumes that the second is small.
func (l *motionLink) changes() (moving, rest float64) {
	for corner := range 1 << colV {
		var x [colV]float64
		for column := range x {
			x[column] = l.Ranges[column][corner>>column&1] / 2
		}
		moving = max(moving, math.Abs(l.Link.Predict(x[:])))
		rest = max(rest, math.Abs(l.Link.Predict([]float64{x[colGx], x[colGy], 0, 0})),
			math.Abs(l.Link.Predict([]float64{0, 0, x[colFx], x[colFy]})))
	}
	return moving, rest
}

// solveFlow finds the F that explains V over each pixel's window.
func (m *motion) solveFlow(dst Field, v Image, g Field, window int) Field {
	s := borrow()
	defer s.release()
	e, rough := m.flow.over(s.field(v), g), zeroField(s, v)
	step := m.poolingOver(e, v, window, colFx)
	if window > 1 {
		// A wider window goes first. It fills in where this one sees no texture or
		// a single edge, and shows which pixels fit badly.
		wide, rest := step, rough
		wide.window, rough = min(3*window, widestWindow), s.field(v)
		wide.solve(rough, rest)
		step.change, step.doubt = s.like(v), 4
		copy(step.change.Pix, v.Pix)
		kernel.MulAddElem(step.change.Pix, e.X.Pix, rough.X.Pix)
		kernel.MulAddElem(step.change.Pix, e.Y.Pix, rough.Y.Pix)
	}
	step.solve(dst, rough)
	return dst
}

// solveGradient finds the shortest G that explains V at each pixel, which is
// the part of G along the motion.
func (m *motion) solveGradient(dst Field, v Image, f Field) Field {
	s := borrow()
	defer s.release()
	m.poolingOver(m.gradient.over(s.field(v), f), v, 1, colGx).solve(dst, zeroField(s, v))
	return dst
}

// poolingOver sets up the solve for the cue whose x component is the given column.
func (m *motion) poolingOver(e Field, v Image, window, column int) pooling {
	// Slopes far below those of training would turn a flicker into a huge answer.
	faintest := m.typicalChange / (m.spreads[column] + m.spreads[column+1] + 1e-9) / 10
	return pooling{
		window: window,
		change: v,
		floor:  float32((meanSquare(e.X)+meanSquare(e.Y))/4 + faintest*faintest),
		slopes: func(ex, ey, _ []float32, y int) {
			copy(ex, e.X.row(y))
			copy(ey, e.Y.row(y))
		},
	}
}

func zeroField(s *scratch, like Image) Field {
	zero := Image{like.Width, like.Height, s.zeros(len(like.Pix))}
	return Field{zero, zero}
}
