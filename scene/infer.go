package scene

import (
	"cmp"
	"context"
	"fmt"
	"strings"
)

// A Query asks for one cue.
type Query struct {
	Want Cue
	// From limits the cues that may be used. Zero allows all but the wanted one.
	From Cue
	// Window is the odd side, up to 63, of the square over which V and G are
	// pooled to give F. Zero means 11. With 1 the result is the normal flow:
	// the part of F along the gradient, which is all that one pixel can tell.
	Window int
}

// routes lists the sets that each cue can be inferred from, best first. I stands
// in for G through the learned gradient.
var routes = map[Cue][]Cue{
	I: {G},
	V: {G | F, I | F, Frames, I},
	G: {I, V | F},
	F: {V | G, I | V, Frames},
}

// Check refuses a query that no input could answer.
func (q Query) Check() error {
	if routes[q.Want] == nil {
		return fmt.Errorf("one of I, V, G and F can be inferred, not %s", q.Want)
	}
	if q.Window < 0 || q.Window > widestWindow || q.Window > 0 && q.Window%2 == 0 {
		return fmt.Errorf("the window must be an odd number from 1 to %d, not %d", widestWindow, q.Window)
	}
	return nil
}

// Sources returns the cues, out of those given, that would answer a query.
func (m *Model) Sources(given Cue, q Query) (Cue, error) {
	if err := q.Check(); err != nil {
		return 0, err
	}
	if absent := q.From &^ given; absent != 0 {
		return 0, fmt.Errorf("the input lacks %s", absent)
	}
	given = cmp.Or(q.From, given) &^ q.Want
	var ways []string
	var unlearned error
	for _, from := range routes[q.Want] {
		ways = append(ways, from.String())
		if given.Has(from) {
			err := m.knows(q.Want, from)
			if err == nil {
				return from, nil
			}
			unlearned = cmp.Or(unlearned, err)
		}
	}
	return 0, cmp.Or(unlearned, fmt.Errorf("%s cannot be inferred from %s; it takes %s", q.Want, given, strings.Join(ways, ", or ")))
}

// knows checks that the model has the links that join the cues of a route.
func (m *Model) knows(want, from Cue) error {
	switch route := want | from; {
	case route.Has(F) && m.Motion == nil:
		return unlearned(V | G | F)
	case route.Has(F) && from.Has(V) && !m.motion.invertible:
		return errNotInvertible
	case route.Has(I) && route != I|V && m.Gradient == nil:
		return unlearned(I | G)
	case route&(G|F) == 0 && m.Change == nil:
		return unlearned(I | V)
	}
	return nil
}

func unlearned(cues Cue) error {
	return fmt.Errorf("the model has no link between %s: they were absent or unrelated in what it learned from", cues)
}

// Infer returns c with the wanted cue set to what the other cues imply.
//
// I from G has the mean brightness of the training clips, since a gradient says
// nothing of it. G from V and F is the part of G along the motion. F from V and
// G holds for motion of up to two or three pixels; from the frames it is
// [Model.Flow]. V from I alone takes several steps, and so [Model.InferClip].
func (m *Model) Infer(c Cues, q Query) (Cues, error) {
	from, err := m.Sources(c.Present(), q)
	if err != nil {
		return Cues{}, err
	}
	if err := c.Only(from).Check(); err != nil {
		return Cues{}, err
	}
	s := borrow()
	defer s.release()
	g := c.G
	if from.Has(I) && from != I {
		g = m.gradientOf(s.field(c.I), c.I)
	}
	switch {
	case q.Want == I:
		c.I, err = m.integrate(g)
	case q.Want == G && from == I:
		c.G = m.gradientOf(c.I.blankField(), c.I)
	case q.Want == G:
		c.G = m.motion.solveGradient(c.V.blankField(), c.V, c.F)
	case q.Want == F && from == Frames:
		c.F, err = m.Flow(c.Earlier, c.Later)
	case q.Want == F:
		c.F = m.motion.solveFlow(c.V.blankField(), c.V, g, cmp.Or(q.Window, defaultWindow))
	case from == Frames:
		c.V = m.changeBetween(smooth(s.like(c.Earlier), c.Earlier), smooth(s.like(c.Later), c.Later))
	case from == I:
		err = errOneStep
	default:
		c.V = m.motion.predict(g.X.blank(), g, c.F)
	}
	return c, err
}

var errOneStep = fmt.Errorf("%s cannot be inferred from the I of a single step", V)

func (m *Model) gradientOf(dst Field, intensity Image) Field {
	for axis, part := range gradient(dst, &m.Gradient.Stencils, intensity).parts() {
		addConstant(part.Pix, float32(m.Gradient.Biases[axis]))
	}
	return dst
}

// changeBetween applies the learned link from two smoothed images to V.
func (m *Model) changeBetween(earlier, later Image) Image {
	s := borrow()
	defer s.release()
	v := m.Change.Stencils[0].over(frame(s, earlier)).into(earlier.blank())
	weighted(v, 1, v, 1, m.Change.Stencils[1].over(frame(s, later)).into(s.like(later)))
	addConstant(v.Pix, float32(m.Change.Biases[0]))
	return v
}

// InferClip answers a query for every step of a stream, on all cores.
func (m *Model) InferClip(ctx context.Context, stream Stream, q Query) Stream {
	return func(yield func(Cues, error) bool) {
		// V from I waits for the step after it, so that it can average the
		// changes on both of its sides.
		var waiting Cues
		for c, err := range Map(ctx, stream, func(c Cues) (Cues, error) {
			if m.needsNeighbours(c, q) {
				return c, c.Only(I).Check()
			}
			return m.Infer(c, q)
		}) {
			switch {
			case err != nil:
				yield(Cues{}, err)
				return
			case !m.needsNeighbours(c, q):
				if !yield(c, nil) {
					return
				}
			case !waiting.I.present():
				waiting, waiting.V = c, Image{}
			default:
				if err := (Cues{Earlier: waiting.I, Later: c.I}).Check(); err != nil {
					yield(Cues{}, err)
					return
				}
				c.V = m.changeBetween(waiting.I, c.I)
				if !waiting.V.present() {
					waiting.V = c.V
				}
				waiting.V = weighted(c.V.blank(), 0.5, waiting.V, 0.5, c.V)
				if !yield(waiting, nil) {
					return
				}
				waiting = c
			}
		}
		if waiting.V.present() {
			yield(waiting, nil)
		} else if waiting.I.present() {
			yield(Cues{}, errOneStep)
		}
	}
}

func (m *Model) needsNeighbours(c Cues, q Query) bool {
	from, _ := m.Sources(c.Present(), q)
	return q.Want == V && from == I
}
