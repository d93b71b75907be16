package sniff

import (
	"slices"
	"strings"

	"github.com/noether/noether/table/internal/cell"
)

var unitWords = strings.Fields(`% - c f k degc degf deg rad pa hpa kpa mpa bar mbar barg bara psi psig atm mmhg inhg torr
	v mv kv a ma ka w kw mw gw wh kwh mwh va kva var kvar ohm hz khz rpm nm n kn j kj mj db dba dbm lux lx
	m mm cm km um ft in l ml m3 m2 gal gpm lpm cfm kg g mg t lb s ms us sec min h hr d ppm ppb ph ntu rh %rh mph kph kt knots
	celsius fahrenheit kelvin percent degrees volt volts amps watt watts meters metres seconds yr mo dy mn utc unit units count counts`)

// IsUnit tells whether text looks like a unit of measurement.
func IsUnit(text string) bool {
	text = strings.ToLower(strings.TrimSpace(text))
	if isBracketed(text) {
		return true
	}
	if above, _, found := strings.Cut(text, "/"); found {
		text = above
	}
	return slices.Contains(unitWords, text) || len(text) <= 6 && strings.ContainsAny(text, "°µμ²³Ω") ||
		strings.HasPrefix(text, "deg ") || strings.HasPrefix(text, "yy") || strings.HasPrefix(text, "dd.") || strings.HasPrefix(text, "hh:")
}

func isBracketed(text string) bool {
	return len(text) > 1 && (text[0] == '[' && text[len(text)-1] == ']' || text[0] == '(' && text[len(text)-1] == ')')
}

func isUnitWord(text string) bool { return classify(text) == word && len(text) > 1 && IsUnit(text) }

// unitShare is the share of a row's cells above readings that look like units.
func (b body) unitShare(cells []string) float64 {
	units, all := 0.0, 0.0
	for j, text := range cells[:min(len(cells), b.width)] {
		if text == "" || b.classes[j] == word || b.classes[j] == moment {
			continue
		}
		if all++; IsUnit(text) || len(text) <= 10 && strings.Contains(text, "/") || len(text) <= 3 && text[0]-'0' <= 9 && text[len(text)-1] >= 'a' {
			units++
		}
	}
	return units / max(all, 1)
}

func cleanUnits(cells []string) []string {
	units := make([]string, len(cells))
	for j, text := range cells {
		if units[j] = text; isBracketed(text) {
			units[j] = text[1 : len(text)-1]
		}
		if units[j] == "-" {
			units[j] = ""
		}
	}
	return units
}

// UnitInName finds the unit in a name such as "flow [l/s]" or "head (m)".
func UnitInName(name string) string {
	open := strings.LastIndexAny(name, "[(")
	if open <= 0 || !strings.HasSuffix(name, "]") && !strings.HasSuffix(name, ")") {
		return ""
	}
	if unit := strings.TrimSpace(name[open+1 : len(name)-1]); name[open] == '[' && strings.Trim(unit, "0123456789") != "" || IsUnit(unit) {
		return unit
	}
	return ""
}

// SplitSuffix parts "21.5 °C" into its number and what follows. The number is
// empty if text does not start with one.
func SplitSuffix(text string) (number, suffix string) {
	end := len(text) - len(strings.TrimLeft(text, "+-0123456789.,"))
	if _, ok := cell.ParseNumber([]byte(text[:end]), '.'); !ok {
		return "", text
	}
	return text[:end], text[end:]
}
