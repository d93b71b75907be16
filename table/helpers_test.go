package table_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/noether/noether/series"
	"github.com/noether/noether/table"
)

var (
	background = context.Background()
	nan        = math.NaN()
)

// fataler is what testing.T and rapid.T share.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// save writes pairs of a name and a content into a new folder, and returns the paths.
func save(t *testing.T, files ...string) []string {
	t.Helper()
	folder := t.TempDir()
	var paths []string
	for pair := range slices.Chunk(files, 2) {
		path := filepath.Join(folder, pair[0])
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(pair[1]), 0o600))
		paths = append(paths, path)
	}
	return paths
}

func tryText(text string, opts table.Options) (*table.Log, error) {
	opts.Stdin = strings.NewReader(text)
	return table.Open(background, []string{"-"}, opts)
}

func openText(t *testing.T, text string, opts table.Options) *table.Log {
	t.Helper()
	log, err := tryText(text, opts)
	must(t, err)
	t.Cleanup(log.Close)
	return log
}

func openFiles(t *testing.T, opts table.Options, files ...string) *table.Log {
	t.Helper()
	log, err := table.Open(t.Context(), save(t, files...), opts)
	must(t, err)
	t.Cleanup(log.Close)
	return log
}

// scanAll joins a log's blocks.
func scanAll(t fataler, log *table.Log) series.Block {
	t.Helper()
	var all series.Block
	must(t, log.Scan(background, func(block series.Block) error {
		if block.Absent == nil {
			block.Absent = make([]int, block.Rows)
		}
		all = series.Block{
			Rows: all.Rows + block.Rows, Values: append(all.Values, block.Values...),
			Absent: append(all.Absent, block.Absent...), Times: append(all.Times, block.Times...),
		}
		return nil
	}))
	return all
}

// sketch spells a log as "a,b every 1m0s: 1 2; +3 4 _; | 5 6", where _ is a gap,
// +3 counts absent rows and | is a break.
func sketch(t fataler, log *table.Log) string {
	t.Helper()
	layout, all := log.Layout(), scanAll(t, log)
	text := strings.Join(layout.Names(), ",")
	if layout.Step != 0 {
		text += fmt.Sprint(" every ", layout.Step)
	}
	var rows []string
	for i, values := range slices.Collect(slices.Chunk(all.Values, len(layout.Sensors))) {
		row := strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), "NaN", "_")
		if all.Absent[i] == series.Break {
			row = "| " + row
		} else if all.Absent[i] > 0 {
			row = fmt.Sprintf("+%d %s", all.Absent[i], row)
		}
		rows = append(rows, row)
	}
	return text + ": " + strings.Join(rows, "; ")
}

// rewrite puts fill in each gap, and added in each row of the added columns, a row at a time.
func rewrite(t fataler, log *table.Log, out table.Output, fill float64, added ...float64) string {
	t.Helper()
	var text bytes.Buffer
	writer, err := log.NewWriter(background, &text, out)
	must(t, err)
	for row := range slices.Chunk(scanAll(t, log).Values, len(log.Layout().Sensors)) {
		for j, x := range row {
			if math.IsNaN(x) {
				row[j] = fill
			}
		}
		must(t, writer.Write(row, added))
	}
	must(t, writer.Close())
	return text.String()
}

func equal(t fataler, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("got\n%s\nwant\n%s", got, want)
	}
}

func contains(t *testing.T, got string, want ...string) {
	t.Helper()
	for _, part := range want {
		if !strings.Contains(got, part) {
			t.Errorf("%q lacks %q", got, part)
		}
	}
}

// A readCase is a text, and what is read from it.
type readCase struct {
	name, text string
	opts       table.Options
	want, note string
}

func checkReads(t *testing.T, cases []readCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			log := openText(t, c.text, c.opts)
			equal(t, sketch(t, log), c.want)
			contains(t, strings.Join(log.Notes(), "\n"), c.note)
			if c.opts.Every == 0 {
				equal(t, rewrite(t, log, table.Output{}, math.NaN()), c.text)
			}
		})
	}
}
