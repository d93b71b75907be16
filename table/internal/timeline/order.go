package timeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/noether/noether/table/internal/stamp"
)

// Findings tell what [Arrange] did.
type Findings struct {
	Reversed   bool // newest first
	Sorted     int  // rows that were out of order
	Restarts   int  // places where the clock starts again, which were left so
	Duplicates int
	Folds      int // hours that summer time repeats
	Untimed    int // rows without a time
}

// A Clock tells what times mean.
type Clock struct {
	Wall  bool           // they are dates on a local clock
	Zone  *time.Location // of that clock, if known
	Daily bool           // they are times of day
}

const (
	hour = int64(time.Hour)
	day  = 24 * hour
)

// Arrange puts one device's rows and their times in order, oldest first, and
// turns the times into ones that run evenly. At least one must not be [stamp.None].
func Arrange(rows []int, times []int64, clock Clock, found *Findings) {
	rises, falls, last := 0, 0, int64(stamp.None)
	for _, t := range times {
		if t == stamp.None {
			continue
		}
		if last != stamp.None && t > last {
			rises++
		} else if t < last {
			falls++
		}
		last = t
	}
	if falls > rises && (!clock.Daily || falls > 1) {
		slices.Reverse(rows)
		slices.Reverse(times)
		found.Reversed = true
	}
	found.Untimed += fillUntimed(times)
	switch {
	case clock.Daily:
		unwrapDays(times)
	case clock.Wall && clock.Zone != nil:
		found.Folds += localise(times, clock.Zone)
	case clock.Wall:
		found.Folds += unfold(times)
	}
	sortUnlessRestarted(rows, times, found)
	for i := 1; i < len(times); i++ {
		if times[i] == times[i-1] {
			found.Duplicates++
		}
	}
}

// fillUntimed spreads rows without a time evenly between their neighbours.
func fillUntimed(times []int64) int {
	if !slices.Contains(times, stamp.None) {
		return 0
	}
	known := slices.DeleteFunc(slices.Clone(times), func(t int64) bool { return t == stamp.None })
	step := Measure(known).Step
	for start := 0; start < len(times); start++ {
		end := start
		for end < len(times) && times[end] == stamp.None {
			end++
		}
		for i := start; i < end; i++ {
			switch {
			case len(known) == 0:
				times[i] = 0
			case start == 0:
				times[i] = times[end] - int64(end-i)*step
			case end == len(times) || times[end] < times[start-1]:
				times[i] = times[i-1] + step
			default:
				times[i] = times[i-1] + (times[end]-times[start-1])/int64(end-start+1)
			}
		}
		start = end
	}
	return len(times) - len(known)
}

func unwrapDays(times []int64) {
	shift := int64(0)
	for i := 1; i < len(times); i++ {
		if times[i]+shift < times[i-1]-day/2 {
			shift += day
		}
		times[i] += shift
	}
}

// localise turns wall-clock times into Unix times. A time that occurs twice is
// the earlier one unless the log has passed that already.
func localise(times []int64, zone *time.Location) (folds int) {
	offsetAt := func(t int64) int64 {
		_, seconds := time.Unix(0, t).In(zone).Zone()
		return int64(seconds) * int64(time.Second)
	}
	folded := false
	for i, wall := range times {
		before, after := offsetAt(wall-day), offsetAt(wall+day)
		early, late := wall-before, wall-after
		times[i] = early
		twice := before != after && offsetAt(early) == before && offsetAt(late) == after
		if twice && i > 0 && early <= times[i-1] && late > times[i-1] {
			if times[i] = late; !folded {
				folds++
			}
			folded = true
		} else if folded = false; offsetAt(early) != before && offsetAt(late) == after {
			times[i] = late
		}
	}
	return folds
}

// unfold does without the zone: it takes a step back of one hour in the night
// of a weekend in autumn or spring for the end of summer time, and an hour
// skipped on such a night in the other season for its start.
func unfold(times []int64) (folds int) {
	var step int64
	var changes []int
	for i := 1; i < len(times); i++ {
		wait := times[i] - times[i-1]
		if wait > 0 && wait < hour || !isChangeNight(times[i]) {
			continue
		}
		if step == 0 {
			step = Measure(times).Step
		}
		back := wait <= 0 && (wait < 0 || step == hour) && max(wait+hour-step, step-wait-hour) <= max(step/2, hour/60)
		if step > hour || !back && wait != hour+step {
			continue
		}
		if changes = append(changes, i); back {
			folds++
		}
	}
	if folds == 0 {
		return 0
	}
	shift := int64(0)
	for i := changes[0]; i < len(times); i++ {
		if len(changes) > 0 && changes[0] == i {
			if changes = changes[1:]; times[i]+shift <= times[i-1] {
				shift += hour
			} else {
				shift -= hour
			}
		}
		times[i] += shift
	}
	return folds
}

func isChangeNight(wall int64) bool {
	if sinceMidnight := wall % day; sinceMidnight > 4*hour {
		return false
	}
	t := time.Unix(0, wall).UTC()
	return t.Weekday() == time.Sunday && slices.Contains([]time.Month{time.March, time.April, time.September, time.October, time.November}, t.Month())
}

// sortUnlessRestarted sorts rows by time, except where long runs cover the same
// times: sorting would shuffle separate runs into each other.
func sortUnlessRestarted(rows []int, times []int64, found *Findings) {
	falls := 0
	for i := 1; i < len(times); i++ {
		if times[i] < times[i-1] {
			falls++
		}
	}
	if falls == 0 {
		return
	}
	sorted := sortTimes(times)
	// A block or a row that is merely out of place parts three pairs of neighbours at most.
	parted := 0
	for i := 1; i < len(sorted); i++ {
		if sorted[i].place != sorted[i-1].place+1 {
			parted++
		}
	}
	if 8*falls < len(times) && parted > 4*falls+2 && crowded(times, func(i int) int64 { return sorted[i].time }) > falls {
		found.Restarts += falls
		return
	}
	reorder(rows, times, sorted)
	found.Sorted += falls
}

type timed struct {
	time  int64
	place int
}

func sortTimes(times []int64) []timed {
	sorted := make([]timed, len(times))
	for i, t := range times {
		sorted[i] = timed{t, i}
	}
	slices.SortFunc(sorted, func(a, b timed) int { return cmp.Or(cmp.Compare(a.time, b.time), a.place-b.place) })
	return sorted
}

func reorder(rows []int, times []int64, sorted []timed) {
	before := slices.Clone(rows)
	for i, row := range sorted {
		rows[i], times[i] = before[row.place], row.time
	}
}

// Sort puts rows in the order of their times, whatever runs they make.
func Sort(rows []int, times []int64) {
	if !slices.IsSorted(times) {
		reorder(rows, times, sortTimes(times))
	}
}

// crowded counts the sorted times that follow each other more closely than the rows of a run do.
func crowded(times []int64, sorted func(int) int64) int {
	step, count := Measure(times).Step, 0
	for i := 1; i < len(times); i++ {
		if sorted(i)-sorted(i-1) <= step/2 {
			count++
		}
	}
	return count
}
