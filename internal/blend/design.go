package blend

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/noether/noether/internal/parallel"
	"github.com/noether/noether/internal/regime"
)

// The sets of a chain trade lags for units: the most of each, and of the taps
// beyond lag 1. They see a log differently, so their errors partly cancel.
var chainShapes = [chainLength]struct{ units, span, taps int }{
	{1, Margin - 50, 100},
	{6, 50, 30},
	{14, 2, 20},
}

const chainLength = 3

// designInTime chooses the lags and places the units of an ordered log.
func (l *lesson) designInTime() {
	all := regime.Range{To: l.Rows()}
	span := l.longestLag()

	// A first, plain model completes the gaps. Its passes discount jumps, such
	// as the start of a shutdown, which would otherwise drown all else.
	near := set{Stack: l.stack(min(2, span), []int{1, 2}, nil), Units: 1}
	near.sums = near.Stack.Sum(l.whole, all, nil)
	for range 3 {
		near.compete(l.whole)
	}
	rounds := l.slowRounds()
	for round := range rounds {
		l.redraw(regime.NewField(&near.Stack, near.sums), round)
		near.compete(l.whole)
	}
	l.weights = regime.NewField(&near.Stack, near.sums).Weights(l.whole)

	parallel.For(len(l.Answers), func(i int) {
		a := l.Answers[i]
		a.Delays = findDelays(l.Stretch, l.whole.Traces, a.Channel, l.inputs(a.Channel))
	})
	candidates := l.candidateStack(span)
	parts := make([]regime.Sums, foldCount)
	parallel.For(foldCount, func(f int) {
		fold := l.folds[f]
		fold.To = min(fold.To, fold.From+int(4000*l.effort)+candidates.Span())
		parts[f] = candidates.Sum(l.whole, fold, l.weights)
	})
	for _, part := range parts[1:] {
		parts[0].Add(1, part)
	}

	for _, shape := range chainShapes {
		stack := candidates.Select(parts[0], shape.span, shape.taps)
		l.Chain = append(l.Chain, &set{Stack: stack, Units: max(1, min(shape.units, l.Rows()/(3*stack.Size())))})
	}
	l.Atlas = l.atlasSets([]int{12, 24, 48})
	l.place(slices.Concat(l.Chain, l.Atlas), l.whole)
	if l.rounds() > 1 {
		last := l.Chain[chainLength-1]
		l.redraw(regime.NewField(&last.Stack, last.sums), rounds)
	}
}

// longestLag leaves most rows a whole context, also in a log of short pieces.
func (l *lesson) longestLag() int {
	ages := slices.Sorted(slices.Values(l.Age))
	return max(1, min(int(ages[len(ages)/3]), l.Rows()/30))
}

// stack has every common channel at the given lags, and further taps, as far
// as they lie within span.
func (l *lesson) stack(span int, lags []int, taps []regime.Tap) regime.Stack {
	for _, lag := range lags {
		for c := range l.Common {
			taps = append(taps, regime.Tap{Channel: c, Lag: lag})
		}
	}
	return regime.NewStack(l.Common, slices.DeleteFunc(taps, func(t regime.Tap) bool { return t.Lag < 1 || t.Lag > span }))
}

// candidateStack offers the near lags, the periods and the delays that were
// found, and ever wider steps into the past, as far as a budget of taps goes.
func (l *lesson) candidateStack(span int) regime.Stack {
	const mostTaps = 320
	lags := []int{1, 2, 3, 4}
	for _, period := range l.periods {
		p := int(math.Round(period.Rows))
		lags = append(lags, p, p+1, p-1, 2*p)
	}
	lags = append(lags, 5, 6, 8, 10, 12, 7, 9, 16, 20, 11, 14, 24, 32, 48, 18, 40, 64, 96)
	for _, period := range l.periods[:min(1, len(l.periods))] {
		p := int(math.Round(period.Rows))
		lags = append(lags, p-2, p+2, 2*p-1, 2*p+1, 3*p, 7*p, 7*p+1)
	}
	span = min(span, chainShapes[0].span)
	var kept []int
	for _, lag := range lags {
		if lag <= span && !slices.Contains(kept, lag) && (len(kept) < 4 || len(kept)*l.Common < mostTaps) {
			kept = append(kept, lag)
		}
	}
	var taps []regime.Tap
	for _, a := range l.Answers {
		for _, d := range a.Delays {
			if a.Channel < l.Common {
				taps = append(taps, regime.Tap{Channel: d.Cause, Lag: d.Rows}, regime.Tap{Channel: d.Cause, Lag: d.Rows + 1})
			}
		}
	}
	return l.stack(span, kept, taps)
}

