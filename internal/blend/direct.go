package blend

import (
	"math"
	"slices"

	"github.com/noether/noether/internal/link"
	"github.com/noether/noether/internal/regime"
)

// A direct link predicts one channel from cues of the others. Unlike the
// regimes, it learns only from the rows on which that channel was read.
type direct struct {
	Cues []cue `json:"cues"`
	// Terms read the cues as columns. The last term is the channel itself.
	Terms   []link.Term `json:"terms"`
	Link    *link.Link  `json:"link"`
	Bridge  bridge      `json:"bridge"`
	Reaches []reach     `json:"reaches,omitempty"`

	sums *link.Sums
}

// fit learns the link on top of any sums that d already has. It returns, for
// each fold, the link learned without that fold.
func (d *direct) fit(s Stretch, reader *cueReader, channel int, folds []regime.Range, ordered bool) (heldOut []*direct) {
	const mostRows, bridgeRows = 6000, 1500
	trace := s.Traces.Row(channel)
	known := knownRows(trace)
	rows, row := thin(known, mostRows), make([]float64, len(d.Cues)+1)
	total, parts := link.NewSums(d.Terms), make([]*link.Sums, len(folds))
	if d.sums != nil {
		total.Add(d.sums, 1)
	}
	for f, fold := range folds {
		parts[f] = link.NewSums(d.Terms)
		for _, t := range within(rows, fold) {
			reader.read(row, d.Cues, t)
			row[len(d.Cues)] = trace[t]
			parts[f].AddRow(row, float64(len(known))/float64(len(rows)))
		}
		total.Add(parts[f], 1)
	}
	d.sums = total
	rests := make([]*link.Sums, len(folds))
	for f := range folds {
		rests[f] = total.Clone()
		rests[f].Add(parts[f], -1)
	}

	// Held-out folds choose the ridge, and how many of the terms to use.
	target := len(d.Terms) - 1
	solve := func(sums *link.Sums, inputs []int, ridge float64) *link.Link {
		if sums.Weight() < 0.5 {
			return &link.Link{}
		}
		links, err := sums.Solve([]int{target}, inputs, ridge)
		if err != nil {
			return &link.Link{} // nothing to learn from: the channel's mean
		}
		return links[0]
	}
	least := math.Inf(1)
	var best []*link.Link
	for _, inputs := range d.choices() {
		for _, ridge := range []float64{1e-6, 1e-3, 5e-2} {
			links, loss := make([]*link.Link, len(folds)), 0.0
			for f := range folds {
				links[f] = solve(rests[f], inputs, ridge)
				if parts[f].Weight() > 0 && len(links[f].Terms) == len(inputs) {
					loss += parts[f].Weight() * parts[f].SquaredError(links[f], target, inputs)
				}
			}
			if best == nil || loss < least {
				best, least, d.Link = links, loss, solve(total, inputs, ridge)
			}
		}
	}

	residual := func(t int) float64 {
		reader.read(row, d.Cues, t)
		return trace[t] - best[slices.IndexFunc(folds, func(f regime.Range) bool { return t < f.To })].Predict(row)
	}
	var at []int
	var residuals []float64
	for _, fold := range folds {
		part := within(known, fold)
		for _, t := range part[:min(len(part), bridgeRows/len(folds))] {
			at, residuals = append(at, t), append(residuals, residual(t))
		}
	}
	d.Bridge = fitBridge(at, residuals, ordered)
	if ordered {
		if reaches := measureReaches(trace, known, s.Age, residual); len(reaches) >= len(d.Reaches) {
			d.Reaches = reaches
		}
	}
	for _, l := range best {
		heldOut = append(heldOut, &direct{Cues: d.Cues, Link: l, Bridge: d.Bridge})
	}
	return heldOut
}

// choices lists sets of terms, from the plainest to all.
func (d *direct) choices() [][]int {
	var plain, all []int
	for i, term := range d.Terms[:len(d.Terms)-1] {
		all = append(all, i)
		if term.Size() == 1 || d.Cues[term.A.Column].Cycle > 0 {
			plain = append(plain, i)
		}
	}
	return slices.CompactFunc([][]int{plain[:min(3, len(plain))], plain, all}, slices.Equal)
}

// estimate returns the link's values at some ascending rows of a channel's
// gaps, corrected by the readings around them, with their variances.
func (d *direct) estimate(s Stretch, reader *cueReader, channel int, rows []int) (values, variances []float64) {
	l, trace := d.Link, s.Traces.Row(channel)
	if s.Times == nil {
		l = d.timeless()
	}
	cues := make([]float64, len(d.Cues))
	predict := func(t int) float64 {
		reader.read(cues, d.Cues, t)
		return l.Predict(cues)
	}
	var offsets, doubts []float64
	for len(rows) > 0 {
		near, n := d.Bridge.surroundings(trace, reader.segment(rows[0]), rows)
		offsets = append(offsets[:0], trace[near.From:near.To]...)
		doubts = append(doubts[:0], offsets...)
		for i, x := range offsets {
			if !math.IsNaN(x) {
				offsets[i] -= predict(near.From + i)
			}
		}
		d.Bridge.smooth(offsets, doubts)
		for _, t := range rows[:n] {
			values, variances = append(values, predict(t)+offsets[t-near.From]), append(variances, doubts[t-near.From])
		}
		rows = rows[n:]
	}
	return values, variances
}

// timeless returns the link with each clock term replaced by its mean.
func (d *direct) timeless() *link.Link {
	l := &link.Link{Bias: d.Link.Bias}
	for i, term := range d.Link.Terms {
		table := d.Link.Tables[i]
		if d.Cues[term.A.Column].Cycle == 0 {
			l.Terms, l.Tables = append(l.Terms, term), append(l.Tables, table)
			continue
		}
		for _, weight := range table {
			l.Bias += weight / float64(len(table))
		}
	}
	return l
}

func knownRows(trace []float64) []int {
	rows := make([]int, 0, len(trace))
	for t, x := range trace {
		if !math.IsNaN(x) {
			rows = append(rows, t)
		}
	}
	return rows
}

// within returns those of the ascending rows that lie in r.
func within(rows []int, r regime.Range) []int {
	from, _ := slices.BinarySearch(rows, r.From)
	to, _ := slices.BinarySearch(rows, r.To)
	return rows[from:to]
}
