package field

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/lm"
	"github.com/noether/noether/transport/internal/linalg"
)

// Inference says how to find coefficients.
type Inference struct {
	L1    float64 // the weight of |c|₁
	Noise float64 // a blurred |residual|²/|x1|² that is no reason to search further
	// Periods holds, for each field, the coefficient of a full turn or else 0.
	// If it is nil, orbits are not scanned.
	Periods []float64

	// rough ends a search early, and holds back motions that barely show.
	rough bool
}

// Infer sets each row of c to the coefficients that take that row of before to
// the same row of after. It returns each pair's blurred |residual|² and |change|².
func (g Grid) Infer(ctx context.Context, c, fields, before, after linalg.Matrix, how Inference) (costs, changes []float64, err error) {
	r := newReducer(g)
	how.L1 /= r.factor * r.factor
	return register(ctx, r.to, c, fields, before, after, how, r.reduce)
}

// register is Infer for pairs whose planes come from their rows through fetch.
func register(ctx context.Context, g Grid, c, fields, before, after linalg.Matrix, how Inference, fetch func(planes, row []float64)) (costs, changes []float64, err error) {
	costs, changes = make([]float64, c.Rows), make([]float64, c.Rows)
	levels := newLevels(g, Field(fields.Row(0)).Degree())
	searches := linalg.PerWorker(func() *search { return newSearch(g, levels, fields, how) })
	err = linalg.Blocks(ctx, c.Rows, max(1, 8192/g.pixels()), func(worker, lo, hi int) error {
		s := searches(worker)
		for p := lo; p < hi; p++ {
			fetch(s.planes.Row(0), before.Row(p))
			fetch(s.planes.Row(1), after.Row(p))
			costs[p], changes[p] = s.find(c.Row(p))
		}
		return nil
	})
	return costs, changes, err
}

// A search finds the coefficients of one pair at a time. It is the lm.Problem
// of its current level.
type search struct {
	*meeting
	Inference
	levels []*level
	level  *level
	fields linalg.Matrix
	solver *lm.Solver
	field  Field
	inView float64
	prior  float64 // the weight of |c|²

	planes, residual, responses, jacobian linalg.Matrix
}

func newSearch(g Grid, levels []*level, fields linalg.Matrix, how Inference) *search {
	settings := lm.Settings{Steps: 12, Tolerance: 2e-4, MinGain: 1e-3, L1: how.L1}
	if how.rough {
		settings.Tolerance, settings.MinGain = 0.03, 0.02
	}
	return &search{
		meeting: newMeeting(g), Inference: how, levels: levels, fields: fields, solver: lm.New(fields.Rows, settings),
		field: make(Field, fields.Cols), planes: linalg.New(2, g.pixels()*g.Channels),
	}
}

func (s *search) Cost(c []float64) float64 {
	kernel.MulVecT(s.field, s.fields, c)
	if s.inView = s.meet(s.field); s.inView == 0 {
		return math.Inf(1)
	}
	residual := linalg.Resize(&s.residual, 1, s.level.len()).Data
	s.level.pool(residual, s.diff, &s.scratch)
	return linalg.Square(residual)/s.inView + s.prior*linalg.Square(c)
}

func (s *search) Normal(h, g, c []float64) {
	s.level.respond(linalg.Resize(&s.responses, s.fields.Cols, s.level.len()), s.middle, &s.scratch)
	jacobian := linalg.Resize(&s.jacobian, len(c), s.level.len())
	kernel.Mul(jacobian, s.fields, s.responses)
	kernel.MulVec(g, jacobian, s.residual.Data)
	for m := range c {
		kernel.MulVec(h[m*len(c):][:len(c)], jacobian, jacobian.Row(m))
		h[m*len(c)+m] += s.prior
		g[m] += s.prior * c[m]
	}
}

// find tries ever wider searches until one fits: the finest level alone, then
// coarse to fine, then the same from the best points along the orbits.
func (s *search) find(c []float64) (cost, change float64) {
	s.load(s.planes.Row(0), s.planes.Row(1))
	clear(c)
	s.level, s.prior = s.levels[0], 0
	if change = s.Cost(c); change == 0 {
		return 0, 0
	}
	contrast := s.pooledContrast()
	if s.rough {
		s.prior = 1e-3 * contrast
	}
	enough := max(s.Noise*linalg.Square(s.planes.Row(1)), min(0.004*contrast, 0.1*change), 1e-4*contrast)
	if s.rough {
		enough = max(min(0.02*contrast, 0.1*change), 1e-3*contrast)
	}
	cost = s.solver.Minimize(s, c)
	retry := func(start []float64, mustReach float64) {
		if found := s.coarseToFine(start); found < mustReach*cost {
			cost = found
			copy(c, start)
		}
	}
	if cost > enough {
		retry(make([]float64, len(c)), 0.99)
	}
	if cost > enough && s.Periods != nil {
		for _, start := range s.scan() {
			retry(start, 0.7)
		}
	}
	if len(s.Periods) == 1 && len(c) == 1 && s.Periods[0] > 0 {
		c[0] = math.Remainder(c[0], s.Periods[0])
	}
	return cost, change
}

// pooledContrast is the variance, summed over windows, of the blurred mean image.
func (s *search) pooledContrast() float64 {
	for c := range s.Channels {
		plane, mean := s.plane(s.middle, c).Data, 0.0
		for _, v := range plane {
			mean += v
		}
		mean /= float64(len(plane))
		for i := range plane {
			plane[i] -= mean
		}
	}
	s.level.pool(s.residual.Data, s.middle, &s.scratch)
	return linalg.Square(s.residual.Data)
}

func (s *search) coarseToFine(c []float64) (cost float64) {
	for _, s.level = range slices.Backward(s.levels) {
		cost = s.solver.Minimize(s, c)
	}
	return cost
}

// scan returns the best few local minima of the coarse cost along the orbits.
func (s *search) scan() [][]float64 {
	const turnSteps, openSteps, keep = 20, 3, 3
	type stop struct {
		cost float64
		c    []float64
	}
	var minima []stop
	s.level = s.levels[max(len(s.levels)-2, 1)]
	for m, period := range s.Periods {
		steps, stride := turnSteps/2, period/turnSteps
		if period == 0 {
			steps, stride = openSteps, 0.25*s.Radius/s.Speed(s.fields.Row(m))
		}
		stops := make([]stop, 2*steps+1)
		for k := range stops {
			stops[k].c = make([]float64, s.fields.Rows)
			stops[k].c[m] = float64(k-steps) * stride
			stops[k].cost = s.Cost(stops[k].c)
		}
		for k, here := range stops {
			if k != steps && here.cost <= stops[max(k-1, 0)].cost && here.cost <= stops[min(k+1, 2*steps)].cost {
				minima = append(minima, here)
			}
		}
	}
	slices.SortStableFunc(minima, func(a, b stop) int { return cmp.Compare(a.cost, b.cost) })
	var starts [][]float64
	for _, best := range minima[:min(keep, len(minima))] {
		starts = append(starts, best.c)
	}
	return starts
}
