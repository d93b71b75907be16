package monitor

// Accept takes the present behaviour of sensor j for its normal: the offset,
// gain or noise that its open event has shown. It ends and returns that event,
// and reports false if there is none. The sensor may be either side of a dispute.
func (t *Tracker) Accept(j int) (Event, bool) {
	m, s := t.model, &t.sensors[j]
	holder := j
	for k := range t.sensors {
		if e := &t.sensors[k].Episode; s.Episode.Rows == 0 && e.Disputed > 0 && int(e.Rival) == j {
			holder = k
		}
	}
	e := &t.sensors[holder].Episode
	if e.Rows == 0 {
		return Event{}, false
	}
	event := e.event(holder)
	switch sums := &e.Errors; {
	case holder != j:
		s.Offset += t.channels[m.first[j]].Level * m.sensors[j].Scale * s.Gain
	case sums.N >= 20 && square(sums.XE) > 0.7*sums.XX*sums.EE && sums.XE > -0.9*sums.XX && m.sensors[j].Turn == 0:
		slope := sums.XE / sums.XX
		s.Gain, s.Offset = s.Gain*(1+slope), s.Offset*(1+slope)+sums.E-slope*sums.X
	case event.Kind == Drift:
		s.Offset += event.Size
	case event.Kind == Noise:
		t.tolerate(j, square(event.Size/(m.sensors[j].Scale*s.Gain)))
	case event.Kind != Stuck:
		s.Offset += sums.E
	}
	*e, s.Held, s.Run, s.Detached, t.sensors[holder].Held = episode{}, 0, 0, false, 0
	for c := m.first[j]; c < m.first[j+1]; c++ {
		t.channels[c].Energy, t.channels[c].Own = 1, 0
		t.channels[c].Age = max(t.channels[c].Age, lags+1)
		t.channels[c].Variance, t.channels[c].Leap = 1, leap{}
		t.channels[c].restartMeans()
		for _, e := range m.readers[c] {
			if t.sensors[m.owner[e.channel]].Held == 0 {
				t.channels[e.channel].restartMeans()
			}
		}
	}
	return event, true
}

// tolerate widens the scales of sensor j, and of all that read it, for added noise.
func (t *Tracker) tolerate(j int, variance float64) {
	m := t.model
	widen := func(c int, variance float64) {
		t.channels[c].Tolerance += variance / square(m.norms[c].Surprise) * 2
		t.channels[c].Slack += variance / square(m.norms[c].Scatter)
	}
	for c := m.first[j]; c < m.first[j+1]; c++ {
		widen(c, variance)
		for _, e := range m.readers[c] {
			widen(e.channel, variance*max(square(e.slope), square(e.pull)))
		}
	}
}
