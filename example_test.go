package noether_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/noether/noether"
	"github.com/noether/noether/series"
)

// circuit simulates volts, amps and watts, read with the given noise.
func circuit(rows int, noise float64) *series.Matrix {
	random := rand.New(rand.NewPCG(1, 2))
	var values []float64
	for t := range rows {
		volts, amps := 230+10*math.Sin(float64(t)/20), 5+2*math.Sin(float64(t)/7)
		for _, x := range []float64{volts, amps, volts * amps} {
			values = append(values, x*(1+noise*random.NormFloat64()))
		}
	}
	matrix, err := series.NewMatrix([]string{"volts", "amps", "watts"}, values)
	if err != nil {
		log.Fatal(err)
	}
	return matrix
}

func Example() {
	readings := circuit(600, 0)
	truth := readings.Row(320)[2]
	for t := 300; t < 340; t++ {
		readings.Row(t)[2] = math.NaN() // the power meter drops out
	}

	ctx := context.Background()
	model, err := noether.Learn(ctx, readings, noether.Config{})
	if err != nil {
		log.Fatal(err)
	}
	whole, err := model.FillAll(ctx, readings, noether.FillConfig{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f kW, truly %.2f kW\n", whole.Values[320*3+2]/1000, truth/1000)
	// Output: 1.58 kW, truly 1.58 kW
}

func ExampleModel_Denoise() {
	ctx, readings := context.Background(), circuit(1000, 0.005)
	model, err := noether.Learn(ctx, readings, noether.Config{})
	if err != nil {
		log.Fatal(err)
	}
	var clean []float64
	summary, err := model.Denoise(ctx, readings, noether.DenoiseConfig{}, func(rows noether.Rows) error {
		clean = append(clean, rows.Values...)
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d values; the noise on volts is about %.0f V\n", len(clean), summary.Sensors[0].Noise)
	// Output: 3000 values; the noise on volts is about 1 V
}

func ExampleEvaluate() {
	evaluation, err := noether.Evaluate(context.Background(), circuit(1000, 0.001), noether.Config{})
	if err != nil {
		log.Fatal(err)
	}
	watts := evaluation.Sensors[2].LongGaps
	fmt.Println("ten times better than interpolation:", watts.Error < watts.Baseline/10)
	// Output: ten times better than interpolation: true
}
