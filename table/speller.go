package table

import (
	"bytes"
	"strconv"
	"time"

	"github.com/noether/noether/table/internal/delim"
	"github.com/noether/noether/table/internal/stamp"
)

// A speller writes the times of new rows like that of a row nearby.
type speller struct {
	part     *part
	examples [][]byte // the row's time columns
	when     stamp.Stamp
	time     int64 // the row's place in the log's own time
}

// writesLike tells whether one clock's cells can stand in the other's columns.
func (k *clock) writesLike(other *clock) bool {
	return len(k.columns) == len(other.columns) && k.counted == other.counted && k.count == other.count &&
		k.monthFirst == other.monthFirst && k.hoursOnly == other.hoursOnly
}

// follow takes a row as the example, unless it has no time.
func (s *speller) follow(p *part, records *delim.Records, t int64) {
	when, _ := p.clock.read(records)
	if when.Wall == stamp.None {
		if when.Wall = t; s.part != nil {
			return
		}
	}
	s.part, s.when, s.time = p, when, t
	if s.examples == nil {
		s.examples = make([][]byte, len(p.clock.columns))
	}
	for k, c := range p.clock.columns {
		s.examples[k] = append(s.examples[k][:0], bytes.TrimSpace(records.Cell(c.index))...)
	}
}

// append writes time column k of a row at time t.
func (s *speller) append(dst []byte, k int, t int64) []byte {
	clock, wall := &s.part.clock, s.when.Wall+t-s.time
	if kind := s.part.kindOfClock(); kind.Wall && kind.Zone != nil {
		_, offset := time.Unix(0, t).In(kind.Zone).Zone()
		wall = t + int64(offset)*int64(time.Second)
	}
	date := time.Unix(0, wall).UTC()
	if clock.calendar {
		fields := [...]int{date.Year(), int(date.Month()), date.Day(), date.Hour(), date.Minute(), date.Second()}
		if k == 0 && len(s.examples[0]) == 2 {
			fields[0] %= 100
		}
		return strconv.AppendInt(dst, int64(fields[k]), 10)
	}
	split, hours := len(clock.columns) == 2, k == 1 || clock.hoursOnly
	if split && k == 0 {
		wall = date.Truncate(oneDay).UnixNano()
	}
	if clock.counted && k == 0 {
		return clock.count.Append(dst, wall, clock.columns[0].reading.mark, len(s.examples[0]))
	}
	if _, whole := wholeHour(s.examples[k]); whole && wall%int64(time.Hour) == 0 {
		return strconv.AppendInt(dst, int64(date.Hour()), 10)
	}
	text, exact := stamp.AppendLike(dst, s.examples[k], clock.monthFirst, hours, wall)
	switch {
	case exact && (split || hours || s.when.Shape&stamp.HasClock != 0 || wall%int64(oneDay) == 0):
		return text
	case hours:
		return date.AppendFormat(dst, "15:04:05.999999999")
	case s.when.Shape&stamp.HasZone != 0:
		return time.Unix(0, t).In(time.FixedZone("", int(s.when.Offset))).AppendFormat(dst, time.RFC3339Nano)
	}
	return stamp.AppendISO(dst, wall)
}
