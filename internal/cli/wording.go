package cli

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// counted spells a number of things: "1 row", "2,500 rows".
func counted(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return grouped(n) + " " + thing + "s"
}

func grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}

// rounded spells x with so many significant digits, and no needless exponent.
func rounded(x float64, digits int) string {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits-1, 64), 64)
	if size := math.Abs(x); size != 0 && (size < 1e-5 || size >= 1e12) {
		return strconv.FormatFloat(x, 'g', -1, 64)
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// spelledDuration spells a duration in its largest fitting unit.
func spelledDuration(d time.Duration) string {
	for _, unit := range []struct {
		from, size time.Duration
		name       string
	}{{48 * time.Hour, 24 * time.Hour, "d"}, {time.Hour, time.Hour, "h"}, {time.Minute, time.Minute, "min"}, {time.Second, time.Second, "s"}} {
		if d >= unit.from {
			return rounded(float64(d)/float64(unit.size), 3) + " " + unit.name
		}
	}
	return rounded(float64(d)/float64(time.Millisecond), 3) + " ms"
}

// spelledRows spells a length in rows and, if the step is known, in time.
func spelledRows(rows int, step time.Duration) string {
	if step == 0 {
		return counted(rows, "row")
	}
	return fmt.Sprintf("%s (%s)", counted(rows, "row"), spelledDuration(time.Duration(rows)*step))
}

// someNames lists the first few names.
func someNames(names []string, most int) string {
	text := logPrintable(strings.Join(names[:min(most, len(names))], ", "))
	if len(names) > most {
		text += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return text
}
