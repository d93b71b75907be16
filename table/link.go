package table

import (
	"slices"
	"strings"

	"github.com/noether/noether/table/internal/delim"
)

// link makes the result's columns: the first file's in their order, then the others'.
func (c *composer) link() error {
	c.unifyCase()
	nameStations(c.members)
	owners := map[string][]*member{}
	own := func(name string, m *member) {
		if list := owners[name]; len(list) == 0 || list[len(list)-1] != m {
			owners[name] = append(list, m)
		}
	}
	for _, s := range c.streams {
		if s.long != nil {
			own(s.tag, s.member)
		}
	}
	for _, m := range c.members {
		for _, from := range m.columns {
			own(from.name, m)
		}
	}
	names := namer{map[[2]*member]bool{}, map[string]map[*member]string{}}
	links := map[*member][]link{}
	for _, m := range c.members {
		for _, from := range m.columns {
			switch {
			case slices.Contains(m.clock.columns, from):
				if m == c.members[0] {
					c.column(from.name, from)
				}
			case from.role == device:
				if c.device == nil {
					c.device = c.column(from.name, from)
				}
			case m.long == nil && from.role != padding:
				links[m] = append(links[m], link{from, c.column(names.stationsOf(owners[from.name])[m]+from.name, from)})
			}
		}
	}
	c.clock = c.members[0].clock
	c.clock.columns = nil
	for _, from := range c.members[0].clock.columns {
		c.clock.columns = append(c.clock.columns, c.byName[from.name])
	}
	for _, s := range c.streams {
		if s.links = links[s.member]; s.long != nil {
			name := strings.ToValidUTF8(names.stationsOf(owners[s.tag])[s.member]+s.tag, "\ufffd")
			s.links = []link{{s.long.value, c.column(name, nil)}}
		}
	}
	if len(c.columns) > delim.MaxColumns {
		return c.members[0].errorf("the log would have %d columns, and the limit is %d", len(c.columns), delim.MaxColumns)
	}
	return nil
}

// unifyCase gives a sensor the first file's spelling where a file that follows
// on has it in other letter case. Beside it in time, P and p may be two sensors.
func (c *composer) unifyCase() {
	first := c.members[0]
	spellings := map[string][]string{}
	for _, s := range first.withRole(sensor) {
		spellings[strings.ToLower(s.name)] = append(spellings[strings.ToLower(s.name)], s.name)
	}
	for _, m := range c.members[1:] {
		if len(m.clock.columns) > 0 && m.overlap(first) > 0 {
			continue
		}
		for _, s := range m.withRole(sensor) {
			if known := spellings[strings.ToLower(s.name)]; len(known) == 1 && known[0] != s.name && m.lookup(known[0]) == s {
				m.notef("%s is taken for %s", s.name, known[0])
				s.name = known[0]
			}
		}
	}
}

// column finds or adds a column of the result.
func (c *composer) column(name string, from *column) *column {
	to := c.byName[name]
	for to != nil && (to.role == timing || to.role == device) {
		name += "_"
		to = c.byName[name]
	}
	if to == nil {
		to = &column{index: len(c.columns), name: name, named: true}
		c.columns, c.origins, c.byName[name] = append(c.columns, to), append(c.origins, nil), to
	}
	// A file in which the column is empty does not say what it is.
	if old := c.origins[to.index]; from != nil && (old == nil || old.readings()+old.strays() == 0 || from.role == sensor && old.role != sensor && from.readings() > 0) {
		c.origins[to.index] = from
		to.role, to.unit, to.chosen, to.forced = from.role, from.unit, from.chosen, from.role == sensor
		if to.forced {
			to.role = undecided
		}
	}
	return to
}
