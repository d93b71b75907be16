package monitor

import "math"

// A Verdict says what a row's alarm means.
type Verdict int

// The verdicts.
const (
	Healthy   Verdict = iota
	Faulty            // the suspect is wrong
	Undecided         // the suspect or its rival is wrong
	Changed           // the plant is not as it was, and no sensor is to blame
)

// causes is a set of statistics that are over their limits.
type causes uint8

const lasting = causes(1<<shiftStat | 1<<levelStat | 1<<trendStat)

// tolerated are the causes under which a reading is still used.
const tolerated = causes(1 << trendStat)

func only(stat statistic) causes         { return 1 << stat }
func (c causes) has(stat statistic) bool { return c&only(stat) != 0 }

// A finding is what the present row holds against one sensor.
type finding struct {
	score    float64
	causes   causes
	tempered float64 // the score as it is reported
	rival    int     // a sensor that would explain the same, or -1
	beyond   float64 // how far it is outside its range, over the limit
	plain    bool    // the laws leave no doubt
	moved    bool    // it was constant until now
	loud     bool    // this row is a noisy one
	back     bool    // this row looks healthy again
}

const (
	// hold is the share of its limit below which a statistic must fall to end an alarm.
	hold = 0.8
	// upheavalRows must pass quietly before the relations are trusted again.
	upheavalRows = 30
	// A sensor blamed for fewer rows before an upheaval was only its first sign.
	establishedRows = 30
)

func (f *finding) notice(score float64) {
	if score > f.score {
		f.score = score
	}
}

// accuse enters a statistic's ratio to its limit, and reports whether it is over.
func (t *Tracker) accuse(j int, stat statistic, ratio float64) bool {
	f := &t.findings[j]
	if t.sensors[j].Held.has(stat) && stat != spikeStat {
		ratio *= 1 / hold
	}
	f.notice(ratio)
	if ratio <= t.threshold {
		return false
	}
	f.causes |= only(stat)
	return true
}

// mostFaults is the number of sensors that can be blamed at once while enough
// remain to contradict them.
func (m *Model) mostFaults() int {
	if len(m.owner) < 4 {
		return 1
	}
	return 2 + len(m.owner)/12
}

// mostAtOnce is the number of faults that can begin together. A tracker that
// adapts expects the plant to change, and takes two for that.
func (t *Tracker) mostAtOnce() int {
	if t.rate > 0 && len(t.model.panels) == 1 {
		return 1
	}
	return t.model.mostFaults()
}

// weighUpheaval starts or prolongs an upheaval. It lasts while any relation is
// broken that is not plainly one sensor's doing. When adapting, not even that
// ends it: a change half learned can look like a fault.
func (t *Tracker) weighUpheaval() {
	accused, young, doubtful, beyond := 0, 0, 0, 0
	for j := range t.findings {
		f := &t.findings[j]
		if f.beyond > t.threshold {
			beyond++
		}
		if f.causes&^(only(stuckStat)|tolerated) == 0 {
			continue
		}
		if accused++; t.sensors[j].Episode.Rows < establishedRows {
			young++
		}
		if f.causes&lasting&^tolerated != 0 && !t.sensors[j].Detached && (!f.plain || t.rate > 0) {
			doubtful++
		}
	}
	if max(accused, beyond) > t.model.mostFaults() || young > t.mostAtOnce() || t.stream.Upheaval > 0 && (doubtful > 0 || accused > 1) {
		t.stream.Upheaval = upheavalRows
	}
}

// decide turns the findings into blame and a verdict.
func (t *Tracker) decide() {
	t.weighUpheaval()
	r, limits := &t.result, &t.model.plant
	r.Suspect, r.Rival, r.Verdict = 0, -1, Healthy
	top, highest := -1.0, max(t.plant.Unrest/limits.Unrest, t.plant.Strain/limits.Strain, t.plant.Frozen/limits.Frozen)
	for j := range t.findings {
		f, s := &t.findings[j], &t.sensors[j]
		if t.stream.Upheaval > 0 {
			t.excuse(j)
		}
		if f.notice(f.beyond); f.moved {
			f.notice(2 * t.threshold)
		}
		if f.causes|s.Held != 0 {
			t.renewBlame(j)
		}
		r.Blamed[j] = f.causes != 0 && f.rival < 0
		rank := f.score
		if f.causes != 0 {
			f.tempered = t.temper(f.score, s.Episode.Rows)
			rank = farthest*farthest + farthest*f.tempered
		}
		if rank > top {
			r.Suspect, top = j, rank
		}
		highest = most(highest, f.score)
	}
	f := &t.findings[r.Suspect]
	if r.Score = f.tempered; f.causes == 0 {
		r.Score = t.temper(highest, t.stream.Change.Rows)
	}
	switch r.Alarm = r.Score > 1; {
	case f.causes != 0 && f.rival >= 0:
		r.Verdict, r.Rival = Undecided, f.rival
	case f.causes != 0:
		r.Verdict = Faulty
	case r.Alarm:
		r.Verdict = Changed
	}
	if t.stream.Upheaval == 1 {
		for i := range t.cells {
			t.cells[i].startOver()
		}
	}
	t.stream.Upheaval = max(t.stream.Upheaval-1, 0)
}

// renewBlame carries the causes against a sensor that was read into the next row.
func (t *Tracker) renewBlame(j int) {
	f, s, first := &t.findings[j], &t.sensors[j], &t.cellsOf(j)[0]
	if !first.read {
		return
	}
	if s.Held.has(shiftStat) && !f.causes.has(shiftStat) || !s.Held.has(levelStat) && f.causes == only(levelStat) {
		t.settleBase(j)
	}
	held := f.causes
	if f.rival >= 0 {
		held = 0
	}
	if s.Held&^tolerated != 0 && held&^tolerated == 0 && !first.used {
		t.release(j)
	}
	s.Held = held
}

// temper turns a ratio to a limit into a score, which is above one for an alarm.
// It is compressed as the alarm ages, so that news ranks first.
func (t *Tracker) temper(ratio float64, rows int64) float64 {
	if ratio <= t.threshold {
		return ratio / t.threshold
	}
	return 1 + 1e-6 + math.Log(ratio/t.threshold)/(1+1.4*math.Sqrt(float64(rows)))
}

// admissible returns the causes for which a sensor can be blamed at present.
func (t *Tracker) admissible() causes {
	switch {
	case t.stream.Upheaval == 0:
		return ^causes(0)
	case t.stream.Change.Rows > establishedRows:
		return only(stuckStat) | only(spikeStat)
	}
	return only(stuckStat)
}

// excuse withdraws, during an upheaval, the blame that rests on the relations.
// A lone jump and a stuck reading still count, and so does an old fault.
func (t *Tracker) excuse(j int) {
	f, s := &t.findings[j], &t.sensors[j]
	if s.Episode.Rows >= establishedRows && s.Episode.Sure {
		return
	}
	if f.causes &= t.admissible(); f.causes == 0 && s.Episode.Rows < establishedRows && !t.stream.Change.Grave {
		t.stream.Change.absorb(&s.Episode, t.stream.Now)
	}
}
