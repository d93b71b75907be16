package report_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/noether/noether/internal/cli"
)

const hostileName = "</script><img src=x onerror=alert(1)>"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run calls the noether command.
func run(t testing.TB, args ...string) {
	t.Helper()
	defer func(own []string) { os.Args = own }(os.Args)
	os.Args = append([]string{"noether"}, args...)
	if status := cli.Main(); status != 0 {
		t.Fatalf("%v: exit status %d", args, status)
	}
}

// writePlant writes a row a minute from sensors that follow one load. Sensor 1
// has a gap in rows 200 to 239. If faulty, sensor 2 reads high in rows 600 to 699.
func writePlant(t testing.TB, names []string, rows int, faulty bool) string {
	t.Helper()
	var text strings.Builder
	text.WriteString("time," + strings.Join(names, ",") + "\n")
	random := rand.New(rand.NewPCG(1, uint64(rows)))
	for i := range rows {
		text.WriteString(time.Date(2024, 3, 1, 0, i, 0, 0, time.UTC).Format(time.DateTime))
		load := math.Sin(float64(i)/17) + 0.5*math.Sin(float64(i)/7.3)
		for j := range names {
			value := float64(10+j) + load + 0.1*float64(j%3)*load*load + 0.02*random.NormFloat64()
			if faulty && j == 2 && i >= 600 && i < 700 {
				value++
			}
			if text.WriteByte(','); j != 1 || i < 200 || i >= 240 {
				fmt.Fprintf(&text, "%.3f", value)
			}
		}
		text.WriteByte('\n')
	}
	path := filepath.Join(t.TempDir(), "plant.csv")
	must(t, os.WriteFile(path, []byte(text.String()), 0o600))
	return path
}

func numbered(n int) (names []string) {
	for j := range n {
		names = append(names, fmt.Sprint("sensor", j))
	}
	return names
}

func BenchmarkReport(b *testing.B) {
	for _, size := range [][2]int{{10_000, 10}, {1_000_000, 10}, {20_000, 200}} {
		b.Run(fmt.Sprintf("%dx%d", size[0], size[1]), func(b *testing.B) {
			log, page := writePlant(b, numbered(size[1]), size[0], true), filepath.Join(b.TempDir(), "page.html")
			for b.Loop() {
				run(b, "report", log, "-o", page)
			}
			file, err := os.Stat(page)
			must(b, err)
			b.ReportMetric(float64(file.Size())/1e6, "MB")
		})
	}
}
