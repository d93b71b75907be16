// Package delim splits delimited text into records and cells. Unlike
// encoding/csv it keeps each cell's place, so that a file can be written again
// with a few cells changed, and it cuts a file into chunks for several cores.
package delim

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
)

// Blanks as a delimiter stands for any run of spaces and tabs.
const Blanks = ' '

// A Dialect is the punctuation of a file.
type Dialect struct {
	Delimiter byte
	LineEnd   string
	// Spaces is the number of spaces in each record, if blanks come singly and
	// two of them therefore enclose an empty cell.
	Spaces int
}

// CSV is the dialect of files that have no model to follow.
var CSV = Dialect{Delimiter: ',', LineEnd: "\n"}

func (d Dialect) terminator() byte { return d.LineEnd[len(d.LineEnd)-1] }

// A Span is the place of a cell, with its quotes and padding.
type Span struct{ Start, End int32 }

// Records walks through text that starts with a record.
type Records struct {
	Text       []byte
	Start, End int    // the current record, without its line end
	Next       int    // where the next one starts
	Index      int    // the number of records before the current one
	Line       int    // the number of lines before it
	Unclosed   bool   // a quote is still open where the text ends
	Cells      []Span // set by [Records.Split]

	dialect Dialect
	quote   int // the first quote at or after Start
	lines   int // the lines of the current record
	quoted  bool
}

// Reset starts on new text.
func (r *Records) Reset(text []byte, d Dialect) {
	*r = Records{Text: text, Index: -1, Cells: r.Cells[:0], dialect: d, quote: -1}
}

// Scan moves to the next record and reports whether there is one.
func (r *Records) Scan() bool {
	r.Start, r.Index, r.Line, r.lines = r.Next, r.Index+1, r.Line+r.lines, 1
	if r.Start >= len(r.Text) {
		return false
	}
	if r.quote < r.Start {
		r.quote = r.find(r.Start, '"')
	}
	r.End = r.find(r.Start, r.dialect.terminator())
	if r.quoted = r.quote < r.End; r.quoted {
		r.splitQuoted()
	}
	r.Next = min(r.End+1, len(r.Text))
	for r.End > r.Start && (r.Text[r.End-1] == '\r' || r.Text[r.End-1] == endOfFileMark) {
		r.End--
	}
	if n := len(r.Cells); r.quoted && n > 0 {
		r.Cells[n-1] = Span{min(r.Cells[n-1].Start, int32(r.End)), min(r.Cells[n-1].End, int32(r.End))}
	}
	return true
}

// endOfFileMark is the Ctrl-Z with which DOS programs end a file.
const endOfFileMark = 0x1a

func (r *Records) find(from int, c byte) int {
	if i := bytes.IndexByte(r.Text[from:], c); i >= 0 {
		return from + i
	}
	return len(r.Text)
}

