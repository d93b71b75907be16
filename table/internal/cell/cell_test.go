package cell

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/noether/noether/internal/property"
)

func agreesWithStrconv(t interface{ Fatalf(string, ...any) }, text string) bool {
	n, ok := ParseBare([]byte(text), '.')
	if want, err := strconv.ParseFloat(text, 64); ok && (err != nil || math.Float64bits(n.Value) != math.Float64bits(want)) {
		t.Fatalf("%q is read as %v, not %v", text, n.Value, want)
	}
	return ok
}

func TestNumbersAreExact(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		for _, text := range rapid.SliceOfN(rapid.StringMatching(`[-+]?[0-9]{1,22}(\.[0-9]{0,22})?([eE][-+]?[0-9]{1,2})?`), 20, 20).Draw(t, "texts") {
			if !agreesWithStrconv(t, text) {
				t.Fatalf("%q is refused", text)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"-1.5e3", "1,234.5", "1 234,5", "−2", "NaN", "18446744073709551617"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		agreesWithStrconv(t, text)
		if n, kind := Parse([]byte(text), ','); math.IsInf(n.Value, 0) || kind == Numeric && math.IsNaN(n.Value) {
			t.Fatalf("%q is read as %v", text, n.Value)
		}
	})
}

func TestSeparators(t *testing.T) {
	for text, want := range map[string]float64{"1,234": 1234, "1,234,567.5": 1234567.5, "12,34,567": 1234567, "1'234": 1234, "-1 234,5": -1234.5, "0,123": 0.123, "1,23": 1.23, "−3": -3} {
		if n, ok := ParseNumber([]byte(text), '.'); !ok || n.Value != want {
			t.Errorf("%s is read as %v", text, n.Value)
		}
	}
	for _, text := range strings.Split("1,2,3|1.2.3|1 2|-|.|1e|e5|0x10|1_000|10.03.2004|1e999", "|") {
		if n, ok := ParseNumber([]byte(text), '.'); ok {
			t.Errorf("%s is read as %v", text, n.Value)
		}
	}
}

func TestRoundingIsCloseAndOutwards(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		p := Precision{true, rapid.IntRange(0, 30).Draw(t, "decimals"), rapid.IntRange(0, 17).Draw(t, "digits")}
		x := rapid.Float64Range(-10, 10).Draw(t, "x") * math.Pow10(rapid.IntRange(-25, 12).Draw(t, "scale"))
		step := math.Pow10(-p.Decimals)
		if p.Digits > 0 && x != 0 {
			step = max(step, min(1, math.Pow10(Magnitude(x)-p.Digits)))
		}
		slack := 1e-15 * math.Abs(x)
		low, near, high := p.Round(x, Down), p.Round(x, Nearest), p.Round(x, Up)
		if low > x+slack || high < x-slack || math.Abs(near-x) > step/2*1.001+slack || high-low > step*1.001+2*slack {
			t.Fatalf("%v rounds to %v, %v and %v", x, low, near, high)
		}
		spelling := Spelling{Mark: ',', Pad: rapid.IntRange(0, 6).Draw(t, "pad"), Scientific: rapid.Bool().Draw(t, "scientific")}
		if back, _ := ParseBare(spelling.Append(nil, near), ','); back.Value != near || near == 0 && math.Signbit(near) {
			t.Fatalf("%v is spelled %s", near, spelling.Append(nil, near))
		}
	})
}
