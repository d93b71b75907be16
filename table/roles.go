package table

import (
	"context"
	"slices"
	"strings"

	"github.com/noether/noether/table/internal/cell"
	"github.com/noether/noether/table/internal/spool"
)

// read parses the part and decides what each column is.
func (p *part) read(ctx context.Context) error {
	for j, c := range p.columns {
		c.examples = p.sampled(j)
	}
	if err := p.applyChoices(); err != nil {
		return err
	}
	p.decideReadings()
	if err := p.findClock(forFile(p.opts.Time, p.file)); err != nil {
		return err
	}
	if err := p.parseUntilSettled(ctx); err != nil {
		return err
	}
	if err := p.settleDates(ctx); err != nil {
		return err
	}
	if bad := p.census.badTime; bad != nil && (p.census.rowAfterBad || p.rows == 0) {
		return p.errorAt(*bad, "%q is not a time (--time names another column, or none)", bad.text)
	}
	if p.rows == 0 {
		return p.errorf("it has no rows of data")
	}
	if p.census.timed == 0 {
		p.clock = clock{}
	}
	for _, c := range p.columns {
		if c.role == undecided {
			c.role = p.judge(c)
		}
	}
	return nil
}

// applyChoices gives columns the roles that the options name.
func (p *part) applyChoices() error {
	known := make(map[string]bool, len(p.opts.Known))
	for _, name := range p.opts.Known {
		known[name] = true
	}
	for _, c := range p.columns {
		c.forced = c.forced || known[c.name]
	}
	for _, pattern := range p.opts.Sensors {
		for _, c := range p.matching(pattern) {
			c.chosen, c.forced = true, c.forced || !strings.Contains(pattern, "*")
		}
	}
	for _, pattern := range p.opts.Ignore {
		for _, c := range p.matching(pattern) {
			if c.role != timing && c.role != device {
				c.role, c.forced = ignored, false
			}
		}
	}
	for _, key := range []struct {
		flag, name string
		role       role
	}{{"--by", p.opts.By, device}, {"--tag", p.opts.Tag, tag}} {
		if key.name != "" && key.name != None && !p.composed {
			c, err := p.find(key.flag, key.name)
			if err != nil {
				return err
			}
			c.role = key.role
		}
	}
	return nil
}

func (p *part) matching(pattern string) []*column {
	if c := p.lookup(pattern); c != nil {
		return []*column{c}
	}
	return slices.DeleteFunc(slices.Clone(p.columns), func(c *column) bool { return !matches(pattern, c.name) })
}

// parseUntilSettled parses a second time if cells that the sample lacked change
// how a column is read.
func (p *part) parseUntilSettled(ctx context.Context) error {
	if err := p.parse(ctx); err != nil {
		return err
	}
	surprised := false
	for _, c := range p.columns {
		c.examples = append(c.examples, c.tally.surprises...)
		surprised = surprised || c.readings() > 0 && len(c.tally.surprises) > 0 || len(c.examples) == len(c.tally.surprises) && len(c.examples) > 0 ||
			c.tally.kinds[cell.Switch]+c.tally.kinds[cell.Compass] > 0
	}
	changed := false
	if surprised {
		changed = p.decideReadings()
	}
	doubt := p.doubt
	if doubt != nil && p.columns[doubt.column].strays() < p.columns[doubt.column].readings() {
		return p.errorf("%s in column %s could have a decimal mark or a thousands separator; name the decimal mark with --decimal comma or --decimal point",
			doubt.text, p.columns[doubt.column].name)
	}
	if changed {
		return p.parse(ctx)
	}
	return nil
}

func (p *part) loadTimes() ([]int64, error) {
	times := make([]int64, p.rows)
	return times, spool.Load(times, &p.times, 0)
}

// judge finds the role of a column from its name and its whole content.
func (p *part) judge(c *column) role {
	t, readings, strays := &c.tally, c.readings(), c.strays()
	switch {
	case c.forced:
		return sensor
	case readings+strays+t.kinds[cell.Infinite] == 0:
		if !c.named && (p.head.NameRow >= 0 || !slices.ContainsFunc(p.columns[c.index:], func(later *column) bool { return len(later.examples) > 0 || later.readings() > 0 })) {
			return padding
		}
		if isNamed(c.name, remarkWords) || isIDName(c.name) {
			return prose
		}
		return sensor
	case c.reading.kind != cell.Numeric:
		// A third state, such as "standby", is not a gap in a switch.
		if strays > max(1, readings/50) || strays >= readings || c.reading.kind == cell.Compass && !isDirection(c) {
			return prose
		}
		return sensor
	case strays > readings && (readings < 3 || len(t.surprises) > 3):
		return prose
	}
	if _, _, isTime := p.timeCount(c); isTime && !strings.EqualFold(c.name, "t") && forFile(p.opts.Time, p.file) != None || c.slot >= 0 && isTimeName(c.name) && runsOneWay(numbersIn(c)) && len(c.name) > 1 && c.name[1] > '_' {
		return calendar
	}
	if !c.whole() {
		return sensor
	}
	if limits, ok := calendarLimits[strings.Join(nameWords(c.name), "")]; ok && t.min >= limits[0] && t.max <= limits[1] {
		return calendar
	}
	unnamedIndex := c.index == 0 && !c.named && p.head.NameRow >= 0
	if len(p.columns) > 1 && (isIDName(c.name) || unnamedIndex || p.rows >= 8 && readings == p.rows && 10*t.countsUp >= 9*(p.rows-len(p.chunks))) {
		return counter
	}
	return sensor
}

func isDirection(c *column) bool {
	name := strings.ToLower(c.name)
	return variety(c.examples) > 2 || name == "wd" || strings.Contains(name, "wind") || strings.Contains(name, "dir")
}

// withRole lists the columns that have a role.
func (p *part) withRole(wanted role) []*column {
	return slices.DeleteFunc(slices.Clone(p.columns), func(c *column) bool { return c.role != wanted })
}

// reportColumns notes what the user should know about the columns.
func (p *part) reportColumns() {
	var gappy []*column
	for _, c := range p.columns {
		if stray := c.tally.stray; c.role == sensor && stray != nil {
			where := ""
			if !p.composed {
				where = " on " + p.place(*stray)
			}
			p.notef("%s: text is read as a gap in %s, first %q%s", c.name, count(c.strays(), "cell"), stray.text, where)
		}
		if infinite := c.tally.kinds[cell.Infinite]; c.role == sensor && infinite > 0 {
			p.notef("%s: an infinity is read as a gap in %s", c.name, count(infinite, "cell"))
		}
		if c.role == prose && c.tally.kinds[cell.Gap] > 0 && c.tally.kinds[cell.Gap] < p.rows {
			gappy = append(gappy, c)
		}
	}
	if others := append(p.withRole(counter), p.withRole(calendar)...); slices.ContainsFunc(others, func(c *column) bool { return c.named }) {
		p.notef("taken for counters, ids or calendar fields, not sensors: %s (--sensors overrules)", listNames(others))
	}
	if len(gappy) > 0 {
		p.notef("text columns whose gaps remain: %s", listNames(gappy))
	}
}

// reportRecords notes the lines that are not whole rows.
func (p *part) reportRecords() {
	if at := p.census.firstShort; at != nil {
		p.notef("cells that are lacking at the end of %s are gaps, first on %s", count(p.census.short, "row"), p.place(*at))
	}
	if at := p.census.firstOther; at != nil {
		p.notef("not read as data: %s, first %q on %s", count(p.census.others, "line"), at.text, p.place(*at))
	}
}
