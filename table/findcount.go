package table

import (
	"math"
	"slices"
	"strings"

	"github.com/noether/noether/table/internal/cell"
	"github.com/noether/noether/table/internal/sniff"
	"github.com/noether/noether/table/internal/stamp"
)

func isCalendarDigits(examples []string) bool {
	return !slices.ContainsFunc(examples, func(text string) bool {
		_, ok := stamp.Count{}.Parse([]byte(text), '.')
		return !ok || !strings.HasPrefix(text, "19") && !strings.HasPrefix(text, "20")
	})
}

// numbersIn returns a column's examples as numbers, or nil if many are none.
func numbersIn(c *column) []float64 {
	var values []float64
	for _, text := range c.examples {
		if n, ok := cell.ParseNumber([]byte(text), c.reading.mark); ok {
			values = append(values, n.Value)
		}
	}
	if 4*len(values) < 3*len(c.examples) {
		return nil
	}
	return values
}

// countOf finds how a column of numbers counts time, and whether from a known origin.
func countOf(c *column, values []float64) (stamp.Count, bool) {
	low, high := slices.Min(values), slices.Max(values)
	words := nameWords(c.name)
	unit, hasUnit := stamp.Units[strings.ToLower(c.unit)]
	if !hasUnit && len(words) > 0 {
		unit, hasUnit = stamp.Units[words[len(words)-1]]
	}
	first, isEpoch := stamp.Epoch(low)
	last, _ := stamp.Epoch(high)
	switch {
	case isCalendarDigits(c.examples) && (!isEpoch || len(c.examples[0]) == 10 && !hasUnit):
		return stamp.Count{}, true
	case isEpoch && first == last && (!hasUnit || unit == first):
		return first, true
	case hasUnit:
		return unit, false
	case slices.Contains(words, "millis"):
		return stamp.Units["ms"], false
	case low > 25569 && high < 73050 && (strings.Contains(strings.ToLower(c.name), "date") || high-low < float64(len(values)) && low != math.Trunc(low) || high-low < 400 && high != math.Trunc(high)):
		return stamp.Excel, true // 1970 to 2100
	}
	return stamp.Units["s"], false
}

// runsOneWay tells whether values mostly rise or mostly fall.
func runsOneWay(values []float64) bool {
	rises, falls := 0, 0
	for i := 1; i < len(values); i++ {
		if values[i] > values[i-1] {
			rises++
		} else if values[i] < values[i-1] {
			falls++
		}
	}
	return rises+falls > 0 && 10*min(rises, falls) <= max(rises, falls)
}

// timeCount tells whether a column of numbers is a time, and how it counts.
func (p *part) timeCount(c *column) (unit stamp.Count, absolute, ok bool) {
	named := isTimeName(c.name)
	if !named && c.index > 0 && !slices.ContainsFunc(nameWords(c.name), func(word string) bool { return len(word) > 2 && slices.Contains(timeWords, word) }) {
		return unit, false, false
	}
	values := numbersIn(c)
	if len(values) == 0 {
		return unit, false, false
	}
	unit, absolute = countOf(c, values)
	if named && isTemperatureName(c.name) {
		steady := len(values) > 2 && slices.IsSorted(values[:min(len(values), 20)]) && variety(c.examples[:min(len(values), 20)]) == min(len(values), 20)
		return unit, absolute, runsOneWay(values) && (absolute && !unit.Excel || steady && c.index == 0 && (c.name[0] == 't' || sniff.IsUnit(c.unit)))
	}
	if named {
		return unit, absolute, absolute || runsOneWay(values)
	}
	return unit, absolute, absolute && len(values) > 2 && runsOneWay(values) && (!unit.Excel || !c.named && variety(c.examples) > 20)
}

func (p *part) findCount() bool {
	for _, wantAbsolute := range []bool{true, false} {
		for _, c := range p.columns {
			if c.role != undecided || c.forced {
				continue
			}
			if unit, absolute, ok := p.timeCount(c); ok && absolute == wantAbsolute {
				p.clock = clock{columns: []*column{c}, counted: true, count: unit, guessed: !absolute}
				return true
			}
		}
	}
	return false
}
