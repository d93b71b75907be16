package report

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/property"
	"github.com/noether/noether/series"
)

// A generated log has a row a second, and a day's hole before row hole.
type generated struct {
	rows, width, hole int
	at                func(row, column int) float64
}

const start = 1_700_000_000 // seconds

func (g generated) Layout() series.Layout {
	return series.Layout{Sensors: make([]series.Sensor, g.width), Rows: g.rows, Step: time.Second}
}

func (g generated) Scan(_ context.Context, visit func(series.Block) error) error {
	const size, day = 1000, 86400
	for first := 0; first < g.rows; first += size {
		b := series.Block{Rows: min(size, g.rows-first)}
		b.Absent = make([]int, b.Rows)
		for row := first; row < first+b.Rows; row++ {
			for column := range g.width {
				b.Values = append(b.Values, g.at(row, column))
			}
			seconds := start + row
			if g.hole > 0 && row >= g.hole {
				seconds += day
			}
			if g.hole > 0 && row == g.hole {
				b.Absent[row-first] = day
			}
			b.Times = append(b.Times, int64(seconds)*1e9)
		}
		if err := visit(b); err != nil {
			return err
		}
	}
	return nil
}

// traces fills each gap with its row's number, give or take 1.
func (g generated) traces(t rapid.TB) *Traces {
	survey, err := NewSurvey(context.Background(), g)
	if err != nil {
		t.Fatal(err)
	}
	traces, err := NewTraces(context.Background(), survey, make([]noether.SensorFacts, g.width))
	if err != nil {
		t.Fatal(err)
	}
	done := 0
	err = g.Scan(context.Background(), func(b series.Block) error {
		rows := noether.Rows{Len: b.Rows, Values: b.Values, Filled: make([]bool, len(b.Values)), Low: slices.Clone(b.Values), High: slices.Clone(b.Values)}
		for cell, x := range b.Values {
			if row := float64(done + cell/g.width); math.IsNaN(x) {
				rows.Values[cell], rows.Low[cell], rows.High[cell], rows.Filled[cell] = row, row-1, row+1, true
			}
		}
		done += b.Rows
		return traces.Add(rows)
	})
	if err != nil {
		t.Fatal(err)
	}
	return traces
}

// unpack reads a column as the page's script does.
func (c traceColumn) unpack() []bucket {
	buckets, values := make([]bucket, len(c.Masks)), c.Values
	for i, mask := range c.Masks {
		for k := range buckets[i] {
			switch {
			case mask&(1<<k) != 0:
				buckets[i][k] = c.Centre + c.Scale*float64(math.Float32frombits(binary.LittleEndian.Uint32(values)))
				values = values[4:]
			case k%2 == 1:
				buckets[i][k] = buckets[i][k-1]
			default:
				buckets[i][k] = math.NaN()
			}
		}
	}
	return buckets
}

func TestShortLogsKeepEveryValue(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.SampledFrom([]float64{math.NaN(), 0, -3, 0.5, 1 << 20}), 1, 40).Draw(t, "values")
		traces := generated{rows: len(values), width: 1, at: func(row, _ int) float64 { return values[row] }}.traces(t)
		buckets := traces.columns[0].unpack()
		for row, x := range values {
			nan, r := math.NaN(), float64(row)
			want := bucket{x, x, nan, nan, nan, nan}
			if math.IsNaN(x) {
				want = bucket{nan, nan, r, r, r - 1, r + 1}
			}
			if slices.Compare(buckets[row][:], want[:]) != 0 {
				t.Fatalf("row %d is %v, want %v", row, buckets[row], want)
			}
		}
	})
}

func TestThinningKeepsSpikesWithinTheBudget(t *testing.T) {
	sizes := [][2]int{{1_000_000, 3}, {12_000, 200}}
	if testing.Short() {
		sizes = [][2]int{{4_000, 200}}
	}
	for _, size := range sizes {
		rows, width := size[0], size[1]
		// The high spike is the first row after the hole, so it would move by a day
		// if it shared a bucket with earlier rows.
		high, low := rows/3+1, rows-1
		traces := generated{rows, width, high, func(row, column int) float64 {
			switch {
			case row == high:
				return 50
			case row == low:
				return -50
			case (row+column)%3 == 0:
				return math.NaN()
			}
			return float64(row%7) / 7
		}}.traces(t)
		data := traces.Data()
		text, err := json.Marshal(data)
		if err != nil || traces.Stride < 2 || len(text) > traceBytes+200*width || len(text) < traceBytes/3 {
			t.Fatalf("%v: %d bytes at a stride of %d, error %v", size, len(text), traces.Stride, err)
		}
		for _, column := range data.Sensors {
			buckets := column.unpack()
			at := slices.IndexFunc(buckets, func(b bucket) bool { return b[1] == 50 })
			if at < 0 || data.X[at] != 1000*float64(start+high+86400) || !slices.Equal(data.Breaks, []int{at}) || buckets[len(data.X)-1][0] != -50 {
				t.Fatalf("%v: column %d lost or moved a spike", size, column.Column)
			}
		}
	}
}
