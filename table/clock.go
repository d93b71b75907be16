package table

import (
	"bytes"
	"math"
	"strings"
	"time"

	"github.com/noether/noether/table/internal/cell"
	"github.com/noether/noether/table/internal/delim"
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
		if hours, ok = stamp.ParseClock(text); !ok {
			hours, ok = wholeHour(text)
		}
		if !ok { // a spreadsheet may give the hours a date of its own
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

func wholeHour(text []byte) (stamp.Stamp, bool) {
	n, ok := cell.ParseNumber(text, '.')
	return stamp.Stamp{Wall: int64(n.Value) * int64(time.Hour), Shape: stamp.HasClock}, ok && n.Value == math.Trunc(n.Value) && n.Value >= 0 && n.Value <= 24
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
