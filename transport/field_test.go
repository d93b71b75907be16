package transport_test

import (
	"context"
	"math"
	"math/cmplx"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/noether/noether/transport"
)

var turning = sync.OnceValue(func() *transport.Model {
	return must(transport.Learn(context.Background(), must(transport.Paired(turnedPictures(small, 20))), transport.Config{}))
})

var mixed = sync.OnceValue(func() *transport.Model {
	rng := seeded(2)
	pairs := must(transport.Paired(picturePairs(rng, small, 150, func() source { return pose(sparse(rng, 2, 0.1, 0.7, 0.7, 0.1, 0.1)...) })))
	return must(transport.Learn(context.Background(), pairs, transport.Config{}))
})

// wantTransfer moves a new picture by c, and compares it with the truth.
func wantTransfer(t *testing.T, model *transport.Model, c float64, truth source, least float64) {
	t.Helper()
	shape := model.Info().Shape
	p := randomPicture(seeded(77), 0.3*float64(min(shape.Height, shape.Width)), 9)
	got := must(model.Apply(t.Context(), p.draw(shape, pose()), row(c)))
	if r := stat.Correlation(got.Data, p.draw(shape, truth).Data, nil); !(r >= least) {
		t.Errorf("correlation %.4f after %g, want %g", r, c, least)
	}
}

func TestSlightTurnsTeachAWholeTurn(t *testing.T) {
	model := turning()
	wantKinds(t, model, transport.Rotation)
	op := model.Info().Operators[0]
	wantNear(t, "centre, step and period", append(slices.Clone(op.Centre), 100*op.Typical, op.Period), []float64{11.5, 11.5, 100 * step, 2 * math.Pi}, 0.02)
	for _, angle := range []float64{math.Pi / 4, math.Pi, -2 * math.Pi} {
		wantTransfer(t, model, angle, pose(angle), 0.999)
	}
	wantNear(t, "quarter turn", model.Trajectory(0, []float64{20.5, 11.5}, math.Pi/2, 3)[3], []float64{11.5, 20.5}, 0.05)
}

func TestMixedMotionsOfImagesArePulledApart(t *testing.T) {
	wantKinds(t, mixed(), transport.Rotation, transport.Shift, transport.Shift, transport.Scale, transport.Shear)
	want := []float64{0.5, 1.5, -1, 0.1, -0.1}
	before, after := picturePairs(seeded(3), small, 1, always(pose(want...)))
	wantNear(t, "coefficients", must(mixed().Infer(t.Context(), before, after, 0)).RawRowView(0), want, 0.03)
}

func TestScanFindsAnyAngle(t *testing.T) {
	rng := seeded(4)
	var want []float64
	before, after := picturePairs(rng, small, 30, func() source {
		want = append(want, 3.1*(2*rng.Float64()-1))
		return pose(want[len(want)-1])
	})
	wantNear(t, "angles", must(turning().Infer(t.Context(), before, noisy(rng, after, 0.02), 0)).RawMatrix().Data, want, 0.02)
}

func TestLargeNonSquareColourImages(t *testing.T) {
	skipIfShort(t)
	shape := transport.Images(110, 200, 3)
	before, after := picturePairs(seeded(5), shape, 3, always(pose(0.1)))
	model := learn(t, before, after, transport.Config{})
	wantKinds(t, model, transport.Rotation)
	wantNear(t, "centre", model.Info().Operators[0].Centre, []float64{99.5, 54.5}, 0.1)
	wantTransfer(t, model, math.Pi, pose(math.Pi), 0.98)
}

func TestNoiseDoesNotSlowOrBendTheField(t *testing.T) {
	skipIfShort(t)
	rng := seeded(6)
	before, after := turnedPictures(small, 300)
	model := learn(t, noisy(rng, before, 0.1), noisy(rng, after, 0.1), transport.Config{})
	wantKinds(t, model, transport.Rotation)
	wantTransfer(t, model, 18*model.Info().Operators[0].Typical, pose(18*step), 0.99)
}

func TestBilinearPairsGiveAPureRotation(t *testing.T) {
	before, after := turnedPictures(small, 60)
	from := pose(step)
	for k := range after.Data {
		x, y := from(float64(k%24)-11.5, float64(k/24%24)-11.5)
		x, y = min(max(x+11.5, 0), 22.999), min(max(y+11.5, 0), 22.999)
		near, s, r := before.Item(k / 576)[int(y)*24+int(x):], x-math.Floor(x), y-math.Floor(y)
		after.Data[k] = (1-r)*((1-s)*near[0]+s*near[1]) + r*((1-s)*near[24]+s*near[25])
	}
	model := learn(t, before, after, transport.Config{})
	wantKinds(t, model, transport.Rotation)
	wantTransfer(t, model, 72*model.Info().Operators[0].Typical, pose(72*step), 0.98)
}

