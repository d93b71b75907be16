package live

import (
	"fmt"
	"regexp"
	"slices"
	"sync"
)

// None as a name in [Keys] says that rows have no such field.
const None = "none"

// Keys say how to read rows. The zero value suits most.
type Keys struct {
	Time, Device string // the fields' names; empty for the usual ones
	Dates        DateOrder
	Missing      []float64 // readings that mean a gap
}

// A DateOrder says how to read a date such as 03/04/2021. The empty one refuses it.
type DateOrder string

// The orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

var yearLast = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d\d?)[/.-](\d\d?)[/.-](\d{4})`) })

// rewrite puts the year first.
func (o DateOrder) rewrite(stamp []byte) []byte {
	switch o {
	case DayFirst:
		return yearLast().ReplaceAll(stamp, []byte("$3-$2-$1"))
	case MonthFirst:
		return yearLast().ReplaceAll(stamp, []byte("$3-$1-$2"))
	}
	return stamp
}

// The usual names, of which the first that a row has counts.
var (
	timeNames   = []string{"time", "timestamp", "datetime", "ts", "date"}
	deviceNames = []string{"device", "device_id", "deviceid"}
)

// A role is what a field is for: the number of a sensor, or one of these.
type role int

const (
	otherRole role = -1 - iota
	timeRole
	deviceRole
	acceptRole
)

// columns give a role to each field of the rows that have the same names in the
// same order, as most rows of a stream do.
type columns struct {
	keys  Keys
	names []string
	roles []role
	err   error // what is wrong with every such row
}

// newColumns assigns the roles. Without a schema no field is a sensor.
func newColumns(s *Schema, keys Keys, names []string) columns {
	c := columns{keys: keys, names: names, roles: make([]role, len(names))}
	present := map[int]bool{}
	for i, name := range names {
		c.roles[i] = otherRole
		if s == nil {
			continue
		}
		if j, ok := s.sensor(name); ok && !(present[j] && name != s.names[j]) {
			c.roles[i], present[j] = role(j), true
		}
	}
	c.assign(timeRole, keys.Time, timeNames)
	c.assign(deviceRole, keys.Device, deviceNames)
	c.assign(acceptRole, "", []string{"accept"})
	for i, name := range names {
		if s == nil || c.roles[i] != otherRole {
			continue
		}
		if j, ok := s.folded[fold(name)]; ok && !present[j] {
			c.err = fmt.Errorf("the row has %q where the model has %q; names must match exactly", name, s.names[j])
		}
	}
	if keys.Time != "" && keys.Time != None && !c.has(timeRole) && !c.has(acceptRole) {
		c.err = fmt.Errorf("the row has no %q for its time", keys.Time)
	}
	if keys.Device != "" && keys.Device != None && !c.has(deviceRole) {
		c.err = fmt.Errorf("the row has no %q for its device", keys.Device)
	}
	return c
}

func (c *columns) has(r role) bool { return slices.Contains(c.roles, r) }

func (c *columns) assign(r role, chosen string, usual []string) {
	if chosen == None {
		return
	}
	if chosen != "" {
		if i := slices.Index(c.names, chosen); i >= 0 {
			c.roles[i] = r
		}
		return
	}
	for _, wanted := range usual {
		for i, name := range c.names {
			if c.roles[i] == otherRole && fold(name) == wanted {
				c.roles[i] = r
				return
			}
		}
	}
}

// fill reads a row's cells.
func (c *columns) fill(row *Row, s *Schema, cells []cell) {
	for i, value := range cells {
		switch r := c.roles[i]; r {
		case otherRole:
			row.others = append(row.others, member{c.names[i], value})
		case timeRole:
			if value.kind != emptyCell || !c.accepts(cells) {
				row.setTime(value, c.keys.Dates)
			}
		case deviceRole:
			row.setDevice(value)
		case acceptRole:
			if value.kind != emptyCell {
				row.Accept = string(value.text)
			}
		default:
			row.setReading(int(r), c.names[i], value, c.keys.Missing)
		}
	}
	if c.err != nil {
		row.fail(c.err)
	}
	row.finish(s)
}

func (c *columns) accepts(cells []cell) bool {
	i := slices.Index(c.roles, acceptRole)
	return i >= 0 && cells[i].kind != emptyCell
}
