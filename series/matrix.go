package series

import (
	"context"
	"fmt"
)

// A Matrix is a [Source] held in memory as one block.
type Matrix struct {
	layout Layout
	block  Block
}

// NewMatrix wraps values, which holds one row after another with a column for
// each name. NaN is missing. The values are not copied.
func NewMatrix(names []string, values []float64) (*Matrix, error) {
	if len(names) == 0 || len(values)%len(names) != 0 {
		return nil, fmt.Errorf("%d values do not make whole rows of %d sensors", len(values), len(names))
	}
	layout := Layout{Sensors: make([]Sensor, len(names)), Rows: len(values) / len(names)}
	for j, name := range names {
		layout.Sensors[j].Name = name
	}
	return &Matrix{layout, Block{Rows: layout.Rows, Values: values}}, nil
}

// Layout describes the matrix.
func (m *Matrix) Layout() Layout { return m.layout }

// Row returns the readings of row i, without copying them.
func (m *Matrix) Row(i int) []float64 {
	n := len(m.layout.Sensors)
	return m.block.Values[i*n : (i+1)*n]
}

// Scan visits all rows as one block.
func (m *Matrix) Scan(ctx context.Context, visit func(Block) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return visit(m.block)
}
