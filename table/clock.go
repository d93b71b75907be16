package table

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/noether/noether/table/internal/cell"
	"github.com/noether/noether/table/internal/delim"
	"github.com/noether/noether/table/internal/sniff"
	"github.com/noether/noether/table/internal/stamp"
)

// A clock reads the time of a row. It has no columns if the log has no time.
type clock struct {
	// One column of stamps or numbers, a date and a time of day, or the fields
	// of a calendar from the year down.
	columns    []*column
	calendar   bool
	counted    bool // the first column is a number
	count      stamp.Count
	hoursOnly  bool // there is no date
	monthFirst bool
	guessed    bool // from a name that a sensor could have too
	unsure     bool // monthFirst is a guess
	harmless   bool // all rows are of one day, so the guess changes no step
}

// read returns the time of a record, with Wall set to [stamp.None] for a gap.
func (k *clock) read(records *delim.Records) (stamp.Stamp, bool) {
	text := records.Cell(k.columns[0].index)
	var when stamp.Stamp
	var ok bool
	switch {
	case k.calendar:
		when, ok = k.readCalendar(records)
	case k.counted:
		when.Wall, ok = k.count.Parse(text, k.columns[0].reading.mark)
	case k.hoursOnly:
		when, ok = stamp.ParseClock(text)
	default:
		when, ok = stamp.Parse(text, k.monthFirst)
	}
	if ok && len(k.columns) == 2 {
		text = records.Cell(k.columns[1].index)
		var hours stamp.Stamp
		if hours, ok = stamp.ParseClock(text); !ok { // a spreadsheet may give the hours a date of its own
			hours, ok = stamp.Parse(text, false)
			hours.Wall %= int64(oneDay)
		}
		when = stamp.Stamp{Wall: when.Wall + hours.Wall, Offset: hours.Offset, Shape: when.Shape | hours.Shape}
	}
	if !ok {
		_, kind := cell.ParseWord(text)
		return stamp.Stamp{Wall: stamp.None}, kind == cell.Gap
	}
	return when, true
}

func (k *clock) readCalendar(records *delim.Records) (stamp.Stamp, bool) {
	var f [6]int
	for i, c := range k.columns {
		n, ok := cell.ParseNumber(records.Cell(c.index), '.')
		if !ok || n.Value != math.Trunc(n.Value) || math.Abs(n.Value) > 1e4 {
			return stamp.Stamp{}, false
		}
		f[i] = int(n.Value)
	}
	if f[0] < 100 {
		f[0] = 1969 + (f[0]+31)%100
	}
	wall, ok := stamp.Civil(f[0], f[1], f[2], f[3], f[4], f[5])
	return stamp.Stamp{Wall: wall, Shape: stamp.HasDate | stamp.HasClock}, ok
}

// text is the time of a record as it is written.
func (k *clock) text(records *delim.Records) string {
	var parts []string
	for _, c := range k.columns {
		parts = append(parts, string(bytes.TrimSpace(records.Cell(c.index))))
	}
	return strings.Join(parts, " ")
}

// findClock follows the user's word on the time column, or else looks for
// stamps, then for numbers that count time, then for calendar fields.
func (p *part) findClock(given string) error {
	var err error
	switch given {
	case None:
	case "":
		if !p.findStamps() && !p.findCount() {
			p.findCalendar()
		}
	default:
		err = p.setClock(given)
	}
	for _, c := range p.clock.columns {
		c.role = timing
	}
	if len(p.clock.columns) > 0 {
		examples := p.clock.columns[0].examples
		p.clock.hoursOnly = stampShape(examples) == stamp.HasClock
		dayFirst, _ := countStamps(examples, false)
		monthFirst, _ := countStamps(examples, true)
		p.clock.monthFirst = p.opts.Dates == "mdy" || p.opts.Dates == "" && monthFirst > dayFirst
	}
	return err
}

func (p *part) setClock(given string) error {
	names, k := []string{given}, &p.clock
	if p.lookup(given) == nil {
		if colon := strings.LastIndexByte(given, ':'); colon >= 0 {
			if k.count, k.counted = stamp.Units[given[colon+1:]]; !k.counted {
				return p.errorf("--time %s: the unit is not one of ns, us, ms, s, min, h, d and excel", given)
			}
			names[0] = given[:colon]
		}
		if p.lookup(names[0]) == nil {
			names = strings.Split(names[0], "+")
		}
	}
	for _, name := range names {
		c, err := p.find("--time", name)
		if err != nil {
			return err
		}
		k.columns = append(k.columns, c)
	}
	if k.calendar = len(names) > 2; len(names) > 6 {
		return p.errorf("--time takes at most six columns, from the year to the second")
	}
	if first := k.columns[0]; !k.calendar && !k.counted && stampShape(first.examples) == 0 {
		if values := numbersIn(first); len(values) > 0 {
			k.count, _ = countOf(first, values)
			k.counted = true
		}
	}
	return nil
}

