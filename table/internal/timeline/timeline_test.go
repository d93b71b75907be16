package timeline

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/noether/noether/internal/property"
)

func drawStreams(t *rapid.T) [][]int64 {
	streams := rapid.SliceOfN(rapid.SliceOfN(rapid.Int64Range(-500, 500), 1, 40), 1, 4).Draw(t, "streams")
	for _, times := range streams {
		slices.Sort(times)
	}
	return streams
}

func TestMergeLosesNoSample(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		streams := drawStreams(t)
		layout := Merge(streams, 1000)
		for k, times := range streams {
			rows := slices.Sorted(slices.Values(layout.Rows[k]))
			if len(slices.Compact(rows)) != len(times) || !slices.IsSorted(layout.Times) {
				t.Fatalf("stream %d is laid out as %v", k, layout)
			}
			for i, row := range layout.Rows[k] {
				if step := Measure(times).Step; step > 0 && distance(layout.Times[row], times[i]) > uint64(step/2) {
					t.Fatalf("%d lands at %d", times[i], layout.Times[row])
				}
			}
		}
	})
}

func TestGridIsNearest(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		streams, step := drawStreams(t), rapid.Int64Range(1, 70).Draw(t, "step")
		layout, _ := Grid(streams, step, 2000)
		for k, times := range streams {
			for i, row := range layout.Rows[k] {
				if distance(layout.Times[row], times[i]) > uint64(step/2) {
					t.Fatalf("%d lands at %d", times[i], layout.Times[row])
				}
			}
		}
	})
}

func TestPaceSurvivesAbsentRows(t *testing.T) {
	var times []int64
	for i, now := 0, int64(0); i < 100; i++ {
		now += 60 * []int64{1, 2, 3}[i%3]
		times = append(times, now)
	}
	if pace := Measure(times); pace.Step != 60 || pace.Absent(0, 180) != 2 {
		t.Errorf("the pace is %+v", pace)
	}
}
