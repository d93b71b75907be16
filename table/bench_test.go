package table_test

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/noether/noether/series"
	"github.com/noether/noether/table"
)

// simulatedLog writes hourly readings of five digits, a twentieth of them missing.
func simulatedLog(tb testing.TB, rows, sensors int) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "log.csv")
	file, err := os.Create(path)
	if err != nil {
		tb.Fatal(err)
	}
	defer file.Close()
	w, rng := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
	line := []byte("time")
	for j := range sensors {
		line = fmt.Appendf(line, ",s%d", j)
	}
	for i := 0; i <= rows; i++ {
		_, _ = w.Write(append(line, '\n')) // Flush reports faults
		line = time.Date(1990, 1, 1, i, 0, 0, 0, time.UTC).AppendFormat(line[:0], time.DateTime)
		for j := range sensors {
			if line = append(line, ','); rng.Float64() > 0.05 {
				line = strconv.AppendFloat(line, math.Pow10(j%4)*(2+5*rng.Float64()), 'g', 5, 64)
			}
		}
	}
	if err := w.Flush(); err != nil {
		tb.Fatal(err)
	}
	return path
}

// fillWithMeans is the least that a fill does: open, scan and rewrite.
func fillWithMeans(tb testing.TB, path string, w io.Writer, output string) {
	tb.Helper()
	log, err := table.Open(tb.Context(), []string{path}, table.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	defer log.Close()
	writer, err := log.NewWriter(tb.Context(), w, table.Output{Path: output})
	if err != nil {
		tb.Fatal(err)
	}
	sensors := log.Summaries()
	var values []float64
	err = log.Scan(tb.Context(), func(block series.Block) error {
		values = append(values[:0], block.Values...)
		for i, x := range values {
			if math.IsNaN(x) {
				values[i] = sensors[i%len(sensors)].Mean
			}
		}
		return writer.Write(values, nil)
	})
	if err == nil {
		err = writer.Close()
	}
	if err != nil {
		tb.Fatal(err)
	}
}

func BenchmarkOpenScanRewrite(b *testing.B) {
	for _, size := range [][2]int{{48, 7}, {23_000, 11}, {1_000_000, 11}, {50_000, 500}} {
		b.Run(fmt.Sprintf("%dx%d", size[0], size[1]), func(b *testing.B) {
			path := simulatedLog(b, size[0], size[1])
			b.ReportAllocs()
			for b.Loop() {
				fillWithMeans(b, path, io.Discard, "")
			}
		})
	}
}
