package transport

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/linalg"
)

// A Match is the example that the operators bring closest to a query.
type Match struct {
	Example int
	// Distance is what is left between the two once the example has moved along
	// its manifold. Images are compared blurred and scaled to length 1.
	Distance float64
}

const (
	turnViews = 36 // views of an example around each rotation's orbit
	// shortlist is the number of examples that inference then moves exactly.
	shortlist = 12
	// freedom is the multiple of its typical coefficient by which an operator
	// moves an example at the cost of mismatch.
	freedom, mismatch = 6, 0.02
)

// Classify finds the nearest example for each query. Every example is turned
// through each rotation's whole orbit, and compared by its tangent plane there.
// For vectors and points, the best few are then moved onto the query exactly.
func (m *Model) Classify(ctx context.Context, examples, queries Set) ([]Match, error) {
	if err := m.accept("examples", examples); err != nil {
		return nil, err
	}
	if err := m.accept("queries", queries); err != nil {
		return nil, err
	}
	if examples.Shape != queries.Shape {
		return nil, fmt.Errorf("the examples are %v, but the queries are %v", examples.Shape, queries.Shape)
	}
	keep := min(shortlist, examples.Len())
	if examples.Shape.IsImage() {
		keep = 1
	}
	if _, flows := m.form.(*fieldForm); flows {
		// The comparison is blurred, so turning large images whole would be wasted.
		for _, set := range []*Set{&examples, &queries} {
			grid, small, err := gridOf(set.Shape).Shrink(ctx, set.matrix())
			if err != nil {
				return nil, err
			}
			set.Shape, set.Data = Images(grid.Height, grid.Width, grid.Channels), small.Data
		}
	}
	ranked, err := m.rank(ctx, examples, queries, keep)
	if err == nil && !examples.Shape.IsImage() {
		err = m.measure(ctx, ranked, examples, queries)
	}
	if err != nil {
		return nil, err
	}
	matches := make([]Match, len(ranked))
	for q, list := range ranked {
		matches[q] = slices.MinFunc(list, byDistance)
		matches[q].Distance = math.Sqrt(max(matches[q].Distance, 0))
	}
	return matches, nil
}

func byDistance(a, b Match) int { return cmp.Compare(a.Distance, b.Distance) }

// rank returns each query's best examples by squared tangent distance.
func (m *Model) rank(ctx context.Context, examples, queries Set, keep int) ([][]Match, error) {
	lens := m.newLens(examples.Shape)
	features := linalg.New(queries.Len(), lens.len)
	err := linalg.Blocks(ctx, features.Rows, 16, func(_, lo, hi int) error {
		for q := lo; q < hi; q++ {
			lens.look(features.Row(q), linalg.Matrix{}, queries.Item(q))
		}
		return nil
	})
	views, ranked := m.views(), make([][]Match, queries.Len())
	batch := max(1, 1<<20/(views.Rows*max((m.Len()+1)*lens.len, examples.Shape.Len())))
	for first := 0; first < examples.Len() && err == nil; first += batch {
		var b *bank
		if b, err = m.newBank(ctx, lens, examples.Slice(first, min(first+batch, examples.Len())), views); err != nil {
			break
		}
		products := linalg.PerWorker(func() *linalg.Matrix { return new(linalg.Matrix) })
		err = linalg.Blocks(ctx, features.Rows, 32, func(worker, lo, hi int) error {
			dots := linalg.Resize(products(worker), hi-lo, b.columns.Cols)
			kernel.Mul(dots, linalg.Rows(features, lo, hi), b.columns)
			for q := lo; q < hi; q++ {
				square := linalg.Square(features.Row(q))
				for e := range b.offsets.Rows / views.Rows {
					match := Match{first + e, square + b.nearest(dots.Row(q-lo), e*views.Rows, (e+1)*views.Rows)}
					if at, _ := slices.BinarySearchFunc(ranked[q], match, byDistance); at < keep {
						ranked[q] = slices.Insert(ranked[q], at, match)
						ranked[q] = ranked[q][:min(keep, len(ranked[q]))]
					}
				}
			}
			return nil
		})
	}
	return ranked, err
}

// views returns the coefficients at which each example is looked at.
func (m *Model) views() linalg.Matrix {
	c := make([]float64, m.Len())
	for k, op := range m.info.Operators {
		for step := 1; op.Period > 0 && step < turnViews; step++ {
			view := make([]float64, m.Len())
			view[k] = math.Remainder(float64(step)/turnViews, 1) * op.Period
			c = append(c, view...)
		}
	}
	return kernel.Wrap(len(c)/m.Len(), m.Len(), c)
}

// measure replaces the distances by those that exact inference leaves.
func (m *Model) measure(ctx context.Context, ranked [][]Match, examples, queries Set) error {
	for place := range ranked[0] {
		from := queries.blank(queries.Len())
		for q, list := range ranked {
			copy(from.Item(q), examples.Item(list[place].Example))
		}
		costs, _, err := m.form.infer(ctx, linalg.New(from.Len(), m.Len()), from, queries, m.inference(0))
		if err != nil {
			return err
		}
		for q, cost := range costs {
			ranked[q][place].Distance = cost
		}
	}
	return nil
}
