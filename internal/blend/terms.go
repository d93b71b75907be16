package blend

import (
	"math"
	"slices"
	"time"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/link"
	"github.com/noether/noether/som"
)

// candidateCues lists what a direct link might read. The inputs' present
// values come first.
func candidateCues(inputs []int, delays []Delay, ordered bool) []cue {
	var cues []cue
	for _, c := range inputs {
		cues = append(cues, cue{Channel: c})
	}
	if !ordered {
		return cues
	}
	for _, c := range inputs {
		for _, shape := range []cue{{Lag: 1}, {Lag: -1}, {Lag: 2}, {Lag: -2}, {Lag: 1, Width: 6}, {Lag: -6, Width: 6}, {Lag: 1, Width: 24}, {Lag: -24, Width: 24}} {
			shape.Channel = c
			cues = append(cues, shape)
		}
	}
	for _, d := range delays {
		for lag := d.Rows - 1; lag <= d.Rows+1; lag++ {
			if c := (cue{Channel: d.Cause, Lag: lag}); !slices.Contains(cues, c) {
				cues = append(cues, c)
			}
		}
	}
	return cues
}

// clockCycles returns those of the day and the week that the log covers
// several times over, in several steps each.
func clockCycles(times []int64) []time.Duration {
	var cycles []time.Duration
	for _, cycle := range []time.Duration{24 * time.Hour, 7 * 24 * time.Hour} {
		if len(times) < 2 {
			break
		}
		turns := float64(slices.Max(times)-slices.Min(times)) / float64(cycle)
		if turns >= 4 && float64(len(times)) >= 4*turns {
			cycles = append(cycles, cycle)
		}
	}
	return cycles
}

// newDirect chooses the terms of a channel's direct link. A cheap greedy
// search over the cues, their squares and their products says which matter.
// A square then earns a population's tents, and a product a sigma-pi table.
func newDirect(reader *cueReader, trace []float64, cues []cue, present int, cycles []time.Duration) *direct {
	const mostRows, mostPicks, mostTables, mostUnits, price = 1500, 24, 4, 16, 14
	known := knownRows(trace)
	rows := thin(known, max(mostRows/2, min(mostRows, mostRows*120/(len(cues)+1))))
	arena := kernel.NewArena()
	defer arena.Release()
	values := kernel.Lend[float64](arena, len(rows), len(cues))
	// A few cues at a time, so that the traces that they read stay in the cache.
	for from := 0; from < len(cues); from += 16 {
		to := min(from+16, len(cues))
		for i, t := range rows {
			reader.read(values.Row(i)[from:to], cues[from:to], t)
		}
	}
	target := make([]float32, len(rows))
	for i, t := range rows {
		target[i] = float32(trace[t])
	}
	centre(kernel.Wrap(len(rows), 1, target))

	// Products of all present values, or with many, of the best few cues.
	var factors []int
	for _, pick := range choose(features(arena, values, nil), target, price, 6) {
		factors = append(factors, pick.Place)
	}
	for c := 0; c < present && len(factors) < 12; c++ {
		if !slices.Contains(factors, c) {
			factors = append(factors, c)
		}
	}
	var pairs [][2]int
	for i, a := range factors {
		for _, b := range factors[:i+1] {
			pairs = append(pairs, [2]int{a, b})
		}
	}

	d := &direct{}
	column := func(c int) int {
		if !slices.Contains(d.Cues, cues[c]) {
			d.Cues = append(d.Cues, cues[c])
			d.Terms = append(d.Terms, link.Linear(len(d.Cues)-1, 0))
		}
		return slices.Index(d.Cues, cues[c])
	}
	input := func(c, units int) link.Input {
		sample := make([]float64, len(rows))
		for i := range sample {
			sample[i] = values.At(i, c)
		}
		return link.Input{Column: column(c), Units: som.Learn(sample, units).Preferred(), Ends: som.Clamp}
	}
	units := max(3, min(mostUnits, int(math.Sqrt(float64(len(known)))/3)))
	var curved []int
	curve := func(c int) {
		if !slices.Contains(curved, c) {
			curved = append(curved, c)
			in := input(c, units)
			d.Terms = append(d.Terms, link.Additive(in))
		}
	}
	tables := 0
	for rank, pick := range choose(features(arena, values, pairs), target, price, mostPicks) {
		if pick.Place < len(cues) {
			if column(pick.Place); rank < 3 {
				curve(pick.Place)
			}
		} else if pair := pairs[pick.Place-len(cues)]; pair[0] == pair[1] {
			curve(pair[0])
		} else if tables++; tables <= mostTables {
			a, b := input(pair[0], max(2, units/3)), input(pair[1], max(2, units/3))
			d.Terms = append(d.Terms, link.SigmaPi(a, b))
		}
	}
	for _, cycle := range cycles {
		phases := make(som.Tents, 15)
		if len(known) < 40*len(phases) {
			break
		}
		for i := range phases {
			phases[i] = float64(i) / float64(len(phases)-1)
		}
		d.Cues = append(d.Cues, cue{Cycle: cycle})
		d.Terms = append(d.Terms, link.Additive(link.Input{Column: len(d.Cues) - 1, Units: phases}))
	}
	d.Terms = append(d.Terms, link.Linear(len(d.Cues), 0))
	return d
}

// features returns the centred values, followed by the products of pairs of them.
func features(arena *kernel.Arena, values kernel.Matrix[float64], pairs [][2]int) kernel.Matrix[float32] {
	all := kernel.Lend[float32](arena, values.Rows, values.Cols+len(pairs))
	for i := range values.Rows {
		row := all.Row(i)
		kernel.Convert(row[:values.Cols], values.Row(i))
		for j, pair := range pairs {
			row[values.Cols+j] = row[pair[0]] * row[pair[1]]
		}
	}
	centre(all)
	return all
}

// centre takes each column's mean out of it.
func centre(m kernel.Matrix[float32]) {
	mean := make([]float32, m.Cols)
	for i := range m.Rows {
		kernel.Axpy(mean, 1/float32(m.Rows), m.Row(i))
	}
	for i := range m.Rows {
		kernel.Axpy(m.Row(i), -1, mean)
	}
}
