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
	score  float64
	causes causes
	rival  int     // a sensor that would explain the same, or -1
	beyond float64 // how far it is outside its range, over the limit
	plain  bool    // the laws leave no doubt
	moved  bool    // it was constant until now
	loud   bool    // this row is a noisy one
	back   bool    // this row looks healthy again
}

var (
	// hold is the share of its limit below which a statistic must fall to end an alarm.
	hold    = 0.7
	kSquash = 1.0
)

const (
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
		ratio /= hold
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
	return 2 + len(m.owner)/K16
}

var K16 = int(12.0)

// decide turns the findings into blame and a verdict.
func (t *Tracker) decide() {
	m, r := t.model, &t.result
	accused, doubtful, beyond := 0, 0, 0
	for j := range t.findings {
		if t.findings[j].causes&^only(stuckStat) != 0 {
			accused++
		}
		if f := &t.findings[j]; f.causes&lasting != 0 && !t.sensors[j].Detached && (!f.plain || t.rate > 0) {
			doubtful++
		}
		if t.findings[j].beyond > t.threshold {
			beyond++
		}
	}
	if accused > m.mostFaults() || beyond > m.mostFaults() || t.stream.Upheaval > 0 && (doubtful > 0 || accused > 1) {
		t.stream.Upheaval = upheavalRows
	}
	plant := max(t.plant.Unrest/m.plant.Unrest, t.plant.Strain/m.plant.Strain, t.plant.Frozen/m.plant.Frozen)

	r.Suspect, r.Rival, r.Verdict = 0, -1, Healthy
	top := -1.0
	for j := range t.findings {
		f, s := &t.findings[j], &t.sensors[j]
		if t.stream.Upheaval > 0 {
			t.excuse(j)
		}
		f.notice(f.beyond)
		if f.moved {
			f.notice(2 * t.threshold)
		}
		if s.Held.has(shiftStat) && !f.causes.has(shiftStat) || !s.Held.has(levelStat) && f.causes == only(levelStat) {
			t.settleBase(j)
		}
		if m.first[j+1] > m.first[j] && t.cells[m.first[j]].read {
			if s.Held = f.causes; f.rival >= 0 {
				s.Held = 0
			}
		}
		r.Blamed[j] = f.causes != 0 && f.rival < 0
		r.Scores[j] = t.temper(f.score, s.Episode.Rows)
		rank := r.Scores[j]
		if f.causes != 0 {
			rank += farthest
		}
		if rank > top {
			r.Suspect, top = j, rank
		}
		plant = max(plant, f.score)
	}
	f := &t.findings[r.Suspect]
	r.Score = r.Scores[r.Suspect]
	if f.causes == 0 {
		r.Score = t.temper(plant, t.stream.Change.Rows)
	}
	r.Alarm = r.Score > 1
	switch {
	case f.causes != 0 && f.rival >= 0:
		r.Verdict, r.Rival = Undecided, f.rival
	case f.causes != 0:
		r.Verdict = Faulty
	case r.Alarm:
		r.Verdict = Changed
	}
	t.stream.Upheaval = max(t.stream.Upheaval-1, 0)
}

// temper compresses the score of an alarm as it ages, so that news ranks first.
func (t *Tracker) temper(score float64, rows int64) float64 {
	if score <= t.threshold {
		return min(score/t.threshold, 1)
	}
	return 1 + 1e-6 + math.Log(score/t.threshold)/(1+kSquash*math.Sqrt(float64(rows)))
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

// settleBase moves a sensor's baselines when its blame changes hands. A fault
// that only the level shows has crept into them. A shift that has come within
// the wander that the history showed is the new baseline.
func (t *Tracker) settleBase(j int) {
	for c := t.model.first[j]; c < t.model.first[j+1]; c++ {
		switch state := &t.channels[c]; {
		case !t.cells[c].read:
		case t.findings[j].causes == only(levelStat):
			t.rebase(c)
		case t.findings[j].causes == 0 && state.Age > 8:
			state.Base = state.Fast
		}
	}
}
