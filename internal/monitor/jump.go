package monitor

import (
	"math"
	"slices"

	"github.com/noether/noether/internal/sensor"
)

// jumpPatience is the number of rows over which the evidence of a jump fades,
// until only what the level's limit does not allow remains a fault.
const jumpPatience = 160

// watchSudden finds spikes, jumps and noise.
func (t *Tracker) watchSudden() {
	t.review()
	if worst, ratio := t.rateSurprises(); ratio > t.threshold && t.admissible().has(spikeStat) {
		t.isolateJump(worst, ratio, false)
	} else if worst, ratio := t.hiddenJump(); worst != nil && t.stream.Upheaval == 0 {
		t.isolateJump(worst, ratio, true)
	}
	t.watchNoise()
}

// review keeps a sensor that jumped under blame until its readings are back
// within reach of the estimate, which grows as the estimate ages.
func (t *Tracker) review() {
	const intervals = 2.3
	released := false
	for j := range t.sensors {
		held := t.sensors[j].Held
		if !held.has(spikeStat) {
			continue
		}
		cells := t.cellsOf(j)
		for i := range cells {
			if c := &cells[i]; c.read {
				reach := intervals * c.halfWidth() * max(1, sensor.Normal90/c.state.Width)
				reach = max(reach, c.norm.Limit[levelStat]*min(float64(c.state.Age)/jumpPatience, 1))
				ratio := math.Abs(c.reading-c.value) / reach
				if c.leapHolds(ratio > t.threshold) {
					ratio = max(ratio, 1.01*t.threshold)
				}
				t.accuse(j, spikeStat, ratio)
			}
		}
		if held&^tolerated == only(spikeStat) && t.findings[j].causes == 0 && cells[0].read {
			t.use(j, true)
			t.release(j)
			released = true
		}
	}
	if released {
		t.estimate()
	}
}

// release lets the next reading of a sensor overrule the estimates that stood
// in for it, so that its return is not taken for a jump.
func (t *Tracker) release(j int) {
	cells := t.cellsOf(j)
	for i := range cells {
		if c := &cells[i]; c.read {
			c.variance = max(c.variance, square(c.reading-c.value))
			c.state.Variance = max(c.state.Variance, c.variance)
		}
	}
}

// hiddenJump returns a cell that would be over its limit but for the surprise in
// the others, or nil. Two faults at once can hide each other in that way.
func (t *Tracker) hiddenJump() (worst *cell, ratio float64) {
	ratio = t.threshold
	for i := range t.cells {
		c := &t.cells[i]
		if c.sensor.Episode.Disputed > 0 {
			return nil, 0 // the surprise is no news
		}
		if limit := c.norm.Limit[spikeStat]; math.Abs(c.surprise) > ratio*limit && !c.sensor.Held.has(spikeStat) {
			worst, ratio = c, math.Abs(c.surprise)/limit
		}
	}
	return worst, ratio
}

// isolateJump blames a surprise on one sensor or two, or else on the plant. One
// that was hidden counts only if they explain nearly all of it.
func (t *Tracker) isolateJump(worst *cell, ratio float64, hidden bool) {
	total, ordinary := t.totalSurprise(), 2*float64(len(t.cells))
	j, rival, left := t.trySingles(worst)
	jumped := []int{j}
	// A second sensor must explain nearly all that the first leaves.
	if left > ordinary+36 && t.mostAtOnce() > 1 && t.stream.Upheaval == 0 {
		t.estimate()
		if a, b, rest := t.tryPairs(worst, j); rest-ordinary < (left-ordinary)/8 {
			jumped, rival, left = []int{a, b}, -1, rest
		}
	}
	useAll := func(used bool) {
		for _, j := range jumped {
			t.use(j, used)
		}
		t.estimate()
		t.rateSurprises()
	}
	if hidden && left-ordinary > (total-ordinary)/20 {
		useAll(true)
		return
	}
	if useAll(false); t.unexplained() {
		t.stream.Upheaval = upheavalRows
		useAll(true)
		return
	}
	for _, j := range jumped {
		if t.strays(j) && !t.leapsBack(j) {
			t.accuse(j, spikeStat, ratio)
			if t.findings[j].rival = rival; rival < 0 {
				t.noteLeap(j, ratio)
			}
		}
	}
}

// strays reports whether the reading of a sensor that is left out lies well
// away from its estimate. If not, its absence helped only by blurring the others'.
func (t *Tracker) strays(j int) bool {
	cells := t.cellsOf(j)
	for i := range cells {
		if c := &cells[i]; math.Abs(c.reading-c.value) > 0.6*t.threshold*c.norm.Limit[spikeStat]*c.norm.Surprise {
			return true
		}
	}
	return false
}

// unexplained reports whether more jumps are left than chance brings together:
// any in a narrow log, and a great many in a wide one.
func (t *Tracker) unexplained() bool {
	n := 0
	for i := range t.cells {
		if c := &t.cells[i]; c.stat[spikeStat] > t.threshold*c.norm.Limit[spikeStat] && !c.sensor.Held.has(spikeStat) {
			n++
		}
	}
	return n > t.model.mostFaults() || n > 0 && len(t.model.panels) == 1
}

// suspects appends the most surprising sensors near a cell, as far as there is room.
func (t *Tracker) suspects(room []int, near *cell, floor float64) []int {
	for len(room) < cap(room) {
		next, size := -1, floor
		for _, member := range t.neighbours(near) {
			if c := &t.cells[member]; math.Abs(c.surprise) > size && !slices.Contains(room, c.owner) {
				next, size = c.owner, math.Abs(c.surprise)
			}
		}
		if next < 0 {
			break
		}
		room = append(room, next)
	}
	return room
}

// trySingles leaves out a few suspects in turn. It returns the one whose absence
// leaves the least surprise, a rival that does almost as well or -1, and what is left.
func (t *Tracker) trySingles(worst *cell) (culprit, rival int, rest float64) {
	const tie = 4 // of squared surprise: odds of about seven to one
	room, left := [3]int{worst.owner}, [3]float64{}
	suspects, best := t.suspects(room[:1], worst, 2), 0
	for i, j := range suspects {
		if left[i] = t.surpriseWithout(j); left[i] < left[best] {
			best = i
		}
	}
	for i, j := range suspects {
		if i != best && left[i] < left[best]+tie {
			if t.sensors[j].Episode.Rows > 0 {
				return j, suspects[best], left[best]
			}
			return suspects[best], j, left[best]
		}
	}
	return suspects[best], -1, left[best]
}

// tryPairs returns the two sensors whose absence leaves the least surprise.
// Taking them one by one can pick a bystander that both contradict.
func (t *Tracker) tryPairs(worst *cell, guess int) (a, b int, rest float64) {
	room := [8]int{guess}
	suspects := t.suspects(room[:1], worst, 0)
	rest = math.Inf(1)
	for i, j := range suspects {
		t.use(j, false)
		for _, k := range suspects[:i] {
			if left := t.surpriseWithout(k); left < rest {
				a, b, rest = j, k, left
			}
		}
		t.use(j, true)
	}
	return a, b, rest
}

// surpriseWithout returns the sum of squared surprises if sensor j is left out.
func (t *Tracker) surpriseWithout(j int) float64 {
	t.use(j, false)
	t.estimate()
	t.use(j, true)
	return t.totalSurprise()
}

func (t *Tracker) totalSurprise() float64 {
	sum := 0.0
	for i := range t.cells {
		sum += square(t.cells[i].surprise)
	}
	return sum
}
