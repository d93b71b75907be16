package noether

import (
	"math"
	"slices"
)

// This file tidies a log's events with the hindsight that a tracker lacks. The
// events are those of one device, in the order of their starts.

func tidyEvents(events []Event) []Event {
	return dropFirstSigns(joinDisputes(joinNoise(joinRelapses(events))))
}

func (e *Event) rows() int { return e.EndRow + 1 - e.StartRow }

func (e *Event) lasting() bool { return e.Kind == Bias || e.Kind == Drift }

// sudden reports whether the event began with a jump, which leaves no doubt of its start.
func (e *Event) sudden() bool { return e.StartRow == e.AlarmRow }

// cover extends the event over another.
func (e *Event) cover(other Event) {
	if other.StartRow < e.StartRow {
		e.StartRow, e.Start = other.StartRow, other.Start
	}
	if other.EndRow > e.EndRow {
		e.EndRow, e.End, e.Ongoing, e.Faded = other.EndRow, other.End, other.Ongoing, other.Faded
	}
	e.AlarmRow, e.Score = min(e.AlarmRow, other.AlarmRow), max(e.Score, other.Score)
}

// joinRelapses makes one event of a bias or drift that fell below its limit for
// a while, and was then traced back to where it had seemed to end.
func joinRelapses(events []Event) []Event {
	joined, latest := events[:0], map[string]int{}
	for _, e := range events {
		if i, ok := latest[e.Sensor]; ok && e.lasting() && e.StartRow <= joined[i].EndRow {
			before := joined[i]
			switch {
			case before.sudden() && before.Blames():
				e.Rival, e.Witnesses = "", before.Witnesses
				if e.StartRow > before.StartRow && before.lasting() {
					e.Kind, e.Size = before.Kind, before.Size
				}
			case math.Abs(e.Size) > 1.5*math.Abs(before.Size):
				e.Kind = Drift
			}
			if before.Rival != "" && 3*before.rows() > e.rows() {
				e.Rival, e.Witnesses = before.Rival, nil
			}
			e.cover(before)
			joined[i] = e
			continue
		}
		if e.lasting() || e.Kind == Spike {
			latest[e.Sensor] = len(joined)
		}
		joined = append(joined, e)
	}
	return joined
}

// joinNoise makes one event of noise that hovers about its limit, together with
// the brief events that its loudest rows raised.
func joinNoise(events []Event) []Event {
	const brief, near = 16, 40 // rows
	noisy := func(e Event) bool { return e.Blames() && (e.Kind == Noise || e.Kind != Stuck && e.rows() < brief) }
	joined, latest := events[:0], map[string]int{}
	for _, e := range events {
		i, ok := latest[e.Sensor]
		if ok && noisy(e) && e.StartRow-joined[i].EndRow < near && (e.Kind == Noise || joined[i].Kind == Noise) {
			if e.Kind == Noise && (joined[i].Kind != Noise || e.rows() > joined[i].rows()) {
				joined[i], e = e, joined[i]
			}
			joined[i].cover(e)
			continue
		}
		if delete(latest, e.Sensor); noisy(e) {
			latest[e.Sensor] = len(joined)
		}
		joined = append(joined, e)
	}
	return joined
}

// joinDisputes makes one event of a disagreement and what was said of its two
// sensors meanwhile. The disagreement stands unless the blame on one of them
// came first, with a jump, or lasted much longer.
func joinDisputes(events []Event) []Event {
	joined, latest := events[:0], map[string]int{}
	for _, e := range events {
		if !e.lasting() {
			joined = append(joined, e)
			continue
		}
		i := len(joined)
		for _, sensor := range []string{e.Sensor, e.Rival} {
			if k, ok := latest[sensor]; ok && e.StartRow <= joined[k].EndRow && (joined[k].disputes(e) || e.disputes(joined[k])) {
				i = k
			}
		}
		if i == len(joined) {
			joined = append(joined, e)
		} else {
			if e.standing(joined[i]) > joined[i].standing(e) {
				joined[i], e = e, joined[i]
			}
			joined[i].cover(e)
		}
		if latest[joined[i].Sensor] = i; joined[i].Rival != "" {
			latest[joined[i].Rival] = i
		}
	}
	return joined
}

// disputes reports whether the event is a disagreement that includes all the other's sensors.
func (e *Event) disputes(other Event) bool {
	names := []string{e.Sensor, e.Rival, ""}
	return e.Rival != "" && slices.Contains(names, other.Sensor) && slices.Contains(names, other.Rival)
}

// standing is the weight of an event against another account of the same rows.
func (e *Event) standing(other Event) int {
	switch {
	case e.Rival != "":
		return 3 * e.rows()
	case e.sudden() && e.StartRow <= other.AlarmRow:
		return 30 * e.rows()
	}
	return e.rows()
}

// dropFirstSigns removes the changes of the plant that a sensor's fault, found
// later and traced back, turned out to have caused.
func dropFirstSigns(events []Event) []Event {
	latest := map[string]Event{}
	return slices.DeleteFunc(events, func(e Event) bool {
		if e.Kind != Change {
			latest[e.Sensor] = e
			return false
		}
		fault, ok := latest[e.Sensor]
		return ok && e.EndRow < fault.AlarmRow
	})
}
