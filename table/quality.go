package table

import (
	"bytes"
	"slices"
	"strings"

	"github.com/noether/noether/table/internal/cell"
	"github.com/noether/noether/table/internal/delim"
)

var qualityWords = strings.Fields(`quality qual q status`)

// OPC's quality codes are bad below opcUncertain, and plainly good at opcGood.
const opcUncertain, opcGood = 64, 192

// findQualities finds the columns in which a historian grades its readings:
// flow_quality for flow, and a bare quality for the column of values.
func (p *part) findQualities() {
	if p.missing.noMarkers {
		return
	}
	stem := func(c *column, endings []string) (string, bool) {
		words := nameWords(c.name)
		ends := len(words) > 0 && slices.Contains(endings, words[len(words)-1])
		if ends {
			words = words[:len(words)-1]
		}
		return strings.Join(words, " "), ends
	}
	grades := map[string]*column{}
	for _, c := range p.columns {
		if name, ok := stem(c, qualityWords); ok && c.role == undecided && !c.forced && holdsGrades(c) {
			grades[name] = c
		}
	}
	for i := 0; i < len(p.columns) && len(grades) > 0; i++ {
		c := p.columns[i]
		if name, isValue := stem(c, valueWords); c.role == undecided && (name != "" || isValue) && grades[name] != nil && grades[name] != c {
			c.quality, grades[name].role = grades[name], grading
		}
	}
}

func holdsGrades(c *column) bool {
	good := 0
	for _, text := range c.examples {
		n, isNumber := cell.ParseBare([]byte(text), '.')
		switch word := strings.ToLower(text); {
		case strings.HasPrefix(word, "good"), isNumber && n.Value == opcGood && strings.Contains(strings.ToLower(c.name), "q"):
			good++
		case !isNumber && !strings.HasPrefix(word, "bad") && !strings.HasPrefix(word, "uncertain") && !strings.HasPrefix(word, "questionable"):
			return false
		}
	}
	return 2*good > len(c.examples)
}

// gradedBad tells whether the record disowns its reading in column c.
func (c *column) gradedBad(records *delim.Records) bool {
	if c.quality == nil {
		return false
	}
	text := bytes.TrimSpace(records.Cell(c.quality.index))
	if n, ok := cell.ParseBare(text, '.'); ok {
		return n.Value < opcUncertain
	}
	return len(text) >= 3 && bytes.EqualFold(text[:3], []byte("bad"))
}

func (p *part) reportQualities() {
	cells := 0
	var grades []*column
	for _, c := range p.columns {
		if c.tally.gradedBad > 0 {
			cells, grades = cells+c.tally.gradedBad, append(grades, c.quality)
		}
	}
	if cells > 0 {
		p.notef("graded bad in %s, and read as gaps: %s (--missing none keeps them)", listNames(grades), count(cells, "value"))
	}
}
