package table

import (
	"slices"

	"github.com/noether/noether/table/internal/delim"
	"github.com/noether/noether/table/internal/format"
)

// A Description tells how a log was read.
type Description struct {
	Format  string   // such as "text with semicolons and decimal commas"
	Time    []string // the columns that give the time
	Devices []string
	Others  []Other // the columns that pass through
}

// An Other is a column that is neither a sensor nor the time.
type Other struct {
	Name string `json:"name"`
	Role string `json:"role"` // id, calendar, device, quality, text or ignored
}

var delimiterNames = map[byte]string{',': "commas", ';': "semicolons", '\t': "tabs", '|': "bars", delim.Blanks: "blanks"}

// Describe tells how the log was read.
func (l *Log) Describe() Description {
	p := l.part
	d := Description{Format: string(p.source.Format), Devices: slices.Compact(slices.Clone(l.devices))}
	if name, ok := delimiterNames[p.head.Dialect.Delimiter]; ok && p.source.Format == format.Delimited {
		if d.Format = "text with " + name; l.sensors[0].reading.mark == ',' {
			d.Format += " and decimal commas"
		}
		if p.head.NameRow < 0 {
			d.Format += ", no header"
		}
	}
	if p.source.Sheet != "" {
		d.Format += ", sheet " + p.source.Sheet
	}
	for _, c := range p.clock.columns {
		d.Time = append(d.Time, c.name)
	}
	for _, c := range p.columns {
		if c.role != sensor && c.role != timing && c.role != padding {
			d.Others = append(d.Others, Other{c.name, string(c.role)})
		}
	}
	return d
}
