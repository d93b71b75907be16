package field

import (
	"context"
	"math"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/latent"
	"github.com/noether/noether/transport/internal/linalg"
)

// A problem is the linear form of the pairs, for EM. With F the responses of a
// pair's midpoint to each coefficient of a field, it holds FᵀF, Fᵀd and |d|².
type problem struct {
	before, after linalg.Matrix // planes
	level         *level
	terms         int           // the length of a field
	about         linalg.Matrix // the field about which each pair is linearised
	h, g          linalg.Matrix
	e             []float64
}

// newProblem linearises each pair about its row of start, a shorter or longer field.
func newProblem(ctx context.Context, g Grid, before, after, start linalg.Matrix, degree int) (*problem, error) {
	p := allocate(before, after, newLevels(g, degree)[0], Len(degree))
	return p, p.linearize(ctx, start, 0)
}

func allocate(before, after linalg.Matrix, l *level, terms int) *problem {
	n := before.Rows
	return &problem{before, after, l, terms, linalg.New(n, terms), linalg.New(n, terms*terms), linalg.New(n, terms), make([]float64, n)}
}

// truncated returns the same problem for fields of a lower degree.
func (p *problem) truncated(degree int) *problem {
	q := allocate(p.before, p.after, p.level, Len(degree))
	copy(q.e, p.e)
	kernel.Copy(q.g, p.g.View(0, 0, q.g.Rows, q.terms))
	for i := range q.h.Rows {
		q.about.Set(i, 0, math.Inf(1)) // never close to the next point
		kernel.Copy(kernel.Wrap(q.terms, q.terms, q.h.Row(i)), kernel.Wrap(p.terms, p.terms, p.h.Row(i)).View(0, 0, q.terms, q.terms))
	}
	return q
}

// Size counts a value for the area of each window.
func (p *problem) Size() (pairs int, values float64) {
	return p.before.Rows, max(8, float64(p.level.pixels())/(2*math.Pi*p.level.sigma*p.level.sigma))
}

func (p *problem) Relinearize(ctx context.Context, ops, c linalg.Matrix) error {
	return p.linearize(ctx, linalg.Product(c, ops), 0.003)
}

// linearize skips a pair whose field has changed by less than the share still.
func (p *problem) linearize(ctx context.Context, fields linalg.Matrix, still float64) error {
	type workspace struct {
		*meeting
		rows, planes, gram linalg.Matrix
	}
	l, terms := p.level, p.terms
	size := terms + 1 + nuisances // the rows are F, d and the nuisances
	workspaces := linalg.PerWorker(func() *workspace {
		return &workspace{newMeeting(l.Grid), linalg.New(size, l.len()), linalg.New(1+nuisances, p.before.Cols), linalg.New(size, size)}
	})
	return linalg.Blocks(ctx, fields.Rows, max(1, 8192/l.pixels()), func(worker, lo, hi int) error {
		w, about := workspaces(worker), make([]float64, terms)
		for i := lo; i < hi; i++ {
			clear(about)
			f := Field(about[:copy(about, fields.Row(i))])
			if linalg.SquaredDistance(about, p.about.Row(i)) < still*still*linalg.Square(about) {
				continue
			}
			if w.load(p.before.Row(i), p.after.Row(i)); w.meet(f) == 0 {
				clear(about)
				w.meet(f)
			}
			kernel.Scale(w.planes.Row(0), -1, w.diff)
			moved := linalg.Square(about) > 0
			w.nuisance(linalg.Rows(w.planes, 1, 1+nuisances), moved)
			w.censor(w.planes, moved)
			for k := range w.planes.Rows {
				l.pool(w.rows.Row(terms+k), w.planes.Row(k), &w.scratch)
			}
			l.respond(linalg.Rows(w.rows, 0, terms), w.middle, &w.scratch)
			for k, v := range about {
				kernel.Axpy(w.rows.Row(terms), v, w.rows.Row(k))
			}
			kernel.MulTB(w.gram, w.rows, w.rows)
			eliminate(w.gram, terms+1)
			kernel.Copy(kernel.Wrap(terms, terms, p.h.Row(i)), w.gram.View(0, 0, terms, terms))
			copy(p.g.Row(i), w.gram.Row(terms))
			copy(p.about.Row(i), about)
			p.e[i] = w.gram.At(terms, terms)
		}
		return nil
	})
}

// eliminate turns the first keep rows and columns of a Gram matrix into their
// Schur complement: what is left once the other vectors have explained all they can.
func eliminate(gram linalg.Matrix, keep int) {
	floor := 1e-12 * linalg.Trace(gram)
	for k := gram.Rows - 1; k >= keep; k-- {
		if pivot := gram.At(k, k); pivot > floor {
			for i := range k {
				kernel.Axpy(gram.Row(i)[:k], -gram.At(k, i)/pivot, gram.Row(k)[:k])
			}
		}
	}
}

func (p *problem) Normals(ctx context.Context, ops, h, g linalg.Matrix, e []float64) error {
	copy(e, p.e)
	columns := linalg.Transposed(ops)
	kernel.Mul(g, p.g, columns)
	scratch := linalg.PerWorker(func() *linalg.Matrix { return new(linalg.Matrix) })
	return linalg.Blocks(ctx, h.Rows, 64, func(worker, lo, hi int) error {
		half := linalg.Resize(scratch(worker), (hi-lo)*p.terms, ops.Rows)
		kernel.Mul(half, linalg.Reshape(linalg.Rows(p.h, lo, hi), p.terms), columns)
		for i := range hi - lo {
			kernel.Mul(kernel.Wrap(ops.Rows, ops.Rows, h.Row(lo+i)), ops, linalg.Rows(half, i*p.terms, (i+1)*p.terms))
		}
		return nil
	})
}

// Update solves (Σ E[c·cᵀ] ⊗ FᵀF + ridge)·w = Σ E[c] ⊗ Fᵀd for all fields w at once.
func (p *problem) Update(_ context.Context, f *latent.Fit) (linalg.Matrix, error) {
	m, k := f.Ops.Rows, p.terms
	blocks, system, ops := linalg.New(m*m, k*k), linalg.New(m*k, m*k), linalg.New(m, k)
	kernel.MulTA(blocks, f.Second, p.h)
	for i := range m * m {
		kernel.Copy(system.View(i/m*k, i%m*k, k, k), kernel.Wrap(k, k, blocks.Row(i)))
	}
	linalg.AddDiagonal(system, 1e-10*linalg.Trace(system)/float64(m*k))
	if !kernel.Cholesky(system) {
		return ops, latent.ErrDegenerate
	}
	kernel.MulTA(ops, f.First, p.g)
	kernel.CholeskySolveVec(ops.Data, system)
	return ops, nil
}
