package noether

import "github.com/noether/noether/pairwise"

// A Channel is a column of a model's pairwise network. Its value v stands for
// Centre + Scale·v. A sensor has one, unless it is constant or an angle.
type Channel struct {
	Sensor        string
	Part          string // "sine" or "cosine" of an angle, both standardised; otherwise empty
	Centre, Scale float64
}

// Network returns the populations and links of a [Pairwise] model, and what
// each of their columns stands for. For another method it returns nil.
func (m *Model) Network() (*pairwise.Model, []Channel) {
	if m.pairwise == nil {
		return nil, nil
	}
	channels := make([]Channel, len(m.owners))
	for c, j := range m.owners {
		p := &m.profiles[j]
		channels[c] = Channel{Sensor: m.names[j], Centre: p.Centre, Scale: p.Scale}
		if p.Turn > 0 {
			channels[c] = Channel{Sensor: m.names[j], Part: []string{"sine", "cosine"}[c-m.firstChannel[j]], Scale: 1}
		}
	}
	return m.pairwise, channels
}
