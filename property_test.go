package noether_test

import (
	"bytes"
	"flag"
	"math"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/simulate"
)

// forAll checks a property on a fixed series of cases, unless a seed was given.
func forAll(t *testing.T, cases int, property func(*rapid.T)) {
	if testing.Short() {
		cases = 1 + cases/8
	}
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(cases)} {
			was := flag.Lookup(name).Value.String()
			_ = flag.Set(name, value)
			defer func() { _ = flag.Set(name, was) }()
		}
	}
	rapid.Check(t, property)
}

func TestAnyTableIsFilledWithoutChangingAReading(t *testing.T) {
	cell := rapid.OneOf(rapid.Float64Range(-5, 5), rapid.Float64(), rapid.SampledFrom([]float64{0, 1, 360, math.NaN(), math.NaN(), math.Inf(1)}))
	forAll(t, 60, func(rt *rapid.T) {
		width, rows := rapid.IntRange(1, 4).Draw(rt, "width"), rapid.IntRange(1, 60).Draw(rt, "rows")
		log := simulate.Log{Names: []string{"a", "b", "c", "d"}[:width], Values: rapid.SliceOfN(cell, width*rows, width*rows).Draw(rt, "values")}
		log.Values[0] = 1
		if rapid.Bool().Draw(rt, "smooth") {
			log = log.Map(func(t, _ int, x float64) float64 { return float64(t) + math.Atan(x) })
		}
		before := slices.Clone(log.Values)
		model := learn(t, log, noether.Config{})
		got, facts := fillWith(t, model, log, noether.FillConfig{Intervals: true}), model.Describe().Sensors
		clean := denoise(t, model, log)
		if err := model.Write(&bytes.Buffer{}); err != nil {
			rt.Fatal(err)
		}
		for i, x := range before {
			switch {
			case math.Float64bits(x) != math.Float64bits(log.Values[i]):
				rt.Fatalf("cell %d of the input changed", i)
			case x-x == 0 && (got.Values[i] != x || clean.Values[i]-clean.Values[i] != 0):
				rt.Fatalf("reading %d is %v after filling and %v after denoising", i, got.Values[i], clean.Values[i])
			case facts[i%width].Learned && !(got.Low[i] <= got.Values[i] && got.Values[i] <= got.High[i] && !math.IsInf(got.Values[i], 0)):
				rt.Fatalf("cell %d is %v in [%v, %v]", i, got.Values[i], got.Low[i], got.High[i])
			}
		}
	})
}

func TestUnitsOffsetsAndColumnOrderChangeNothing(t *testing.T) {
	truth := simulate.Wide(300, 4, 1)
	holed := truth.Scatter(0.15, 1)
	want := selfFill(t, holed)
	forAll(t, 8, func(rt *rapid.T) {
		order := rapid.Permutation([]int{0, 1, 2, 3}).Draw(rt, "order")
		unit := math.Pow(10, rapid.Float64Range(-9, 9).Draw(rt, "unit"))
		offset := rapid.Float64Range(20, 1e4).Draw(rt, "offset")
		moved := holed.Map(func(t, j int, _ float64) float64 { return (holed.Row(t)[order[j]] + offset) * unit })
		moved.Names = nil
		for _, j := range order {
			moved.Names = append(moved.Names, holed.Names[j])
		}
		filled := selfFill(t, moved)
		back := want.Map(func(t, j int, _ float64) float64 { return filled.Row(t)[slices.Index(order, j)]/unit - offset })
		if d := distance(back, want); !(d < 1e-4) {
			rt.Fatalf("the fills moved by %v deviations", d)
		}
	})
}

func TestOneCoreAnswersAsSeveral(t *testing.T) {
	rows := 9000 // three windows
	if testing.Short() {
		rows = 600
	}
	holed := simulate.Wide(rows, 3, 2).Scatter(0.1, 2)
	run := func(cores int) ([]byte, []float64) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		var file bytes.Buffer
		model := learn(t, holed, noether.Config{})
		if err := model.Write(&file); err != nil {
			t.Fatal(err)
		}
		return file.Bytes(), fill(t, model, holed).Values
	}
	fileOne, one := run(1)
	fileMany, many := run(5)
	if !bytes.Equal(fileOne, fileMany) || !slices.Equal(one, many) {
		t.Error("the model or the fills depend on the number of cores")
	}
}
