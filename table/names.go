package table

import (
	"slices"
	"strings"
	"unicode"
)

// What the names of columns suggest.
var (
	timeWords = strings.Fields(`time timestamp datetime date epoch unixtime unix ts t elapsed millis zeit datum zeitstempel fecha tiempo temps tijd yyyymmdd`)
	// timeQualifiers may stand beside a time word without making it a measured duration.
	timeQualifiers = strings.Fields(`stamp utc gmt local unix epoch sample log logged device server event boot of since start
		ns us µs ms s sec secs seconds min minutes h hours d days excel`)
	calendarFields = [][]string{
		{"year", "yr", "yy", "yyyy", "jahr"}, {"month", "mo", "mon", "mm", "monat"}, {"day", "dy", "dd", "dom", "tag"},
		{"hour", "hr", "hh", "stunde"}, {"minute", "min", "mm", "mn"}, {"second", "sec", "ss"},
	}
	// calendarLimits holds the range of each field that is no sensor even alone.
	calendarLimits = map[string][2]float64{
		"year": {1900, 2200}, "month": {1, 12}, "day": {0, 366}, "hour": {0, 24}, "minute": {0, 59}, "second": {0, 60},
		"week": {0, 53}, "weekday": {0, 7}, "dayofweek": {0, 7}, "dow": {0, 7}, "dayofyear": {0, 366}, "doy": {0, 366},
		"dayofmonth": {1, 31}, "hourofday": {0, 24}, "weekofyear": {0, 53}, "quarter": {1, 4},
	}
	idWords     = strings.Fields(`id index idx row rownum record recno seq sequence nr no serial uuid unnamed`)
	remarkWords = strings.Fields(`comment comments note notes remark remarks annotation annotations description`)
	deviceWords = strings.Fields(`device station site node unit machine asset turbine meter location room logger mote moteid host plant well engine`)
	tagWords    = strings.Fields(`tag tagname sensor variable parameter metric channel signal point field entity topic item key measurement name`)
	unitWords   = strings.Fields(`unit units uom engunits`)
	valueWords  = strings.Fields(`value val reading result measurement state wert`)
)

// nameWords splits a name such as "DeviceID" or "time_utc (s)" into lower-case words.
func nameWords(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, c := range name {
		if unicode.IsUpper(c) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		previous = c
		spaced.WriteRune(unicode.ToLower(c))
	}
	return strings.FieldsFunc(spaced.String(), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}

// isNamed tells whether a name has one of the words, and otherwise only qualifiers.
func isNamed(name string, words []string, qualifiers ...string) bool {
	found := false
	for _, word := range nameWords(name) {
		if slices.Contains(words, word) {
			found = true
		} else if !slices.Contains(qualifiers, word) {
			return false
		}
	}
	return found
}

func isTimeName(name string) bool {
	return isNamed(name, timeWords, timeQualifiers...) || isNamed(name, []string{"seconds", "secs"})
}

// isTemperatureName tells a name that a temperature has as often as a time.
func isTemperatureName(name string) bool {
	words := nameWords(name)
	return len(words) > 0 && (words[0] == "t" || words[0] == "ts")
}

func isIDName(name string) bool {
	words := nameWords(name)
	if name == "#" || len(words) > 1 && words[len(words)-1] == "id" {
		return true
	}
	return isNamed(name, idWords, "number", "num", "0", "level", "sample")
}

func isKeyName(name string, words []string) bool {
	return isNamed(name, words, "id", "name", "no", "nr", "number", "code")
}

// matches tells whether a name fits a pattern in which * stands for any text.
func matches(pattern, name string) bool {
	first, rest, wild := strings.Cut(pattern, "*")
	name, ok := strings.CutPrefix(name, first)
	if !wild || !ok {
		return ok && name == ""
	}
	pieces := strings.Split(rest, "*")
	for _, piece := range pieces[:len(pieces)-1] {
		if _, name, ok = strings.Cut(name, piece); !ok {
			return false
		}
	}
	return strings.HasSuffix(name, pieces[len(pieces)-1])
}

// underHeadings puts a row of headings, each of which holds until the next,
// before names that repeat, if that tells them all apart.
func underHeadings(names, headings []string) []string {
	repeat := func(names []string) bool {
		named := slices.DeleteFunc(slices.Sorted(slices.Values(names)), func(name string) bool { return name == "" })
		return len(named) > len(slices.Compact(named))
	}
	if !repeat(names) {
		return names
	}
	joined, heading := slices.Clone(names), ""
	for j, name := range names {
		if j < len(headings) && headings[j] != "" {
			heading = headings[j]
		}
		if heading != "" && name != "" {
			joined[j] = heading + "." + name
		}
	}
	if repeat(joined) {
		return names
	}
	return joined
}
