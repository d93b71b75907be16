package pairwise

import "math"

// An Estimate is what the network holds about one sensor in one row.
type Estimate struct {
	// Value is the likeliest root, never a mean of several.
	Value float64
	// SD is the expected error of Value, and Lo to Hi is a 90% interval. While
	// there are two roots they cover both.
	SD, Lo, Hi float64
	// Other is a second root that no sensor rules out, or NaN.
	Other float64
}

// A summary is a belief before any root is chosen.
type summary struct {
	whole, main, second peak
	lo, hi              float64
}

// Fill is [Workspace.Infer] for the values alone. It replaces row's missing
// readings in place.
func (w *Workspace) Fill(row []float64) {
	w.Infer(w.results, row)
	for j := range row {
		row[j] = w.results[j].Value
	}
}

// Infer estimates every missing sensor of row from those that are there, which
// come back unchanged with an SD of zero. Where several missing sensors have two
// roots, the chosen ones agree with each other.
func (w *Workspace) Infer(dst []Estimate, row []float64) {
	w.clamp(row, len(dst))
	w.inferUnknown(dst)
	for j, x := range row {
		if finite(x) {
			dst[j] = Estimate{Value: x, Lo: x, Hi: x, Other: math.NaN()}
		}
	}
}

func (w *Workspace) inferUnknown(dst []Estimate) {
	copy(w.done, w.known)
	for start := range w.done {
		if w.done[start] {
			continue
		}
		w.relax(start)
		for _, j := range w.group {
			w.summary[j], w.done[j], w.swayed[j] = w.summarise(j), true, false
		}
		for _, j := range w.group {
			dst[j] = w.decide(j)
		}
	}
}

func (w *Workspace) summarise(j int) summary {
	s, belief := &w.m.sensors[j], w.belief.Row(j)
	peaks := s.findPeaks(w.peaks, belief)
	sum := summary{whole: s.newPeak(belief, 0, len(belief)), main: peaks[0]}
	for _, p := range peaks[1:] {
		if p.mass > max(sum.second.mass, rival*sum.main.mass) {
			sum.second = p
		}
	}
	sum.lo, sum.hi = s.interval(belief, sum.whole)
	return sum
}

// decide chooses sensor j's root, and tells the sensors that have yet to choose.
func (w *Workspace) decide(j int) Estimate {
	s, belief, sum := &w.m.sensors[j], w.belief.Row(j), &w.summary[j]
	chosen, other := sum.main, sum.second
	if w.swayed[j] {
		chosen = s.findPeaks(w.peaks, belief)[0]
		if math.Abs(chosen.mean-other.mean) < math.Abs(chosen.mean-sum.main.mean) {
			other = sum.main
		}
	}
	x := s.decode(belief, chosen, w.scratch[0])
	e := Estimate{Value: x, SD: s.deviation(sum.whole, x), Lo: min(sum.lo, x), Hi: max(sum.hi, x), Other: math.NaN()}
	if sum.second.mass > 0 {
		e.Other = s.value(other.mean)
		clear(belief[:chosen.from])
		clear(belief[chosen.to:])
	}
	if sum.second.mass > 0 || w.swayed[j] {
		w.sendOnward(j)
		for _, a := range s.out {
			if next := w.m.arcs[a].to; w.via[next] == a {
				w.swayed[next] = true
			}
		}
	}
	return e
}

// Expect estimates every sensor from the others alone, so that a reading can be
// checked against its estimate. Either root would agree with the others, so for
// a sensor with a reading, all but Other describe the root nearest to it.
func (w *Workspace) Expect(dst []Estimate, row []float64) {
	w.clamp(row, len(dst))
	w.inferUnknown(dst)
	for j, x := range row {
		if !w.known[j] {
			continue
		}
		w.known[j] = false
		w.relax(j)
		w.known[j] = true
		s, belief := &w.m.sensors[j], w.belief.Row(j)
		peaks := s.findPeaks(w.peaks, belief)
		near, other := peaks[0], math.NaN()
		for _, p := range peaks[1:] {
			if p.mass <= rival*peaks[0].mass {
				continue
			}
			if s.deviation(p, x) < s.deviation(near, x) {
				near, p = p, near
			}
			other = s.value(p.mean)
		}
		value := s.decode(belief, near, w.scratch[0])
		if math.IsNaN(other) {
			near = s.newPeak(belief, 0, len(belief))
		}
		lo, hi := s.interval(belief, near)
		dst[j] = Estimate{value, s.deviation(near, value), min(lo, value), max(hi, value), other}
	}
}
