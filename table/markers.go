package table

import (
	"math"
	"slices"
	"strconv"

	"github.com/noether/noether/table/internal/cell"
)

// commonMarkers are what loggers write for a gap, in ascending order: runs of
// nines, the ends of integer types, and a few conventions of their own.
var commonMarkers = []float64{
	math.MinInt32, -math.MaxInt32, -9999999, -999999, -99999.99, -99999.9, -99999, -32768, -32767, -9999.99, -9999.9, -9999, -8888, -7999, -6999,
	-3276.8, -999.999, -999.99, -999.9, -999.25, -999, -888, -327.68, -200, -127, -99.99, -99.9, -99,
	999, 999.9, 999.99, 3276.7, 6553.5, 6999, 7999, 9999, 9999.9, 9999.99, 32767, 65535, 99999, 99999.9, 999999, 9999999, math.MaxInt32, math.MaxUint32,
}

// hugeMarkers are the fill values of netCDF and SCPI and the ends of float
// types. Files round them in many ways.
var hugeMarkers = []float64{1e20, 1e30, 1e35, 9.96921e36, 1e37, 9.9e37, 9.91e37, 1e38, math.MaxFloat32, math.MaxFloat64}

func isCommonMarker(x float64) bool {
	size := math.Abs(x)
	if size < 99 {
		return false
	}
	if size > 1e19 {
		return slices.ContainsFunc(hugeMarkers, func(marker float64) bool { return math.Abs(size/marker-1) < 1e-5 })
	}
	_, found := slices.BinarySearch(commonMarkers, x)
	return found
}

// clearlyOutside tells whether x cannot be one of the readings from low to high.
func clearlyOutside(x, low, high float64) bool {
	distance := max(low-x, x-high)
	if x < 0 && low >= 0 {
		return true
	}
	return distance > math.Abs(x)/3 && distance > high-low
}

// findMarkers decides which of the sensors' suspect numbers are gaps: those
// clearly outside a sensor's readings, and, once a file is known to use a
// marker, that marker wherever it is well outside them.
func (p *part) findMarkers(sensors []*column) {
	low, high := math.Inf(1), math.Inf(-1)
	for _, c := range sensors {
		low, high = min(low, c.tally.min), max(high, c.tally.max)
	}
	var used []float64
	for _, c := range sensors {
		for _, s := range c.tally.suspects {
			if t := &c.tally; t.min <= t.max && clearlyOutside(s.value, t.min, t.max) ||
				t.min > t.max && (clearlyOutside(s.value, low, high) || s.value <= -999) {
				used = append(used, s.value)
			}
		}
	}
	slices.Sort(used)
	used = slices.Compact(used)
	cells, columns := make([]int, len(used)), make([][]*column, len(used))
	for _, c := range sensors {
		t := &c.tally
		low, high := t.min, t.max
		for _, s := range t.suspects {
			k, known := slices.BinarySearch(used, s.value)
			if known && !p.missing.noMarkers && max(low-s.value, s.value-high) > math.Abs(s.value)/5 {
				c.markers = append(c.markers, s.value)
				t.kinds[cell.Numeric] -= s.count
				t.kinds[cell.Gap] += s.count
				cells[k], columns[k] = cells[k]+s.count, append(columns[k], c)
			} else {
				t.min, t.max, t.sum = min(t.min, s.value), max(t.max, s.value), t.sum+s.value*float64(s.count)
			}
		}
		t.suspects = nil
	}
	for k, marker := range used {
		if cells[k] > 0 {
			p.notef("%s is read as a gap in %s of %s (--missing none keeps it)",
				strconv.FormatFloat(marker, 'g', 10, 64), count(cells[k], "cell"), listNames(columns[k]))
		}
	}
}
