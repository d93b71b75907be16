package figure

import (
	"math"
	"strconv"
	"strings"
)

// An Axis is one side of a plot. If Min equals Max, it spans the marks.
type Axis struct {
	Label    string
	Min, Max float64
	Whole    bool // ticks fall on whole numbers
	Reversed bool
}

// A span is a range of values; empty while low > high.
type span struct{ low, high float64 }

func emptySpan() span { return span{math.Inf(1), math.Inf(-1)} }

func (s *span) cover(values ...float64) {
	for _, x := range values {
		if finite(x) {
			s.low, s.high = min(s.low, x), max(s.high, x)
		}
	}
}

func (s span) size() float64 { return s.high - s.low }

func (s span) resized(size float64) span {
	middle := s.low + s.size()/2
	return span{middle - size/2, middle + size/2}
}

// over returns the range that the axis shows for marks that cover s.
func (a Axis) over(s span) span {
	switch {
	case a.Min < a.Max && finite(a.Max-a.Min):
		return span{a.Min, a.Max}
	case !finite(s.size()):
		return span{0, 1}
	case s.size() <= 1e-12*math.Abs(s.low)+1e-150:
		return s.resized(max(1, math.Abs(s.low)/10))
	}
	return s.resized(1.06 * s.size())
}

type tick struct {
	at   float64
	text string
}

// ticks returns at most most+1 round values in s.
func (a Axis) ticks(s span, most int) []tick {
	step := math.Pow(10, math.Floor(math.Log10(s.size()/float64(most))))
	for _, factor := range []float64{1, 2, 5, 10} {
		if factor*step*float64(most) >= s.size() {
			step *= factor
			break
		}
	}
	if a.Whole {
		step = max(1, step)
	}
	format, digits := byte('f'), max(0, -int(math.Floor(math.Log10(step)+1e-9)))
	if size := max(math.Abs(s.low), math.Abs(s.high)); size >= 1e7 || size < 1e-4 {
		format, digits = 'g', 1+int(math.Ceil(math.Log10(size/step)))
	}
	var ticks []tick
	for k := range most + 1 {
		at := (math.Ceil(s.low/step-1e-9) + float64(k)) * step
		if at <= s.high+1e-9*step {
			ticks = append(ticks, tick{at, minus(strconv.FormatFloat(at, format, digits, 64))})
		}
	}
	return ticks
}

// minus gives a number its typographic sign, and zero none.
func minus(number string) string {
	if digits, negative := strings.CutPrefix(number, "-"); negative {
		if strings.Trim(digits, "0.") == "" {
			return digits
		}
		return "−" + digits
	}
	return number
}

func widest(ticks []tick) (width float64) {
	for _, t := range ticks {
		width = max(width, textWidth(t.text))
	}
	return width
}

// A scale maps values to pixels.
type scale struct {
	span
	from, to float64
}

func (a Axis) scale(s span, from, to float64) scale {
	if a.Reversed {
		from, to = to, from
	}
	return scale{s, from, to}
}

func (s scale) at(x float64) float64 { return s.from + (x-s.low)/s.size()*(s.to-s.from) }
