package blend

import (
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/parallel"
	"github.com/noether/noether/internal/regime"
)

// Margin is the number of rows beyond which the rest of a log hardly bears on
// a gap. A long log can be filled in stretches that overlap by this much.
const Margin = 224

// Estimates hold a value for every cell of a stretch, channel by row.
type Estimates struct {
	Values regime.Matrix
	// Widths holds half of each gap's 90% interval, if that was asked for.
	Widths regime.Matrix
}

// Fill estimates the stretch's gaps.
func (m *Model) Fill(s Stretch, intervals bool) Estimates {
	if m.Linked {
		return m.fillAlongLinks(s, intervals)
	}
	return m.fillOnce(s, intervals)
}

func (m *Model) fillOnce(s Stretch, intervals bool) Estimates {
	out := Estimates{Values: NewTraces(s.Traces.Rows, s.Rows())}
	kernel.Copy(out.Values, s.Traces)
	if intervals {
		out.Widths = NewTraces(s.Traces.Rows, s.Rows())
	}
	parallel.For(len(m.Panels), func(i int) { m.Panels[i].fill(out, s, intervals) })
	return out
}

func (p *panel) fill(out Estimates, s Stretch, intervals bool) {
	s = s.pick(p.Channels)
	if len(p.Chain) > 0 {
		s.dropSpikes()
	}
	h := p.experts.hear(s, brief{adapt: true, variance: intervals})
	zones := h.doubts()
	for i := range h.gaps {
		g := &h.gaps[i]
		a := p.Answers[g.answer]
		if !math.IsNaN(out.Values.At(p.Channels[a.Channel], int(g.row))) {
			continue // a spike
		}
		value, spread := a.blend(g)
		if share, variance := zones.line(g, a.Channel); share > 0 {
			value += share * (g.opinions[byLine] - value)
			spread = math.Sqrt(spread*spread + share*variance)
		}
		out.Values.Set(p.Channels[a.Channel], int(g.row), value)
		if intervals {
			out.Widths.Set(p.Channels[a.Channel], int(g.row), a.halfWidth(g, spread))
		}
	}
	if len(p.Chain) > 0 {
		h.settleLeaps(out)
	}
}

// fillAlongLinks passes estimates from panel to panel. In each round, the gaps
// that have a known neighbour in their row are settled, and count as known.
func (m *Model) fillAlongLinks(s Stretch, intervals bool) Estimates {
	out := m.fillOnce(s, intervals)
	s = s.cut(regime.Range{To: s.Rows()})
	for round := out; ; round = m.fillOnce(s, intervals) {
		var settled [][2]int
		left := 0
		for _, p := range m.Panels {
			for _, a := range p.Answers {
				c := p.Channels[a.Channel]
				for t, x := range s.Traces.Row(c) {
					if !math.IsNaN(x) {
						continue
					}
					if slices.ContainsFunc(p.Channels, func(other int) bool { return !math.IsNaN(s.Traces.At(other, t)) }) {
						settled = append(settled, [2]int{c, t})
					} else {
						left++
					}
				}
			}
		}
		for _, cell := range settled {
			c, t := cell[0], cell[1]
			s.Traces.Set(c, t, round.Values.At(c, t))
			out.Values.Set(c, t, round.Values.At(c, t))
			if intervals {
				// The first round did not take the estimates for readings.
				out.Widths.Set(c, t, max(out.Widths.At(c, t), round.Widths.At(c, t)))
			}
		}
		if len(settled) == 0 || left == 0 {
			return out
		}
	}
}
