// Package timeline reasons about the times of rows: their usual step, their
// order, the clock changes of summer time, and how several logs line up.
// Times are Unix nanoseconds.
package timeline

import (
	"math"
	"slices"

	"github.com/noether/noether/series"
)

// A Pace is the rhythm of a log.
type Pace struct {
	Step    int64 // the usual time between rows; zero if there is none
	Regular bool
	// Coarse tells that the clock ticks more slowly than rows come, so that
	// equal stamps are neighbours.
	Coarse bool
	limit  int64 // the longest time between neighbours
}

// Every is the pace of a regular grid.
func Every(step int64) Pace { return Pace{Step: step, Regular: true, limit: step + step/2} }

// Absent counts the rows that are lacking between two times, or is [series.Break].
func (p Pace) Absent(before, after int64) int {
	switch wait := after - before; {
	case after < before || wait < 0 || wait == 0 && !p.Coarse:
		return series.Break
	case wait <= p.limit || p.Step == 0:
		return 0
	default:
		return int(min(max(math.Round(float64(wait)/float64(p.Step))-1, 1), math.MaxInt32))
	}
}

const meterSamples = 1 << 15

// A Meter finds the pace from a bounded sample of the times between rows.
type Meter struct {
	waits  []int64
	stride int
	seen   int
}

// NewMeter prepares for about that many rows.
func NewMeter(rows int) *Meter {
	// An odd stride keeps clear of patterns that repeat every other row.
	return &Meter{stride: rows/meterSamples | 1}
}

// Add notes the times of two rows that follow each other.
func (m *Meter) Add(before, after int64) {
	if m.seen++; m.seen == m.stride {
		if m.seen = 0; after >= before && after-before >= 0 {
			m.waits = append(m.waits, after-before)
		}
	}
}

// Measure finds the pace of times.
func Measure(times []int64) Pace {
	meter := NewMeter(len(times))
	for i := 1; i < len(times); i++ {
		meter.Add(times[i-1], times[i])
	}
	return meter.Pace()
}

// Pace is the rhythm of what was added.
func (m *Meter) Pace() Pace {
	slices.Sort(m.waits)
	zeros, _ := slices.BinarySearch(m.waits, 1)
	waits := m.waits[zeros:]
	if len(waits) == 0 {
		return Pace{Coarse: true}
	}
	pace := paceOf(waits)
	if 5*zeros > len(m.waits) && zeros > 2 {
		pace.Coarse = true
		pace.Step = max(1, int64(float64(pace.Step)*float64(len(waits))/float64(len(m.waits))))
	}
	return pace
}

// paceOf takes positive waits in ascending order.
func paceOf(waits []int64) Pace {
	// Where most rows are absent, the step is a short wait rather than the median.
	for _, guess := range []int64{waits[len(waits)/5], waits[(len(waits)-1)/2]} {
		low, _ := slices.BinarySearch(waits, guess-guess/4)
		high, _ := slices.BinarySearch(waits, guess+min(guess/4+1, math.MaxInt64-guess))
		step, onBeat := waits[(low+max(high-1, low))/2], 0
		for _, wait := range waits {
			if beats := float64(wait) / float64(step); beats > 0.5 && math.Abs(beats-math.Round(beats)) <= 0.25 {
				onBeat++
			}
		}
		if 10*onBeat >= 8*len(waits) && 5*(high-low) >= len(waits) {
			return Every(step)
		}
	}
	usual, sum := waits[:len(waits)-len(waits)/50], 0.0
	for _, wait := range usual {
		sum += float64(wait)
	}
	step := int64(sum / float64(len(usual)))
	return Pace{Step: step, limit: max(3*step, 2*waits[len(waits)*9/10])}
}

// Leaps counts the places where a log with several rows a day jumps by weeks or
// goes back by days, as it does at midnight when day and month are mistaken.
func Leaps(times []int64) int {
	sorted := slices.Compact(slices.Sorted(slices.Values(times)))
	if Measure(sorted).Step >= day {
		return 0
	}
	leaps := 0
	for i := 1; i < len(sorted); i++ {
		if sorted[i]-sorted[i-1] > 26*day {
			leaps++
		}
	}
	return leaps
}
