package monitor

// recordEpisodes enters the row in the open events, and closes those gone quiet.
func (t *Tracker) recordEpisodes(row []float64) {
	r := &t.result
	for j := range t.findings {
		// A dispute stays under one name, whichever side looks worse in this row.
		if f := &t.findings[j]; f.rival >= 0 && f.causes != 0 && t.sensors[j].Episode.Rows == 0 {
			if other := &t.findings[f.rival]; other.causes == 0 && t.sensors[f.rival].Episode.Disputed > 0 && known(row[f.rival]) {
				*other, *f = *f, *other
				other.rival = j
			}
		}
	}
	for j := range t.sensors {
		e := &t.sensors[j].Episode
		if e.Rows > 0 && known(row[j]) {
			step := t.model.sensors[j].Difference(row[j], e.Reading)
			e.Returned = e.Returned || step*e.Errors.E < -square(e.Errors.E)/2
			e.Reading = row[j]
		}
		switch {
		case t.findings[j].causes != 0:
			t.extend(j, row[j])
		case e.Rows > 0 && known(row[j]):
			if e.Quiet++; e.Quiet >= quietRows+min(4*(e.Rows-1), 2*quietRows) {
				event := e.event(j)
				event.Faded = event.Kind == Bias && e.Jumped && !e.Returned && e.Rows > 2*quietRows
				r.Ended, *e, t.sensors[j].Cleared = append(r.Ended, event), episode{}, e.End
			}
		}
	}
	t.recordChange(row)
}

func (t *Tracker) recordChange(row []float64) {
	r := &t.result
	switch e := &t.stream.Change; {
	case r.Verdict == Changed || r.Alarm && t.stream.Upheaval == upheavalRows-1:
		if e.Rows == 0 {
			e.Start, e.Alarm = t.stream.Now, t.stream.Now
		}
		e.Rows, e.Quiet, e.End = e.Rows+1, 0, t.stream.Now
		e.Grave = e.Grave || t.stream.Upheaval > 0
		if j := r.Suspect; r.Score > e.Score && r.Verdict == Changed {
			e.Score, e.Sensor, e.Size = r.Score, int64(j), t.departure(j, row[j])
		}
	case e.Rows == 0:
	case r.Alarm && !e.Grave && e.Rows < establishedRows:
		*e = changeEpisode{} // it was the first sign of a sensor's fault
	default:
		if e.Quiet++; e.Quiet >= upheavalRows {
			r.Ended, *e = append(r.Ended, e.event()), changeEpisode{}
		}
	}
}

// departure is how far a reading lies from the centre of the history.
func (t *Tracker) departure(j int, reading float64) float64 {
	if p := &t.model.sensors[j]; known(reading) {
		return p.Difference(reading, p.Centre)
	}
	return 0
}

func (t *Tracker) extend(j int, reading float64) {
	f, s, now := &t.findings[j], &t.sensors[j], t.stream.Now
	e := &s.Episode
	if e.Rows == 0 {
		t.takeOverDispute(j)
	}
	if e.Rows == 0 {
		*e = episode{Start: t.onset(j), Alarm: now, End: now, Reading: reading, Jumped: f.causes.has(spikeStat)}
	}
	e.Rows, e.Quiet, e.Score = e.Rows+1, 0, max(e.Score, f.tempered)
	if f.causes.has(stuckStat) {
		if e.Stuck++; e.Stuck == 1 && s.RunStart.Row <= e.Alarm.Row {
			e.Start = s.RunStart
		}
	}
	t.dismissEchoes(j)
	if f.rival >= 0 {
		e.Disputed, e.Rival = e.Disputed+1, int64(f.rival)
	} else if f.causes&^lasting != 0 || f.plain {
		// A long dispute is not settled by a few rows.
		e.Certain++
		e.Sure = e.Sure || 4*e.Certain > e.Disputed
	}
	if wrong := f.causes.has(spikeStat) || f.causes.has(stuckStat) || f.causes.has(noiseStat) && f.loud || f.causes&lasting != 0 && !f.back; !wrong && e.Errors.N > 0 {
		return // only the running means still remember
	}
	expected := t.result.Expected[j]
	if !e.Jumped || f.rival >= 0 {
		expected = t.lawful(j)
	}
	miss := t.model.sensors[j].Difference(reading, expected)
	if e.Errors.add(miss, expected); f.causes != only(noiseStat) || 4*square(miss)*e.Errors.N > e.Errors.Squares {
		e.End = now
	}
}

