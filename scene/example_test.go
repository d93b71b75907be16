package scene_test

import (
	"context"
	"fmt"
	"log"

	"github.com/noether/noether/scene"
)

// A model learns from a wandering texture which cues multiply, and then finds
// the flow in another one.
func Example() {
	ctx := context.Background()
	clip := scene.Of(wander(36, 36, 20, 1.5, 1)...) // or any iterator over frames
	model, err := scene.Learn(ctx, []scene.Stream{scene.MeasureClip(ctx, clip)}, scene.Config{})
	if err != nil {
		log.Fatal(err)
	}
	for _, table := range model.Structure().Motion.Tables {
		fmt.Printf("V has the term %.0f·%s·%s\n", table.Gain, table.A, table.B)
	}

	flow, err := model.Flow(texture(64, 64, 0, 0, 2), texture(64, 64, 3, -2, 2))
	if err != nil {
		log.Fatal(err)
	}
	centre := 32*64 + 32
	fmt.Printf("flow: %.1f, %.1f\n", flow.X.Pix[centre], flow.Y.Pix[centre])
	// Output:
	// V has the term -1·Gx·Fx
	// V has the term -1·Gy·Fy
	// flow: 3.0, -2.0
}

func ExampleModel_Infer() {
	model, err := scene.Load("testdata/model-v1.npz")
	if err != nil {
		log.Fatal(err)
	}
	pixel := func(v float32) scene.Image { return scene.Image{Width: 1, Height: 1, Pix: []float32{v}} }
	// Brightness rises by 4 a pixel to the right, and the scene moves right by 1.
	given := scene.Cues{G: scene.Field{X: pixel(4), Y: pixel(0)}, F: scene.Field{X: pixel(1), Y: pixel(0)}}
	got, err := model.Infer(given, scene.Query{Want: scene.V})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("V = %.0f\n", got.V.Pix[0])
	// Output: V = -4
}
