package table_test

import (
	"io"
	"testing"

	"github.com/noether/noether/internal/benchmark"
	"github.com/noether/noether/table"
)

// BenchmarkCalls times the other calls and output formats on 20,000 rows of 11 sensors.
func BenchmarkCalls(b *testing.B) {
	path := simulatedLog(b, 20_000, 11)
	log, err := table.Open(b.Context(), []string{path}, table.Options{})
	if err != nil {
		b.Fatal(err)
	}
	defer log.Close()
	number, stamp := []byte("412.75"), []byte("2024-05-31T18:00:00")
	field := table.Field{Name: "x", Numbers: make([]float64, 20_000)}
	calls := benchmark.Calls{
		"ParseCell":  func() error { table.ParseCell(number); return nil },
		"ParseTime":  func() error { table.ParseTime(stamp); return nil },
		"Describe":   func() error { log.Describe(); return nil },
		"Label":      func() error { return benchmark.Err(log.Label(15_000)) },
		"ReadPlain":  func() error { return benchmark.Err(table.ReadPlain(b.Context(), path, table.Options{})) },
		"WritePlain": func() error { return table.WritePlain(io.Discard, "out.csv", field) },
	}
	for _, output := range []string{"out.parquet", "out.jsonl", "out.xlsx"} {
		calls[output] = func() error { fillWithMeans(b, path, io.Discard, output); return nil }
	}
	benchmark.Run(b, calls)
}
