package blend

import (
	"context"
	"math"
	"slices"

	"github.com/noether/noether/internal/parallel"
	"github.com/noether/noether/internal/regime"
)

// A panel is a group of channels that are modelled together. It answers for
// some of them; the others are there to help. All its channel numbers, but
// for Channels itself, count within the panel.
type panel struct {
	Channels []int `json:"channels"`
	// The first Common channels are read often enough to have regimes. The
	// rest are rare, like a lab value, and have only a direct link.
	Common  int       `json:"common"`
	Chain   []*set    `json:"chain"` // regimes across time, in the order of use
	Atlas   []*set    `json:"atlas"` // regimes within a row
	Answers []*answer `json:"answers"`

	experts *experts
}

// A set is a number of units that compete for the same stacked vector.
type set struct {
	Stack regime.Stack `json:"stack"`
	Units int          `json:"units"`

	sums regime.Sums
}

// An answer holds what a panel needs to fill one channel.
type answer struct {
	Channel int      `json:"channel"`
	Direct  *direct  `json:"direct"`
	Rest    *float64 `json:"rest,omitempty"` // where the channel mostly stays, if anywhere
	Delays  []Delay  `json:"delays,omitempty"`
	// Unsure is the error of a dead sensor before any root is chosen.
	Unsure  float64              `json:"unsure"`
	Classes [classCount]judgment `json:"classes"`
}

// A lesson is one panel's learning in progress.
type lesson struct {
	*panel
	Stretch
	settings
	owners []int
	folds  []regime.Range

	window  *regime.Window // the common channels, with estimates in the gaps
	whole   *regime.Window // the same, with a random draw in the gaps
	weights []float64      // of the rows of an ordered log
}

// settings are what all panels of a model share.
type settings struct {
	ordered bool
	periods []Period
	effort  float64 // 1 for a lone panel, and less for each of many
}

const foldCount = 4

