package live

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

var fuzzSeeds = []string{
	`{"time":"2020-01-01T00:00:00","device":"a","s0":1.5,"s1":null,"s2":"7 bar","s3":true}`,
	`{"time":1577836800,"s0":-1e308,"s1":1e999,"x":{"y":[1,"\n"]},"\u00e9\ud800":NaN}`,
	`{"accept":"s0"}`, `{}`, `{"s0":01}`, `{"s0":1,}`, `a/b {"s0":0}`,
	"time;s0;accept;\"x\"\"\"\n2020-01-01;1,5;;a\n;;s0;\n",
}

// FuzzScanner holds the scanner against encoding/json.
func FuzzScanner(f *testing.F) {
	for _, seed := range fuzzSeeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		if !utf8.Valid(line) || bytes.Contains(line, []byte("NaN")) || bytes.Contains(line, []byte("Infinity")) {
			return
		}
		var s scanner
		var want map[string]json.RawMessage
		valid := json.Unmarshal(line, &want) == nil && want != nil
		if ok := s.object(line); ok != valid {
			t.Fatalf("the scanner says %v", ok)
		} else if !ok {
			return
		}
		got := map[string][]byte{}
		for i, name := range s.names {
			got[string(name)] = appendCell(nil, s.cells[i])
		}
		normal := func(text []byte) string {
			var value any
			decoder := json.NewDecoder(bytes.NewReader(text))
			if decoder.UseNumber(); decoder.Decode(&value) != nil {
				t.Fatalf("%s is not JSON", text)
			}
			text, _ = json.Marshal(value)
			return string(text)
		}
		for name, value := range want {
			if len(got) != len(want) || normal(got[name]) != normal(value) {
				t.Fatalf("%q: got %s, want %s", name, got[name], value)
			}
		}
	})
}

// FuzzPipe checks that any input gets well-formed answers, or an error.
func FuzzPipe(f *testing.F) {
	for _, seed := range fuzzSeeds {
		f.Add(seed)
	}
	model := testModel()
	f.Fuzz(func(t *testing.T, input string) {
		var lines, table bytes.Buffer
		summary, err := Pipe{Model: model, MaxDevices: 2, Format: JSONLines}.Run(t.Context(), strings.NewReader(input), &lines)
		if err != nil {
			return
		}
		answers := 0
		for _, n := range summary.Lines {
			answers += n
		}
		for line := range bytes.Lines(lines.Bytes()) {
			if !json.Valid(line) || !utf8.Valid(line) {
				t.Fatalf("%q is not JSON", line)
			}
		}
		_, _ = Pipe{Model: model, MaxDevices: 2, Format: CSV}.Run(t.Context(), strings.NewReader(input), &table)
		records, err := csv.NewReader(&table).ReadAll()
		if n := bytes.Count(lines.Bytes(), []byte{'\n'}); err != nil || n != answers || max(len(records)-1, 0) != answers {
			t.Fatalf("%d answers, %d lines, %d records: %v", answers, n, len(records), err)
		}
	})
}
