package transport_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/transport"
)

// spot draws a blurred spot at the given angle and distance from the centre of
// a 24 x 24 image.
func spot(angle, distance float64) []float64 {
	image := make([]float64, 24*24)
	for i := range image {
		x, y := float64(i%24)-11.5-distance*math.Cos(angle), float64(i/24)-11.5-distance*math.Sin(angle)
		image[i] = math.Exp(-(x*x + y*y) / 4)
	}
	return image
}

// Pairs of images that are three degrees apart teach a turn of any size.
func ExampleLearn() {
	ctx, shape := context.Background(), transport.Images(24, 24, 1)
	before, after := transport.Set{Shape: shape}, transport.Set{Shape: shape}
	for i := range 40 {
		angle, distance := float64(i), float64(3+i%5)
		before.Data = append(before.Data, spot(angle, distance)...)
		after.Data = append(after.Data, spot(angle+3*math.Pi/180, distance)...)
	}
	pairs, err := transport.Paired(before, after)
	if err != nil {
		log.Fatal(err)
	}
	model, err := transport.Learn(ctx, pairs, transport.Config{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Info().Operators)

	c, err := model.Infer(ctx, transport.Set{Shape: shape, Data: spot(0, 6)}, transport.Set{Shape: shape, Data: spot(2, 6)}, 0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f radians\n", c.At(0, 0))
	// Output:
	// [rotation from x towards y about (11.5, 11.5)]
	// 2.00 radians
}

// The log of a spring shows what its motion conserves.
func ExampleSequence() {
	rows := transport.Set{Shape: transport.Vectors(2), Names: []string{"place", "speed"}}
	for t := 0.0; t < 20; t += 0.05 {
		rows.Data = append(rows.Data, math.Cos(2*t), -2*math.Sin(2*t))
	}
	pairs, err := transport.Sequence(rows, 0)
	if err != nil {
		log.Fatal(err)
	}
	model, err := transport.Learn(context.Background(), pairs, transport.Config{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Info().Conserved[0].Formula)
	// Output: place^2 + 0.25*speed^2
}

func ExampleModel_Trajectory() {
	model, err := transport.FromMatrices([]*mat.Dense{mat.NewDense(2, 2, []float64{0, -1, 1, 0})})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", model.Trajectory(0, []float64{1, 0}, math.Pi/3, 2))
	// Output: [[1.00 0.00] [0.87 0.50] [0.50 0.87]]
}
