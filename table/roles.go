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
	p.findQualities()
	if err := p.parseUntilSettled(ctx); err != nil {
		return err
	}
	if err := p.settleDates(ctx); err != nil {
		return err
	}
	if bad := p.census.badTime; bad != nil && (p.census.brokenTime || p.rows == 0) {
		return p.errorAt(*bad, "%q is not a time (--time names another column, or none)", bad.text)
	}
	if p.rows == 0 {
		return p.errorf("it has no rows of data")
	}
	if p.census.timed == 0 {
		p.clock = clock{}
	}
	for j, c := range p.columns {
		if len(c.examples) > 0 || c.readings() > 0 {
			p.lastFilled = j
		}
	}
	p.reportQualities()
	if err := p.spareFormulas(); err != nil {
		return err
	}
	for _, c := range p.columns {
		if c.role == undecided {
			c.role = p.judge(c)
		}
	}
	return nil
}

// spareFormulas passes through the columns whose rows have formulas without a
// stored value. They would look like gaps, and a fill would replace them.
func (p *part) spareFormulas() error {
	var spared []*column
	for _, at := range p.source.Uncomputed {
		if at.Column < len(p.columns) && p.columns[at.Column].role == undecided && p.isRow(at.Record) {
			p.columns[at.Column].role = ignored
			spared = append(spared, p.columns[at.Column])
		}
	}
	if spared == nil {
		return nil
	}
	const cause = "formulas have no stored value in %s, which cannot be read until a spreadsheet program has saved the workbook"
	if len(p.withRole(undecided)) == 0 {
		return p.errorf(cause, listNames(spared))
	}
	p.notef(cause, listNames(spared))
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
		if !c.named && (p.head.NameRow >= 0 || c.index > p.lastFilled) {
			return padding
		}
		if isNamed(c.name, remarkWords) || isIDName(c.name) && !strings.EqualFold(c.name, "no") {
			return prose
		}
		return sensor
	case c.reading.kind != cell.Numeric:
		// A third state, such as "standby", is not a gap in a switch.
		if strays > max(1, readings/50) || strays >= readings || c.reading.kind == cell.Compass && !isDirection(c) {
			return prose
		}
		return sensor
	case t.bounds > 0 && t.bounds == readings: // classes such as <5, 5-10 and >10
		return prose
	case strays > readings && (readings < 3 || len(t.surprises) > 3):
		return prose
	}
	if _, absolute, isTime := p.timeCount(c); isTime && (absolute || !isTemperatureName(c.name)) && forFile(p.opts.Time, p.file) != None {
		return calendar // a second clock
	}
	if !c.whole() {
		return sensor
	}
	if limits, ok := calendarLimits[strings.Join(nameWords(c.name), "")]; ok && t.min >= limits[0] && t.max <= limits[1] {
		return calendar
	}
	if strings.EqualFold(c.name, "no") && 2*t.countsUp < p.rows-1 { // nitric oxide
		return sensor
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