// atlasSets returns sets without context, of at most the given sizes.
func (l *lesson) atlasSets(sizes []int) []*set {
	var sets []*set
	// The largest gets several rows for each unit and channel, and its
	// precisions a bounded number of entries.
	const rowsEach, mostEntries = 3, 20000
	most := max(1, min(l.Rows()/(rowsEach*(l.Common+2)), mostEntries/(l.Common*l.Common)))
	for _, size := range sizes {
		size = max(1, size*min(most, slices.Max(sizes))/slices.Max(sizes))
		if size > 1 || len(sets) == 0 {
			sets = append(sets, &set{Stack: regime.Stack{Channels: l.Common}, Units: size})
		}
	}
	return sets
}

// place spreads each set's units over the window and lets them compete.
func (l *lesson) place(sets []*set, w *regime.Window) {
	parallel.For(len(sets), func(i int) {
		s := sets[i]
		if s.Units == 1 {
			s.sums = s.Stack.Sum(w, regime.Range{To: w.Rows()}, l.weights)
			return
		}
		s.sums = s.Stack.Place(w, s.Units, rand.New(rand.NewPCG(uint64(i), 1)))
		passes := 4
		if !l.ordered {
			passes = 12 // the atlas is then the only set of regimes
		}
		for range passes {
			s.compete(w)
		}
	})
}

// grow gives a set that goes on learning new units for new ground, and returns
// the sums with which they start to compete.
func (s *set) grow(w *regime.Window, inChain bool) regime.Sums {
	if inChain && s.Units == 1 {
		return s.sums // a lone unit is meant to see the whole
	}
	most := 400
	if inChain {
		most = 24
	}
	sums := regime.NewField(&s.Stack, s.sums).Grow(w, min(most, 2*s.Units), rand.New(rand.NewPCG(uint64(s.Units), 6)))
	for range 4 {
		sums = regime.NewField(&s.Stack, sums).Sum(w, regime.Range{To: w.Rows()})
		sums.Add(1, s.sums)
	}
	s.Units = len(sums)
	return sums
}

// compete replaces the set's sums by those of one pass over the window, or
// over evenly spread pieces of a long one.
func (s *set) compete(w *regime.Window) {
	const pieces, pieceRows = 24, 512
	field := regime.NewField(&s.Stack, s.sums)
	ranges := make([]regime.Range, pieces)
	for i := range ranges {
		from := i * w.Rows() / pieces
		ranges[i] = regime.Range{From: from, To: min(from+pieceRows, (i+1)*w.Rows()/pieces)}
	}
	s.sums = field.Sum(w, ranges...)
}

// designWithinRows places the units of a log whose rows are in no order.
func (l *lesson) designWithinRows() {
	l.Atlas = l.atlasSets([]int{32, 64, 96, 128, 160, 192, 256, 320})
	var complete []regime.Range
	for t := range l.Rows() {
		if l.window.Gaps.Start[t] == l.window.Gaps.Start[t+1] {
			complete = append(complete, regime.Range{From: t, To: t + 1})
		}
	}
	rounds := l.rounds()
	if 5*len(complete) >= l.Rows() {
		// Units that started on guesses would stay there for many rounds.
		part := l.cut(complete...)
		l.place(l.Atlas, part.window(l.Common, part.Traces))
		rounds = min(rounds, 2)
	} else {
		flat := regime.Stack{Channels: l.Common}
		for round := range rounds {
			l.redrawRows(regime.NewAtlas(l.Common, []regime.Sums{flat.Sum(l.whole, regime.Range{To: l.Rows()}, nil)}), round)
		}
		l.place(l.Atlas, l.whole)
	}
	for round := range rounds {
		if round > 0 {
			parallel.For(len(l.Atlas), func(i int) { l.Atlas[i].compete(l.whole) })
		}
		guide := l.Atlas[len(l.Atlas)/2]
		l.redrawRows(regime.NewAtlas(l.Common, []regime.Sums{guide.sums}), l.rounds()+round)
	}
}
