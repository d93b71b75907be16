package noether_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"time"

	"github.com/noether/noether"
	"github.com/noether/noether/series"
)

// pumpStation simulates a log in which everything follows the demand.
func pumpStation(seed uint64, rows int) *series.Matrix {
	random := rand.New(rand.NewPCG(seed, 0))
	var values []float64
	demand := 0.0
	for range rows {
		demand = 0.95*demand + 0.3*random.NormFloat64()
		for _, line := range [][2]float64{{50, 10}, {30, -4}, {12, 2}, {1450, 100}, {20, 3}} {
			values = append(values, line[0]+line[1]*(demand+0.03*random.NormFloat64()))
		}
	}
	station, err := series.NewMatrix([]string{"flow", "head", "power", "speed", "current"}, values)
	if err != nil {
		log.Fatal(err)
	}
	return station
}

func ExampleTracker() {
	model, err := noether.Learn(context.Background(), pumpStation(1, 2000), noether.Config{})
	if err != nil {
		log.Fatal(err)
	}
	tracker, err := model.NewTracker(noether.TrackerConfig{})
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range [][]float64{
		{50, 30, 12, 1450, 20},
		{52, 29.2, math.NaN(), 1470, 20.6},
		{53, 28.8, 12.6, 1480, 20.9},
		{53, 28.8, 12.6, 1480, 20.9},
		{54, 38.4, 12.8, 1490, 21.2},
	} {
		result, err := tracker.Step(row, time.Time{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("power %.1f, %s", result.Values[2], result.Verdict)
		if result.Alarm {
			fmt.Printf(": %s should be %.0f", model.Names()[result.Suspect], result.Expected[result.Suspect])
		}
		fmt.Println()
	}
	// Output:
	// power 12.0, healthy
	// power 12.4, healthy
	// power 12.6, healthy
	// power 12.6, healthy
	// power 12.8, faulty: head should be 28
}

func ExampleModel_Check() {
	ctx := context.Background()
	model, err := noether.Learn(ctx, pumpStation(1, 2000), noether.Config{})
	if err != nil {
		log.Fatal(err)
	}
	today := pumpStation(2, 1000)
	for i := 400; i < 600; i++ {
		today.Row(i)[0] += 15
	}
	events, err := model.Check(ctx, today, noether.CheckConfig{}, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range events {
		fmt.Printf("%s: %s of %+.0f in rows %d to %d\n", e.Sensor, e.Kind, e.Size, e.StartRow, e.EndRow)
	}
	// Output: flow: bias of +15 in rows 400 to 599
}

func ExampleModel_Fill_repair() {
	ctx := context.Background()
	model, err := noether.Learn(ctx, pumpStation(1, 2000), noether.Config{})
	if err != nil {
		log.Fatal(err)
	}
	today := pumpStation(2, 1000)
	truth := today.Row(500)[0]
	today.Row(500)[0] = 0
	rows, err := model.FillAll(ctx, today, noether.FillConfig{Repair: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rows.Filled[500*5], math.Abs(rows.Values[500*5]-truth) < 1)
	// Output: true true
}
