package figure

import (
	"encoding/xml"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/noether/noether/internal/property"
)

func TestTicks(t *testing.T) {
	for _, c := range []struct {
		axis Axis
		span span
		want string
	}{
		{Axis{}, span{-1.06, 1.06}, "−1.0 −0.5 0.0 0.5 1.0"},
		{Axis{}, span{1009, 1031}, "1010 1015 1020 1025 1030"},
		{Axis{}, span{0, 3e9}, "0 5e+08 1e+09 1.5e+09 2e+09 2.5e+09 3e+09"},
		{Axis{Whole: true}, span{-1.5, 1.5}, "−1 0 1"},
	} {
		var texts []string
		for _, tick := range c.axis.ticks(c.span, 6) {
			texts = append(texts, tick.text)
		}
		if got := strings.Join(texts, " "); got != c.want {
			t.Errorf("%v: got %s, want %s", c.span, got, c.want)
		}
	}
}

// Whatever the numbers and names, a figure is well formed, and has only
// elements of its own and finite coordinates.
func TestAnyInputDraws(t *testing.T) {
	const name = `"><script>&`
	own := strings.Fields("svg style rect g text path image title circle")
	number := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1, math.NaN(), math.Inf(1), math.MaxFloat64, -math.MaxFloat64}))
	property.Check(t, 100, func(t *rapid.T) {
		x, y := rapid.SliceOfN(number, 3, 3).Draw(t, "x"), rapid.SliceOfN(number, 3, 3).Draw(t, "y")
		axis := Axis{Label: name}
		var file strings.Builder
		err := WriteRow(&file,
			Plot{Title: name, X: axis, Y: axis, Equal: rapid.Bool().Draw(t, "equal"), Marks: []Mark{
				Line{Name: name, X: x, Y: y}, Dots{X: x, Y: y}, Band{X: x, Low: y, High: x}, Arrows{X: x, Y: y, U: y, V: x, Reach: 1},
			}}.Draw(),
			Heat{X: axis, Label: name, Values: mat.NewDense(2, 3, slices.Concat(x, y)), Signed: rapid.Bool().Draw(t, "signed")}.Draw(),
			Space{Labels: [3]string{name}, Paths: []Path{{Points: [][]float64{x, y}}}}.Draw(),
			Ring{Nodes: []string{name, "b"}, Edges: []Edge{{0, 1, 1}}}.Draw())
		for decoder := xml.NewDecoder(strings.NewReader(file.String())); err == nil; {
			var token xml.Token
			token, err = decoder.Token()
			element, ok := token.(xml.StartElement)
			if ok && !slices.Contains(own, element.Name.Local) {
				t.Fatalf("there is a %s element", element.Name.Local)
			}
			for _, a := range element.Attr {
				if a.Name.Local != "href" && strings.Contains(a.Value, "NaN") {
					t.Fatalf("%s has %s=%q", element.Name.Local, a.Name.Local, a.Value)
				}
			}
		}
		if !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
	})
}
