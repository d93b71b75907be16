package table

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/noether/noether/table/internal/cell"
	"github.com/noether/noether/table/internal/stamp"
)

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
		err = p.checkOneClock()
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

// checkOneClock refuses a file in which each sensor has a time column of its
// own, and these tell different times: its rows are then no moments.
func (p *part) checkOneClock() error {
	if len(p.clock.columns) != 1 || p.clock.columns[0].index != 0 || len(p.columns) < 4 {
		return nil
	}
	first := p.columns[0]
	instant := func(c *column, i int) int64 {
		when, ok := stamp.Parse([]byte(c.examples[i]), false)
		if !ok {
			when, _ = stamp.Parse([]byte(c.examples[i]), true)
		}
		return when.Wall
	}
	var apart *column
	for j := 0; j+1 < len(p.columns); j += 2 {
		c := p.columns[j]
		if stampShape(c.examples) == 0 || variety(c.examples) < 2 || stampShape(p.columns[j+1].examples) != 0 {
			return nil
		}
		// The sample starts with neighbouring rows, which give the step.
		step := instant(first, 1) - instant(first, 0)
		for i := range min(len(first.examples), len(c.examples), 20) {
			if off := instant(c, i) - instant(first, i); apart == nil && max(off, -off) > max(step, -step) {
				apart = c
			}
		}
	}
	if apart == nil {
		return nil
	}
	return p.errorf("each sensor has its own time column, and %s and %s tell different times; save each sensor "+
		"as a file and give them all, or give --time 1 to take every row as one moment", first.name, apart.name)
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
			if p.findCount() && !k.guessed && k.columns[0] != first || p.findCalendar() && len(k.columns) > 3 {
				return true
			}
		}
		*k = clock{columns: []*column{first}, counted: stampShape(first.examples) == 0}
		if hour := p.calendarField(calendarFields[3], nil); hour != nil && len(dates) > 0 && variety(first.examples) < len(first.examples) {
			k.columns = append(k.columns, hour)
		}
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

func (p *part) findCalendar() bool {
	var fields []*column
	for _, names := range calendarFields {
		c := p.calendarField(names, fields)
		if c == nil {
			break
		}
		fields = append(fields, c)
	}
	if len(fields) >= 3 {
		p.clock = clock{columns: fields, calendar: true}
	}
	return len(fields) >= 3
}

// calendarField finds a column of whole numbers with one of the names.
func (p *part) calendarField(names []string, taken []*column) *column {
	for _, c := range p.columns {
		if c.role != undecided || c.forced || slices.Contains(taken, c) || !slices.Contains(names, strings.ToLower(c.name)) {
			continue
		}
		limit := 60.0
		if names[0] == "year" {
			limit = 2260
		} else if names[0] == "hour" {
			limit = 24
		}
		if values := numbersIn(c); len(values) > 0 && !slices.ContainsFunc(values, func(x float64) bool { return x != math.Trunc(x) || x < 0 || x > limit }) {
			return c
		}
	}
	return nil
}
