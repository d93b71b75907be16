package table

import (
	"bytes"
	"math"
	"slices"

	"github.com/noether/noether/table/internal/cell"
)

// A tally sums up the cells of a column. Numbers that may be markers for a gap
// are kept apart until the column's range is known.
type tally struct {
	min, max, sum            float64
	last                     float64
	countsUp                 int // rows whose value is one more than the row before
	bounds                   int // readings such as <0.1
	gradedBad                int // values that a column of qualities disowns
	minDecimals, maxDecimals int32
	maxDigits                int32
	commonTraits             cell.Traits // of every number
	kinds                    [cell.Kinds]int
	suspects                 []suspect
	stray                    *spot    // the first cell that is neither a reading nor a gap
	surprises                []string // distinct cells that may change the reading
}

type suspect struct {
	value float64
	count int
}

const mostSurprises = 12

func newTally() tally {
	return tally{
		min: math.Inf(1), max: math.Inf(-1), last: math.NaN(),
		minDecimals: math.MaxInt32, maxDecimals: math.MinInt32, commonTraits: math.MaxUint8,
	}
}

// add counts a reading of the given kind.
func (t *tally) add(n cell.Number, kind cell.Kind) {
	t.kinds[kind]++
	if n.Value < t.min || n.Value > t.max {
		if isCommonMarker(n.Value) {
			t.suspect(suspect{n.Value, 1})
			t.last = n.Value
			return
		}
		t.min, t.max = min(t.min, n.Value), max(t.max, n.Value)
	}
	if n.Value == t.last+1 {
		t.countsUp++
	}
	if n.Digits > 15 {
		n = n.WithoutNoise()
	}
	t.sum, t.last = t.sum+n.Value, n.Value
	t.minDecimals, t.maxDecimals = min(t.minDecimals, n.Decimals), max(t.maxDecimals, n.Decimals)
	t.maxDigits = max(t.maxDigits, n.Digits)
	t.commonTraits &= n.Traits
}

func (t *tally) suspect(s suspect) {
	if i := slices.IndexFunc(t.suspects, func(known suspect) bool { return known.value == s.value }); i >= 0 {
		t.suspects[i].count += s.count
	} else {
		t.suspects = append(t.suspects, s)
	}
}

func (t *tally) surprise(text []byte) {
	text = bytes.TrimSpace(text[:min(len(text), 80)])
	if len(t.surprises) < mostSurprises && !slices.ContainsFunc(t.surprises, func(known string) bool { return known == string(text) }) {
		t.surprises = append(t.surprises, string(text))
	}
}

// merge adds the tally of the chunk that follows.
func (t *tally) merge(next *tally, piece chunk) {
	t.min, t.max, t.sum = min(t.min, next.min), max(t.max, next.max), t.sum+next.sum
	t.countsUp, t.bounds, t.gradedBad = t.countsUp+next.countsUp, t.bounds+next.bounds, t.gradedBad+next.gradedBad
	t.minDecimals, t.maxDecimals = min(t.minDecimals, next.minDecimals), max(t.maxDecimals, next.maxDecimals)
	t.maxDigits = max(t.maxDigits, next.maxDigits)
	t.commonTraits &= next.commonTraits
	for kind, count := range next.kinds {
		t.kinds[kind] += count
	}
	for _, s := range next.suspects {
		t.suspect(s)
	}
	for _, text := range next.surprises {
		t.surprise([]byte(text))
	}
	t.stray = earlier(t.stray, next.stray, piece)
}

// earlier returns known if there is one, and otherwise a spot found in a chunk.
func earlier(known, found *spot, piece chunk) *spot {
	if known != nil || found == nil {
		return known
	}
	found.line += piece.line
	found.record += piece.record
	return found
}

// readings counts the cells that gave a number.
func (c *column) readings() int { return c.tally.kinds[c.reading.kind] }

// strays counts the cells that are neither readings nor gaps nor infinite.
func (c *column) strays() int {
	k := &c.tally.kinds
	return k[cell.Numeric] + k[cell.Switch] + k[cell.Compass] + k[cell.Text] - c.readings()
}

func (c *column) whole() bool {
	t := &c.tally
	return c.reading.kind == cell.Numeric && c.readings() > 0 &&
		(t.maxDecimals <= 0 || !slices.ContainsFunc(c.examples, func(text string) bool {
			n, ok := cell.ParseNumber([]byte(text), c.reading.mark)
			return ok && n.Value != math.Trunc(n.Value)
		}))
}
