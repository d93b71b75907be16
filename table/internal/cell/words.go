package cell

import (
	"bytes"
	"math"
	"slices"
	"strings"
)

// A Kind is what a cell holds.
type Kind uint8

// The kinds of cell.
const (
	Gap      Kind = iota // nothing, or a word for nothing
	Numeric              // a finite number
	Switch               // a word for on or off
	Compass              // a compass point
	Infinite             // an infinity
	Text                 // anything else
	Kinds                // the number of kinds
)

var gapWords = []string{
	"na", "n/a", "n.a.", "n.a", "nan", "-nan", "+nan", "nan(ind)", "-nan(ind)", "1.#qnan", "-1.#ind", "nat", "<na>", "null", "(null)", `\n`,
	"none", "nil", "missing", "undefined", "nd", "n.d.", "-", "--", "---", "----", "–", "—", "?", ".", "*", "***",
	"#n/a", "#na", "#nv", "#value!", "#div/0!", "#ref!", "#num!", "#null!", "#name?",
	// The states that plant historians export in place of a value.
	"bad", "bad input", "bad data", "bad value", "i/o timeout", "no data", "nodata", "no sample", "no result", "comm fail", "calc failed",
	"scan off", "intf shut", "pt created", "not connect", "out of serv", "over range", "under range", "invalid", "error", "err",
	"unavailable", "unknown",
}

var switchWords = [][2]string{
	{"false", "true"}, {"off", "on"}, {"no", "yes"}, {"closed", "open"}, {"stopped", "running"}, {"stop", "run"}, {"inactive", "active"},
}

var compassPoints = []string{"N", "NNE", "NE", "ENE", "E", "ESE", "SE", "SSE", "S", "SSW", "SW", "WSW", "W", "WNW", "NW", "NNW"}

type word struct {
	kind  Kind
	value float64
}

const longestWord = 12

var words = func() map[string]word {
	all := make(map[string]word, 128)
	for _, text := range gapWords {
		all[text] = word{Gap, math.NaN()}
	}
	for _, text := range []string{"inf", "infinity", "∞", "1.#inf"} {
		for _, sign := range []string{"", "+", "-"} {
			all[sign+text] = word{Infinite, math.NaN()}
		}
	}
	for _, pair := range switchWords {
		all[pair[0]], all[pair[1]] = word{Switch, 0}, word{Switch, 1}
	}
	for i, point := range compassPoints {
		all[strings.ToLower(point)] = word{Compass, 22.5 * float64(i)}
	}
	return all
}()

// ParseWord reads a cell that holds no number. The value is 0 or 1 for a
// switch, degrees for a compass point, and otherwise NaN.
func ParseWord(text []byte) (float64, Kind) {
	text = bytes.TrimSpace(text)
	if len(text) == 0 {
		return math.NaN(), Gap
	}
	if len(text) <= longestWord {
		var lower [longestWord]byte
		for i, c := range text {
			if c-'A' < 26 {
				c |= 0x20
			}
			lower[i] = c
		}
		if w, ok := words[string(lower[:len(text)])]; ok {
			return w.value, w.kind
		}
	}
	return math.NaN(), Text
}

// Parse reads any cell. The value is NaN unless it is a number, a switch or a
// compass point.
func Parse(text []byte, mark byte) (Number, Kind) {
	if n, ok := ParseNumber(text, mark); ok {
		return n, Numeric
	}
	if limit, ok := CutBound(text); ok {
		if n, ok := ParseNumber(limit, mark); ok {
			n.Traits |= Bound
			return n, Numeric
		}
	}
	value, kind := ParseWord(text)
	return Number{Value: value}, kind
}

// CutBound takes the sign off a reading beyond a limit, such as <0.1.
func CutBound(text []byte) (limit []byte, found bool) {
	text = bytes.TrimSpace(text)
	for _, sign := range [...]string{"<=", ">=", "<", ">", "≤", "≥"} {
		if len(text) > len(sign) && string(text[:len(sign)]) == sign {
			return text[len(sign):], true
		}
	}
	return text, false
}

// Vocabulary lists the words of a column of switches or compass points in the
// order of their values, spelled like the examples.
func Vocabulary(kind Kind, examples []string) []string {
	var all []string
	model := ""
	for _, example := range examples {
		example = strings.TrimSpace(example)
		if _, k := ParseWord([]byte(example)); k == kind && len(example) > len(model) {
			model = example
		}
	}
	if kind == Compass {
		for i := 0; i < len(compassPoints); i += 8 >> max(len(model), 1) {
			all = append(all, compassPoints[i])
		}
	}
	for _, pair := range switchWords {
		if kind == Switch && slices.Contains(pair[:], strings.ToLower(model)) {
			all = pair[:]
		}
	}
	for i, text := range all {
		switch model {
		case strings.ToUpper(model):
			all[i] = strings.ToUpper(text)
		case strings.ToLower(model):
			all[i] = strings.ToLower(text)
		default:
			all[i] = strings.ToUpper(text[:1]) + text[1:]
		}
	}
	return all
}
