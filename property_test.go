package noether_test

import (
	"bytes"
	"math"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/property"
	"github.com/noether/noether/internal/simulate"
)

func TestAnyTableIsFilledWithoutChangingAReading(t *testing.T) {
	cell := rapid.OneOf(rapid.Float64Range(-5, 5), rapid.Float64(), rapid.SampledFrom([]float64{0, 1, 360, math.NaN(), math.NaN(), math.Inf(1)}))
	property.Check(t, 60, func(rt *rapid.T) {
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
