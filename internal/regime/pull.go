package regime

import "github.com/noether/noether/internal/kernel"

// Pull returns, for every cell, the slope of the window's energy and its
// curvature. Their ratio is how far the cell lies from what all the other
// cells suggest. Rows whose context is cut short add nothing.
func (f *Field) Pull(w *Window) (slope, curvature Matrix) {
	channels, size := f.stack.Channels, f.stack.Size()
	slope, curvature = kernel.New[float64](channels, w.Rows()), kernel.New[float64](channels, w.Rows())
	diagonals := kernel.New[float32](f.Units(), size)
	for r := range f.predict.Rows {
		kernel.MulAddElem(diagonals.Row(r/channels), f.predict.Row(r), f.predict.Row(r))
	}
	arena := kernel.NewArena()
	defer arena.Release()
	s := newScorer(arena, f, w)
	s.residual.Zero() // whole blocks are multiplied below
	weights, byPlace := kernel.New[float32](f.Units(), blockRows), kernel.New[float32](size, blockRows)
	wide := make([]float64, blockRows)
	scatter := func(dst Matrix, first, n int) {
		for place := 1; place < size; place++ {
			tap := f.stack.tap(place)
			kernel.Convert(wide[:n], byPlace.Row(place)[:n])
			kernel.Axpy(dst.Row(tap.Channel)[first-tap.Lag:][:n], 1, wide[:n])
		}
	}
	for first, n := range s.blocks(Range{To: w.Rows()}) {
		weights.Zero()
		for i := range n {
			for _, c := range s.claim(first, i) {
				weights.Set(c.unit, i, float32(c.weight))
			}
		}
		for r := range s.residual.Rows {
			kernel.MulElem(s.residual.Row(r), s.residual.Row(r), weights.Row(r/channels))
		}
		kernel.MulTA(byPlace, f.predict, s.residual)
		scatter(slope, first, n)
		kernel.MulTA(byPlace, diagonals, weights)
		scatter(curvature, first, n)
	}
	return slope, curvature
}
