package pairwise_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/pairwise"
)

// The pressure drop over a valve tells how fast the flow is, but not which way.
func ExampleLearn() {
	data := mat.NewDense(2000, 2, nil)
	for i := range 2000 {
		flow := 10 * math.Sin(float64(i))
		data.SetRow(i, []float64{flow, flow * flow})
	}
	model, err := pairwise.Learn(context.Background(), data, pairwise.Config{})
	if err != nil {
		log.Fatal(err)
	}
	w, got := model.NewWorkspace(), make([]pairwise.Estimate, 2)
	w.Infer(got, []float64{-6, math.NaN()})
	fmt.Printf("drop %.0f\n", got[1].Value)
	w.Infer(got, []float64{math.NaN(), 49})
	fmt.Printf("flow %.0f or %.0f\n", min(got[0].Value, got[0].Other), max(got[0].Value, got[0].Other))
	// Output:
	// drop 36
	// flow -7 or 7
}

// A network with a short memory follows a gain that changes from 2 to 1.
func ExampleNetwork() {
	first := mat.NewDense(2, 2, []float64{-1, -2, 1, 2})
	network, err := pairwise.NewNetwork(context.Background(), first, pairwise.Config{Links: [][2]int{{0, 1}}, Memory: 500})
	if err != nil {
		log.Fatal(err)
	}
	for _, gain := range []float64{2, 1} {
		for i := range 5000 {
			x := math.Sin(float64(i))
			if err := network.Learn([]float64{x, gain * x}); err != nil {
				log.Fatal(err)
			}
		}
		row := []float64{0.7, math.NaN()}
		network.Model().NewWorkspace().Fill(row)
		fmt.Printf("%.1f\n", row[1])
	}
	// Output:
	// 1.4
	// 0.7
}
