// Package series is the shape in which sensor readings reach the learners:
// blocks of rows, with marks where neighbouring rows are not neighbours in time.
package series

import (
	"context"
	"time"
)

// Break in [Block.Absent] marks a row that does not continue the one before
// it: it comes from another device, or time stands still or runs backwards.
const Break = -1

// A Sensor describes one column of readings.
type Sensor struct {
	Name string
	Unit string // empty if unknown
	// Turn is the size of a full circle if the source knows the sensor to be
	// an angle, and otherwise zero.
	Turn float64
}

// A Layout describes a whole source.
type Layout struct {
	Sensors []Sensor
	Rows    int
	Step    time.Duration // usual time between rows; zero if unknown
}

// Names lists the sensors' names in column order.
func (l Layout) Names() []string {
	names := make([]string, len(l.Sensors))
	for j, s := range l.Sensors {
		names[j] = s.Name
	}
	return names
}

// A Block is a run of rows, oldest first.
type Block struct {
	Rows int
	// Values holds sensor j of row i at i*len(Sensors)+j. NaN is missing.
	Values []float64
	// Absent counts the rows that the source lacks just before each row, or
	// is [Break]. Nil means that every row follows the one before it.
	Absent []int
	// Times holds each row's Unix time in nanoseconds. Nil if unknown.
	Times []int64
}

// A Source yields the rows of a log, which need not fit in memory.
type Source interface {
	Layout() Layout
	// Scan calls visit on every block in order and stops at its first error.
	// A block is valid during that call only and must not be changed. Every
	// Scan yields the same rows.
	Scan(ctx context.Context, visit func(Block) error) error
}
