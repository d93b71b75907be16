package sniff

import (
	"bytes"
	"slices"
	"strings"

	"github.com/noether/noether/table/internal/cell"
	"github.com/noether/noether/table/internal/delim"
)

// findDelimiter picks the delimiter that cuts the text into the most regular
// rows of the most readable cells.
func findDelimiter(text []byte, lineEnd string) byte {
	if rest, ok := bytes.CutPrefix(bytes.TrimPrefix(text, []byte(`"`)), []byte("sep=")); ok && len(rest) > 1 && rest[0] != '\n' {
		return rest[0]
	}
	best, bestScore := byte(','), 0.0
	for _, delimiter := range []byte{'\t', ';', '|', ',', delim.Blanks} {
		if bytes.IndexByte(text, delimiter) < 0 && (delimiter != delim.Blanks || best != '\t') {
			continue
		}
		if score := fit(text, delim.Dialect{Delimiter: delimiter, LineEnd: lineEnd}); score > bestScore {
			best, bestScore = delimiter, score
		}
		if bestScore > 0.95 {
			break
		}
	}
	// One column with decimal commas has a header of one cell.
	if first, rest, _ := bytes.Cut(text, []byte(lineEnd)); best == ',' && bytes.IndexByte(first, ',') < 0 {
		rows := readRows(rest, delim.Dialect{Delimiter: ';', LineEnd: lineEnd}, 50)
		if bytes.IndexByte(rest, ',') >= 0 && !slices.ContainsFunc(rows, func(row Row) bool {
			_, ok := cell.ParseBare([]byte(row.Cells[0]), ',')
			return !ok && row.Cells[0] != ""
		}) {
			return ';'
		}
	}
	return best
}

// judgedCells is how much of a row shows its delimiter.
const judgedCells = 64

func fit(text []byte, dialect delim.Dialect) float64 {
	var records delim.Records
	count := 0
	for records.Reset(text, dialect); count < headRecords && records.Scan(); {
		count++
	}
	// Titles and comments are at the top, so judge rows from the middle on.
	var rows []Row
	for records.Reset(text, dialect); len(rows) < 24 && records.Scan(); {
		if records.Index >= min(count/2, max(0, count-24)) {
			records.Split()
			records.Cells = records.Cells[:min(len(records.Cells), judgedCells)]
			if cells := records.Strings(); filled(cells) > 0 && !isComment(cells) && cells[0] != "#" {
				rows = append(rows, Row{Cells: cells})
			}
		}
	}
	width, split, readable, cells := usualWidth(rows), 0.0, 0.0, 0.0
	for _, row := range rows {
		if len(row.Cells) > 1 {
			split += 0.8
		}
		if len(row.Cells) == width && width > 1 {
			split += 0.2
		}
		for _, text := range row.Cells {
			if cells++; classify(text) != word {
				readable++
			}
		}
	}
	score := split / float64(max(len(rows), 1)) * (0.1 + 0.9*readable/max(cells, 1))
	if !hasHeader(text, dialect, width) {
		score *= 0.6
	}
	if dialect.Delimiter == delim.Blanks {
		if readable == 0 || slices.ContainsFunc(rows, func(row Row) bool { return len(row.Cells) > 1 && endsInDelimiter(row.Cells[0]) }) {
			return 0
		}
		return 0.8 * score
	}
	return score
}

// hasHeader tells whether one of the first rows has that many cells and starts with names.
func hasHeader(text []byte, dialect delim.Dialect, width int) bool {
	var records delim.Records
	for records.Reset(text, dialect); records.Index < 30 && records.Scan(); {
		records.Split()
		records.Cells = records.Cells[:min(len(records.Cells), judgedCells)]
		if cells := records.Strings(); len(cells) >= width-1 && len(cells) <= width && len(cells) > 1 && !slices.ContainsFunc(cells, func(text string) bool {
			return classify(text) == reading || classify(text) == moment || dialect.Delimiter == delim.Blanks && strings.ContainsAny(text, ",;|")
		}) {
			return true
		}
	}
	return false
}

func endsInDelimiter(text string) bool {
	return text != "" && strings.ContainsAny(text[len(text)-1:], ",;|")
}

// singleSpaces returns the number of spaces in a row if one space parts the
// cells, as the widest rows show, and otherwise zero.
func singleSpaces(text []byte, rows []Row) int {
	rows = rows[len(rows)/2:]
	spaces, widest := map[int]int{}, 0
	for _, row := range rows {
		spaces[bytes.Count(text[row.Start:row.End], []byte{' '})]++
		widest = max(widest, len(row.Cells))
	}
	if 10*spaces[widest-1] < 9*len(rows) {
		return 0
	}
	return widest - 1
}
