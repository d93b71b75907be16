package regime

import (
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
)

// An Atlas infers a row's gaps from that row alone. It holds several sets of
// units without context, each of which covers the same relations with flat
// pieces, and averages their exact posteriors. It is safe for concurrent use.
type Atlas struct {
	channels int
	sets     []Range // of units
	// Entry (i, j) of unit k's precision over (1, row) is at row i and column
	// j·units + k, so that one vector loop serves all units.
	precision Matrix
	bias      []float64
	spread    Matrix // unit by channel: the variance before anything is known
}

// NewAtlas prepares the sets that the sums describe.
func NewAtlas(channels int, sets []Sums) *Atlas {
	stack, size := Stack{Channels: channels}, channels+1
	a := &Atlas{channels: channels}
	var all []unit
	for _, sums := range sets {
		from := len(all)
		all = append(all, slices.DeleteFunc(units(&stack, sums, stack.shrink()), func(u unit) bool { return u.share == 0 })...)
		if len(all) > from {
			a.sets = append(a.sets, Range{from, len(all)})
		}
	}
	a.precision = kernel.New[float64](size, size*len(all))
	one := kernel.New[float64](size, size)
	a.bias, a.spread = make([]float64, len(all)), kernel.New[float64](len(all), channels)
	for k, u := range all {
		at, logDet := u.innovation(1, channels, 1)
		kernel.MulTB(one, at, at)
		for i, x := range one.Data {
			a.precision.Data[i*len(all)+k] = x
		}
		a.bias[k] = math.Log(u.share) + logDet
		centred := u.factor.View(1, 1, channels, channels)
		kernel.RowDots(a.spread.Row(k), centred, centred)
	}
	return a
}

// Infer sets the window's gaps to their posterior means. It returns the roots
// of those gaps that have several, likeliest first.
func (a *Atlas) Infer(w *Window, options Options) (roots map[int][]float64) {
	// Rows with the same gaps share their factorisations.
	pattern := func(t int) []int32 { return w.Gaps.Channel[w.Gaps.Start[t]:w.Gaps.Start[t+1]] }
	var rows []int
	for t := range w.Rows() {
		if len(pattern(t)) > 0 {
			rows = append(rows, t)
		}
	}
	slices.SortStableFunc(rows, func(s, t int) int { return slices.Compare(pattern(s), pattern(t)) })

	const batch = 16
	arena := kernel.NewArena()
	defer arena.Release()
	known, pulled := kernel.New[float64](batch, a.channels+1), kernel.Lend[float64](arena, batch, a.precision.Cols)
	p := &posterior{Atlas: a, weight: make([]float64, len(a.bias)), energy: make([]float64, len(a.bias))}
	luck := newLuck(options.Seed)
	roots = map[int][]float64{}
	for rows := range slices.Chunk(rows, batch) {
		for i, t := range rows {
			z := known.Row(i)
			z[0] = 1
			for c := range a.channels {
				z[1+c] = w.Traces.At(c, t)
			}
			for _, c := range pattern(t) {
				z[1+c] = 0
			}
		}
		kernel.Mul(pulled, known, a.precision)
		for i, t := range rows {
			p.expect(pattern(t))
			p.condition(known.Row(i), pulled.Row(i))
			first := int(w.Gaps.Start[t])
			for j, c := range pattern(t) {
				mean, variance := p.moments(j)
				w.Traces.Set(int(c), t, mean)
				if options.Variance != nil {
					options.Variance[first+j] = variance
				}
				if found := p.roots(j, variance); found != nil {
					roots[first+j] = found
				}
			}
			if options.Draw != nil {
				p.draw(options.Draw[first:][:len(p.gaps)], luck.at(int32(t), 0))
			}
		}
	}
	return roots
}
