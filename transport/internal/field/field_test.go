package field

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/noether/noether/transport/internal/linalg"
)

var testGrid = NewGrid(26, 31, 1)

func smoothImage() []float64 {
	image := make([]float64, testGrid.pixels())
	for p := range image {
		x, y := float64(p%31)-13, float64(p/31)-14
		image[p] = math.Exp(-(x*x+2*y*y)/20) * math.Cos(x/2)
	}
	return image
}

func TestResponsesMatchFiniteDifferences(t *testing.T) {
	const h = 1e-4
	l, warper := newLevels(testGrid, 3)[0], testGrid.NewWarper()
	responses := linalg.New(Len(3), l.len())
	var scratch linalg.Matrix
	l.respond(responses, smoothImage(), &scratch)
	for k := range responses.Rows {
		want, pooled := make([]float64, l.len()), make([]float64, l.len())
		for _, t := range []float64{h, -h} {
			f, image := make(Field, Len(3)), smoothImage()
			f[k] = t
			cx, cy := testGrid.Centre()
			for p := range image { // every pixel is followed, without the lattice
				x, y := testGrid.follow(f, (float64(p%31)-cx)/testGrid.Radius, (float64(p/31)-cy)/testGrid.Radius, -1, 0)
				warper.flow.xs[p], warper.flow.ys[p] = cx+x*testGrid.Radius, cy+y*testGrid.Radius
			}
			warper.splines[0].load(testGrid.plane(image, 0))
			warper.splines[0].sample(image, warper.flow.xs, warper.flow.ys)
			l.pool(pooled, image, &scratch)
			floats.AddScaled(want, 0.5/t, pooled)
		}
		if off := floats.Distance(responses.Row(k), want, 2) / floats.Norm(want, 2); !(off < 0.01) {
			t.Errorf("coefficient %d: relative error %g", k, off)
		}
	}
}

func TestTraceAgreesWithFollowingEveryPixel(t *testing.T) {
	rng, w := rand.New(rand.NewPCG(1, 1)), newFlow(testGrid)
	for _, degree := range []int{1, 2, 3} {
		for _, size := range []float64{1e-4, 0.003, 0.02, 0.1} {
			f := linalg.Random(rng, 1, Len(degree)).Data
			floats.Scale(size, f)
			w.trace(f, -1)
			for p := range w.xs {
				x, y, _ := testGrid.Carry(f, float64(p%31), float64(p/31))
				if off := math.Hypot(w.xs[p]-x, w.ys[p]-y); !(off < 0.03) {
					t.Fatalf("degree %d, size %g: pixel %d is off by %g", degree, size, p, off)
				}
			}
		}
	}
}

func TestAWholePixelShiftIsExact(t *testing.T) {
	image := linalg.Random(rand.New(rand.NewPCG(2, 2)), 1, testGrid.pixels()).Data
	moved := append([]float64(nil), image...)
	testGrid.NewWarper().Warp(moved, Field{0, 1 / testGrid.Radius})
	if !floats.EqualApprox(moved[31:], image[:len(image)-31], 1e-9) || !floats.EqualApprox(moved[:31], image[:31], 1e-9) {
		t.Error("the rows did not move down by one, the first repeated")
	}
}