// lawful is the value of sensor j by its law alone, which can measure a fault
// that the past has followed. In a dispute the baseline has followed it too.
func (t *Tracker) lawful(j int) float64 {
	var channels [2]float64
	cells, s := t.cellsOf(j), &t.sensors[j]
	for i := range cells {
		if channels[i] = cells[i].law; t.findings[j].rival < 0 {
			channels[i] += cells[i].state.Base
		}
	}
	return t.model.sensors[j].Decode(channels[:])*s.Gain + s.Offset
}

// takeOverDispute moves an open dispute to sensor j, once that is found to be the wrong one.
func (t *Tracker) takeOverDispute(j int) {
	f := &t.findings[j]
	for k := range t.sensors {
		other := &t.sensors[k].Episode
		if other.Rows > 0 && !other.Sure && t.findings[k].causes == 0 && f.causes.has(spikeStat) == other.Jumped &&
			other.Disputed > 0 && int(other.Rival) == j {
			other.Errors, other.Rival = errorSums{}, int64(k)
			t.sensors[j].Episode, *other = *other, episode{}
			return
		}
	}
}

// dismissEchoes drops the brief episodes that the fault of sensor j caused in
// the sensors that read it, before it was itself found.
func (t *Tracker) dismissEchoes(j int) {
	rows, cells, f := t.sensors[j].Episode.Rows, t.cellsOf(j), &t.findings[j]
	for i := 0; i < len(cells) && rows <= quietRows; i++ {
		for _, edge := range cells[i].readers {
			reader := &t.cells[edge.channel]
			switch e := &reader.sensor.Episode; {
			case e.Rows >= establishedRows:
			case !e.Sure && reader.finding.causes == 0:
				*e = episode{}
			case rows == 1 && edge.curved && f.causes&^lasting == 0 && f.rival < 0 && reader.sensor.Held == only(noiseStat):
				// An error that passes through a curve looks like noise.
				*e, reader.sensor.Held, reader.finding.causes, reader.state.Energy = episode{}, 0, 0, 1
			}
		}
	}
}

// dateUnrest keeps the first row since a statistic last looked healthy.
func (t *Tracker) dateUnrest(c *cell, stat statistic, healthy bool) {
	if since := &c.state.Since[stat]; healthy {
		since.Row = -1
	} else if since.Row < 0 {
		*since = t.stream.Now
	}
}

// onset estimates when the fault just found in sensor j began.
func (t *Tracker) onset(j int) Mark {
	start, causes := t.stream.Now, t.findings[j].causes
	if causes.has(spikeStat) {
		return start
	}
	for c := t.model.first[j]; c < t.model.first[j+1]; c++ {
		for stat := range stuckStat {
			if since := t.channels[c].Since[stat]; causes.has(stat) && since.Row >= 0 && since.Row < start.Row {
				start = since
			}
		}
	}
	if cleared := t.sensors[j].Cleared; start.Row <= cleared.Row+1 && cleared.Row >= 0 {
		return cleared // the same fault has come up again
	}
	return start
}

// disputed reports whether sensor j is a party to an open dispute.
func (t *Tracker) disputed(j int) bool {
	for k := range t.sensors {
		if e := &t.sensors[k].Episode; e.Disputed > 0 && !e.Sure && (k == j || int(e.Rival) == j) {
			return true
		}
	}
	return false
}
