package transport_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/noether/noether/internal/property"
	"github.com/noether/noether/transport"
)

func TestLearningSaysWhyItFindsNothing(t *testing.T) {
	rng := seeded(1)
	random := func(shape transport.Shape, n int) transport.Set {
		return transport.Set{Shape: shape, Data: normal(rng, n*shape.Len(), 1)}
	}
	vectors, wide := random(transport.Vectors(8), 200), transport.Images(60, 60, 1)
	pictures, _ := turnedPictures(small, 40)
	brighter := transport.Set{Shape: small, Data: floats.ScaleTo(make([]float64, len(pictures.Data)), 1.2, pictures.Data)}
	single, moved := movedPairs(rng, transport.Vectors(3), 300, spin, func() []float64 { return sparse(rng, 2, 0.2, 0.2, 0.2, 0.2) })
	for name, c := range map[string]struct {
		before, after transport.Set
		config        transport.Config
		want          error
	}{
		"identical":          {before: vectors, after: vectors, want: transport.ErrIdentical},
		"unrelated vectors":  {before: vectors, after: random(vectors.Shape, 200), want: transport.ErrUnrelated},
		"unrelated pictures": {before: pictures.Slice(0, 20), after: pictures.Slice(20, 40), want: transport.ErrUnrelated},
		"noisy vectors":      {before: vectors, after: noisy(rng, vectors, 0.1), want: transport.ErrUnidentified},
		"noisy pictures":     {before: pictures, after: noisy(rng, pictures, 0.1), want: transport.ErrUnidentified},
		"brighter pictures":  {before: pictures, after: brighter, want: transport.ErrUnidentified},
		"single points":      {before: single, after: moved, want: transport.ErrUnidentified},
		"few":                {before: vectors.Slice(0, 6), after: vectors.Slice(6, 12), want: transport.ErrTooFew},
		"large":              {random(wide, 2), random(wide, 2), transport.Config{Form: transport.Dense}, transport.ErrTooLarge},
	} {
		if _, err := transport.Learn(t.Context(), must(transport.Paired(c.before, c.after)), c.config); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func second[T any](_ T, err error) error { return err }

func TestBadArgumentsAreNamed(t *testing.T) {
	ctx, growth := t.Context(), must(transport.FromMatrices(spin[3:]))
	pictures, _ := turnedPictures(small, 3)
	holed := transport.Set{Shape: small, Data: slices.Clone(pictures.Data)}
	holed.Item(2)[24+5] = math.NaN()
	point := transport.Set{Shape: transport.Vectors(3), Data: []float64{1, 2, 3}}
	for want, err := range map[string]error{
		"before holds 3 items, but after holds 2":                    second(transport.Paired(pictures, pictures.Slice(0, 2))),
		"but after holds vectors of 3 values":                        second(transport.Paired(pictures, point)),
		"after: item 2 (counting from 0) has NaN at row 1, column 5": second(transport.Paired(pictures, holed)),
		"there are no items":                                         second(transport.Paired(transport.Set{}, point)),
		"2 labels for 3 items":                                       second(transport.Nearest(ctx, pictures, []string{"a", "b"})),
		"the model is for 24 x 24 images, not vectors of 3 values":   second(turning().Apply(ctx, point, row(1))),
		"for each operator: 1, not 2":                                second(turning().Apply(ctx, pictures, row(1, 2))),
		"holds +Inf":                                                 second(turning().Apply(ctx, pictures, row(math.Inf(1)))),
		"overflow: the coefficients [1e+300]":                        second(turning().Apply(ctx, pictures, row(1e300))),
		"overflow: the coefficients [800]":                           second(growth.Apply(ctx, point, row(800))),
		"the limit is 4 GB":                                          second(turning().Sample(ctx, pictures, 1e8, 1, 0)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCancellationEndsLearning(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := transport.Learn(ctx, must(transport.Paired(turnedPictures(small, 3))), transport.Config{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// Any small input gives an error, or a model that can be saved and used.
func TestOddInputNeverPanics(t *testing.T) {
	skipIfShort(t)
	shapes := []transport.Shape{
		transport.Vectors(1), transport.Vectors(2), transport.Vectors(5), transport.Points(1, 1), transport.Points(3, 2),
		transport.Images(6, 7, 1), transport.Images(2, 2, 1), transport.Images(6, 6, 2),
	}
	property.Check(t, 100, func(t *rapid.T) {
		rng, shape := seeded(rapid.Uint64().Draw(t, "seed")), rapid.SampledFrom(shapes).Draw(t, "shape")
		size := rapid.SampledFrom([]float64{0, 1e-200, 1e-20, 1, 1e40})
		before := transport.Set{Shape: shape, Data: normal(rng, rapid.IntRange(1, 30).Draw(t, "pairs")*shape.Len(), size.Draw(t, "size"))}
		floats.AddConst(size.Draw(t, "offset"), before.Data)
		after := noisy(rng, before, size.Draw(t, "noise"))
		floats.Scale(rapid.SampledFrom([]float64{1, 1.1, -1, 0}).Draw(t, "gain"), after.Data)
		config := transport.Config{Operators: rapid.IntRange(0, 3).Draw(t, "operators"), Dims: rapid.SampledFrom([]int{0, 0, 1, 2}).Draw(t, "dims")}
		model, err := transport.Learn(t.Context(), must(transport.Paired(before, after)), config)
		if err != nil {
			return
		}
		if model = reopened(model); model.Len() > 0 {
			if c := must(model.Infer(t.Context(), before, after, 0)); floats.HasNaN(c.RawMatrix().Data) {
				t.Fatal("NaN among the coefficients")
			}
			must(model.Classify(t.Context(), before.Slice(0, 1), after))
		}
	})
}
