package sniff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/noether/noether/table/internal/delim"
)

// A body is what the rows of data look like.
type body struct {
	width   int
	classes []class // the usual class of each column
	valued  int     // columns of readings or times
	lone    bool    // there is only one row, which may be a header
}

func describe(rows []Row) body {
	var content []Row
	for _, row := range rows {
		if filled(row.Cells) > 0 && !isComment(row.Cells) {
			content = append(content, row)
		}
	}
	b := body{lone: len(content) == 1}
	content = content[len(content)/2:]
	b.width = usualWidth(content)
	b.classes = make([]class, b.width)
	for j := range b.classes {
		var counts [word + 1]int
		for i := 0; i < len(content); i += 1 + len(content)/16 {
			if j < len(content[i].Cells) {
				counts[classify(content[i].Cells[j])]++
			}
		}
		for _, c := range []class{reading, state, moment, word} {
			if counts[c] > 0 && (b.classes[j] == blank || counts[c] > counts[b.classes[j]]) {
				b.classes[j] = c
			}
		}
		if b.classes[j] != blank && b.classes[j] != word {
			b.valued++
		}
	}
	return b
}

// weigh counts a row's words where the data has none, and its values.
func (b body) weigh(cells []string) (words, values int) {
	for j, text := range cells[:min(len(cells), b.width)] {
		switch c := classify(text); {
		case c == blank || b.classes[j] == word:
		case b.classes[j] == moment && c == moment:
			values += b.width
		case b.classes[j] == moment && c != gap:
			words += b.width
		case c == word, c == state && b.classes[j] == reading:
			words++
		case c != gap:
			values++
		}
	}
	return words, values
}

func (b body) isData(cells []string) bool {
	words, values := b.weigh(cells)
	if isComment(cells) || filled(cells) == 0 {
		return false
	}
	if values == 0 && words == 0 { // all gaps, or a title padded with delimiters
		return len(cells) >= b.width && !slices.ContainsFunc(cells, isUnitWord)
	}
	return values > words && (2*len(cells) > b.width || values >= b.width)
}

// isNames tells whether a row has enough words to be the header.
func (b body) isNames(cells []string) bool {
	words, values := b.weigh(cells)
	return words > values && 2*filled(cells) >= max(b.valued, min(b.width, 3)-1) && 2*len(cells) > b.width
}

// findHeader sets the names, units and width, and returns the first row of data.
func (h *Head) findHeader(rows []Row, line int) (int, error) {
	b := describe(rows)
	first := 0
	switch {
	case line > 0:
		if h.NameRow = slices.IndexFunc(rows, func(row Row) bool { return row.Line == line-1 }); h.NameRow < 0 {
			return 0, fmt.Errorf("it has no line %d to take the header from", line)
		}
		b, first = describe(rows[h.NameRow+1:]), h.NameRow+1
		for first < len(rows) && b.valued > 0 && !b.isData(rows[first].Cells) {
			first++
		}
	case line == NoHeader:
	case b.valued == 0 || b.lone && 2*b.valued < b.width && !slices.Contains(b.classes, moment):
		h.NameRow = slices.IndexFunc(rows, func(row Row) bool { return len(row.Cells) == b.width && filled(row.Cells) > 0 && !isComment(row.Cells) })
		first = h.NameRow + 1
	default:
		first = b.firstData(rows)
		h.NameRow = b.nameRow(rows[:first])
		if h.NameRow < 0 && first+1 < len(rows) && isNumbering(rows[first].Cells, rows[first+1].Cells) {
			h.NameRow, first = first, first+1
		}
	}
	h.Width = b.width
	if h.NameRow < 0 {
		if first < len(rows) && h.Dialect.Delimiter != delim.Blanks { // later rows may leave out their last gaps
			h.Width = max(h.Width, len(rows[first].Cells))
		}
		return first, nil
	}
	h.Names = uncomment(rows[h.NameRow].Cells)
	if len(h.Names) == b.width-1 && b.width > 1 && b.classes[b.width-1] != blank && (b.classes[1] == moment && !namesTime(h.Names[1:]) || b.classes[0] == word || startsAtOne(rows[first:])) {
		h.Names = append([]string{""}, h.Names...) // a date before the time, or row names as R writes them
	}
	if h.Width = len(h.Names); h.Width < b.width && !slices.ContainsFunc(b.classes[h.Width:], func(c class) bool { return c != blank }) {
		h.Width = b.width
	}
	if first == h.NameRow+1 && first+1 < len(rows) && isDashes(rows[first].Cells) && !slices.ContainsFunc(rows[first+1:], func(row Row) bool {
		return slices.Contains(row.Cells, "-")
	}) {
		first++
	}
	// Rows between the header and the first reading are units, rules or gaps.
	next := h.NameRow + 1
	for i := next; i < first; i++ {
		if _, values := b.weigh(rows[i].Cells); values > 0 && b.unitShare(rows[i].Cells) < 0.5 && !isComment(rows[i].Cells) {
			return i, nil
		}
		if cells := uncomment(rows[i].Cells); h.UnitRow < 0 && filled(cells) > 0 && len(cells) >= len(h.Names)-1 && !isRule(cells) {
			h.UnitRow, h.Units = i, cleanUnits(cells)
		}
		if words, _ := b.weigh(rows[i].Cells); words > 0 || i == h.UnitRow || isRule(rows[i].Cells) {
			next = i + 1
		}
	}
	if h.UnitRow < 0 && first < len(rows) && isRule(rows[first].Cells) {
		return first + 1, nil
	}
	return min(first, next), nil
}

