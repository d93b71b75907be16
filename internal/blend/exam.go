package blend

import (
	"math"
	"math/rand/v2"

	"github.com/noether/noether/internal/regime"
)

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
		if c := l.Answers[random.IntN(len(l.Answers))].Channel; c < l.Common {
			x.hide(c, t, t+1)
		}
		for c := range l.Common {
			if random.Float64() < 0.05 {
				x.hide(c, t, t+1)
			}
		}
	}
	return x
}

// hideGaps hides scattered values and runs of them.
func (l *lesson) hideGaps(fold regime.Range, random *rand.Rand) exam {
	const scattered, inRuns = 0.08, 0.12
	x := l.newExam(middle(fold, int(examRows*l.effort)))
	x.adapt = true
	longest := max(2, min(40, x.holed.Rows()/8))
	for c := range l.Common {
		for t := 0; t < x.holed.Rows(); t++ {
			switch luck := random.Float64(); {
			case luck < scattered:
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
func (l *lesson) hideSensors(fold regime.Range, random *rand.Rand) exam {
	const pieceRows = 128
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

// hideRare hides every other reading of the rare channels, and nothing else.
func (l *lesson) hideRare(fold regime.Range, _ *rand.Rand) exam {
	x := l.newExam(middle(fold, int(4*examRows*l.effort)))
	for c := l.Common; c < len(l.Channels); c++ {
		for i, t := range knownRows(x.truth.Traces.Row(c)) {
			if i%2 == 1 {
				x.hide(c, t, t+1)
			}
		}
	}
	return x
}
