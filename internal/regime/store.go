package regime

import (
	"errors"
	"math"
	"slices"
)

// Pack lists each unit's lower triangle, row after row.
func (s Sums) Pack() []float64 {
	var packed []float64
	for _, unit := range s {
		for i := range unit.Rows {
			packed = append(packed, unit.Row(i)[:i+1]...)
		}
	}
	return packed
}

// PackedSize is the length of one unit's part of what Pack returns.
func (s *Stack) PackedSize() int { return s.Size() * (s.Size() + 1) / 2 }

// Unpack is the inverse of Pack.
func (s *Stack) Unpack(packed []float64) (Sums, error) {
	sums := NewSums(len(packed)/s.PackedSize(), s.Size())
	if len(sums) == 0 || slices.ContainsFunc(packed, func(x float64) bool { return !(math.Abs(x) < 1e100) }) {
		return nil, errors.New("a regime's sums are not numbers")
	}
	for _, unit := range sums {
		for i := range unit.Rows {
			for j, x := range packed[:i+1] {
				unit.Set(i, j, x)
				unit.Set(j, i, x)
			}
			packed = packed[i+1:]
		}
	}
	return sums, nil
}

// Validate checks a stored stack.
func (s *Stack) Validate(channels, longestLag int) error {
	valid := s.Channels == channels && (s.Parents == nil || len(s.Parents) == channels) &&
		slices.Equal(s.Context, NewStack(channels, s.Context).Context)
	for _, tap := range s.Context {
		valid = valid && tap.Channel >= 0 && tap.Channel < channels && tap.Lag >= 1 && tap.Lag <= longestLag
	}
	for c, parents := range s.Parents {
		valid = valid && len(parents) <= mostParents &&
			!slices.ContainsFunc(parents, func(place int) bool { return place < 1 || place >= s.present()+c })
	}
	if !valid {
		return errors.New("a regime reads channels or lags that do not exist")
	}
	return nil
}
