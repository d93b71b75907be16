package pairwise

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/noether/noether/internal/kernel"
)

// A Hebbian matrix has far more weights than a noisy relation can determine.
// It is therefore read through a blur, and with some doubt that it applies at
// all. Each half of the rows judges the other to choose both.
var (
	blurWidths = [...]float64{0, 0.007, 0.015, 0.025, 0.04, 0.07, 0.12, 0.2} // of a population's units
	doubts     = [...]float64{1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3, 0.6, 1}
)

// blurs has, for each width, the shares in which a unit passes on its activity.
type blurs [len(blurWidths)]matrix

// newBlurs balances Gaussian kernels so that they leave the mean activity as it
// is. Otherwise a much repeated value would spill over its neighbours.
func newBlurs(prior []float64) (all blurs) {
	n := len(prior)
	for level, width := range blurWidths {
		blur := kernel.New[float64](n, n)
		for d := range n {
			z := float64(d) / max(width*float64(n), 1e-3)
			if z > 5 {
				break
			}
			g := math.Exp(-z * z / 2)
			for i := d; i < n; i++ {
				blur.Set(i, i-d, g)
				blur.Set(i-d, i, g)
			}
		}
		scale, sums := make([]float64, n), make([]float64, n)
		copy(scale, prior)
		for range 12 {
			kernel.MulVec(sums, blur, scale)
			for i := range scale {
				scale[i] = math.Sqrt(scale[i] * prior[i] / sums[i])
			}
		}
		for i := range n {
			row := blur.Row(i)
			floats.Mul(row, scale)
			floats.Scale(1/floats.Sum(row), row)
		}
		all[level] = blur
	}
	return all
}

func margins(joint matrix) (rows, columns []float64) {
	rows, columns = make([]float64, joint.Rows), make([]float64, joint.Cols)
	for i := range rows {
		rows[i] = floats.Sum(joint.Row(i))
		floats.Add(columns, joint.Row(i))
	}
	return rows, columns
}

// lift sets out to the blurred co-activations over what independent sensors
// would give, which is 1 + W/(ā b̄) for the weights W of eq. 6. Where a unit
// was never active the link has no opinion, and the lift is 1.
func lift(out, joint, blurA, blurB matrix) matrix {
	arena := kernel.NewArena()
	defer arena.Release()
	half := kernel.Lend[float64](arena, joint.Rows, joint.Cols)
	kernel.MulTA(half, blurA, joint)
	kernel.Mul(out, half, blurB)
	a, b := margins(out)
	total := floats.Sum(a)
	const unseen = 1e-9
	for i := range a {
		row := out.Row(i)
		for j := range row {
			row[j] = (row[j]*total + unseen*(a[i]+b[j]+unseen)) / ((a[i] + unseen) * (b[j] + unseen))
		}
	}
	return out
}

// A reading is how inference sees a link.
type reading struct {
	lift        matrix
	doubt       float64
	information float64
}

func read(halves [2]matrix, a, b blurs) reading {
	// information is the mean log lift of each half's rows under the other's lift.
	information := func(lifts [2]matrix, doubt float64) (sum float64) {
		for h, held := range halves {
			for at, weight := range held.Data {
				if weight > 1e-8 {
					sum += weight * math.Log((1-doubt)*lifts[1-h].Data[at]+doubt)
				}
			}
		}
		return sum
	}
	arena := kernel.NewArena()
	defer arena.Release()
	rows, cols := halves[0].Rows, halves[0].Cols
	spare := func() matrix { return kernel.Lend[float64](arena, rows, cols) }
	var chosen [2]matrix
	level, best := 0, math.Inf(-1)
	for l := range blurWidths {
		lifts := [2]matrix{lift(spare(), halves[0], a[l], b[l]), lift(spare(), halves[1], a[l], b[l])}
		score := information(lifts, 0.03)
		if score > best {
			level, best, chosen = l, score, lifts
		} else if best > 0.5 {
			break // a weak link's score is too ragged to stop at its first fall
		}
	}
	r := reading{information: math.Inf(-1)}
	for _, doubt := range doubts {
		score := information(chosen, doubt)
		if score <= r.information {
			break
		}
		r.doubt, r.information = doubt, score
	}
	r.information = max(r.information, 0)
	floats.Add(halves[0].Data, halves[1].Data)
	r.lift = lift(kernel.New[float64](rows, cols), halves[0], a[level], b[level])
	return r
}

// temper returns the lift with its share of the say, and its doubt.
func (r reading) temper(share float64) matrix {
	out := kernel.New[float64](r.lift.Rows, r.lift.Cols)
	for at, v := range r.lift.Data {
		out.Data[at] = (1-r.doubt)*math.Pow(v, share) + r.doubt
	}
	return out
}
