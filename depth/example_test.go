package depth_test

import (
	"context"
	"fmt"
	"log"

	"github.com/noether/noether/depth"
	"github.com/noether/noether/depth/stimulus"
)

func ExampleLearn() {
	clips := stimulus.Clips(stimulus.ClipsConfig{Clips: 30, Others: [][9]float64{stimulus.Scaling()}, Noise: 0.005})
	model, err := depth.Learn(context.Background(), clips, depth.Config{})
	if err != nil {
		log.Fatal(err)
	}
	for _, op := range model.Info().Operators {
		fmt.Println(op.Kind)
	}
	// Output:
	// rotation
	// rotation
	// rotation
	// scale
}

func ExampleModel_Infer() {
	cylinder := stimulus.Cylinder(stimulus.CylinderConfig{Wandering: 20, Absent: 0.3, Noise: 0.01})
	r, err := depth.Default().Infer(context.Background(), cylinder.Tracks)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d dots turn by %.0f degrees; |r| = %.3f\n", r.Count(depth.Kept), r.Turn, cylinder.Agreement(r.Depth))
	// Output: 80 dots turn by 58 degrees; |r| = 1.000
}

func ExampleModel_Match() {
	ctx, model := context.Background(), depth.Default()
	dots := stimulus.Cylinder(stimulus.CylinderConfig{Frames: 20}).Shuffled(1)
	matching, err := model.Match(ctx, dots.Tracks)
	if err != nil {
		log.Fatal(err)
	}
	r, err := model.Infer(ctx, matching.Tracks)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d tracks; |r| = %.2f\n", matching.Points, dots.Agreement(matching.Depth(r)))
	// Output: 100 tracks; |r| = 1.00
}

func ExampleModel_Compare() {
	for _, angle := range []float64{30, 120} {
		result, err := depth.Default().Compare(stimulus.Trial(stimulus.TrialConfig{Angle: angle}))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Verdict, "after", result.Steps, "steps")
	}
	// Output:
	// same after 10 steps
	// same after 40 steps
}
