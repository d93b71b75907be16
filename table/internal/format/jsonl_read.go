package format

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/noether/noether/table/internal/delim"
)

// A member is a value in a line of JSON. Objects within objects are taken
// apart, and their members named like "motor.speed".
type member struct {
	name       []byte
	start, end int // of the value
}

// A jsonLine takes apart text that is known to be valid JSON.
type jsonLine struct {
	text    []byte
	at      int
	members []member
	objects []member // named with their final dot; the line itself comes last
}

const deepestObject = 8

func (l *jsonLine) parse(text []byte) {
	l.text, l.at, l.members, l.objects = text, 0, l.members[:0], l.objects[:0]
	if l.skipSpace(); l.at < len(text) {
		l.object(nil, 0)
	}
}

func (l *jsonLine) skipSpace() {
	for l.at < len(l.text) && (l.text[l.at] <= ' ' || l.text[l.at] == ',' || l.text[l.at] == ':') {
		l.at++
	}
}

func (l *jsonLine) object(prefix []byte, depth int) {
	open := l.at
	l.at++
	for l.skipSpace(); l.text[l.at] != '}'; l.skipSpace() {
		start := l.at
		l.skipValue()
		name := jsonText(l.text[start:l.at])
		if prefix != nil {
			name = append(prefix[:len(prefix):len(prefix)], name...)
		}
		l.skipSpace()
		if start = l.at; l.text[start] == '{' && depth < deepestObject && len(name) < 256 {
			l.object(append(name[:len(name):len(name)], '.'), depth+1)
			continue
		}
		l.skipValue()
		l.members = append(l.members, member{name, start, l.at})
	}
	l.objects = append(l.objects, member{prefix, open, l.at})
	l.at++
}

func (l *jsonLine) skipValue() {
	text, i := l.text, l.at
	for depth := 0; i == l.at || depth > 0; i++ {
		switch text[i] {
		case '"':
			for i++; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		default:
			for depth == 0 && text[i+1] > ' ' && text[i+1] != ',' && text[i+1] != '}' {
				i++
			}
		}
	}
	l.at = i
}

// jsonText is the content of a JSON string.
func jsonText(quoted []byte) []byte {
	var text string
	if bytes.IndexByte(quoted, '\\') < 0 || json.Unmarshal(quoted, &text) != nil {
		return quoted[1 : len(quoted)-1]
	}
	return []byte(text)
}

// checkLine accepts an object, also with the NaN and Infinity that Python writes.
func checkLine(line []byte) error {
	if json.Valid(line) && bytes.TrimSpace(line)[0] == '{' || len(bytes.TrimSpace(line)) == 0 {
		return nil
	}
	for _, word := range [][2]string{{"NaN", "0.0"}, {"Infinity", "0.000000"}} {
		line = bytes.ReplaceAll(line, []byte(word[0]), []byte(word[1]))
	}
	var object map[string]json.RawMessage
	err := json.Unmarshal(line, &object)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("column %d: %w; JSON Lines has one whole object on each line", syntax.Offset, err)
	}
	if object == nil || err != nil {
		return errors.New("column 1: the line is not a JSON object")
	}
	return nil
}

func jsonChunker(text *io.SectionReader) delim.Chunker {
	return delim.Chunker{Text: text, End: text.Size(), Dialect: delim.CSV, Unquoted: true}
}

// A jsonTable gathers the columns, in the order in which they first appear.
type jsonTable struct {
	*Source
	chunker delim.Chunker
	out     batch
	columns map[string]int
	lines   int
	cells   [][]byte
	left    int64
}

func (s *Source) readJSONLines(ctx context.Context) error {
	s.Format, s.original = JSONLines, s.Text
	t := &jsonTable{Source: s, chunker: jsonChunker(s.Text), columns: map[string]int{}, left: unpackLimit(s.Text.Size())}
	jobs := make([]*jsonJob, delim.Workers(s.Text.Size()))
	for i := range jobs {
		jobs[i] = &jsonJob{jsonTable: t}
	}
	return s.setText(func(w io.Writer) error {
		t.out.w = w
		if err := delim.Run(ctx, jobs); errors.Is(err, delim.ErrLongRecord) {
			return fmt.Errorf("line %d: %w", t.lines+1, err)
		} else if err != nil {
			return err
		}
		if len(s.Names) == 0 {
			return errors.New("it has no values")
		}
		return t.out.Close()
	})
}

type jsonJob struct {
	*jsonTable
	text   []byte
	line   jsonLine
	pairs  [][2][]byte // names and values
	ends   []int       // of each line in pairs
	broken error       // in the line after those
}

func (j *jsonJob) Take() (found bool, err error) {
	j.text, err = j.chunker.Next(j.text)
	return len(j.text) > 0, err
}

func (j *jsonJob) Work() error {
	j.pairs, j.ends = j.pairs[:0], j.ends[:0]
	for line := range bytes.Lines(j.text) {
		if j.broken = checkLine(line); j.broken != nil {
			break
		}
		j.line.parse(line)
		for _, m := range j.line.members {
			j.pairs = append(j.pairs, [2][]byte{m.name, line[m.start:m.end]})
		}
		j.ends = append(j.ends, len(j.pairs))
	}
	return nil
}

func (j *jsonJob) Commit() error {
	start := 0
	for _, end := range j.ends {
		if err := j.addRow(j.pairs[start:end]); err != nil {
			return err
		}
		start = end
	}
	if j.broken != nil {
		return fmt.Errorf("line %d, %w", j.lines+1, j.broken)
	}
	return nil
}

func (t *jsonTable) addRow(pairs [][2][]byte) error {
	t.lines++
	clear(t.cells)
	for j, pair := range pairs {
		if j >= len(t.Names) || t.Names[j] != string(pair[0]) {
			var known bool
			if j, known = t.columns[string(pair[0])]; !known {
				j = len(t.Names)
				t.Names, t.Types, t.cells = append(t.Names, string(pair[0])), append(t.Types, Empty), append(t.cells, nil)
				t.columns[t.Names[j]] = j
			}
		}
		kind, value := Number, pair[1]
		switch value[0] {
		case 'n':
			kind, value = Empty, nil
		case '"':
			kind, value = Text, jsonText(value)
		case '[', '{':
			kind = Text
		case 't', 'f':
			kind = Bool
		}
		if t.cells[j] = value; t.Types[j] == Empty || kind == Number {
			t.Types[j] = kind
		}
	}
	if t.left -= int64(len(t.cells)); t.left < 0 || len(t.Names) > delim.MaxColumns {
		return fmt.Errorf("line %d: the objects have too many different names (%d) to make a table", t.lines, len(t.Names))
	}
	for j := 0; j < len(t.cells) && len(pairs) > 0; j++ {
		if j > 0 {
			t.out.text = append(t.out.text, ',')
		}
		t.out.text = delim.CSV.AppendCell(t.out.text, t.cells[j])
	}
	t.out.text = append(t.out.text, '\n')
	return t.out.flushIfFull()
}