func TestClippingIsNoSecondMotion(t *testing.T) {
	skipIfShort(t)
	before, _ := turnedPictures(small, 100)
	for k, v := range before.Data { // hard edges, whose resampling overshoots
		before.Data[k] = min(max(4*v-1.5, 0), 1)
	}
	after := transport.Set{Shape: small}
	for _, v := range must(turning().Apply(t.Context(), before, row(step))).Data {
		after.Data = append(after.Data, math.Round(255*min(max(v, 0), 1))/255)
	}
	model := learn(t, before, after, transport.Config{})
	wantKinds(t, model, transport.Rotation)
	wantTransfer(t, model, math.Pi, pose(math.Pi), 0.995)
}

func TestSwirlNeedsAndGetsACubicField(t *testing.T) {
	swirl := func(steps float64) source {
		return func(x, y float64) (float64, float64) {
			z := complex(x, y) * cmplx.Rect(1, -steps*step*(1-(x*x+y*y)/150))
			return real(z), imag(z)
		}
	}
	before, after := picturePairs(seeded(7), small, 30, always(swirl(1)))
	model := learn(t, before, after, transport.Config{})
	wantKinds(t, model, transport.Other)
	wantTransfer(t, model, 18*model.Info().Operators[0].Typical, swirl(18), 0.995)
}

func TestCutsAreSetAside(t *testing.T) {
	before, after := turnedPictures(small, 50)
	copy(after.Data, before.Slice(45, 50).Data)
	model := learn(t, before, after, transport.Config{})
	wantKinds(t, model, transport.Rotation)
	wantNote(t, model, "Set aside 10%")
}

func TestDenseOperatorsOnImages(t *testing.T) {
	skipIfShort(t)
	before, after := turnedPictures(transport.Images(16, 16, 1), 100)
	model := learn(t, before, after, transport.Config{Form: transport.Dense})
	wantKinds(t, model, transport.Rotation)
	wantTransfer(t, model, math.Pi/4, pose(math.Pi/4), 0.98)
}

func TestMatrixOfAFieldAgreesWithApply(t *testing.T) {
	skipIfShort(t)
	shape := transport.Images(14, 17, 1)
	before, after := turnedPictures(shape, 10)
	model, image := learn(t, before, after, transport.Config{}), randomPicture(seeded(8), 3, 4).draw(shape, pose())
	var want mat.VecDense
	want.MulVec(exponential(must(model.Matrices()), []float64{0.7}), mat.NewVecDense(shape.Len(), image.Data))
	wantNear(t, "pixels", must(model.Apply(t.Context(), image, row(0.7))).Data, want.RawVector().Data, 0.02)
}

func TestAPlainGroundFillsTheCorners(t *testing.T) {
	image := randomPicture(seeded(9), 5, 5).draw(small, pose())
	floats.Scale(-100, image.Data)
	floats.AddConst(255, image.Data)
	wantNear(t, "corner", must(turning().Apply(t.Context(), image, row(math.Pi/4))).Data[:2], []float64{255, 255}, 0.1)
}

func TestPathRunsFromTheItemToTheResult(t *testing.T) {
	images, _ := turnedPictures(small, 2)
	path := must(turning().Path(t.Context(), images, row(1), 4))
	wantNear(t, "start", path.Item(5), images.Item(1), 0)
	wantNear(t, "middle", path.Item(7), must(turning().Apply(t.Context(), images, row(0.5))).Item(1), 1e-12)
}

func TestSampleMovesAsTrainingDid(t *testing.T) {
	images, _ := turnedPictures(small, 1)
	variants := must(turning().Sample(t.Context(), images, 40, 2, 1))
	images.Data = slices.Repeat(images.Data, 40)
	mean, spread := stat.MeanStdDev(must(turning().Infer(t.Context(), images, variants, 0)).RawMatrix().Data, nil)
	wantNear(t, "mean and spread", []float64{mean / step, spread / step}, []float64{2, 0.2}, 0.1)
}

func TestOneExampleNamesAnyPose(t *testing.T) {
	rng := seeded(10)
	examples, queries := picturePairs(rng, small, 25, func() source { return pose(6*rng.Float64(), 0.5, -0.5, 0.1) })
	for q, match := range must(mixed().Classify(t.Context(), examples, queries)) {
		if match.Example != q {
			t.Errorf("query %d: got %+v", q, match)
		}
	}
}

func TestNearestNeighboursWithinLabels(t *testing.T) {
	rng, items := seeded(11), transport.Set{Shape: small}
	var labels []string
	for _, label := range []string{"a", "b", "c"} {
		p := randomPicture(rng, 7, 10)
		for range 12 {
			p.drawOn(&items, pose(rng.Float64()))
			labels = append(labels, label)
		}
	}
	randomPicture(rng, 7, 10).drawOn(&items, pose())
	pairs := must(transport.Nearest(t.Context(), items, append(labels, "alone")))
	model := must(transport.Learn(t.Context(), pairs, transport.Config{}))
	if wantKinds(t, model, transport.Rotation); model.Info().Notes != nil {
		t.Errorf("a pair crosses the labels: %v", model.Info().Notes)
	}
}
