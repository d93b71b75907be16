package monitor

import (
	"math"
	"slices"
)

var (
	energyRate = 1 / 12.0
	unrestRate = 1 / 8.0
	dinRate    = 1 / 6.0
	kDin       = 0.3
	kGate      = 2.5
	kTension   = 1.0
	kCap       = 2.0
	kDiff      = 1.0
	kNT        = 1.0
	kUCap      = 25.0
	kJit       = 1.2
	kPair      = 8.0
	kDeflate   = 3.0
)

// watchRuns finds the sensors whose reading has stopped changing. A row in
// which none changes counts against the plant or its logger instead.
func (t *Tracker) watchRuns(row []float64) {
	m := t.model
	same, changed := 0, 0
	for j := range m.sensors {
		if x := row[j]; x == t.sensors[j].Reading && m.sensors[j].Scale > 0 {
			same++
		} else if known(x) && m.sensors[j].Scale > 0 {
			changed++
		}
	}
	frozen := changed == 0 && same > 2
	if frozen {
		t.stream.Frozen++
	} else if changed > 0 {
		t.stream.Frozen = 0
	}
	t.plant.Frozen = t.stream.Frozen
	for j := range m.sensors {
		p, s, x := &m.sensors[j], &t.sensors[j], row[j]
		if !known(x) {
			continue
		}
		rests := p.Rest != nil && x == *p.Rest || p.Levels != nil ||
			p.Floor != nil && x == p.Floor.Value && x == p.Lowest || p.Ceiling != nil && x == p.Ceiling.Value && x == p.Highest
		if x != s.Reading || rests {
			// What never varied in the history has nothing to contradict it.
			t.findings[j].moved = p.Scale == 0 && p.Count > 0 && s.Reading == p.Centre
			s.Reading, s.Run, s.RunStart = x, 0, t.stream.Now
		} else if !frozen {
			s.Run++
		}
		if c := m.first[j]; p.Scale > 0 {
			t.cells[c].stat[stuckStat] = s.Run
			t.accuse(j, stuckStat, s.Run/m.norms[c].Limit[stuckStat])
		}
	}
}

// watchSudden finds spikes, jumps and noise.
func (t *Tracker) watchSudden() {
	t.review()
	if worst, ratio := t.rateSurprises(); ratio > t.threshold && t.admissible().has(spikeStat) {
		t.isolateJump(worst, ratio)
	}
	t.watchNoise()
}

// isolateJump blames a surprise on one sensor or two, or else on the plant.
func (t *Tracker) isolateJump(worst int, ratio float64) {
	j, rival, left := t.trySingles(worst)
	jumped := []int{j}
	// A second sensor must explain nearly all that the first leaves.
	if ordinary := 2 * float64(len(t.cells)); left > ordinary+36 && t.model.mostFaults() > 1 && t.stream.Upheaval == 0 {
		t.estimate()
		if a, b, rest := t.tryPairs(worst, j); rest-ordinary < (left-ordinary)/kPair {
			jumped, rival = []int{a, b}, -1
		}
	}
	for _, j := range jumped {
		t.use(j, false)
	}
	t.estimate()
	if _, more := t.rateSurprises(); more > t.threshold && len(t.model.panels) == 1 || t.widespread() {
		for _, j := range jumped {
			t.use(j, true)
		}
		t.stream.Upheaval = upheavalRows
		t.estimate()
		t.rateSurprises()
		return
	}
	for _, j := range jumped {
		t.accuse(j, spikeStat, ratio)
		t.findings[j].rival = rival
	}
}

// widespread reports whether more channels have jumped than can be blamed at once.
func (t *Tracker) widespread() bool {
	n := 0
	for c := range t.cells {
		if t.cells[c].stat[spikeStat] > t.threshold*t.model.norms[c].Limit[spikeStat] {
			n++
		}
	}
	return n > t.model.mostFaults()
}

