package blend

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/noether/noether/internal/parallel"
	"github.com/noether/noether/internal/regime"
)

// Ordered reports whether row order matters: whether some channel's readings
// resemble those just before them more than chance would have it.
func Ordered(s Stretch) bool {
	// A few rows cannot prove it. Times, or a fair likeness, then suffice.
	const few = 50
	if s.Times != nil && s.Rows() > 2 && s.Rows() < few {
		return true
	}
	// The more channels, the further chance reaches.
	chance := math.Sqrt(2*math.Log(float64(s.Traces.Rows+1))) + 2
	for c := range s.Traces.Rows {
		for back := 1; back <= 3; back++ {
			r, n := selfLikeness(s, c, back)
			if math.Abs(r)*math.Sqrt(n) > chance && math.Abs(r) > 0.1 || back == 1 && n >= 4 && n < few && r > 0.5 {
				return true
			}
		}
	}
	return false
}

// selfLikeness correlates each of a channel's readings with the one so many
// readings before it, and counts the pairs.
func selfLikeness(s Stretch, channel, back int) (r, n float64) {
	var a, b, aa, bb, ab float64
	for segment := range s.segments() {
		var recent [3]float64
		seen := 0
		for _, x := range s.Traces.Row(channel)[segment.From:segment.To] {
			if math.IsNaN(x) {
				continue
			}
			x = max(-3, min(x, 3))
			if y := recent[back-1]; seen >= back {
				n, a, b, aa, bb, ab = n+1, a+x, b+y, aa+x*x, bb+y*y, ab+x*y
			}
			recent, seen = [3]float64{x, recent[0], recent[1]}, seen+1
		}
	}
	return (n*ab - a*b) / math.Sqrt((n*aa-a*a)*(n*bb-b*b)+1e-9), n
}

// A Period is a cycle that some channels go through.
type Period struct {
	Rows     float64 `json:"rows"`
	Channels []int   `json:"channels"`
	strength float64
}

// findPeriods looks for sharp lines in each channel's spectrum, over the
// longest unbroken part of the stretch. It returns the strongest few.
func findPeriods(s Stretch) []Period {
	const mostRows, mostPeriods = 1 << 14, 4
	var longest regime.Range
	for r := range s.segments() {
		if r.To-r.From > longest.To-longest.From {
			longest = r
		}
	}
	rows := min(longest.To-longest.From, mostRows)
	if rows < 100 {
		return nil
	}
	found := make([][]Period, s.Traces.Rows)
	parallel.For(s.Traces.Rows, func(c int) {
		trace := slices.Clone(s.Traces.Row(c)[longest.From:][:rows])
		if 2*readings(trace) >= rows {
			drawLines(trace, make([]float64, rows), Reading{}, Reading{})
			found[c] = spectralLines(trace)
		}
	})
	var periods []Period
	for c, lines := range found {
		for _, line := range lines {
			i := slices.IndexFunc(periods, func(p Period) bool { return math.Abs(p.Rows-line.Rows) < 0.03*p.Rows })
			if i < 0 {
				i, periods = len(periods), append(periods, Period{Rows: line.Rows})
			}
			p := &periods[i]
			p.strength += line.strength
			p.Rows += (line.Rows - p.Rows) * line.strength / p.strength
			p.Channels = append(p.Channels, c)
		}
	}
	slices.SortStableFunc(periods, func(a, b Period) int { return cmp.Compare(b.strength, a.strength) })
	// A weaker line at a whole fraction of a stronger one is only its overtone.
	var kept []Period
	for _, p := range periods {
		overtone := slices.ContainsFunc(kept, func(q Period) bool {
			ratio := q.Rows / p.Rows
			return ratio < 12.5 && math.Abs(ratio-math.Round(ratio)) < 0.02*ratio
		})
		if !overtone && len(kept) < mostPeriods {
			kept = append(kept, p)
		}
	}
	return kept
}

// spectralLines returns the cycles that hold a fiftieth of a trace's variance
// and stand far above the spectrum on both sides.
func spectralLines(trace []float64) []Period {
	const leastCycles, leastShare, contrast = 6, 0.02, 40
	size := 1 << int(math.Ceil(math.Log2(float64(len(trace)))))
	mean := 0.0
	for _, x := range trace {
		mean += x / float64(len(trace))
	}
	tapered := make([]float64, size)
	for t, x := range trace {
		u := 2*(float64(t)+0.5)/float64(len(trace)) - 1
		tapered[t] = (x - mean) * (1 - u*u)
	}
	power, total := make([]float64, size/2+1), 0.0
	for i, z := range fourier.NewFFT(size).Coefficients(nil, tapered) {
		power[i] = real(z)*real(z) + imag(z)*imag(z)
		total += power[i]
	}
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	var lines []Period
	for i := leastCycles * size / len(trace); i+4 < len(power); i++ {
		mass := power[i-1] + power[i] + power[i+1]
		if mass < leastShare*total || power[i] < slices.Max(power[i-3:i+4]) {
			continue
		}
		reach := max(8, i/4)
		if power[i] > contrast*max(median(power[max(1, i-reach):i-2]), median(power[i+3:min(len(power), i+reach)])) {
			centre := float64(i) + (power[i+1]-power[i-1])/mass
			lines = append(lines, Period{Rows: float64(size) / centre, strength: mass / total})
		}
	}
	return lines
}