func countStamps(examples []string, monthFirst bool) (n int, shape stamp.Shape) {
	for _, text := range examples {
		if when, ok := stamp.Parse([]byte(text), monthFirst); ok {
			n, shape = n+1, shape|when.Shape
		}
	}
	return n, shape
}

// stampShape is the shape of a column of stamps, and zero for any other column.
func stampShape(examples []string) stamp.Shape {
	var shape stamp.Shape
	stamps, hours, others := 0, 0, 0
	for i := 0; i < len(examples) && others < stamps+5; i += 1 + len(examples)/40 {
		if _, kind := cell.Parse([]byte(examples[i]), '.'); kind == cell.Text {
			when, ok := stamp.Parse([]byte(examples[i]), false)
			if !ok {
				when, ok = stamp.Parse([]byte(examples[i]), true)
			}
			if _, isClock := stamp.ParseClock([]byte(examples[i])); isClock {
				hours++
				if !ok {
					stamps, shape = stamps+1, shape|stamp.HasClock
					continue
				}
			}
			if ok {
				stamps, shape = stamps+1, shape|when.Shape
				continue
			}
		} else if kind == cell.Gap {
			continue
		}
		others++
	}
	if stamps <= others {
		return 0
	}
	if hours == stamps && shape&stamp.HasClock != 0 {
		return stamp.HasClock
	}
	return shape & (stamp.HasDate | stamp.HasClock)
}

func (p *part) findStamps() bool {
	var full, dates, hours []*column
	for _, c := range p.columns {
		if c.role != undecided || c.forced {
			continue
		}
		switch shape := stampShape(c.examples); {
		case shape == stamp.HasClock, shape == stamp.HasDate && len(dates) > 0 && isTimeName(c.name) && isClock(c.examples[0]):
			hours = append(hours, c)
		case shape == stamp.HasDate, shape != 0 && atMidnight(c.examples):
			dates = append(dates, c)
		case shape != 0:
			full = append(full, c)
		case isTimeName(c.name) && len(dates) == 0 && len(c.examples) > 0 && len(c.examples[0]) == 8 && isCalendarDigits(c.examples):
			dates = append(dates, c)
		}
	}
	// A column that never changes, such as the day of an export, times nothing.
	slices.SortStableFunc(full, func(a, b *column) int { return min(variety(b.examples), 2) - min(variety(a.examples), 2) })
	k := &p.clock
	switch {
	case len(dates) > 0 && len(hours) > 0 && (len(full) == 0 || dates[0].index < full[0].index):
		k.columns = []*column{dates[0], hours[0]}
		k.counted = stampShape(dates[0].examples) == 0
	case len(full) > 0:
		k.columns = full[:1]
	case len(dates)+len(hours) > 0:
		// A date alone may stand beside a finer time.
		first := append(dates, hours...)[0]
		if variety(first.examples) < len(first.examples) || len(dates) == 0 {
			if p.findCount() && !k.guessed || p.findCalendar() && len(k.columns) > 3 {
				return true
			}
		}
		*k = clock{columns: []*column{first}, counted: stampShape(first.examples) == 0}
	}
	return len(k.columns) > 0
}

func variety(examples []string) int {
	return len(slices.Compact(slices.Sorted(slices.Values(examples))))
}

func isClock(text string) bool {
	_, ok := stamp.ParseClock([]byte(text))
	return ok
}

func atMidnight(examples []string) bool {
	return !slices.ContainsFunc(examples, func(text string) bool {
		when, _ := stamp.Parse([]byte(text), false)
		return when.Wall%int64(24*time.Hour) != 0 || when.Shape&stamp.Ordered != 0 && when.Shape&stamp.HasClock != 0
	})
}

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
	if !named && c.index > 0 {
		return unit, false, false
	}
	values := numbersIn(c)
	if len(values) == 0 {
		return unit, false, false
	}
	unit, absolute = countOf(c, values)
	if strings.EqualFold(nameWords(c.name + " x")[0], "t") { // also a temperature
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

func (p *part) findCalendar() bool {
	var fields []*column
	for _, names := range calendarFields {
		j := slices.IndexFunc(p.columns, func(c *column) bool {
			return c.role == undecided && !c.forced && !slices.Contains(fields, c) && slices.Contains(names, strings.ToLower(c.name))
		})
		if j < 0 || len(numbersIn(p.columns[j])) == 0 {
			break
		}
		fields = append(fields, p.columns[j])
	}
	if len(fields) >= 3 {
		p.clock = clock{columns: fields, calendar: true}
	}
	return len(fields) >= 3
}