// learn fits the panel to the stretch, on top of any sums that it has.
func (p *panel) learn(ctx context.Context, all Stretch, owners []int, shared settings) error {
	l := &lesson{panel: p, Stretch: all.pick(p.Channels), settings: shared}
	if l.ordered {
		l.dropSpikes()
	}
	for _, c := range p.Channels {
		l.owners = append(l.owners, owners[c])
	}
	for f := range foldCount {
		l.folds = append(l.folds, regime.Range{From: f * l.Rows() / foldCount, To: (f + 1) * l.Rows() / foldCount})
	}
	lines, _ := l.lines()
	l.window = l.Stretch.window(p.Common, lines)
	l.whole = l.window.Clone()

	switch {
	case p.experts != nil:
		l.completeFromEarlier()
	case l.ordered:
		l.designInTime()
	default:
		l.designWithinRows()
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	heldOut := l.fit()
	p.prepare()
	return l.validate(ctx, heldOut)
}

// prepare readies the experts that the panel's sums describe.
func (p *panel) prepare() {
	sums := func(sets []*set) (all []regime.Sums) {
		for _, s := range sets {
			all = append(all, s.sums)
		}
		return all
	}
	var links []*direct
	for _, a := range p.Answers {
		links = append(links, a.Direct)
	}
	p.experts = newExperts(p, sums(p.Chain), sums(p.Atlas), links)
}

// fit adds the stretch to all sums. It returns, for each fold, the experts
// that have not seen it.
func (l *lesson) fit() []*experts {
	sets := slices.Concat(l.Chain, l.Atlas)
	rests := make([][]regime.Sums, foldCount)
	links := make([][]*direct, foldCount)
	for f := range foldCount {
		rests[f], links[f] = make([]regime.Sums, len(sets)), make([]*direct, len(l.Answers))
	}
	reader, earlier := newCueReader(l.Stretch, l.whole.Traces), l.experts != nil
	parallel.For(len(sets)+len(l.Answers), func(i int) {
		if i >= len(sets) {
			a := l.Answers[i-len(sets)]
			if a.Direct == nil {
				inputs := l.inputs(a.Channel)
				a.Direct = newDirect(reader, l.Traces.Row(a.Channel), candidateCues(inputs, a.Delays, l.ordered), len(inputs), clockCycles(l.Times))
			}
			for f, d := range a.Direct.fit(l.Stretch, reader, a.Channel, l.folds, l.ordered) {
				links[f][i-len(sets)] = d
			}
			return
		}
		s := sets[i]
		start, known := s.sums, regime.Sums(nil)
		if earlier {
			start, known = s.grow(l.whole, i < len(l.Chain)), s.sums
		}
		field, total := regime.NewField(&s.Stack, start), regime.NewSums(s.Units, s.Stack.Size())
		total.Add(1, known)
		for f, fold := range l.folds {
			part := field.Sum(l.whole, fold)
			total.Add(1, part)
			rests[f][i] = part.Scaled(-1)
		}
		for f := range l.folds {
			rests[f][i].Add(1, total)
		}
		s.sums = total
	})
	heldOut := make([]*experts, foldCount)
	for f := range heldOut {
		heldOut[f] = newExperts(l.panel, rests[f][:len(l.Chain)], rests[f][len(l.Chain):], links[f])
	}
	return heldOut
}

// inputs lists the common channels of other sensors.
func (l *lesson) inputs(channel int) []int {
	var inputs []int
	for c := range l.Common {
		if l.owners[c] != l.owners[channel] {
			inputs = append(inputs, c)
		}
	}
	return inputs
}

// completeFromEarlier lets what the panel already knows fill the gaps.
func (l *lesson) completeFromEarlier() {
	if l.ordered {
		l.redraw(l.experts.fields[0](), 0)
		l.redraw(l.experts.fields[len(l.Chain)-1](), 1)
		return
	}
	l.redrawRows(l.experts.atlas(), 0)
}

// redraw relaxes the gaps under a field and draws them anew: one expectation
// step of stochastic EM. Fixed pieces let all cores work on it.
func (l *lesson) redraw(field *regime.Field, round int) {
	l.inPieces(round, func(w *regime.Window, options regime.Options) {
		options.Rough = round == 0
		field.Relax(w, options)
	})
}

func (l *lesson) redrawRows(atlas *regime.Atlas, round int) {
	l.inPieces(round, func(w *regime.Window, options regime.Options) { atlas.Infer(w, options) })
}

func (l *lesson) inPieces(round int, infer func(*regime.Window, regime.Options)) {
	const pieceRows = 3000
	pieces := (l.Rows() + pieceRows - 1) / pieceRows
	parallel.For(pieces, func(i int) {
		rows := regime.Range{From: i * l.Rows() / pieces, To: (i + 1) * l.Rows() / pieces}
		w := l.window.Part(rows)
		options := regime.Options{Draw: make([]float64, w.Gaps.Len()), Seed: uint64(round*pieces + i + 1)}
		infer(w, options)
		w.Traces = l.whole.Traces.View(0, rows.From, l.Common, w.Rows())
		w.Put(options.Draw)
	})
}

// slowRounds is like rounds for the channel that lacks most, as far as a budget
// of work goes. Sensors that are seldom read together take long to be tied.
func (l *lesson) slowRounds() int {
	const mostRounds, budget = 40, 2e6 // cells
	missing := 0.0
	for c := range l.Common {
		missing = max(missing, 1-float64(readings(l.Traces.Row(c)))/float64(l.Rows()))
	}
	if missing < 0.4 {
		return l.rounds()
	}
	return max(l.rounds(), min(mostRounds, int(budget*l.effort)/(l.Common*l.Rows())))
}

// rounds is the number of EM steps after which the first guesses are all but
// forgotten. Each step keeps about the share of them that is missing.
func (l *lesson) rounds() int {
	if l.window.Gaps.Len() == 0 {
		return 0
	}
	missing := float64(l.window.Gaps.Len()) / float64(l.Common*l.Rows())
	return int(min(12, math.Ceil(math.Log(0.02)/math.Log(min(missing, 0.9)))))
}
