// Package link learns decorrelated links. A link predicts a value as a sum of
// terms over the columns of a row. Its weights come from Hebbian sums, of the
// terms' activities among themselves as well as with the target, and one ridge
// solve that keeps shared information from counting twice.
//
// A target is itself a [Linear] term, so one set of [Sums] holds the link of
// every such term from any choice of the others.
package link

import (
	"errors"
	"fmt"
	"math"

	"github.com/noether/noether/som"
)

// An Input is a column as a population's tents see it.
type Input struct {
	Column int
	Units  som.Tents
	Ends   som.Ends
}

// A Term has one weight if it is [Linear], one for each unit of A if it is
// [Additive], and one for each pair of units of A and B if it is [SigmaPi].
type Term struct {
	A, B   Input   // an input that the term does not use has no units
	Origin float64 // of a linear term
}

// Linear is a column's value less origin. Any origin gives the same link, but
// one near the values keeps the sums accurate.
func Linear(column int, origin float64) Term { return Term{A: Input{Column: column}, Origin: origin} }

// Additive is a piecewise linear function of one column.
func Additive(a Input) Term { return Term{A: a} }

// SigmaPi is a bilinear table over two columns, which can hold their product exactly.
func SigmaPi(a, b Input) Term { return Term{A: a, B: b} }

// Size is the term's number of weights.
func (t *Term) Size() int { return max(len(t.A.Units), 1) * max(len(t.B.Units), 1) }

// Value is the term's contribution to a row, given its table of weights.
func (t *Term) Value(table, row []float64) float64 {
	x := row[t.A.Column]
	if len(t.A.Units) == 0 {
		return table[0] * (x - t.Origin)
	}
	i, f := t.A.Units.Locate(x, t.A.Ends)
	n := len(t.B.Units)
	if n == 0 {
		return table[i] + f*(table[i+1]-table[i])
	}
	j, g := t.B.Units.Locate(row[t.B.Column], t.B.Ends)
	cell := table[i*n+j:]
	lower, upper := cell[0]+g*(cell[1]-cell[0]), cell[n]+g*(cell[n+1]-cell[n])
	return lower + f*(upper-lower)
}

// A feature is the activity that multiplies one weight.
type feature struct {
	index int
	level float64
}

// activate appends the term's features in ascending order, numbered from first.
func (t *Term) activate(dst []feature, first int, row []float64) []feature {
	x := row[t.A.Column]
	if len(t.A.Units) == 0 {
		return append(dst, feature{first, x - t.Origin})
	}
	i, f := t.A.Units.Locate(x, t.A.Ends)
	n := len(t.B.Units)
	if n == 0 {
		return append(dst, feature{first + i, 1 - f}, feature{first + i + 1, f})
	}
	j, g := t.B.Units.Locate(row[t.B.Column], t.B.Ends)
	k := first + i*n + j
	return append(dst, feature{k, (1 - f) * (1 - g)}, feature{k + 1, (1 - f) * g},
		feature{k + n, f * (1 - g)}, feature{k + n + 1, f * g})
}

func (t *Term) validate(columns int) error {
	if len(t.A.Units) == 0 && len(t.B.Units) > 0 {
		return errors.New("it has a second population but no first")
	}
	for _, in := range []Input{t.A, t.B} {
		if in.Column < 0 || in.Column >= columns {
			return fmt.Errorf("it reads column %d of %d", in.Column, columns)
		}
		if len(in.Units) > 0 {
			if err := in.Units.Validate(); err != nil {
				return err
			}
		}
	}
	if !finite(t.Origin) {
		return errors.New("its origin is not a number")
	}
	return nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
