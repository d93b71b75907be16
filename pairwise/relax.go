package pairwise

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/som"
)

// Activity goes round a circle of missing sensors until it changes by less than
// settled, but not for ever, since each round makes it surer of itself.
const (
	settled    = 1e-2
	mostSweeps = 4
)

// A Workspace holds the memory for inference on one goroutine, so that a row
// allocates nothing. Its methods panic unless every slice has one element for
// each sensor.
type Workspace struct {
	m        *Model
	known    []bool
	response []som.Activity // of the known sensors
	belief   matrix         // a row for each sensor: its inferred activity
	message  matrix         // a row for each arc: the input that it gives
	group    []int          // missing sensors that are linked to one another
	rank     []int          // one more than a sensor's place in group, or zero
	done     []bool
	swayed   []bool
	summary  []summary
	scratch  [2][]float64
	peaks    []peak
	results  []Estimate
}

// NewWorkspace returns a workspace for m.
func (m *Model) NewWorkspace() *Workspace {
	n := len(m.sensors)
	return &Workspace{
		m: m, known: make([]bool, n), response: make([]som.Activity, n),
		belief: kernel.New[float64](n, m.units), message: kernel.New[float64](len(m.arcs), m.units),
		group: make([]int, 0, n), rank: make([]int, n), done: make([]bool, n), swayed: make([]bool, n),
		summary: make([]summary, n), peaks: make([]peak, 0, m.units), results: make([]Estimate, n),
		scratch: [2][]float64{make([]float64, m.units), make([]float64, m.units)},
	}
}

// clamp encodes a row. A wild reading is no evidence, so it counts as unknown.
func (w *Workspace) clamp(row []float64, outputs int) {
	if len(row) != len(w.known) || outputs != len(w.known) {
		panic("pairwise: a row needs one element for each sensor")
	}
	for j, x := range row {
		p := w.m.sensors[j].population
		if w.known[j] = p.Preferred().Plausible(x); w.known[j] {
			w.response[j] = p.Respond(x)
		}
	}
}

// relax settles the activity of the unknown sensor start, and of all unknown
// sensors that it reaches without passing a known one. This is belief
// propagation: a sensor tells each neighbour what it has from the others, so on
// a tree one sweep in and out is exact.
func (w *Workspace) relax(start int) {
	circle := w.gather(start)
	for range mostSweeps {
		change := 0.0
		for _, j := range slices.Backward(w.group) {
			for _, a := range w.m.sensors[j].out {
				if rank := w.rank[w.m.arcs[a].to]; rank > 0 && rank < w.rank[j] {
					change = max(change, w.send(j, a))
				}
			}
		}
		for _, j := range w.group {
			change = max(change, w.sendOnward(j))
		}
		if !circle || change < settled {
			return
		}
	}
}

// gather finds start's group and gives each member the input from its known
// neighbours. It reports whether the group has a circle.
func (w *Workspace) gather(start int) (circle bool) {
	for _, j := range w.group {
		w.rank[j] = 0
	}
	w.group, w.rank[start] = append(w.group[:0], start), 1
	inner, input := 0, w.scratch[0]
	for at := 0; at < len(w.group); at++ {
		s, belief := &w.m.sensors[w.group[at]], w.belief.Row(w.group[at])
		copy(belief, s.prior)
		for _, a := range s.out {
			other := w.m.arcs[a].to
			if w.known[other] {
				clear(input)
				for k, level := range w.response[other].Levels {
					kernel.Axpy(input, level, w.m.arcs[a^1].lift.Row(w.response[other].First+k))
				}
				kernel.MulElem(belief, belief, input)
				normalise(belief)
				continue
			}
			inner++
			for i, message := 0, w.message.Row(a); i < len(message); i++ {
				message[i] = 1
			}
			if w.rank[other] == 0 {
				w.group = append(w.group, other)
				w.rank[other] = len(w.group)
			}
		}
	}
	return inner/2 >= len(w.group)
}

// sendOnward sends from sensor j to its neighbours that come later in the group.
func (w *Workspace) sendOnward(j int) (change float64) {
	for _, a := range w.m.sensors[j].out {
		if w.rank[w.m.arcs[a].to] > w.rank[j] {
			change = max(change, w.send(j, a))
		}
	}
	return change
}

// send renews the input along arc a, which starts at sensor j, and returns how
// far that moved the activity at its end.
func (w *Workspace) send(j, a int) (change float64) {
	own, input := w.scratch[0], w.scratch[1]
	floats.DivTo(own, w.belief.Row(j), w.message.Row(a^1))
	normalise(own)
	kernel.MulVecT(input, w.m.arcs[a].lift, own)
	belief, message, renewed := w.belief.Row(w.m.arcs[a].to), w.message.Row(a), own
	floats.DivTo(renewed, input, message)
	kernel.MulElem(renewed, renewed, belief)
	normalise(renewed)
	for i, b := range renewed {
		change += math.Abs(b - belief[i])
	}
	copy(belief, renewed)
	copy(message, input)
	return change
}

func normalise(activity []float64) { kernel.Scale(activity, 1/floats.Sum(activity), activity) }
