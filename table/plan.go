package table

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/noether/noether/table/internal/cell"
	"github.com/noether/noether/table/internal/format"
	"github.com/noether/noether/table/internal/stamp"
)

// A method is how a table gets written.
type method uint8

const (
	create method = iota // a new file from all cells
	patch                // the source with changed cells
	splice               // the same, for delimited text
)

// A plan is what a writer puts in each column.
type plan struct {
	method   method
	schema   format.Schema
	numbered bool      // the first column counts the rows
	kept     []*column // the log's columns that are written
	sensors  []style   // for each sensor, unless only results are written
	sensorAt []int     // for each column of the log, its place in sensors or -1
	added    []style
}

// A style is how new values are written in a column.
type style struct {
	cell.Spelling
	precision Precision
	rounding  Rounding
	labels    []string
	kind      format.Type
}

func (p *plan) stride() int { return max(1, len(p.sensors)+len(p.added)) }

func (l *Log) planRewrite(target *format.Target, out Output) plan {
	p := l.part
	plan := plan{kept: p.columns[:p.usedWidth()], sensorAt: slices.Repeat([]int{-1}, len(p.columns))}
	if target.Own && target.Format == format.Delimited {
		plan.method = splice
	} else if target.CanPatch() {
		plan.method = patch
	}
	for _, c := range plan.kept {
		plan.schema.Names = append(plan.schema.Names, c.name)
		plan.schema.Types = append(plan.schema.Types, p.typeOf(c))
		if c.tally.bounds > 0 && target.Format == format.Parquet { // a column of numbers cannot hold <0.1
			plan.schema.Types[c.index] = format.Text
		}
	}
	for j, c := range l.sensors {
		s := style{Spelling: c.spelling(), precision: out.precision(c), kind: format.Number}
		if typed := p.source.Types; typed != nil && typed[c.index] == format.Integer && p.source.Format == format.Parquet {
			s.precision = Precision{Known: true}
		}
		if len(s.Words) > 0 {
			s.kind = plan.schema.Types[c.index]
		}
		plan.sensors, plan.sensorAt[c.index] = append(plan.sensors, s), j
	}
	l.planAdded(&plan, out)
	plan.schema.NameRow = p.head.NameRow
	for i, row := range p.head.Above {
		cells := slices.Clone(row.Cells)
		if i == p.head.NameRow {
			cells = slices.Clone(p.head.Names[:len(plan.kept)])
			cells = append(cells, plan.schema.Names[len(cells):]...)
		}
		plan.schema.Head = append(plan.schema.Head, cells)
	}
	if p.source.Names != nil && len(p.head.Above) == 0 || p.head.NameRow < 0 && len(p.opts.Names) > 0 {
		plan.schema.Head = append(plan.schema.Head, plan.schema.Names)
	}
	return plan
}

func (l *Log) planResults(out Output) plan {
	p := l.part
	plan := plan{kept: slices.Concat(p.labelColumns(), p.withRole(device)), sensorAt: slices.Repeat([]int{-1}, len(p.columns))}
	if plan.numbered = len(p.labelColumns()) == 0; plan.numbered {
		plan.schema = format.Schema{Names: []string{"row"}, Types: []format.Type{format.Integer}}
	}
	for _, c := range plan.kept {
		name := c.name
		if slices.ContainsFunc(out.Added, func(added Column) bool { return added.Name == name }) {
			name += "_id"
		}
		plan.schema.Names = append(plan.schema.Names, name)
		plan.schema.Types = append(plan.schema.Types, p.typeOf(c))
	}
	l.planAdded(&plan, out)
	plan.schema.Head = [][]string{plan.schema.Names}
	return plan
}

func (l *Log) planAdded(plan *plan, out Output) {
	plan.schema.Rows = l.part.rows
	byName := make(map[string]*column, len(l.sensors))
	for _, c := range l.sensors {
		byName[c.name] = c
	}
	for _, added := range out.Added {
		s := style{precision: added.Precision, rounding: added.Rounding, labels: added.Labels, kind: format.Number}
		s.Mark = l.sensors[0].reading.mark
		if c := byName[added.Like]; c != nil {
			s.Spelling, s.precision = c.spelling(), s.precision.Finer(out.precision(c))
			s.Words, s.Suffix = nil, ""
			if c.reading.kind == cell.Compass {
				s.precision = Precision{Known: true}
			}
		}
		if s.labels != nil {
			s.kind = format.Text
		} else if s.precision == (Precision{Known: true}) && added.Like == "" {
			s.kind = format.Integer
		}
		plan.added = append(plan.added, s)
		plan.schema.Names = append(plan.schema.Names, added.Name)
		plan.schema.Types = append(plan.schema.Types, s.kind)
	}
	if plan.method != splice && (l.long == nil || len(plan.sensors) == 0) {
		for _, styles := range [][]style{plan.sensors, plan.added} {
			for j := range styles {
				styles[j].Mark, styles[j].Suffix = '.', ""
			}
		}
	}
}

// typeOf is the type that a column has in formats that know types.
func (p *part) typeOf(c *column) format.Type {
	declared := format.Empty
	if p.source.Types != nil {
		declared = p.source.Types[c.index]
	}
	switch {
	case c.role == timing && !p.clock.counted && !p.clock.calendar:
		if len(p.clock.columns) != 1 || p.census.shapes&stamp.HasDate == 0 || p.census.shapes&stamp.HasZone != 0 && p.census.unzoned {
			return format.Text
		}
		if p.census.unzoned {
			return format.Time
		}
		return format.ZonedTime
	case c.role != sensor && declared != format.Empty:
		return declared
	case c.reading.kind == cell.Switch && (c.role == sensor || c.strays() == 0):
		if words := c.spelling().Words; len(words) == 2 && strings.EqualFold(words[1], "true") {
			return format.Bool
		}
		return format.Text
	case c.role == sensor && c.reading.kind == cell.Numeric:
		return format.Number
	case c.reading.kind != cell.Numeric || c.strays()+c.tally.bounds > 0 || c.readings() == 0 || c.reading.suffix != "" || slices.ContainsFunc(c.examples, hasLeadingZero):
		return format.Text
	case c.tally.maxDecimals <= 0 && max(-c.tally.min, c.tally.max) < math.MaxInt64:
		return format.Integer
	case c.tally.maxDigits > 17:
		return format.Text
	}
	return format.Number
}

// hasLeadingZero tells a code such as 007 from a number.
func hasLeadingZero(text string) bool { return len(text) > 1 && text[0] == '0' && text[1]-'0' <= 9 }

// round returns x as the column holds it, and whether there is a value to write.
func (s *style) round(x float64) (float64, bool) {
	if s.labels != nil {
		return x, x >= 0 && x < float64(len(s.labels))
	}
	return s.precision.Round(x, s.rounding), !math.IsNaN(x) && !math.IsInf(x, 0)
}

func (s *style) append(dst []byte, x float64) []byte {
	switch {
	case s.labels != nil:
		return append(dst, s.labels[int(x)]...)
	case s.kind == format.Integer && math.Abs(x) < 1e15:
		return strconv.AppendInt(dst, int64(x), 10)
	}
	return s.Append(dst, x)
}
