package depth_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/depth"
	"github.com/noether/noether/depth/stimulus"
)

const degree = math.Pi / 180

func rotationsAnd(others ...[9]float64) [][9]float64 {
	return append([][9]float64{stimulus.Rotation(1, 0, 0), stimulus.Rotation(0, 1, 0), stimulus.Rotation(0, 0, 1)}, others...)
}

// spanAngle is the largest principal angle in degrees, or 90 if the numbers differ.
func spanAngle(model *depth.Model, truth [][9]float64) float64 {
	n := len(truth)
	if model.Len() != n {
		return 90
	}
	basis := func(row func(int) []float64) mat.Matrix {
		m := mat.NewDense(9, n, nil)
		for j := range n {
			m.SetCol(j, row(j))
		}
		var svd mat.SVD
		var u mat.Dense
		svd.Factorize(m, mat.SVDThin)
		svd.UTo(&u)
		return &u
	}
	var overlap mat.Dense
	overlap.Mul(basis(func(j int) []float64 { return model.Matrices()[j].RawMatrix().Data }).T(), basis(func(j int) []float64 { return truth[j][:] }))
	var svd mat.SVD
	svd.Factorize(&overlap, mat.SVDNone)
	return math.Acos(min(slices.Min(svd.Values(nil)), 1)) / degree
}

func learn(tb testing.TB, clips []depth.Tracks) *depth.Model {
	tb.Helper()
	model, err := depth.Learn(tb.Context(), clips, depth.Config{})
	if err != nil {
		tb.Fatal(err)
	}
	return model
}

func steady(a [9]float64) func(int) [9]float64 { return func(int) [9]float64 { return a } }

func hide(tracks depth.Tracks, hidden func(frame, point int) bool) {
	for i := range tracks.Frames * tracks.Points {
		if t, p := i/tracks.Points, i%tracks.Points; hidden(t, p) {
			tracks.Set(t, p, math.NaN(), math.NaN())
		}
	}
}