// Split finds the cells of the current record.
func (r *Records) Split() {
	if r.quoted {
		return
	}
	if r.dialect.Delimiter == Blanks {
		if spaces := r.dialect.Spaces; spaces == 0 || bytes.Count(r.Record(), []byte{' '}) != spaces {
			r.splitBlanks()
			return
		}
	}
	const ones, low7 = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	text, cells, start, i := r.Text[:r.End], r.Cells[:0], int32(r.Start), r.Start
	for pattern := ones * uint64(r.dialect.Delimiter); i+8 <= len(text); i += 8 {
		// The top bit of each byte of hits is set where the text has a delimiter.
		word := binary.LittleEndian.Uint64(text[i:]) ^ pattern
		for hits := ^((word&low7 + low7) | word | low7); hits != 0; hits &= hits - 1 {
			end := int32(i + bits.TrailingZeros64(hits)>>3)
			cells, start = append(cells, Span{start, end}), end+1
		}
	}
	for ; i < len(text); i++ {
		if text[i] == r.dialect.Delimiter {
			cells, start = append(cells, Span{start, int32(i)}), int32(i+1)
		}
	}
	r.Cells = append(cells, Span{start, int32(len(text))})
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func (r *Records) splitBlanks() {
	text, cells := r.Text[:r.End], r.Cells[:0]
	for i := r.Start; i < len(text); i++ {
		if start := i; !isBlank(text[i]) {
			for i < len(text) && !isBlank(text[i]) {
				i++
			}
			cells = append(cells, Span{int32(start), int32(i)})
		}
	}
	r.Cells = cells
}

// splitQuoted finds the cells and the end of a record that has quotes. A quote
// counts only at the start of a cell, so that 5" pipe is plain text.
func (r *Records) splitQuoted() {
	text, delimiter := r.Text, r.dialect.Delimiter
	r.Cells = r.Cells[:0]
	for i := r.Start; ; i++ {
		start := i
		for i < r.End && (text[i] == ' ' || delimiter == Blanks && (text[i] == '\t' || text[i] == '\r')) {
			i++
		}
		if delimiter == Blanks {
			if start = i; i >= r.End {
				return
			}
		}
		if i < r.End && text[i] == '"' {
			i = r.closeQuote(i)
		}
		for i < r.End && text[i] != delimiter && (delimiter != Blanks || text[i] != '\t') {
			i++
		}
		if r.Cells = append(r.Cells, Span{int32(start), int32(i)}); i >= r.End {
			return
		}
	}
}

// closeQuote returns the place after the quote that closes the one at open, and
// moves the record's end if the cell has line breaks.
func (r *Records) closeQuote(open int) int {
	i := open
	for i < len(r.Text) && r.Text[i] == '"' {
		if i = r.find(i+1, '"'); i == len(r.Text) {
			r.Unclosed = true
			break
		}
		i++
	}
	if i > r.End {
		r.lines += bytes.Count(r.Text[r.End:i], []byte{r.dialect.terminator()})
		r.End = r.find(i, r.dialect.terminator())
	}
	return i
}

// Lines is the number of lines that the current record covers.
func (r *Records) Lines() int { return r.lines }

// Record is the text of the current record.
func (r *Records) Record() []byte { return r.Text[r.Start:r.End] }

// Raw is cell j as it is written, or nil if the record is shorter.
func (r *Records) Raw(j int) []byte {
	if j >= len(r.Cells) {
		return nil
	}
	return r.Text[r.Cells[j].Start:r.Cells[j].End]
}

// Cell is the content of cell j, without quotes.
func (r *Records) Cell(j int) []byte {
	if r.quoted {
		return unquote(r.Raw(j))
	}
	return r.Raw(j)
}

// Strings copies the cells of the current record, without quotes and padding.
func (r *Records) Strings() []string {
	cells := make([]string, len(r.Cells))
	for j := range cells {
		cells[j] = string(bytes.TrimSpace(r.Cell(j)))
	}
	return cells
}

func unquote(raw []byte) []byte {
	text := bytes.TrimSpace(raw)
	if len(text) < 2 || text[0] != '"' || text[len(text)-1] != '"' {
		return raw
	}
	if text = text[1 : len(text)-1]; slices.Contains(text, '"') {
		return bytes.ReplaceAll(text, []byte(`""`), []byte(`"`))
	}
	return text
}

// AppendCell writes the content of a cell, in quotes if it needs them.
func (d Dialect) AppendCell(dst, text []byte) []byte {
	plain := len(text) > 0 || d.Delimiter != Blanks
	for _, c := range text {
		plain = plain && c != d.Delimiter && c != '"' && c >= ' '
	}
	if plain {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	dst = append(dst, bytes.ReplaceAll(text, []byte(`"`), []byte(`""`))...)
	return append(dst, '"')
}

// AppendText writes text that a spreadsheet must not take for a formula.
func (d Dialect) AppendText(dst, text []byte) []byte { return d.AppendCell(dst, Defuse(text)) }

// Defuse puts an apostrophe before text that would be a formula.
func Defuse(text []byte) []byte {
	if lead := bytes.TrimLeft(text, " \t\r\n"); len(lead) > 1 && strings.IndexByte("=+-@", lead[0]) >= 0 {
		return append([]byte{'\''}, text...)
	}
	return text
}

// AppendGap writes an empty cell. Between blanks it needs a word.
func (d Dialect) AppendGap(dst []byte) []byte {
	if d.Delimiter == Blanks {
		return append(dst, "NaN"...)
	}
	return dst
}
