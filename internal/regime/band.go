package regime

import "github.com/noether/noether/internal/kernel"

const panelRows = 16

// A band is a symmetric positive definite matrix whose entries lie near the
// diagonal. It keeps the upper triangle as panels of rows, each as wide as its
// last entry needs, so that factorising it is a series of matrix products.
type band struct {
	size   int
	data   []float64
	offset []int // entry (i, j) is data[offset[i]+j]
	panels []Matrix
	work   []float64
}

// reset makes a zero matrix in which row i ends before column end[i]. The
// ends must not decrease.
func (b *band) reset(end []int32) {
	b.size = len(end)
	b.offset = resized(b.offset, b.size)
	b.panels = b.panels[:0]
	used := 0
	for top := 0; top < b.size; top += panelRows {
		rows := min(panelRows, b.size-top)
		cols := int(end[top+rows-1]) - top
		for r := range rows {
			b.offset[top+r] = used + r*cols - top
		}
		b.panels = append(b.panels, Matrix{Rows: rows, Cols: cols, Stride: cols})
		used += rows * cols
	}
	b.data = resized(b.data, used)
	clear(b.data)
	for p := range b.panels {
		top := p * panelRows
		b.panels[p].Data = b.data[b.offset[top]+top:][:b.panels[p].Rows*b.panels[p].Cols]
	}
}

// split returns the diagonal block of panel p and the rest.
func (b *band) split(p int) (diagonal, rest Matrix) {
	panel := b.panels[p]
	n := panel.Rows
	return panel.View(0, 0, n, n), panel.View(0, n, n, panel.Cols-n)
}

// factor replaces the matrix by U with UᵀU equal to it, each diagonal block
// transposed. It reports whether the matrix was positive definite.
func (b *band) factor() bool {
	for p := range b.panels {
		diagonal, rest := b.split(p)
		for i := range diagonal.Rows {
			row := diagonal.Row(i)
			for j := range i {
				row[j] = diagonal.Data[j*diagonal.Stride+i]
			}
		}
		if !kernel.Cholesky(diagonal) {
			return false
		}
		if rest.Cols == 0 {
			continue
		}
		kernel.SolveLower(rest, diagonal)
		for at, q := 0, p+1; at < rest.Cols; at, q = at+panelRows, q+1 {
			rows, cols := min(panelRows, rest.Cols-at), rest.Cols-at
			kernel.MulAddTA(b.panels[q].View(0, 0, rows, cols), -1,
				rest.View(0, at, rest.Rows, rows), rest.View(0, at, rest.Rows, cols))
		}
	}
	return true
}

// forward sets x = U⁻ᵀx.
func (b *band) forward(x []float64) {
	for p := range b.panels {
		diagonal, rest := b.split(p)
		own := x[p*panelRows:][:diagonal.Rows]
		kernel.SolveLowerVec(own, diagonal)
		if rest.Cols > 0 {
			b.work = resized(b.work, rest.Cols)
			kernel.MulVecT(b.work, rest, own)
			kernel.Axpy(x[(p+1)*panelRows:][:rest.Cols], -1, b.work)
		}
	}
}

// backward sets x = U⁻¹x.
func (b *band) backward(x []float64) {
	for p := len(b.panels) - 1; p >= 0; p-- {
		diagonal, rest := b.split(p)
		own := x[p*panelRows:][:diagonal.Rows]
		if rest.Cols > 0 {
			b.work = resized(b.work, rest.Rows)
			kernel.MulVec(b.work, rest, x[(p+1)*panelRows:][:rest.Cols])
			kernel.Axpy(own, -1, b.work)
		}
		kernel.SolveLowerTVec(own, diagonal)
	}
}

// inverseDiagonal overwrites the factor with the inverse's band, by
// Takahashi's recurrence, and copies its diagonal to dst. With G = U₁₁⁻¹U₁₂:
// Z₁₂ = -G Z₂₂ and Z₁₁ = (U₁₁ᵀU₁₁)⁻¹ - Z₁₂Gᵀ.
func (b *band) inverseDiagonal(dst []float64) {
	for p := len(b.panels) - 1; p >= 0; p-- {
		diagonal, rest := b.split(p)
		n := diagonal.Rows
		b.work = resized(b.work, n*rest.Cols)
		g := kernel.Wrap(n, rest.Cols, b.work)
		if rest.Cols > 0 {
			kernel.Copy(g, rest)
			kernel.SolveLowerT(g, diagonal)
			rest.Zero()
		}
		for at, q := 0, p+1; at < rest.Cols; at, q = at+panelRows, q+1 {
			rows, cols := min(panelRows, rest.Cols-at), rest.Cols-at
			kernel.MulAdd(rest.View(0, at, n, cols), -1, g.View(0, at, n, rows), b.panels[q].View(0, 0, rows, cols))
			if cols > rows {
				kernel.MulAddTB(rest.View(0, at, n, rows), -1,
					g.View(0, at+rows, n, cols-rows), b.panels[q].View(0, rows, rows, cols-rows))
			}
		}
		kernel.CholeskyInvert(diagonal)
		if rest.Cols > 0 {
			kernel.MulAddTB(diagonal, -1, rest, g)
		}
		for i := range n {
			dst[p*panelRows+i] = diagonal.At(i, i)
		}
	}
}
