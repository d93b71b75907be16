package pairwise

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/parallel"
	"github.com/noether/noether/som"
)

type matrix = kernel.Matrix[float64]

// A Model is a network at rest. It is immutable and safe for concurrent use.
type Model struct {
	units   int
	sensors []sensor
	links   []link
	// arcs holds link k from its first sensor to its second at 2k, and the way
	// back at 2k+1.
	arcs []arc
}

type sensor struct {
	population *som.Population
	mean       average
	noise      float64

	prior  []float64 // the mean activity, never zero
	places []float64 // the preferred values, from 0 to 1
	void   []bool    // units in a wide range that the sensor never visits
	out    []int     // arcs that start here
}

type link struct {
	ends        [2]int
	together    average // two halves of units × units
	information float64
	// lift says how much likelier than usual unit j of the second sensor is when
	// unit i of the first is active, and the other way round.
	lift matrix
}

// An arc is one direction of a link. Its vote is what a known sensor says along
// it: the lift, with a row for each of that sensor's units, weakened where other
// links say the same.
type arc struct {
	to          int
	information float64
	vote        matrix
}

// Sensors is the number of columns.
func (m *Model) Sensors() int { return len(m.sensors) }

// Population returns a sensor's tuning curves.
func (m *Model) Population(sensor int) *som.Population { return m.sensors[sensor].population }

// Noise is the estimated standard deviation of a sensor's noise, in its own unit.
func (m *Model) Noise(sensor int) float64 { return m.sensors[sensor].noise }

// Links lists the linked pairs of columns.
func (m *Model) Links() [][2]int {
	links := make([][2]int, len(m.links))
	for k, l := range m.links {
		links[k] = l.ends
	}
	return links
}

// Information is the strength of link k: what either sensor tells about the
// other on held-out rows, in nats. A useless link has zero.
func (m *Model) Information(k int) float64 { return m.links[k].information }

// Hebbian returns the weights of link k (eq. 6): the covariance of the activity
// of unit i of its first sensor with that of unit j of its second.
func (m *Model) Hebbian(k int) *mat.Dense {
	halves := m.links[k].halves(m.units)
	floats.Add(halves[0].Data, halves[1].Data)
	a, b := margins(halves[0])
	for i := range a {
		kernel.Axpy(halves[0].Row(i), -a[i], b)
	}
	return mat.NewDense(m.units, m.units, halves[0].Data)
}

func (l *link) halves(units int) (halves [2]matrix) {
	for h := range halves {
		halves[h] = kernel.New[float64](units, units)
		kernel.Convert(halves[h].Data, l.together.values[h*units*units:(h+1)*units*units])
	}
	return halves
}

// prepare derives all that inference needs from the learned state.
func (m *Model) prepare() {
	blurs := make([]blurs, len(m.sensors))
	parallel.For(len(m.sensors), func(j int) {
		m.sensors[j].prepare()
		blurs[j] = newBlurs(m.sensors[j].prior)
	})
	readings := make([]reading, len(m.links))
	parallel.For(len(m.links), func(k int) {
		l := &m.links[k]
		readings[k] = read(l.halves(m.units), blurs[l.ends[0]], blurs[l.ends[1]])
		l.information, l.lift = readings[k].information, readings[k].temper(1)
	})
	m.arcs = make([]arc, 2*len(m.links))
	shares := m.shares()
	parallel.For(len(m.links), func(k int) {
		l := &m.links[k]
		forth, back := l.lift, kernel.New[float64](m.units, m.units)
		if shares[k] < 0.999 {
			forth = readings[k].temper(shares[k])
		}
		kernel.Transpose(back, forth)
		m.arcs[2*k], m.arcs[2*k+1] = arc{l.ends[1], l.information, forth}, arc{l.ends[0], l.information, back}
	})
	for k, l := range m.links {
		a, b := l.ends[0], l.ends[1]
		m.sensors[a].out = append(m.sensors[a].out, 2*k)
		m.sensors[b].out = append(m.sensors[b].out, 2*k+1)
	}
}

func (s *sensor) prepare() {
	w := s.population.Preferred()
	n := len(w)
	s.prior, s.places, s.void = make([]float64, n), make([]float64, n), make([]bool, n)
	for i := range w {
		s.prior[i] = float64(s.mean.values[i]) + 1e-12
		s.places[i] = (w[i] - w[0]) / w.Span()
	}
	floats.Scale(1/floats.Sum(s.prior), s.prior)
	const rare, wide = 0.02, 0.125 // of a fair share of activity, and of the span
	if s.mean.seen < 50 {
		return // so few readings leave gaps by chance
	}
	visited := 0
	for i, p := range s.prior {
		if p*float64(n) > rare {
			for k := visited + 1; k < i; k++ {
				s.void[k] = s.places[i]-s.places[visited] > wide
			}
			visited = i
		}
	}
}

// shares gives each link the chance that it belongs to a spanning tree, drawn
// with odds in proportion to its links' information. That is 1 in a tree, and
// less in a circle, where the links repeat one another.
func (m *Model) shares() []float64 {
	shares := make([]float64, len(m.links))
	for k := range shares {
		shares[k] = 1
	}
	// The chance is a link's conductance times the resistance between its ends.
	n := len(m.sensors)
	inverse := kernel.New[float64](n, n)
	for j := range n {
		inverse.Set(j, j, 1e-7)
	}
	conductance := func(l link) float64 { return l.information + 1e-3 }
	for _, l := range m.links {
		a, b := l.ends[0], l.ends[1]
		inverse.Row(a)[a] += conductance(l)
		inverse.Row(b)[b] += conductance(l)
		inverse.Row(max(a, b))[min(a, b)] -= conductance(l)
	}
	if kernel.Invert(inverse) {
		for k, l := range m.links {
			a, b := l.ends[0], l.ends[1]
			shares[k] = min(conductance(l)*(inverse.At(a, a)+inverse.At(b, b)-2*inverse.At(a, b)), 1)
		}
	}
	return shares
}
