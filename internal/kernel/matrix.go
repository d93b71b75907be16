// Package kernel holds the dense arithmetic in which the learners spend their
// time. Every function runs on the calling goroutine, allocates nothing in
// steady state, and panics if the shapes disagree. A destination comes first
// and must not overlap an operand, unless the function says otherwise.
package kernel

const errShape = "kernel: shapes disagree"

// Float is the element type of every kernel.
type Float interface{ float32 | float64 }

// A Matrix is a row-major view of Data: element (i, j) is Data[i*Stride+j].
// Copies of a Matrix share their elements.
type Matrix[T Float] struct {
	Rows, Cols, Stride int
	Data               []T
}

// New returns a matrix of zeros.
func New[T Float](rows, cols int) Matrix[T] {
	return Wrap(rows, cols, make([]T, rows*cols))
}

// Wrap views the first rows*cols elements of data as a matrix.
func Wrap[T Float](rows, cols int, data []T) Matrix[T] {
	must(rows >= 0 && cols >= 0 && rows*cols <= len(data))
	return Matrix[T]{rows, cols, cols, data[:rows*cols]}
}

// Row returns row i without copying it.
func (m Matrix[T]) Row(i int) []T {
	if m.Cols == 0 {
		return nil
	}
	start := i * m.Stride
	return m.Data[start : start+m.Cols : start+m.Cols]
}

// At returns element (i, j).
func (m Matrix[T]) At(i, j int) T { return m.Data[i*m.Stride+j] }

// Set changes element (i, j).
func (m Matrix[T]) Set(i, j int, v T) { m.Data[i*m.Stride+j] = v }

// View returns the block of the given size whose first element is (i, j).
func (m Matrix[T]) View(i, j, rows, cols int) Matrix[T] {
	if i|j|rows|cols|(m.Rows-i-rows)|(m.Cols-j-cols) < 0 {
		panic(errShape)
	}
	var data []T
	if rows > 0 && cols > 0 {
		data = m.Data[i*m.Stride+j : (i+rows-1)*m.Stride+j+cols]
	}
	return Matrix[T]{rows, cols, m.Stride, data}
}

// Zero sets every element to zero.
func (m Matrix[T]) Zero() {
	for i := range m.Rows {
		clear(m.Row(i))
	}
}

// Copy sets dst = a.
func Copy[T Float](dst, a Matrix[T]) {
	must(dst.Rows == a.Rows && dst.Cols == a.Cols)
	for i := range a.Rows {
		copy(dst.Row(i), a.Row(i))
	}
}

// is reports whether m has the given shape and Data holds all of it. The
// assembly checks no bounds, so each operand passes here first.
func (m *Matrix[T]) is(rows, cols int) bool {
	return m.Rows == rows && m.Cols == cols && rows|cols|m.Stride >= 0 &&
		(rows == 0 || cols == 0 || (rows-1)*m.Stride+cols <= len(m.Data))
}

func must(shapesAgree bool) {
	if !shapesAgree {
		panic(errShape)
	}
}
