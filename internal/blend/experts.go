package blend

import (
	"math"
	"slices"
	"sync"

	"github.com/noether/noether/internal/regime"
)

// The ways to estimate a gap.
const (
	byMean   = iota // the channel's mean
	byLine          // a straight line between its readings
	byDirect        // its direct link, bridged to its readings
	byAtlas         // the regimes within the row
	byChain         // the regimes across time: one for each set of the chain

	expertCount = byChain + chainLength
)

// experts are a panel's sums made ready for use.
type experts struct {
	panel  *panel
	fields []func() *regime.Field
	atlas  func() *regime.Atlas
	links  []*direct // for each answer
}

func newExperts(p *panel, chain, atlas []regime.Sums, links []*direct) *experts {
	e := &experts{panel: p, links: links}
	for i, sums := range chain {
		e.fields = append(e.fields, sync.OnceValue(func() *regime.Field { return regime.NewField(&p.Chain[i].Stack, sums) }))
	}
	e.atlas = sync.OnceValue(func() *regime.Atlas { return regime.NewAtlas(p.Common, atlas) })
	return e
}

// A gap is a missing cell that a panel answers for, with all opinions on it.
type gap struct {
	row, answer int32
	depth       float64
	opinions    [expertCount]float64
	variance    float64
	// bridged is the share of the direct link's error that the channel's own
	// readings remove.
	bridged float64
	reach   reach // of a rare channel, or beyond a block's depth
	roots   []float64
}

// isDeep reports whether a depth lies well beyond that of a block.
func isDeep(depth float64) bool { return depth > 2*classDepths[block] }

func (g gap) deep() bool { return isDeep(g.depth) }

// A hearing collects the experts' opinions on the gaps of one stretch.
type hearing struct {
	*experts
	Stretch
	depth  regime.Matrix
	window *regime.Window
	gaps   []gap
	// inWindow gives the window's number for each of the leading gaps, which
	// are those of the common channels.
	inWindow []int32
	surprise []float64 // of each row, under the last set of the chain
	drift    float64
	// judge is that set as learned or, if the whole plant has drifted, as adapted.
	judge *regime.Field
}

// A brief says what a hearing is to find out.
type brief struct {
	adapt    bool // let the regimes learn from the stretch too
	variance bool
	everyone bool // also ask the experts that have no weight
}

func (e *experts) hear(s Stretch, b brief) *hearing {
	h := &hearing{experts: e, Stretch: s}
	p := e.panel
	lines, depth := s.lines()
	h.depth, h.window = depth, s.window(p.Common, lines)

	answers := slices.Repeat([]int32{-1}, len(p.Channels))
	for i, a := range p.Answers {
		answers[a.Channel] = int32(i)
	}
	h.gaps = make([]gap, 0, h.window.Gaps.Len())
	add := func(channel, t int) {
		g := gap{row: int32(t), answer: answers[channel], depth: never}
		if len(p.Chain) > 0 {
			if g.depth = depth.At(channel, t); g.depth > classDepths[block] || channel >= p.Common {
				g.reach = p.Answers[g.answer].Direct.reachAt(g.depth)
			}
			for i := byLine; i < expertCount; i++ {
				g.opinions[i] = lines.At(channel, t)
			}
		}
		h.gaps = append(h.gaps, g)
	}
	for i, c := range h.window.Gaps.Channel {
		if answers[c] >= 0 {
			add(int(c), int(h.window.Gaps.Row[i]))
			h.inWindow = append(h.inWindow, int32(i))
		}
	}
	for c := p.Common; c < len(p.Channels); c++ {
		for t, x := range s.Traces.Row(c) {
			if math.IsNaN(x) && answers[c] >= 0 {
				add(c, t)
			}
		}
	}
	if len(h.gaps) == 0 {
		return h
	}
	if len(p.Chain) > 0 && h.window.Gaps.Len() > 0 {
		h.askChain(b)
	}
	h.askAtlas()
	h.askDirect(b)
	if len(p.Chain) > 0 {
		h.anchor()
		h.distrustFixedLinks()
	}
	return h
}

// largeDrift is the drift beyond which relations are taken to have changed.
const largeDrift = 2

