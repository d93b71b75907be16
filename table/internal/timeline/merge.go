package timeline

import (
	"cmp"
	"math"
	"slices"
)

// A Layout puts the samples of several streams on common rows.
type Layout struct {
	Times []int64 // of the rows, ascending
	Rows  [][]int // for each stream, the row of each sample
}

// Merge lines up streams whose times ascend. The fastest gives the rows. A
// sample of another goes to the nearest row within half a step, and gets a row
// of its own if there is none, so that no sample is lost. The layout is empty if
// it would have more rows than most.
func Merge(streams [][]int64, most int) Layout {
	steps, order := make([]int64, len(streams)), make([]int, len(streams))
	for k, times := range streams {
		steps[k], order[k] = cmp.Or(Measure(times).Step, math.MaxInt64), k
	}
	fastest := slices.Min(steps)
	reach := fastest / 2
	if fastest == math.MaxInt64 {
		reach = 0
	}
	// Streams of much the same rate go by their start, which makes appending cheap.
	rank := func(k int) int64 { return steps[k] / (fastest/4 + 1) / 5 }
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(streams[a][0], streams[b][0]))
	})
	layout := Layout{Rows: make([][]int, len(streams))}
	var rows []row
	for _, k := range order {
		if rows, layout.Rows[k] = absorb(rows, streams[k], reach); len(rows) > most {
			return Layout{}
		}
	}
	places := make([]int, len(rows))
	layout.Times = make([]int64, len(rows))
	for place, r := range rows {
		places[r.id], layout.Times[place] = place, r.time
	}
	for _, ids := range layout.Rows {
		for i, id := range ids {
			ids[i] = places[id]
		}
	}
	return layout
}

type row struct {
	time int64
	id   int
}

func distance(a, b int64) uint64 { return uint64(max(a, b)) - uint64(min(a, b)) }

// absorb gives each sample the id of a row that no other sample of the stream has.
func absorb(rows []row, times []int64, reach int64) ([]row, []int) {
	ids := make([]int, len(times))
	var added []row
	free := 0
	for i, t := range times {
		if free < len(rows) && rows[free].time < t {
			skip, _ := slices.BinarySearchFunc(rows[free:], t, func(r row, t int64) int { return cmp.Compare(r.time, t) })
			if free += skip; free == len(rows) || distance(rows[free-1].time, t) <= distance(rows[free].time, t) {
				free--
			}
		}
		if free < len(rows) && distance(rows[free].time, t) <= uint64(reach) &&
			(i+1 == len(times) || distance(rows[free].time, t) <= distance(rows[free].time, times[i+1])) {
			ids[i] = rows[free].id
			free++
		} else {
			ids[i] = len(rows) + len(added)
			added = append(added, row{t, ids[i]})
		}
	}
	// Merging from the back touches only the rows after the first new one.
	old := len(rows) - 1
	rows = append(rows, added...)
	for at := len(rows) - 1; len(added) > 0; at-- {
		if last := added[len(added)-1]; old >= 0 && rows[old].time > last.time {
			rows[at] = rows[old]
			old--
		} else {
			rows[at], added = last, added[:len(added)-1]
		}
	}
	return rows, ids
}

// Grid puts each sample on the nearest point of a regular grid that covers all
// streams. The grid is on multiples of step, unless the samples keep to other
// points. It returns only the number of rows if that is more than most.
func Grid(streams [][]int64, step int64, most int) (Layout, float64) {
	first, last := int64(math.MaxInt64), int64(math.MinInt64)
	for _, times := range streams {
		first, last = min(first, times[0]), max(last, times[len(times)-1])
	}
	size := float64(distance(first, last)) / float64(step)
	if size > float64(most) || last-first < 0 {
		return Layout{}, size
	}
	samples, round, inStep := 0, 0, 0
	for _, times := range streams {
		for _, t := range times {
			if samples++; t%step == 0 {
				round++
			}
			if (t-first)%step == 0 {
				inStep++
			}
		}
	}
	origin := first
	if inStep <= round || 2*inStep <= min(samples, int(size)+2) {
		if origin -= (first%step + step) % step; first-origin > step/2 {
			origin += step
		}
	}
	nearest := func(t int64) int { return int(max(t-origin+(step-1)/2, 0) / step) }
	layout := Layout{Times: make([]int64, nearest(last)+1), Rows: make([][]int, len(streams))}
	for i := range layout.Times {
		layout.Times[i] = origin + int64(i)*step
	}
	for k, times := range streams {
		layout.Rows[k] = make([]int, len(times))
		for i, t := range times {
			layout.Rows[k][i] = nearest(t)
		}
	}
	return layout, size
}
