package table

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/noether/noether/table/internal/cell"
	"github.com/noether/noether/table/internal/timeline"
)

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
		if c.role == sensor && c.tally.bounds > 0 {
			p.notef("%s: a value with < or > counts as its limit and stays as it is, in %s", c.name, count(c.tally.bounds, "cell"))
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
	if n := p.census.emptyTail; n > 0 {
		p.notef("taken for padding, and not filled: %s at the end with neither a time nor a reading", count(n, "row"))
	}
	if at := p.census.firstOther; at != nil {
		p.notef("not read as data: %s, first %q on %s", count(p.census.others, "line"), at.text, p.place(*at))
	}
}

func (p *part) reportTimes(found timeline.Findings, pace timeline.Pace) {
	p.newestFirst = found.Reversed && found.Sorted == 0
	var notes []string
	note := func(n int, text string, thing string) {
		if n > 0 {
			notes = append(notes, fmt.Sprintf(text, count(n, thing)))
		}
	}
	if p.newestFirst {
		notes = append(notes, "the newest row comes first")
	}
	note(found.Sorted, "rows are out of order in %s, and are read by their times", "place")
	note(found.Restarts, "time starts again in %s; rows on either side are not neighbours", "place")
	note(found.Folds, "the clock goes back for the end of summer time on %s", "night")
	note(found.Untimed, "the time is missing in %s, and is taken from the rows around", "row")
	if pace.Coarse {
		note(found.Duplicates, "the time is that of the row before in %s (if rows come from several devices, give --by)", "row")
	} else {
		note(found.Duplicates, "the time is repeated in %s; all are kept", "row")
	}
	p.notes = append(p.notes, notes...)
}

func (l *Log) gatherNotes() {
	const mostFiles = 5
	noted := 0
	for _, p := range l.files {
		if p.long == nil {
			p.reportColumns()
		}
		if p.reportRecords(); len(p.notes) > 0 {
			noted++
		}
		for _, note := range p.notes {
			if len(l.files) > 1 {
				note = p.source.Name + ": " + note
			}
			if noted <= mostFiles {
				l.notes = append(l.notes, note)
			}
		}
	}
	if noted > mostFiles {
		l.notes = append(l.notes, fmt.Sprintf("there are notes on %s more; `noether show` prints those of one file", count(noted-mostFiles, "file")))
	}
	if l.part.composed {
		if l.files[0].long != nil {
			l.part.reportColumns()
		}
		l.notes = append(l.notes, l.part.notes...)
	}
}

// count spells a number of things.
func count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return strconv.Itoa(n) + " " + thing + "s"
}
