package monitor

import (
	"math"

	"github.com/noether/noether/internal/sensor"
)

// watchRuns finds the sensors whose reading has stopped changing. A row in
// which none changes counts against the plant or its logger instead.
func (t *Tracker) watchRuns(row []float64) {
	m := t.model
	same, changed := 0, false
	for j := 0; j < len(m.sensors) && !changed; j++ {
		if m.sensors[j].Scale > 0 && known(row[j]) {
			same, changed = same+1, row[j] != t.sensors[j].Reading
		}
	}
	frozen := !changed && same > 2
	if frozen {
		t.stream.Frozen++
	} else if changed {
		t.stream.Frozen = 0
	}
	t.plant.Frozen = t.stream.Frozen
	running := false
	for j, x := range row[:len(m.sensors)] {
		if !known(x) {
			continue
		}
		p, s := &m.sensors[j], &t.sensors[j]
		if x != s.Reading || rests(p, x) {
			t.findings[j].moved = p.Scale == 0 && p.Count > 0 && s.Reading == p.Centre && x != p.Centre
			s.Reading, s.Run, s.RunStart = x, 0, t.stream.Now
		} else if p.Scale > 0 {
			if !frozen {
				s.Run++
			}
			running = true
		}
	}
	for j := 0; j < len(m.sensors) && running; j++ {
		if run := t.sensors[j].Run; run > 0 && known(row[j]) && t.accuse(j, stuckStat, run/m.norms[m.first[j]].Limit[stuckStat]) && t.halted(run) {
			t.findings[j].causes, t.stream.Upheaval = 0, upheavalRows
		}
	}
}

// halted reports whether too many sensors stopped about so many rows ago for it
// to be their fault, as when a machine is switched off.
func (t *Tracker) halted(run float64) bool {
	allowed := t.model.mostFaults()
	if t.stream.Upheaval > 0 {
		allowed = 1
	}
	for j := range t.sensors {
		if math.Abs(t.sensors[j].Run-run) < run/4 {
			allowed--
		}
	}
	return allowed < 0
}

// rests reports whether x is a value at which the sensor may stay for any time.
func rests(p *sensor.Profile, x float64) bool {
	return p.Levels != nil || p.Rest != nil && x == *p.Rest ||
		p.Floor != nil && x == p.Floor.Value && x == p.Lowest ||
		p.Ceiling != nil && x == p.Ceiling.Value && x == p.Highest
}