// review keeps a sensor that jumped under blame until its readings are back
// within reach of the estimate, which grows as the estimate ages.
func (t *Tracker) review() {
	released := false
	for c := range t.cells {
		cell, j := &t.cells[c], t.model.owner[c]
		if cell.read && !cell.used && t.sensors[j].Held.has(spikeStat) {
			reach := t.halfWidth(c) * max(1, normal90/t.channels[c].Width)
			t.accuse(j, spikeStat, math.Abs(cell.reading-cell.value)/(kGate*reach))
		}
	}
	for j := range t.sensors {
		if t.sensors[j].Held&^tolerated == only(spikeStat) && t.findings[j].causes == 0 {
			t.use(j, true)
			released = true
		}
	}
	if released {
		t.estimate()
	}
}

// rateSurprises sets the spike statistics, and returns the channel that is
// furthest over its limit. The part of a surprise that another channel's
// explains does not count, and surprise counts less when it is everywhere.
func (t *Tracker) rateSurprises() (worst int, ratio float64) {
	p, norms := &t.pursuit, t.model.norms
	large := false
	for c := range t.cells {
		cell := &t.cells[c]
		if t.channels[c].Settling > 0 && t.model.ordered {
			cell.surprise *= 0.25
		}
		cell.stat[noiseStat] = cell.surprise
		large = large || math.Abs(cell.surprise) > kDeflate
	}
	if large {
		p.reset(true)
		for c := range t.cells {
			p.left[c], p.weight[c] = t.cells[c].surprise*norms[c].Surprise, 0
			if t.cells[c].used {
				p.weight[c] = 1 / norms[c].Surprise
			}
		}
		if source, _, _ := t.likeliest(-1); source >= 0 {
			t.assume(source, p.left[source])
			for c := range t.cells {
				if left := p.left[c] * p.weight[c]; c != source && math.Abs(left) < math.Abs(t.cells[c].surprise) {
					t.cells[c].stat[noiseStat] = left
				}
			}
		}
	}
	din := kDin
	if t.stream.Upheaval > 0 {
		din = 2
	}
	const usual, loudest = 3, 9 // pseudo-channels of ordinary surprise, and a cap
	total, count := float64(usual), float64(usual-1)
	for c := range t.cells {
		if cell := &t.cells[c]; cell.used {
			total, count = total+min(square(cell.stat[noiseStat]), loudest), count+1
		}
	}
	for c := range t.cells {
		cell := &t.cells[c]
		cell.stat[spikeStat] = 0
		if !cell.used {
			continue
		}
		z2 := square(cell.stat[noiseStat])
		others := (total - min(z2, loudest)) / count
		cell.tension = max(others, 1)
		cell.stat[spikeStat] = math.Sqrt(z2 / (1 + kTension*max(others-1, 0) + din*max(t.channels[c].Din-1, 0)))
		if r := cell.stat[spikeStat] / norms[c].Limit[spikeStat]; r > ratio && !t.sensors[t.model.owner[c]].Held.has(spikeStat) {
			worst, ratio = c, r
		}
	}
	return worst, ratio
}

// trySingles leaves out, in turn, the sensor of the worst channel and the most
// surprising of its neighbours. It returns the one whose absence leaves the
// least surprise, and a rival that does almost as well, or -1.
func (t *Tracker) trySingles(worst int) (culprit, rival int, rest float64) {
	m := t.model
	suspects, sizes := [3]int{m.owner[worst], -1, -1}, [3]float64{0, 2, 2}
	for _, c := range m.panels[m.home[worst].panel].members {
		j, size := m.owner[c], math.Abs(t.cells[c].surprise)
		switch {
		case j == suspects[0] || j == suspects[1]:
		case size > sizes[1]:
			suspects[1], suspects[2], sizes[1], sizes[2] = j, suspects[1], size, sizes[1]
		case size > sizes[2]:
			suspects[2], sizes[2] = j, size
		}
	}
	var left [3]float64
	best := 0
	for i, j := range suspects {
		if left[i] = math.Inf(1); j < 0 {
			continue
		}
		if left[i] = t.surpriseWithout(j); left[i] < left[best] {
			best = i
		}
	}
	for i, j := range suspects {
		if i != best && left[i] < left[best]+4 {
			if t.sensors[j].Episode.Rows > 0 {
				return j, suspects[best], left[best]
			}
			return suspects[best], j, left[best]
		}
	}
	return suspects[best], -1, left[best]
}

