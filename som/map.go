package som

import (
	"math"
	"slices"
)

// The neighbourhood σ of eq. 3, in units, falls between these by inverse time.
const (
	firstRadius = 1.5
	finalRadius = 0.5
)

// A Map is a population that learns online. It is not safe for concurrent use.
type Map struct {
	// Memory is about how many of the latest values shape the map. With zero
	// the learning rate falls for ever, and the map comes to rest.
	Memory float64

	now   Population
	seen  float64
	share []float64 // of recent values that each unit won
	wins  []wins
	moved []float64
	// strays are recent values well outside the map, met since strayFrom.
	strays    []float64
	strayFrom float64
}

// wins sums a batch's values that one unit won, as distances from the unit in
// spans of the map.
type wins struct{ count, sum, squares float64 }

// NewMap starts a map of exactly the given number of units, and at least
// [Active], spread over the first values of a stream.
func NewMap(first []float64, units int) *Map {
	units = max(units, Active)
	return newMap(evenlyTuned(spread(digest(first, units), units)))
}

// Resume returns a map that goes on from p as if it had met seen values.
func (p *Population) Resume(seen float64) *Map {
	m := newMap(p.clone())
	m.seen, m.strayFrom = seen, seen
	return m
}

func (p *Population) clone() *Population {
	return &Population{slices.Clone(p.preferred), slices.Clone(p.widths)}
}

func newMap(p *Population) *Map {
	n := p.Len()
	return &Map{now: *p, share: make([]float64, n), wins: make([]wins, n), moved: make([]float64, n)}
}

// Population returns a copy of the map's present tuning curves.
func (m *Map) Population() *Population { return m.now.clone() }

// Respond is [Population.Respond] for the present tuning curves, except that
// a value which is not [Tents.Plausible] excites nothing.
func (m *Map) Respond(x float64) Activity {
	if !m.now.preferred.Plausible(x) {
		return Activity{}
	}
	return m.now.Respond(x)
}

// Learn applies eq. 2 to 5 to a batch of values, of which NaNs and wild ones
// are left out. A batch may be one value; a few hundred are much quicker.
//
// Units move little, unless values keep arriving outside the map. It is then
// spread afresh over the old and the new range, and Learn returns the
// preferred values from before, so that whatever is indexed by unit can be
// carried over. Otherwise it returns nil.
func (m *Map) Learn(batch []float64) (before Tents) {
	if m.noteStrays(batch) {
		before = m.now.preferred
		m.regrow()
	}
	count := m.compete(batch)
	if count == 0 {
		return before
	}
	m.seen += count
	units := float64(m.now.Len())
	age := m.seen/4 + 20*units
	radius := finalRadius + (firstRadius-finalRadius)/(1+m.seen/(2*units))
	if m.Memory > 0 {
		age = min(age, m.Memory+20*units)
	}
	m.cooperate(count/(count+age), radius)
	return before
}

// compete finds each value's winner (eq. 2) and returns how many values counted.
func (m *Map) compete(batch []float64) (count float64) {
	clear(m.wins)
	w := m.now.preferred
	perSpan := 1 / max(w.Span(), 1e-305)
	for _, x := range batch {
		if !w.Plausible(x) {
			continue
		}
		b, up := w.below(x), 0
		if x-w[b] > w[b+1]-x {
			up = 1
		}
		d, won := (x-w[b+up])*perSpan, &m.wins[b+up]
		won.count++
		won.sum += d
		won.squares += d * d
		count++
	}
	for i, won := range m.wins {
		m.share[i] += (won.count - count*m.share[i]) / max(count, min(m.seen+count, 20*float64(len(w))), 1)
	}
	return count
}

// cooperate moves the winners and their neighbours (eq. 3 to 5). The rate is
// the part of the way to the batch's mean that a unit with an average number
// of wins goes.
func (m *Map) cooperate(rate, radius float64) {
	w, widths := m.now.preferred, m.now.widths
	span := max(w.Span(), 1e-305)
	var kernel [6]float64
	reach := min(int(3*radius+0.5), len(kernel)-1)
	for d := range reach + 1 {
		kernel[d] = math.Exp(-float64(d*d) / (2 * radius * radius))
	}
	count := 0.0
	for _, won := range m.wins {
		count += won.count
	}
	inertia := count / float64(len(w)) * (1 - rate) / rate
	for i := range w {
		var pull wins
		for b := max(i-reach, 0); b <= min(i+reach, len(w)-1); b++ {
			won := m.wins[b]
			if won.count == 0 {
				continue
			}
			h := kernel[max(b-i, i-b)]
			if m.share[b] > 2*m.share[i] {
				// Or a much repeated value would swallow its neighbours.
				h *= 2 * m.share[i] / m.share[b]
			}
			d := (w[b] - w[i]) / span
			pull.count += h * won.count
			pull.sum += h * (won.sum + won.count*d)
			pull.squares += h * (won.squares + 2*d*won.sum + won.count*d*d)
		}
		m.moved[i] = w[i]
		if pull.count > 0 {
			alpha, width := 1/(pull.count+inertia), widths[i]/span
			m.moved[i] += alpha * pull.sum * span
			widths[i] = span * math.Sqrt(max(width*width+alpha*(pull.squares-pull.count*width*width), 0))
		}
	}
	copy(w, m.moved)
	if !slices.IsSorted(w) {
		slices.Sort(w)
	}
	w.separate()
	for i := range w {
		near, far := w.gaps(i)
		widths[i] = max(min(widths[i], (near+far)/2), (near+far)/5, 1e-305)
	}
}

// noteStrays reports whether values now fall outside the map too often to be
// glitches or the tail of what it knows.
func (m *Map) noteStrays(batch []float64) bool {
	const enough, among = 16, 320
	w := m.now.preferred
	if m.seen-m.strayFrom > among {
		m.strays, m.strayFrom = m.strays[:0], m.seen
	}
	margin := 2 * w.Span() / float64(len(w))
	lo, hi := w[0]-margin, w[len(w)-1]+margin
	for _, x := range batch {
		if (x < lo || x > hi) && math.Abs(x) <= largest {
			m.strays = append(m.strays, x)
		}
	}
	return len(m.strays) >= max(enough, len(batch)*enough/among)
}

// regrow spreads the units over their present places and the strays.
func (m *Map) regrow() {
	units := m.now.Len()
	strays := digest(m.strays, units)
	both := slices.Clone(m.now.preferred)
	picks := max(units/8, 2)
	for k := range picks {
		both = append(both, strays[k*(len(strays)-1)/(picks-1)])
	}
	slices.Sort(both)
	m.now = *evenlyTuned(spread(both, units))
	m.strays, m.strayFrom = m.strays[:0], m.seen
}
