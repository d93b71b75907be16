package table

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/noether/noether/table/internal/cell"
	"github.com/noether/noether/table/internal/delim"
	"github.com/noether/noether/table/internal/format"
	"github.com/noether/noether/table/internal/stamp"
)

// A census sums up the records of a file.
type census struct {
	shapes     stamp.Shape // of any stamp
	unzoned    bool        // a stamp has no zone
	timed      int         // rows with a time
	firstShort *spot       // a row with fewer cells than the header
	short      int
	firstOther *spot // a record of text among or below the rows
	others     int
	badTime    *spot // a record with readings and no readable time
	brokenTime bool  // and which is no footer
	emptyTail  int   // rows at the end that have nothing in them
}

func (c *census) merge(next *census, piece chunk) {
	c.brokenTime = c.brokenTime || next.brokenTime || c.badTime != nil && piece.rows > 0
	c.shapes, c.unzoned = c.shapes|next.shapes, c.unzoned || next.unzoned
	c.timed, c.short, c.others = c.timed+next.timed, c.short+next.short, c.others+next.others
	c.firstShort = earlier(c.firstShort, next.firstShort, piece)
	c.firstOther = earlier(c.firstOther, next.firstOther, piece)
	c.badTime = earlier(c.badTime, next.badTime, piece)
	if next.emptyTail < piece.rows {
		c.emptyTail = 0
	}
	c.emptyTail += next.emptyTail
}

// contentEnd is the number of cells up to the last that is not empty.
func (r *parser) contentEnd() int {
	end := len(r.records.Cells)
	for end > 0 && len(bytes.TrimSpace(r.records.Cell(end-1))) == 0 {
		end--
	}
	return end
}

// admit tells whether the current record is a row, and reads its time.
func (r *parser) admit() bool {
	cells, width, found := len(r.records.Cells), len(r.columns), &r.census
	if r.composed {
		return true
	}
	if r.records.Unclosed {
		r.broken = &fault{*r.here(cells - 1), "a quote is never closed"}
		return false
	}
	timed := len(r.clock.columns) > 0
	when, readable := stamp.Stamp{Wall: stamp.None}, false
	if timed {
		when, readable = r.clock.read(&r.records)
	}
	if !readable || when.Wall == stamp.None {
		if r.contentEnd() == 0 {
			if r.labelled || cells < width && (r.source.Names == nil || len(r.records.Record()) == 0) {
				return false
			}
			if r.source.Format != format.Parquet {
				found.emptyTail++
			}
			return true
		}
		if r.isRemark(timed && !readable) {
			return false
		}
		if timed && readable && !r.hasReading() {
			return false
		}
		if timed && !readable {
			if found.badTime == nil {
				found.badTime = r.here(r.clock.columns[0].index)
				found.badTime.text = r.clock.text(&r.records)
			}
			if text := found.badTime.text; text != "" && text[0]-'0' <= 9 && r.hasReading() {
				found.brokenTime = true
			}
			r.skipText()
			return false
		}
	}
	if cells != width && !r.admitRagged() {
		return false
	}
	found.emptyTail, found.brokenTime = 0, found.badTime != nil
	if timed {
		if r.times = append(r.times, when.Unix()); when.Wall != stamp.None {
			found.timed++
			found.shapes |= when.Shape
			found.unzoned = found.unzoned || when.Shape&stamp.HasZone == 0
		}
	}
	return true
}

// sparsest is the most cells that short rows may stand for, for each byte of them.
const sparsest = 50

func (r *parser) admitRagged() bool {
	cells, width := len(r.records.Cells), len(r.columns)
	last := r.records.Next == len(r.records.Text) && r.piece.offset+int64(r.piece.size) == r.source.Text.Size()
	switch {
	case cells > width && r.contentEnd() > width:
		r.broken = &fault{*r.here(width), fmt.Sprintf("the row has %d cells, but the table has %s", r.contentEnd(), count(width, "column"))}
	case (r.piece.rows+1)*width > sparsest*max(r.piece.size, 1<<16):
		r.broken = &fault{*r.here(cells), fmt.Sprintf("the rows have far fewer cells than the table's %d columns", width)}
	case cells < width && r.head.Dialect.Delimiter == delim.Blanks && !last:
		r.broken = &fault{*r.here(cells), fmt.Sprintf("the row has %s of %d, and blanks do not show which are missing", count(cells, "cell"), width)}
	case cells < width && r.source.Names == nil && r.head.Names[cells] != "":
		if r.census.short++; r.census.firstShort == nil {
			r.census.firstShort = r.here(cells)
		}
	}
	return r.broken == nil
}

var summaryWords = []string{"total", "totals", "sum", "average", "avg", "mean", "min", "max", "minimum", "maximum", "grand total"}

// isRemark tells whether a record with content is a comment, a repeated header,
// a line of text or a sum.
func (r *parser) isRemark(badTime bool) bool {
	first := bytes.TrimSpace(r.records.Cell(0))
	if !badTime && (len(first) > 0 && first[0]-'0' <= 9 || r.source.Names != nil) {
		return false
	}
	width := len(r.columns)
	for _, row := range r.head.Above {
		if len(row.Cells) == len(r.records.Cells) && len(row.Cells) > 0 && row.Cells[0] == string(first) && slices.Equal(row.Cells, r.records.Strings()) {
			return width > 1 || !isProse(r.columns[0])
		}
	}
	if _, kind := cell.ParseWord(first); kind == cell.Text && first[0] == '#' && (badTime || len(r.records.Cells) != width || !isProse(r.columns[0])) {
		return true
	}
	remark := !r.plain && len(first) <= 11 && slices.ContainsFunc(summaryWords, func(word string) bool { return strings.EqualFold(word, string(first)) }) && !isProse(r.columns[0])
	if !remark && (badTime || len(r.records.Cells) < width && r.source.Names == nil || r.contentEnd() == 1 && width > 1 && !r.labelled) {
		remark = bytes.ContainsFunc(r.records.Record(), func(c rune) bool { return c >= 'A' }) && !r.hasReading()
		if _, kind := cell.ParseWord(first); !badTime && (kind == cell.Gap || r.labelled && len(r.records.Cells) > 1) {
			remark = false
		}
	}
	if remark {
		r.skipText()
	}
	return remark
}

func (r *parser) skipText() {
	if r.census.others++; r.census.firstOther == nil {
		r.census.firstOther = r.here(0)
	}
}

func (r *parser) hasReading() bool {
	return slices.ContainsFunc(r.stored, func(c *column) bool {
		_, kind := c.reading.parse(r.records.Cell(c.index), &r.missing)
		return kind == c.reading.kind
	})
}
