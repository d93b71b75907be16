package delim

import (
	"bytes"
	"encoding/csv"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/noether/noether/internal/property"
)

func readAll(text []byte, d Dialect) (rows [][]string) {
	var records Records
	for records.Reset(text, d); records.Scan(); {
		records.Split()
		var row []string
		for j := range records.Cells {
			row = append(row, string(records.Cell(j)))
		}
		rows = append(rows, row)
	}
	return rows
}

func TestReadsWhatEncodingCSVWrites(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		d := Dialect{Delimiter: rapid.SampledFrom([]byte(",;\t")).Draw(t, "delimiter"), LineEnd: "\n"}
		rows := rapid.SliceOfN(rapid.SliceOfN(rapid.StringOf(rapid.RuneFrom([]rune("a1,;\t\"\n é"))), 2, 9), 1, 9).Draw(t, "rows")
		var text bytes.Buffer
		writer := csv.NewWriter(&text)
		writer.Comma = rune(d.Delimiter)
		if err := writer.WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		if got := readAll(text.Bytes(), d); !reflect.DeepEqual(got, rows) {
			t.Fatalf("%q is read as %q", text.String(), got)
		}
	})
}

func TestChunksEndBetweenRecords(t *testing.T) {
	const record, count = "1,\"a\n\"\"\nb\",2\r\n", 40_000
	text := strings.NewReader(strings.Repeat(record, count))
	chunker, total := Chunker{Text: text, End: text.Size(), Dialect: Dialect{Delimiter: ',', LineEnd: "\r\n"}}, 0
	for chunker.Offset < chunker.End {
		chunk, err := chunker.Next(nil)
		if err != nil || len(chunk)%len(record) != 0 {
			t.Fatalf("a chunk of %d bytes, and %v", len(chunk), err)
		}
		total += len(readAll(chunk, chunker.Dialect))
	}
	if total != count {
		t.Errorf("%d records", total)
	}
}

func FuzzRecords(f *testing.F) {
	f.Add([]byte("a,\"b\n\"\"\",c\r\n \"d\" e\"\n"), byte(','))
	f.Add([]byte(" a \"b c\"\t\r\n\""), byte(Blanks))
	f.Fuzz(func(t *testing.T, text []byte, delimiter byte) {
		var records Records
		for records.Reset(text, Dialect{delimiter, "\n", 2}); records.Scan(); {
			records.Split()
			at := int32(records.Start)
			for _, span := range records.Cells {
				if span.Start < at || span.End < span.Start || int(span.End) > records.End {
					t.Fatalf("%q has the cells %v", records.Record(), records.Cells)
				}
				at = span.End
			}
		}
	})
}
