package pairwise

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/som"
)

// Values of Workspace.via that are not arcs.
const (
	outside = -1
	origin  = -2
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
	via      []int          // the arc by which a sensor joined the group
	frontier []int          // arcs that may lead out of the group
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
		group: make([]int, 0, n), via: slices.Repeat([]int{outside}, n), frontier: make([]int, 0, len(m.links)),
		done: make([]bool, n), swayed: make([]bool, n),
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
// propagation: a sensor tells each neighbour what it has from the others, and
// one sweep in and out brings a tree to rest.
func (w *Workspace) relax(start int) {
	w.gather(start)
	for _, j := range slices.Backward(w.group[1:]) {
		w.send(j, w.via[j]^1)
	}
	for _, j := range w.group {
		w.sendOnward(j)
	}
}

// gather grows start's group along the strongest links. A known sensor opens any
// circle that it is on. A circle of unknown ones loses its weakest link, since
// activity going round it would confirm itself.
func (w *Workspace) gather(start int) {
	for _, j := range w.group {
		w.via[j] = outside
	}
	w.group, w.frontier = w.group[:0], w.frontier[:0]
	w.join(start, origin)
	for len(w.frontier) > 0 {
		best, last := 0, len(w.frontier)-1
		for k, a := range w.frontier {
			if w.m.arcs[a].information > w.m.arcs[w.frontier[best]].information {
				best = k
			}
		}
		a := w.frontier[best]
		w.frontier[best], w.frontier = w.frontier[last], w.frontier[:last]
		if j := w.m.arcs[a].to; w.via[j] == outside {
			fill(w.message.Row(a), 1)
			fill(w.message.Row(a^1), 1)
			w.join(j, a)
		}
	}
}

// join adds sensor j to the group, with the input from its known neighbours.
func (w *Workspace) join(j, via int) {
	w.group, w.via[j] = append(w.group, j), via
	belief, input := w.belief.Row(j), w.scratch[0]
	copy(belief, w.m.sensors[j].prior)
	for _, a := range w.m.sensors[j].out {
		other := w.m.arcs[a].to
		if w.known[other] {
			response := &w.response[other]
			kernel.MulVecT(input, w.m.arcs[a^1].vote.View(response.First, 0, som.Active, len(input)), response.Levels[:])
			kernel.MulElem(belief, belief, input)
			normalise(belief)
		} else if w.via[other] == outside {
			w.frontier = append(w.frontier, a)
		}
	}
}

// sendOnward sends from sensor j to those that joined the group through it.
func (w *Workspace) sendOnward(j int) {
	for _, a := range w.m.sensors[j].out {
		if w.via[w.m.arcs[a].to] == a {
			w.send(j, a)
		}
	}
}

// send renews the input along arc a, which starts at sensor j.
func (w *Workspace) send(j, a int) {
	own := w.scratch[0]
	floats.DivTo(own, w.belief.Row(j), w.message.Row(a^1))
	normalise(own)
	belief, message := w.belief.Row(w.m.arcs[a].to), w.message.Row(a)
	floats.Div(belief, message)
	if lift := w.m.links[a/2].lift; a%2 == 0 {
		kernel.MulVecT(message, lift, own)
	} else {
		kernel.MulVec(message, lift, own)
	}
	kernel.MulElem(belief, belief, message)
	normalise(belief)
}

func normalise(activity []float64) { kernel.Scale(activity, 1/floats.Sum(activity), activity) }

func fill(dst []float64, x float64) {
	for i := range dst {
		dst[i] = x
	}
}
