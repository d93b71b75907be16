package transport

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/linalg"
)

// ErrOverflow means that coefficients are too large to apply.
var ErrOverflow = errors.New("the result would overflow")

func overflow(c []float64) error {
	return fmt.Errorf("%w: the coefficients %.4g are too large", ErrOverflow, c)
}

// maxBytes bounds a result that the arguments can make far larger than the input.
const maxBytes = 4e9

// Coefficients are the result of [Model.Infer].
type Coefficients struct {
	// Dense has a row for each pair and a column for each operator.
	*mat.Dense
	// Unexplained is the share of each pair's squared change that is left.
	Unexplained []float64
}

// Infer finds the coefficients that take each item of before to the same item
// of after. Sparsity is the weight ζ in ½|x1 − exp(A)·x0|² + ζ·|c|₁.
func (m *Model) Infer(ctx context.Context, before, after Set, sparsity float64) (Coefficients, error) {
	if err := checkPaired(before, after); err != nil {
		return Coefficients{}, err
	}
	if err := m.fits("before", before.Shape); err != nil {
		return Coefficients{}, err
	}
	if !(sparsity >= 0 && sparsity < largest) {
		return Coefficients{}, fmt.Errorf("the sparsity is %g, but must be finite and not negative", sparsity)
	}
	c := linalg.New(before.Len(), m.Len())
	costs, changes, err := m.form.infer(ctx, c, before, after, m.inference(sparsity))
	if err != nil {
		return Coefficients{}, err
	}
	for p, change := range changes {
		if change > 0 {
			costs[p] /= change
		}
	}
	return Coefficients{linalg.Dense(c), costs}, nil
}

// Apply returns exp(Σ c_m·Ψ_m)·x for each item x. The coefficients have a row
// for each item, or one row for all; a single item is moved by every row.
func (m *Model) Apply(ctx context.Context, items Set, coefficients mat.Matrix) (Set, error) {
	c, err := m.match(items, coefficients)
	if err != nil {
		return Set{}, err
	}
	return m.moveEach(ctx, items, c.Rows/items.Len(), func(dst []float64, i int) { copy(dst, c.Row(i)) })
}

// Path is [Model.Apply] in equal steps. For each of its results it returns
// steps+1 items, from the unmoved one to that result.
func (m *Model) Path(ctx context.Context, items Set, coefficients mat.Matrix, steps int) (Set, error) {
	c, err := m.match(items, coefficients)
	if err != nil {
		return Set{}, err
	}
	if steps < 1 || steps > 1e9 {
		return Set{}, fmt.Errorf("a path needs between 1 and a billion steps, not %d", steps)
	}
	return m.moveEach(ctx, items, c.Rows/items.Len()*(steps+1), func(dst []float64, i int) {
		kernel.Scale(dst, float64(i%(steps+1))/float64(steps), c.Row(i/(steps+1)))
	})
}

// Sample returns n variants of each item in turn. Each is moved by the
// coefficients of a random training pair, varied by a tenth and multiplied by
// scale; 1 keeps their size.
func (m *Model) Sample(ctx context.Context, items Set, n int, scale float64, seed uint64) (Set, error) {
	if err := m.accept("items", items); err != nil {
		return Set{}, err
	}
	if m.drawn.Rows == 0 {
		return Set{}, errors.New("the model was not learned from pairs, so it has no coefficients to draw from")
	}
	if n < 1 {
		return Set{}, fmt.Errorf("the number of variants must be at least 1, not %d", n)
	}
	rng := rand.New(rand.NewPCG(seed, 0x5a))
	return m.moveEach(ctx, items, n, func(dst []float64, _ int) {
		for k, c := range m.drawn.Row(rng.IntN(m.drawn.Rows)) {
			dst[k] = scale * c * (1 + 0.1*rng.NormFloat64())
		}
	})
}

// match checks the arguments of Apply, and returns a row for each result.
func (m *Model) match(items Set, coefficients mat.Matrix) (linalg.Matrix, error) {
	if err := m.accept("items", items); err != nil {
		return linalg.Matrix{}, err
	}
	rows, cols := coefficients.Dims()
	if cols != m.Len() {
		return linalg.Matrix{}, fmt.Errorf("the model needs one coefficient for each operator: %d, not %d", m.Len(), cols)
	}
	if rows != items.Len() && min(rows, items.Len()) != 1 {
		return linalg.Matrix{}, fmt.Errorf("%d rows of coefficients for %d items; give one row, or one for each", rows, items.Len())
	}
	c := linalg.New(max(rows, items.Len()), cols)
	for i := range c.Rows {
		for _, v := range mat.Row(c.Row(i), i%rows, coefficients) {
			if v-v != 0 {
				return c, fmt.Errorf("row %d of the coefficients (counting from 0) holds %g", i, v)
			}
		}
	}
	return c, nil
}

// moveEach moves copies of each item. Coefficients is called for each result
// in order.
func (m *Model) moveEach(ctx context.Context, items Set, copies int, coefficients func(dst []float64, i int)) (Set, error) {
	if bytes := 8 * float64(copies) * float64(len(items.Data)+items.Len()*m.Len()); copies > 1 && bytes > maxBytes {
		return Set{}, fmt.Errorf("the result would take %.3g GB; the limit is %g GB", bytes/1e9, maxBytes/1e9)
	}
	moved, c := items.blank(items.Len()*copies), linalg.New(items.Len()*copies, m.Len())
	for i := range c.Rows {
		coefficients(c.Row(i), i)
		copy(moved.Item(i), items.Item(i/copies))
	}
	if err := m.form.move(ctx, moved, c); err != nil {
		return Set{}, err
	}
	return moved, nil
}
