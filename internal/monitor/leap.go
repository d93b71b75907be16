package monitor

import "math"

// A leap remembers a jump. Where the other sensors only partly determine a
// channel, its estimate soon grows too vague to contradict an offset. But an
// offset that came in one step is there until a step takes it away, or until the
// readings have long agreed with their law again.
type leap struct {
	Start Mark
	Size  float64 // the error in the jump's first row; zero if there is none
	// Of the law's residual as a share of Size: the last, a running mean and the sum.
	Last, Stay, Sum, Rows float64
	Plain                 bool // the jump was past doubt
	Holds                 bool // it alone keeps the channel blamed
	Faded                 bool // the blame has ended, although no step led back
}

// Shares of a leap that the law's residual must show for the offset to stay
// blamed, and on average for a later step to count as its end.
const (
	leapGone = 0.2
	leapKept = 0.35
)

// noteLeap remembers the jump that sensor j has just made, of so many limits.
func (t *Tracker) noteLeap(j int, ratio float64) {
	const plain, large = 1.75, 1 // limits, and standard deviations of the sensor
	cells, certain := t.cellsOf(j), ratio > plain*t.threshold && t.stream.Upheaval == 0 && !t.disputed(j)
	for i := range cells {
		c := &cells[i]
		c.state.Leap = leap{}
		if size := c.reading - c.value; math.Abs(size) > large && t.model.ordered {
			c.state.Leap = leap{Start: t.stream.Now, Size: size, Last: (c.reading - c.law) / size, Stay: 1, Plain: certain}
		}
	}
}

// leapHolds follows a blamed channel's leap by one row, and reports whether the
// offset is still taken to be there. Contradicted says whether the estimate can
// tell that by itself.
func (c *cell) leapHolds(contradicted bool) bool {
	l := &c.state.Leap
	if l.Size == 0 || l.Faded {
		return false
	}
	before, left := l.Last, c.countLeap()
	if l.Last = left; (c.reading-c.state.Readings[0])/l.Size < -0.6 && left-before < -0.4 {
		*l = leap{}
		return false
	}
	// A residual that stood off before the jump is no evidence of it. The mean
	// spans enough rows to tell the leap from the residual's own wander.
	left -= most(c.state.Base/l.Size, 0)
	l.Stay += within((1-c.norm.Memory)*square(l.Size/c.norm.Scatter)/16, 1.0/300, 1.0/16) * (least(left, 1.5) - l.Stay)
	switch {
	case l.Holds:
		l.Holds = l.Stay > leapGone
	case contradicted:
		return false
	case (c.reading-c.value)/l.Size < leapKept:
		*l = leap{} // it has died away
		return false
	default:
		l.Holds = l.Plain && left > leapGone
	}
	l.Faded = !l.Holds
	return l.Holds
}

// countLeap enters the row in the leap's sum, and returns its share of the leap.
func (c *cell) countLeap() float64 {
	l := &c.state.Leap
	left := (c.reading - c.law) / l.Size
	l.Sum, l.Rows = l.Sum+least(left, 1.5), l.Rows+1
	return left
}

// followLeaps keeps a leap that is no longer blamed only while it may yet end by a step.
func (t *Tracker) followLeaps() {
	const patience = 100 // rows
	for i := range t.cells {
		c := &t.cells[i]
		switch l := &c.state.Leap; {
		case l.Size == 0 || !c.read:
		case l.Faded:
			if c.countLeap(); l.Rows > patience && l.Sum < leapKept*l.Rows {
				*l = leap{}
			}
		case !c.sensor.Held.has(spikeStat):
			*l = leap{}
		}
	}
}

// leapsBack reports whether the jump that sensor j has just made undoes a leap
// that had faded. Then it is the readings between the two that were wrong.
func (t *Tracker) leapsBack(j int) bool {
	cells := t.cellsOf(j)
	for i := range cells {
		c := &cells[i]
		l := c.state.Leap
		if !l.Faded || l.Sum < leapKept*l.Rows || math.Abs(c.reading-c.value+l.Size) > math.Abs(l.Size)/2 {
			continue
		}
		var now, before [2]float64
		for k := range cells {
			now[k], before[k] = cells[k].reading, cells[k].value
			cells[k].state.Leap = leap{}
			cells[k].state.restartMeans()
			for _, e := range cells[k].readers {
				if reader := &t.cells[e.channel]; reader.sensor.Held == 0 {
					reader.state.restartMeans()
				}
			}
		}
		p, s := &t.model.sensors[j], &t.sensors[j]
		t.result.Ended = append(t.result.Ended, Event{
			Kind: Bias, Sensor: j, Rival: -1, Start: l.Start, Alarm: l.Start, End: t.stream.Before,
			Size: p.Difference(p.Decode(before[:]), p.Decode(now[:])) * s.Gain, Score: max(s.Episode.Score, 1+1e-6),
		})
		s.Episode, s.Cleared = episode{}, t.stream.Before
		t.release(j)
		return true
	}
	return false
}
