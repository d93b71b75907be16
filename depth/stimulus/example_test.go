package stimulus_test

import (
	"fmt"
	"math"

	"github.com/noether/noether/depth/stimulus"
)

func ExampleFilm() {
	quarterTurn := func(int) [9]float64 { return stimulus.Rotation(0, math.Pi/2, 0) }
	scene := stimulus.Film([][3]float64{{1, 2, 3}}, 2, quarterTurn, 0, 0)
	x, y, _ := scene.At(1, 0)
	fmt.Printf("seen at (%.0f, %.0f), at depth %.0f\n", x, y, scene.Depth.At(1, 0))
	// Output: seen at (3, 2), at depth -1
}
