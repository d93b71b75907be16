package som_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/noether/noether/internal/benchmark"
	"github.com/noether/noether/internal/property"
	"github.com/noether/noether/som"
)

func draw(n int, shape func(u float64) float64) []float64 {
	rng := rand.New(rand.NewPCG(1, 2))
	values := make([]float64, n)
	for i := range values {
		values[i] = shape(2*rng.Float64() - 1)
	}
	return values
}

func uniform(u float64) float64 { return u }
func cube(u float64) float64    { return u * u * u }

func stream(m *som.Map, values []float64, batch int) *som.Population {
	for chunk := range slices.Chunk(values, batch) {
		m.Learn(chunk)
	}
	return m.Population()
}

func TestDenserDataGetsMoreAndSharperCurves(t *testing.T) {
	values := draw(60000, cube)
	adapting := som.NewMap(draw(4000, uniform), 12) // only eq. 4 and 5 can move this one
	adapting.Memory = 100
	for name, p := range map[string]*som.Population{
		"sample":        som.Learn(values, 40),
		"one at a time": stream(som.NewMap(values[:200], 40), values[:5000], 1),
		"even start":    stream(adapting, values, 16),
	} {
		var count, width [2]float64 // within 0.5 of the peak, and the equally long rest
		for i, w := range p.Preferred() {
			k := min(int(2*math.Abs(w)), 1)
			count[k]++
			width[k] += p.Widths()[i]
		}
		dense, sparse := width[0]/count[0], width[1]/count[1]
		if count[0] < 1.4*count[1] || dense > 0.85*sparse {
			t.Errorf("%s: units %v, mean widths %.3f and %.3f", name, count, dense, sparse)
		}
	}
}

func TestUnitAndOffsetDoNotMatter(t *testing.T) {
	learn := func(offset, unit float64) *som.Population {
		values := draw(5000, func(u float64) float64 { return offset + unit*cube(u) })
		return stream(som.NewMap(values[:500], 30), values, 100)
	}
	want := learn(0, 1)
	for _, c := range [][2]float64{{20, 10}, {1e6, 0.1}, {0, 1e-200}, {0, 1e200}} {
		got := learn(c[0], c[1])
		for i, w := range got.Preferred() {
			if math.Abs((w-c[0])/c[1]-want.Preferred()[i]) > 1e-4 || math.Abs(got.Widths()[i]/c[1]-want.Widths()[i]) > 1e-4 {
				t.Fatalf("offset and unit %v: unit %d differs", c, i)
			}
		}
	}
}

func TestDecodeInvertsEncode(t *testing.T) {
	p := som.Learn(draw(4000, cube), 100)
	activity := make([]float64, p.Len())
	for _, x := range draw(500, func(u float64) float64 { return 0.98 * u }) {
		p.Encode(activity, x)
		if got := p.Decode(activity); math.Abs(got-x) > 1e-3 {
			t.Fatalf("decoded %g as %g", x, got)
		}
	}
}

func TestAwkwardSensors(t *testing.T) {
	if got := som.Learn(draw(999, math.Round), 8).Preferred(); !slices.Equal(got, som.Tents{-1, 0, 1}) {
		t.Errorf("three levels: %v", got)
	}
	if got := som.Learn([]float64{7, 7, math.NaN()}, 8).Preferred(); len(got) != 2 || got[0] != 7 {
		t.Errorf("constant: %v", got)
	}
	wild := draw(500, uniform)
	wild[9], wild[10] = 1e9, math.Inf(-1)
	for _, p := range []*som.Population{som.Learn(wild, 8), stream(som.NewMap(wild, 8), wild, 50)} {
		if span := p.Preferred().Span(); span < 1.5 || span > 2 {
			t.Errorf("outlier: %v", p.Preferred())
		}
	}
	rain := som.Learn(draw(5000, func(u float64) float64 { return max(5*u-4, 0) }), 8).Preferred()
	if rain[0] > 0.03 || rain[1] < 0.08 || rain[7] < 0.85 {
		t.Errorf("mostly zero: %v", rain)
	}
}

func TestMapGrowsOutOfItsFirstRange(t *testing.T) {
	p := stream(som.NewMap([]float64{0}, 40), draw(5000, func(u float64) float64 { return 100 + u }), 50)
	if inside := slices.DeleteFunc(slices.Clone(p.Preferred()), func(w float64) bool { return w < 98 }); len(inside) < 3 {
		t.Errorf("preferred values %v", p.Preferred())
	}
}

func TestAnySampleGivesAValidPopulation(t *testing.T) {
	value := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1, 5e-324, math.NaN(), math.Inf(1)}))
	property.Check(t, 100, func(t *rapid.T) {
		values := rapid.SliceOfN(value, 0, 200).Draw(t, "values")
		units := rapid.IntRange(0, 20).Draw(t, "units")
		for _, p := range []*som.Population{som.Learn(values, units), stream(som.NewMap(values[:len(values)/4], units), values, 7)} {
			if _, err := som.New(p.Preferred(), p.Widths()); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestNewRefusesDamage(t *testing.T) {
	for _, c := range [][2][]float64{{{1}, {1}}, {{1, 1}, {1, 1}}, {{1, 2}, {1}}, {{1, 2}, {1, 0}}, {{1, math.NaN()}, {1, 1}}} {
		if _, err := som.New(c[0], c[1]); err == nil {
			t.Errorf("accepted %v", c)
		}
	}
}

func ExampleTents_Locate() {
	tents := som.Tents{10, 20, 40}
	fmt.Println(tents.Locate(25, som.Extrapolate))
	fmt.Println(tents.Locate(50, som.Extrapolate))
	fmt.Println(tents.Locate(50, som.Clamp))
	// Output:
	// 1 0.25
	// 1 1.5
	// 1 1
}

func ExampleLearn() {
	celsius := make([]float64, 1000)
	for i := range celsius {
		celsius[i] = 20 + 5*math.Sin(float64(i))
	}
	population := som.Learn(celsius, 16)
	activity := make([]float64, population.Len())
	population.Encode(activity, 21.3)
	fmt.Printf("%.1f\n", population.Decode(activity))
	// Output: 21.3
}

func BenchmarkLearn(b *testing.B) {
	values := draw(60000, cube)
	for b.Loop() {
		som.Learn(values, 12)
	}
}

func BenchmarkCalls(b *testing.B) {
	values := draw(1000, cube)
	p, online, activity := som.Learn(values, 100), som.NewMap(values, 100), make([]float64, 100)
	p.Encode(activity, 0.3)
	benchmark.Run(b, benchmark.Calls{
		"Map.Learn": func() error { online.Learn(values); return nil },
		"Respond":   func() error { p.Respond(0.3); return nil },
		"Encode":    func() error { p.Encode(activity, 0.3); return nil },
		"Decode":    func() error { p.Decode(activity); return nil },
	})
}
