package format

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/noether/noether/table/internal/cell"
	"github.com/noether/noether/table/internal/delim"
)

func appendJSONString(dst, text []byte) []byte {
	if !slices.ContainsFunc(text, func(c byte) bool { return c < ' ' || c > '~' || c == '"' || c == '\\' }) {
		return append(append(append(dst, '"'), text...), '"')
	}
	quoted, _ := json.Marshal(string(text)) // a string always marshals
	return append(dst, quoted...)
}

func appendJSON(dst []byte, c Cell) []byte {
	switch c.Type {
	case Empty:
		return append(dst, "null"...)
	case Bool:
		return strconv.AppendBool(dst, c.Value != 0)
	case Number, Integer:
		// JSON has no +1, .5, 5. or 007.
		digits := bytes.TrimPrefix(c.Text, []byte("-"))
		if digits[0]-'0' > 9 || len(digits) > 1 && digits[0] == '0' && digits[1] != '.' ||
			digits[len(digits)-1] == '.' || bytes.ContainsAny(digits, "eE") {
			return cell.AppendShortest(dst, c.Value)
		}
		return append(dst, c.Text...)
	default:
		return appendJSONString(dst, c.Text)
	}
}

type jsonSink struct {
	batch
	keys [][]byte
}

func createJSONLines(w io.Writer, schema Schema) Sink {
	s := &jsonSink{batch: batch{w: w}}
	for _, name := range schema.Names {
		s.keys = append(s.keys, append(appendJSONString(nil, []byte(name)), ':'))
	}
	return s
}

func (s *jsonSink) Row(_ int, cells []Cell) error {
	s.text = append(s.text, '{')
	for j, c := range cells {
		if j > 0 {
			s.text = append(s.text, ',')
		}
		s.text = appendJSON(append(s.text, s.keys[c.Column]...), c)
	}
	s.text = append(s.text, "}\n"...)
	return s.flushIfFull()
}

// A jsonPatch copies the source's lines, and changes or adds members.
type jsonPatch struct {
	out     batch
	names   []string
	types   []Type // of the source's columns
	chunker delim.Chunker
	chunk   []byte
	rest    []byte // of the chunk
	record  int    // of the first line in rest
	line    jsonLine
	edits   []jsonEdit
}

type jsonEdit struct {
	start, end int
	key        string // of a new member
	cell       Cell
}

func patchJSONLines(w io.Writer, source *Source, schema Schema) Sink {
	names := slices.Concat(source.Names, schema.Names[len(source.Names):])
	return &jsonPatch{out: batch{w: w}, names: names, types: source.Types, chunker: jsonChunker(source.original)}
}

// skipTo copies lines up to record, and returns that line. It is nil at the end.
func (p *jsonPatch) skipTo(record int) (line []byte, err error) {
	for {
		if len(p.rest) == 0 {
			if p.chunk, err = p.chunker.Next(p.chunk); len(p.chunk) == 0 {
				return nil, err
			}
			p.rest = p.chunk
		}
		end := cmp.Or(bytes.IndexByte(p.rest, '\n')+1, len(p.rest))
		line, p.rest = p.rest[:end], p.rest[end:]
		if p.record++; p.record > record {
			return line, nil
		}
		p.out.text = append(p.out.text, line...)
		if err := p.out.flushIfFull(); err != nil {
			return nil, err
		}
	}
}

func (p *jsonPatch) Row(record int, cells []Cell) (err error) {
	defer guard(&err)
	if len(cells) == 0 {
		return nil
	}
	line, err := p.skipTo(record)
	if line == nil {
		return cmp.Or(err, errors.New("the file changed while it was read"))
	}
	p.line.parse(line)
	p.edits = p.edits[:0]
	for _, c := range cells {
		p.edits = append(p.edits, p.locate(c))
	}
	slices.SortStableFunc(p.edits, func(a, b jsonEdit) int { return a.start - b.start })
	text, copied := p.out.text, 0
	for _, e := range p.edits {
		text, copied = append(text, line[copied:e.start]...), e.end
		if e.start == e.end {
			if !bytes.HasSuffix(bytes.TrimRight(text, " \t"), []byte("{")) {
				text = append(text, ',')
			}
			text = append(appendJSONString(text, []byte(e.key)), ':')
		}
		text = appendJSON(text, e.cell)
	}
	p.out.text = append(text, line[copied:]...)
	return p.out.flushIfFull()
}

// locate finds a cell's member, or the end of the innermost object that it belongs in.
func (p *jsonPatch) locate(c Cell) jsonEdit {
	name, members := p.names[c.Column], p.line.members
	if c.Column < len(p.types) {
		if p.types[c.Column] == Text {
			c.Type = Text
		}
		for k := range members {
			if m := members[(c.Column+k)%len(members)]; string(m.name) == name {
				return jsonEdit{start: m.start, end: m.end, cell: c}
			}
		}
	}
	i := slices.IndexFunc(p.line.objects, func(object member) bool { return strings.HasPrefix(name, string(object.name)) })
	object := p.line.objects[i]
	return jsonEdit{object.end, object.end, name[len(object.name):], c}
}

func (p *jsonPatch) Close() error {
	if _, err := p.skipTo(math.MaxInt); err != nil {
		return err
	}
	return p.out.Close()
}
