package dense

import (
	"math"
	"sync"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/lie"
	"github.com/noether/noether/transport/internal/linalg"
)

// scanSteps is the number of strides taken each way along an orbit.
const scanSteps = 16

// A Scan walks along each operator's orbit, to find motions too large for a
// local search. It is safe for concurrent use.
type Scan struct {
	strides []float64
	steps   func() [][2]linalg.Matrix // exp(±stride·Ψ_m), transposed
}

// NewScan returns a Scan whose step along operator m has the coefficient strides[m].
func (o *Operators) NewScan(strides []float64) *Scan {
	return &Scan{strides, sync.OnceValue(func() [][2]linalg.Matrix {
		steps, exponential, a := make([][2]linalg.Matrix, len(strides)), lie.NewExponential(o.N), linalg.New(o.N, o.N)
		for m, stride := range strides {
			kernel.Transpose(a, o.Matrix(m))
			for way, factor := range []float64{stride, -1} {
				kernel.Scale(a.Data, factor, a.Data)
				steps[m][way] = linalg.New(o.N, o.N)
				exponential.Exp(steps[m][way].Data, a.Data)
			}
		}
		return steps
	})}
}

// rescue searches again for the listed pairs, from the nearest point of an
// orbit, and keeps what is clearly better.
func (f *fitter) rescue(b block, pairs []int) {
	again := block{linalg.Pick(b.before, pairs), linalg.Pick(b.after, pairs), linalg.New(len(pairs), b.c.Cols), make([]float64, len(pairs))}
	best := make([]float64, len(pairs))
	for i := range best {
		best[i] = math.Inf(1)
	}
	for m, steps := range f.Scan.steps() {
		for way, step := range steps {
			x, next := linalg.Clone(again.before), linalg.Clone(again.before)
			for k := 1; k <= scanSteps; k++ {
				kernel.Mul(linalg.Reshape(next, f.N), linalg.Reshape(x, f.N), step)
				x, next = next, x
				for i := range pairs {
					if cost := linalg.SquaredDistance(x.Row(i), again.after.Row(i)); cost < best[i] {
						best[i] = cost
						clear(again.c.Row(i))
						again.c.Set(i, m, float64(k*(1-2*way))*f.Scan.strides[m])
					}
				}
			}
		}
	}
	var far []int // a start next to zero would only repeat the first search
	for i := range pairs {
		for m, v := range again.c.Row(i) {
			if math.Abs(v) > 1.5*f.Scan.strides[m] {
				far = append(far, i)
			}
		}
	}
	f.descend(again, far, false)
	for _, i := range far {
		if p := pairs[i]; again.costs[i] < 0.8*b.costs[p] {
			b.costs[p] = again.costs[i]
			copy(b.c.Row(p), again.c.Row(i))
		}
	}
}
