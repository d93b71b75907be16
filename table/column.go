package table

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"github.com/noether/noether/table/internal/cell"
	"github.com/noether/noether/table/internal/format"
	"github.com/noether/noether/table/internal/sniff"
)

// A role is what a column is for.
type role string

const (
	undecided role = ""
	sensor    role = "sensor"
	timing    role = "time"
	device    role = "device"
	tag       role = "tag"
	counter   role = "id"
	calendar  role = "calendar"
	prose     role = "text"
	ignored   role = "ignored"
	grading   role = "quality"
	padding   role = "empty"
)

// A column is one of a file's columns, with what is known of it.
type column struct {
	index      int
	name, unit string
	named      bool
	role       role
	forced     bool // the caller says that it is a sensor
	chosen     bool // Options.Sensors lists it
	slot       int  // its place in a stored row, or -1

	examples []string // cells that reading was decided from
	reading  reading
	tally    tally
	markers  []float64 // numbers that mean a gap
	quality  *column   // grades its readings, or nil
}

// A reading is how the cells of a column turn into numbers.
type reading struct {
	kind   cell.Kind // Numeric, Switch or Compass
	mark   byte
	suffix string
}

// userGaps are the gaps that the user has named.
type userGaps struct {
	numbers   []float64
	words     []string
	noMarkers bool
}

func parseUserGaps(list []string) userGaps {
	var gaps userGaps
	for _, text := range list {
		if n, ok := cell.ParseNumber([]byte(text), '.'); ok {
			gaps.numbers = append(gaps.numbers, n.Value)
		} else if text == None || text == "off" {
			gaps.noMarkers = true
		} else {
			gaps.words = append(gaps.words, strings.TrimSpace(text))
		}
	}
	return gaps
}

// parse reads any cell of a column. The value is NaN unless the kind is the column's.
func (r reading) parse(text []byte, gaps *userGaps) (cell.Number, cell.Kind) {
	text = bytes.TrimSpace(text)
	n, kind := cell.Parse(bytes.TrimSuffix(text, []byte(r.suffix)), r.mark)
	switch {
	case kind == cell.Numeric && slices.Contains(gaps.numbers, n.Value),
		kind != cell.Numeric && slices.ContainsFunc(gaps.words, func(word string) bool { return strings.EqualFold(word, string(text)) }):
		kind = cell.Gap
	case kind == cell.Numeric && r.kind == cell.Switch && (n.Value == 0 || n.Value == 1):
		kind = cell.Switch
	}
	if kind != r.kind {
		n.Value = math.NaN()
	}
	return n, kind
}

// evidence is what a column's examples say about its reading.
type evidence struct {
	reading
	points, commas int
	hundreds       bool   // a whole number of three digits is there
	doubtful       string // a number that depends on the decimal mark
}

func weigh(examples []string) evidence {
	e := evidence{reading: reading{kind: cell.Numeric}}
	var kinds [cell.Kinds]int
	suffixed := 0
	for _, text := range examples {
		if limit, ok := cell.CutBound([]byte(text)); ok {
			text = string(limit)
		}
		n, kind := cell.Parse([]byte(text), '.')
		if kind == cell.Text {
			if number, suffix := sniff.SplitSuffix(text); number != "" && (suffix == e.suffix || e.suffix == "" && sniff.IsUnit(suffix)) {
				e.suffix, text = suffix, number
				suffixed++
				n, kind = cell.Parse([]byte(text), '.')
			}
		}
		e.hundreds = e.hundreds || kind == cell.Numeric && n.Digits == 3 && n.Decimals == 0
		if kinds[kind]++; kind != cell.Numeric || !strings.ContainsAny(text, ".,") {
			continue
		}
		if n.Traits&cell.OtherMark != 0 {
			e.commas++
		} else if other, _ := cell.ParseNumber([]byte(text), ','); other.Traits&cell.OtherMark != 0 {
			e.points++
		} else if e.doubtful == "" || n.Traits&cell.Grouped != 0 && !strings.Contains(e.doubtful, ",") {
			e.doubtful = text
		}
	}
	if 2*suffixed < kinds[cell.Numeric]+kinds[cell.Text] {
		e.suffix = ""
	}
	for _, kind := range []cell.Kind{cell.Switch, cell.Compass} {
		if kinds[kind] > kinds[e.kind] {
			e.kind = kind
		}
	}
	return e
}

// decideReadings settles each column's reading from its examples, and reports
// whether one has changed. A column whose own numbers leave the decimal mark
// open follows the others.
func (p *part) decideReadings() (changed bool) {
	p.doubt = nil
	found := make([]evidence, len(p.columns))
	points, commas := 0, 0
	for j, c := range p.columns {
		if c.role != timing || p.clock.counted {
			found[j] = weigh(c.examples)
		}
		points, commas = points+found[j].points, commas+found[j].commas
	}
	for j, c := range p.columns {
		e := found[j]
		switch {
		case p.source.Names != nil && e.commas == 0:
			e.mark = '.'
		case p.opts.Decimal != 0 && (p.source.Format == format.Delimited || e.points == 0 && e.commas == 0):
			e.mark = p.opts.Decimal
		case e.commas > e.points || e.points == 0 && commas > points && (p.source.Format == format.Delimited || strings.Contains(e.doubtful, ",")):
			e.mark = ','
		default:
			e.mark = '.'
			if p.leavesOpen(e, points, commas) && p.doubt == nil && c.role != ignored {
				p.doubt = &spot{column: j, text: e.doubtful}
			}
		}
		if e.kind == 0 {
			e.kind = cell.Numeric
		}
		changed = changed || e.reading != c.reading
		c.reading = e.reading
	}
	return changed
}

// leavesOpen tells whether a decimal point would be a mere guess for a column.
func (p *part) leavesOpen(e evidence, points, commas int) bool {
	switch {
	case e.doubtful == "" || e.points > 0:
		return false
	case commas > 0: // a workbook's own numbers have points, beside text that has commas
		return p.source.Format == format.Workbook
	}
	// 987 beside 1.234, in a file with semicolons, looks like thousands.
	return points == 0 && (strings.Contains(e.doubtful, ",") || e.hundreds && p.head.Dialect.Delimiter == ';')
}

// precision is how finely the column's readings are written.
func (c *column) precision() Precision {
	t := &c.tally
	if c.reading.kind != cell.Numeric || t.maxDecimals < t.minDecimals {
		return Precision{Known: c.reading.kind == cell.Switch}
	}
	p := Precision{Known: true, Decimals: int(max(t.maxDecimals, 0))}
	// Digits are the limit if the largest values have fewer decimals than others.
	largest := max(math.Abs(t.min), math.Abs(t.max))
	if digits := int(t.maxDigits); digits > 15 || digits >= 4 && t.minDecimals < t.maxDecimals && p.Decimals+cell.Magnitude(largest) > digits {
		p.Digits = digits
	}
	return p
}

// spelling is how the column writes a value.
func (c *column) spelling() cell.Spelling {
	t := &c.tally
	s := cell.Spelling{Mark: c.reading.mark, Suffix: c.reading.suffix, Kind: c.reading.kind}
	switch {
	case s.Kind != cell.Numeric:
		s.Words = cell.Vocabulary(s.Kind, c.examples)
	case t.maxDecimals < t.minDecimals:
	case t.commonTraits&cell.Scientific != 0:
		s.Scientific, s.Pad = true, int(t.maxDigits)
	default:
		s.Pad = int(min(max(t.minDecimals, 0), 20))
	}
	return s
}