// askChain relaxes the gaps under each set in turn, each starting where the
// last one ended.
func (h *hearing) askChain(b brief) {
	// What was learned earlier counts as this many rows beside the stretch's
	// own, so that the regimes follow a plant that drifts.
	const earlierRows = 1200
	w := h.window
	options := regime.Options{Rough: true}
	var drawn *regime.Window
	if b.adapt {
		options.Draw = make([]float64, w.Gaps.Len())
		drawn = w.Clone()
		h.fields[0]().Relax(w, options)
		options.Rough = false
	}
	for i := range h.fields {
		field := h.fields[i]()
		if b.adapt {
			drawn.Put(options.Draw)
			field, h.surprise = field.Adapt(drawn, earlierRows)
			// After a large drift the first draws are far off, and take more
			// rounds to forget.
			h.drift = regime.Drift(h.surprise)
			for left := h.drift; left > largeDrift && left > h.drift/50; left /= 4 {
				field.Relax(w, options)
				drawn.Put(options.Draw)
				field, _ = field.Adapt(drawn, earlierRows)
			}
		}
		// Short lags know best how calm the plant is, but cannot see how far
		// it may wander in a deep gap.
		last := i == chainLength-1
		if options.Variance = nil; b.variance && (last || i == 0 && slices.ContainsFunc(h.gaps, gap.deep)) {
			options.Variance = make([]float64, w.Gaps.Len())
		}
		if last {
			options.Draw = nil
		}
		if h.judge = h.fields[i](); h.drift > largeDrift {
			h.judge = field
		}
		options.Seed++
		field.Relax(w, options)
		options.Rough = false
		values := w.Estimates()
		for g, at := range h.inWindow {
			h.gaps[g].opinions[byChain+i] = values[at]
			if options.Variance != nil && (last || h.gaps[g].deep()) {
				h.gaps[g].variance = max(h.gaps[g].variance, options.Variance[at])
			}
		}
	}
}

// askAtlas infers the deep gaps from the rest of their rows, in which shallow
// gaps count as known.
func (h *hearing) askAtlas() {
	var deep []int // of the window's gaps
	gaps := &h.window.Gaps
	for i, c := range gaps.Channel {
		if len(h.fields) == 0 || isDeep(h.depth.At(int(c), int(gaps.Row[i]))) {
			deep = append(deep, i)
		}
	}
	for g := range h.inWindow {
		h.gaps[g].opinions[byAtlas] = h.gaps[g].opinions[expertCount-1]
	}
	if len(deep) == 0 {
		return
	}
	w := h.window.Only(deep)
	variance := make([]float64, len(deep))
	roots := h.atlas().Infer(w, regime.Options{Variance: variance})
	values := w.Estimates()
	for i, at := range deep {
		if g, ok := slices.BinarySearch(h.inWindow, int32(at)); ok {
			h.gaps[g].opinions[byAtlas], h.gaps[g].roots = values[i], roots[i]
			if len(h.fields) == 0 {
				h.gaps[g].variance = variance[i]
			}
		}
	}
}

// askDirect asks the direct links about the gaps in which they have a say.
func (h *hearing) askDirect(b brief) {
	wanted, asked := make([][]int, len(h.links)), false
	for i := range h.gaps {
		g := &h.gaps[i]
		g.opinions[byDirect] = g.opinions[expertCount-1]
		if b.everyone || i >= len(h.inWindow) || g.depth > classDepths[block] || h.panel.Answers[g.answer].weights(g)[byDirect] > 0.03 {
			wanted[g.answer], asked = append(wanted[g.answer], i), true
		}
	}
	if !asked {
		return
	}
	reader := newCueReader(h.Stretch, h.window.Traces)
	for a, d := range h.links {
		if wanted[a] == nil {
			continue
		}
		rows := make([]int, len(wanted[a]))
		for k, i := range wanted[a] {
			rows[k] = int(h.gaps[i].row)
		}
		values, variances := d.estimate(h.Stretch, reader, h.panel.Answers[a].Channel, rows)
		for k, i := range wanted[a] {
			g := &h.gaps[i]
			g.opinions[byDirect], g.bridged = values[k], max(0, 1-variances[k]/d.Bridge.Variance)
			if i >= len(h.inWindow) {
				g.variance = variances[k]
				for e := byDirect; e < expertCount; e++ {
					g.opinions[e] = values[k] + g.reach.Line*(g.opinions[byLine]-values[k])
				}
				g.reach.Line = 0
			}
		}
	}
}
