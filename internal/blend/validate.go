package blend

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/noether/noether/internal/parallel"
	"github.com/noether/noether/internal/regime"
)

// A trial is a known value that was hidden, with the opinions on it.
type trial struct {
	gap
	truth float64
	group int // trials of one group lie close together, so their errors are alike
}

const (
	groupsInFold = 4
	examRows     = 2000 // of one fold, at full effort
)

// validate hides known values in each fold from the experts that have not
// seen that fold, and judges them by what they make of it.
func (l *lesson) validate(ctx context.Context, heldOut []*experts) error {
	// A short log is used several times over, with other values hidden.
	repeats := max(1, min(4, int(2*examRows*l.effort)/l.Rows()))
	found := make([][]trial, 2*foldCount*repeats)
	err := parallel.Try(ctx, len(found), func(_, i int) error {
		f, random := i/2%foldCount, rand.New(rand.NewPCG(uint64(i), 2))
		var x exam
		switch fold := l.folds[f]; {
		case fold.From == fold.To:
			return nil
		case !l.ordered:
			x = l.hideInRows(fold, random)
		case i%2 == 0:
			x = l.hideGaps(fold, random)
		case i < 2*foldCount:
			x = l.hideSensors(f, random)
		default:
			return nil
		}
		h := heldOut[f].hear(x.holed, brief{adapt: x.adapt, variance: true, everyone: true})
		// In a strange zone the weights are overruled, so it must not shape them.
		zones := h.doubts()
		for _, g := range h.gaps {
			if share, _ := zones.line(&g, l.Answers[g.answer].Channel); share > 0.5 {
				continue
			}
			if a := l.Answers[g.answer]; a.reachesOutside(x.truth, int(g.row)) {
				continue
			}
			if truth := x.truth.Traces.At(l.Answers[g.answer].Channel, int(g.row)); !math.IsNaN(truth) {
				found[i] = append(found[i], trial{g, truth, f*groupsInFold + int(g.row)*groupsInFold/x.truth.Rows()})
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	trials := make([][]*trial, len(l.Answers))
	for _, some := range found {
		for i := range some {
			trials[some[i].answer] = append(trials[some[i].answer], &some[i])
		}
	}
	parallel.For(len(l.Answers), func(i int) {
		a := l.Answers[i]
		a.judge(trials[i], l.ordered, a.Channel >= l.Common)
	})
	return nil
}

// longestDelay is the most rows by which an answer trails or leads its causes.
func (l *lesson) longestDelay() int {
	longest := 0
	for _, a := range l.Answers {
		for _, d := range a.Delays {
			longest = max(longest, d.Rows, -d.Rows)
		}
	}
	return longest
}

// reachesOutside reports whether a delay leads from a row across a break.
func (a *answer) reachesOutside(s Stretch, row int) bool {
	return slices.ContainsFunc(a.Delays, func(d Delay) bool {
		later := max(row, row-d.Rows)
		return later >= s.Rows() || int(s.Age[later]) < max(d.Rows, -d.Rows)
	})
}

// An exam is a copy of some rows, with and without some of their values.
type exam struct {
	truth, holed Stretch
	owners       []int
	adapt        bool
}

func (l *lesson) newExam(ranges ...regime.Range) exam {
	return exam{truth: l.cut(ranges...), holed: l.cut(ranges...), owners: l.owners}
}

// hide removes some rows of a channel, and of its sensor's other channel.
func (x *exam) hide(channel, from, to int) {
	for c := max(0, channel-1); c < min(channel+2, len(x.owners)); c++ {
		for t := from; t < min(to, x.holed.Rows()) && x.owners[c] == x.owners[channel]; t++ {
			x.holed.Traces.Set(c, t, math.NaN())
		}
	}
}

// middle returns at most so many rows from the middle of a range.
func middle(r regime.Range, rows int) regime.Range {
	spare := max(0, r.To-r.From-rows)
	return regime.Range{From: r.From + spare/2, To: r.To - (spare+1)/2}
}

// hideInRows hides one channel of every row, and a few more at random.
func (l *lesson) hideInRows(fold regime.Range, random *rand.Rand) exam {
	x := l.newExam(middle(fold, int(examRows/2*l.effort)))
	for t := range x.holed.Rows() {
		x.hide(l.Answers[random.IntN(len(l.Answers))].Channel, t, t+1)
		for c := range l.Channels {
			if random.Float64() < 0.05 || c >= l.Common && random.Float64() < 0.5 {
				x.hide(c, t, t+1)
			}
		}
	}
	return x
}

// hideGaps hides scattered values and runs of them.
func (l *lesson) hideGaps(fold regime.Range, random *rand.Rand) exam {
	const scattered, inRuns = 0.08, 0.12
	rows := examRows * l.effort
	if l.Common < len(l.Channels) {
		rows *= 2 // rare readings take more rows to come by
	}
	x := l.newExam(middle(fold, int(rows)))
	x.adapt = true
	longest := max(2, min(40, x.holed.Rows()/8))
	for c := range l.Channels {
		for t := 0; t < x.holed.Rows(); t++ {
			switch luck := random.Float64(); {
			case luck < scattered || c >= l.Common && luck < 0.3:
				x.hide(c, t, t+1)
			case luck > 1-inRuns/(0.6*float64(longest)):
				length := longest/5 + 1 + random.IntN(longest-longest/5)
				x.hide(c, t, t+length)
				t += length
			}
		}
	}
	return x
}

// hideSensors cuts pieces out of a fold and hides one channel in each, whole.
func (l *lesson) hideSensors(f int, random *rand.Rand) exam {
	const pieceRows = 128
	fold := l.folds[f]
	length := min(pieceRows+l.longestDelay(), fold.To-fold.From)
	each := max(1, min((fold.To-fold.From)/length, int(2*examRows*l.effort)/(length*len(l.Answers))))
	var pieces []regime.Range
	for i := range each {
		for range l.Answers {
			from := fold.From + int((float64(i)+random.Float64())/float64(each)*float64(fold.To-fold.From-length))
			pieces = append(pieces, regime.Range{From: from, To: from + length})
		}
	}
	x := l.newExam(pieces...)
	for i := range pieces {
		x.hide(l.Answers[i%len(l.Answers)].Channel, i*length, (i+1)*length)
	}
	return x
}
