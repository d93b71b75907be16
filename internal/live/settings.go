package live

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// ParseSpan reads a positive length of time such as 90s, 30min, 12h or 7d.
func ParseSpan(text string) (time.Duration, bool) {
	scale := int64(1)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		text, scale = days+"h", 24
	}
	span, err := time.ParseDuration(strings.NewReplacer("min", "m", "sec", "s", " ", "").Replace(text))
	return time.Duration(int64(span) * scale), err == nil && span > 0 && int64(span) <= math.MaxInt64/scale
}

// ParseRows turns a positive number of rows, or a time, into rows. Empty text is
// zero. The step between rows is zero if unknown. Errors start with the setting's name.
func ParseRows(setting, text string, step time.Duration) (int, error) {
	if rows, err := strconv.Atoi(text); text == "" || err == nil && rows > 0 {
		return rows, nil
	}
	span, ok := ParseSpan(text)
	switch {
	case !ok:
		return 0, fmt.Errorf("%s is a number of rows or a time such as 30min or 7d, not %q", setting, text)
	case step == 0:
		return 0, fmt.Errorf("%s %s needs a log with times; give a number of rows", setting, text)
	case span < step:
		return 0, fmt.Errorf("%s %s is shorter than the %s between rows", setting, text, step)
	}
	return int(min(span/step, math.MaxInt32)), nil
}

// shortestHalfLife is the fewest rows in which a tracker may be asked to adapt.
const shortestHalfLife = 10

// ParseHalfLife is [ParseRows] for a half-life.
func ParseHalfLife(setting, text string, step time.Duration) (int, error) {
	rows, err := ParseRows(setting, text, step)
	if rows > 0 && rows < shortestHalfLife {
		return 0, fmt.Errorf("%s %s is too short: a half-life must span %d rows or more", setting, text, shortestHalfLife)
	}
	return rows, err
}