func (b body) firstData(rows []Row) int {
	first := slices.IndexFunc(rows, func(row Row) bool { return b.isData(row.Cells) })
	if first < 0 {
		return len(rows)
	}
	// Notes above the header can look like data, as "Interval,10" does.
	names, full := b.nameRow(rows[:first]), 0
	for i := first; i < min(len(rows)-1, first+60) && full < 2; i++ {
		cells := rows[i].Cells
		if _, values := b.weigh(cells); b.isData(cells) {
			if 2*values > b.valued && (b.valued > 2 || names >= 0) {
				full++
			}
		} else if b.isNames(cells) && !isComment(cells) && distinct(cells) && (names < 0 || filled(cells) > filled(rows[names].Cells)) &&
			filled(cells) >= b.valued && (names < 0 && i-first < len(rows)-i || b.width > 2) {
			if next := slices.IndexFunc(rows[i:], func(row Row) bool { return b.isData(row.Cells) }); next > 0 {
				return i + next
			}
		}
	}
	return first
}

// nameRow picks the header among the rows above the data, or returns -1.
func (b body) nameRow(above []Row) int {
	if len(above) > 1 && len(above[0].Cells) > 0 && above[0].Cells[0] == "TOA5" {
		return 1 // Campbell Scientific: the station, names, units and processing
	}
	best := -1
	for i := len(above) - 1; i >= 0; i-- {
		cells := uncomment(above[i].Cells)
		if !b.isNames(cells) || isRule(cells) || isComment(above[i].Cells) && (len(cells) != b.width || b.width == 1 && best >= 0) {
			continue
		}
		if best < 0 {
			best = i
			continue
		}
		lower := uncomment(above[best].Cells)
		if isComment(above[i].Cells) && !isComment(above[best].Cells) {
			continue
		}
		if best-i > 2 || filled(above[best-1].Cells) == 0 || filled(cells) < filled(lower) {
			continue
		}
		if units := b.unitShare(lower); units > 0.5 && units > b.unitShare(cells) ||
			distinct(cells) && (!distinct(lower) || best-i == 1 && filled(cells) > filled(lower) && len(cells) == len(lower)) {
			best = i
		}
	}
	return best
}

// uncomment takes the comment sign off a header such as "# time flow".
func uncomment(cells []string) []string {
	if !isComment(cells) {
		return cells
	}
	return append([]string{strings.TrimLeft(cells[0], "#/% ")}, cells[1:]...)
}

func distinct(cells []string) bool {
	sorted := slices.DeleteFunc(slices.Sorted(slices.Values(cells)), func(text string) bool { return text == "" })
	return len(slices.Compact(sorted)) == filled(cells)
}

// namesTime tells whether the first of names is that of a time.
func namesTime(names []string) bool {
	return len(names) > 0 && (strings.Contains(strings.ToLower(names[0]), "time") || strings.Contains(strings.ToLower(names[0]), "date"))
}

// startsAtOne tells whether the first column numbers the rows.
func startsAtOne(rows []Row) bool {
	return len(rows) > 1 && slices.Index(rows[0].Cells, "1") == 0 && slices.Index(rows[1].Cells, "2") == 0
}

// isDashes tells whether a row is the units of columns that have none.
func isDashes(cells []string) bool {
	return filled(cells) > 0 && !slices.ContainsFunc(cells, func(text string) bool { return text != "" && text != "-" })
}

// isRule tells whether a row is a line of dashes.
func isRule(cells []string) bool {
	text := strings.Join(cells, "")
	return len(text) > 2*len(cells) && strings.Trim(text, "-=_+:") == ""
}

// isNumbering tells whether a row is the header 0,1,2 of unnamed columns.
func isNumbering(cells, next []string) bool {
	indexed := len(cells) > 1 && cells[0] == ""
	if indexed {
		cells = cells[1:]
	}
	for j, text := range cells {
		if text != strconv.Itoa(j) {
			return false
		}
	}
	return indexed || len(cells) > 3 || len(cells) > 1 && strings.Contains(strings.Join(next, ""), ".")
}
