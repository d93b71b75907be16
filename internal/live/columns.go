package live

import (
	"fmt"
	"slices"
)

// None as a name in [Keys] says that rows have no such field.
const None = "none"

// Keys name the fields that hold a row's time and its device. An empty name
// stands for the usual ones.
type Keys struct{ Time, Device string }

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
	names []string
	roles []role
	err   error // what is wrong with every such row
}

// newColumns assigns the roles. Without a schema no field is a sensor.
func newColumns(s *Schema, keys Keys, names []string) columns {
	c := columns{names: names, roles: make([]role, len(names))}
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
				row.setTime(value)
			}
		case deviceRole:
			row.setDevice(value)
		case acceptRole:
			if value.kind != emptyCell {
				row.Accept = string(value.text)
			}
		default:
			row.setReading(int(r), c.names[i], value)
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