// tryPairs returns the two sensors whose absence leaves the least surprise,
// out of a first guess and the most surprising near the worst channel. Taking
// them one by one can pick a bystander that both contradict.
func (t *Tracker) tryPairs(worst, guess int) (a, b int, least float64) {
	m := t.model
	var room [8]int
	suspects := append(room[:0], guess)
	for len(suspects) < len(room) {
		next, size := -1, 0.0
		for _, c := range m.panels[m.home[worst].panel].members {
			if z := math.Abs(t.cells[c].surprise); z > size && !slices.Contains(suspects, m.owner[c]) {
				next, size = m.owner[c], z
			}
		}
		if next < 0 {
			break
		}
		suspects = append(suspects, next)
	}
	least = math.Inf(1)
	for i, j := range suspects {
		t.use(j, false)
		for _, k := range suspects[:i] {
			if left := t.surpriseWithout(k); left < least {
				a, b, least = j, k, left
			}
		}
		t.use(j, true)
	}
	return a, b, least
}

// surpriseWithout returns the sum of squared surprises if sensor j is left out.
func (t *Tracker) surpriseWithout(j int) float64 {
	t.use(j, false)
	t.estimate()
	t.use(j, true)
	sum := 0.0
	for c := range t.cells {
		sum += square(t.cells[c].surprise)
	}
	return sum
}

// jitter is the second difference, scaled to pass white noise unchanged.
func jitter(before *[2]float64, x float64) float64 { return (x - 2*before[0] + before[1]) / 2.449 }

// watchNoise follows the mean square of each channel's surprise, and of all.
func (t *Tracker) watchNoise() {
	total, count := 0.0, 0.0
	for c := range t.cells {
		cell, state, n, j := &t.cells[c], &t.channels[c], &t.model.norms[c], t.model.owner[c]
		if !cell.read {
			continue
		}
		z := cell.stat[noiseStat]
		step := square(z-kDiff*state.Gap) / (1 + kDiff*kDiff)
		if cell.used {
			state.Din += dinRate * (z*z - state.Din)
			total, count = total+min(z*z, kUCap), count+1
			t.findings[j].notice(cell.stat[spikeStat] / n.Limit[spikeStat])
			step /= 1 + kNT*(cell.tension-1)
		} else {
			// The estimate of a blamed channel strays, so only jitter counts, and
			// only if the reading has it too.
			z, step = 0, kJit*min(square(jitter(&state.Gaps, cell.reading-cell.value)), square(jitter(&state.Readings, cell.reading)))/(square(n.Surprise)*state.Tolerance)
			if state.Age < 2 && !t.sensors[j].Held.has(noiseStat) {
				step = max(step, 1)
			}
		}
		state.Gaps, state.Readings = [2]float64{cell.reading - cell.value, state.Gaps[0]}, [2]float64{cell.reading, state.Readings[0]}
		state.Gap = z
		t.findings[j].loud = t.findings[j].loud || step > square(n.Limit[noiseStat])
		if cell.used || state.Age >= 2 || t.sensors[j].Held.has(noiseStat) || state.Age == 0 {
			state.Energy += energyRate * (min(step, max(16, kCap*square(n.Limit[noiseStat]))) - state.Energy)
		}
		cell.stat[noiseStat] = math.Sqrt(state.Energy)
		if state.Energy < 1+square(n.Limit[noiseStat])/10 {
			state.Calm[noiseStat] = t.stream.Now
		}
		t.accuse(j, noiseStat, cell.stat[noiseStat]/n.Limit[noiseStat])
	}
	if count > 0 {
		t.stream.Unrest += unrestRate * (total/count - t.stream.Unrest)
	}
	t.plant.Unrest = math.Sqrt(t.stream.Unrest)
}
