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
	type task struct {
		fold int
		hide func(regime.Range, *rand.Rand) exam
	}
	kinds := []func(regime.Range, *rand.Rand) exam{l.hideInRows, l.hideInRows}
	if l.ordered {
		kinds = append(kinds[:0], l.hideGaps)
	}
	// A short log is used several times over, with other values hidden.
	kinds = slices.Repeat(kinds, max(1, min(3, int(2*examRows*l.effort)/l.Rows())))
	if l.ordered {
		kinds = append(kinds, l.hideSensors)
	}
	if l.Common < len(l.Channels) {
		kinds = append(kinds, l.hideRare)
	}
	var tasks []task
	for f, fold := range l.folds {
		for _, kind := range kinds {
			if fold.To > fold.From {
				tasks = append(tasks, task{f, kind})
			}
		}
	}

	found := make([][]trial, len(tasks))
	err := parallel.Try(ctx, len(tasks), func(_, i int) error {
		f := tasks[i].fold
		x := tasks[i].hide(l.folds[f], rand.New(rand.NewPCG(uint64(i), 2)))
		h := heldOut[f].hear(x.holed, brief{adapt: x.adapt, variance: true, everyone: true})
		// In a strange zone the weights are overruled, so it must not shape them.
		zones := h.doubts()
		found[i] = make([]trial, 0, len(h.gaps))
		for _, g := range h.gaps {
			a := l.Answers[g.answer]
			if share, _ := zones.line(&g, a.Channel); share > 0.5 || a.reachesOutside(x.truth, int(g.row)) {
				continue
			}
			if truth := x.truth.Traces.At(a.Channel, int(g.row)); !math.IsNaN(truth) {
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
