package link

import (
	"errors"
	"fmt"
)

// A Link predicts one value from a row. It is plain data, fit for JSON.
type Link struct {
	Terms []Term
	// Tables holds each term's weights. That of a sigma-pi term has unit i of A
	// and unit j of B at i*len(B.Units)+j. Only the sum of all terms is
	// determined: a constant may sit in any table.
	Tables [][]float64
	Bias   float64
}

// Predict returns the link's value, which is NaN if a column that it reads is.
func (l *Link) Predict(row []float64) float64 {
	sum := l.Bias
	for k := range l.Terms {
		sum += l.Terms[k].Value(l.Tables[k], row)
	}
	return sum
}

// Validate checks a stored link against the width of the rows that it will read.
func (l *Link) Validate(columns int) error {
	if len(l.Tables) != len(l.Terms) {
		return fmt.Errorf("the link has %d terms but %d tables", len(l.Terms), len(l.Tables))
	}
	if !finite(l.Bias) {
		return errors.New("the link's bias is not a number")
	}
	for k, term := range l.Terms {
		if err := term.validate(columns); err != nil {
			return fmt.Errorf("term %d: %w", k, err)
		}
		if len(l.Tables[k]) != term.Size() {
			return fmt.Errorf("term %d has %d weights instead of %d", k, len(l.Tables[k]), term.Size())
		}
		for _, weight := range l.Tables[k] {
			if !finite(weight) {
				return fmt.Errorf("term %d has the weight %g", k, weight)
			}
		}
	}
	return nil
}
