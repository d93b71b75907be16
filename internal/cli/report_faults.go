package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/report"
)

// reportFaults puts into words which sensors look faulty, and when.
type reportFaults struct {
	*reportFindings
	// Suspects have a fault that lasts, the one with most faulty rows first.
	suspects        []string
	spikes, changes int
	longest         map[string]noether.Event // by suspect
}

func (f *reportFindings) faults() reportFaults {
	r, rows := reportFaults{reportFindings: f, longest: map[string]noether.Event{}}, map[string]int{}
	for _, e := range f.events {
		switch e.Kind {
		case noether.Change:
			r.changes++
		case noether.Spike:
			r.spikes++
		default:
			name, _, _ := checkEvent{Event: e}.describe()
			if other, seen := r.longest[name]; !seen || reportLength(e) > reportLength(other) {
				r.longest[name] = e
			}
			rows[name] += reportLength(e)
		}
	}
	r.suspects = slices.SortedFunc(maps.Keys(rows), func(a, b string) int { return cmp.Or(rows[b]-rows[a], cmp.Compare(a, b)) })
	return r
}

func reportLength(e noether.Event) int { return e.EndRow - e.StartRow + 1 }

// when names a row by its time, or else as the log does.
func (r reportFaults) when(row int, at time.Time) string {
	if r.survey.First.IsZero() || at.IsZero() {
		if label, err := r.log.Label(row); err == nil && label.Device != "" {
			return label.Text + " (" + label.Device + ")"
		} else if err == nil {
			return label.Text
		}
		return fmt.Sprintf("row %d", row+1)
	}
	return r.spellTime(at)
}

func (r reportFaults) period(e noether.Event) string {
	if e.Ongoing {
		return "since " + r.when(e.StartRow, e.Start)
	}
	return "from " + r.when(e.StartRow, e.Start) + " to " + r.when(e.EndRow, e.End)
}

func (r reportFaults) answer() string {
	switch n := len(r.suspects); {
	case n == 1:
		return fmt.Sprintf("%s looks faulty %s.", r.suspects[0], r.period(r.longest[r.suspects[0]]))
	case n > 1:
		return fmt.Sprintf("%s look faulty at times, most of all %s %s.", counted(n, "sensor"), r.suspects[0], r.period(r.longest[r.suspects[0]]))
	case r.spikes > 0:
		return "Apart from " + counted(r.spikes, "spike") + ", no sensor looks faulty."
	case r.changes > 0:
		return "No one sensor looks faulty, but the plant as a whole left its usual state."
	}
	return "No sensor looks faulty."
}

func (r reportFaults) card() report.Card {
	card := report.Card{Label: "Faulty", Value: "No sensor", Tone: report.Good}
	if len(r.events) == 0 {
		card.Text = []string{"No reading is contradicted by the other sensors or by its own past."}
	} else {
		card.Tone = report.Fair
	}
	if len(r.suspects) > 0 {
		var named []string
		for _, name := range r.suspects {
			named = append(named, fmt.Sprintf("%s (%s)", name, r.longest[name].Kind))
		}
		card.Value, card.Tone, card.Text = counted(len(r.suspects), "sensor"), report.Bad, []string{reportList(named, 4) + "."}
	}
	var others []string
	if r.spikes > 0 {
		others = append(others, counted(r.spikes, "brief spike"))
	}
	if r.changes > 0 {
		others = append(others, counted(r.changes, "change")+" of the whole plant")
	}
	if others != nil {
		card.Text = append(card.Text, "The log has "+reportList(others, 2)+".")
	}
	var unknown []string
	for _, s := range r.filled.Sensors {
		if s.Unlearned && s.Missing < r.survey.Rows {
			unknown = append(unknown, s.Name)
		}
	}
	if unknown != nil {
		card.Text = append(card.Text, "Not checked, being unknown to the model: "+reportList(unknown, 3)+".")
	}
	return card
}

// section lists the longest events, and marks many more on the traces.
func (r reportFaults) section() report.Section {
	const mostListed, mostMarked = 50, 5000
	columns := map[string]int{}
	for column, facts := range r.columns {
		columns[facts.Name] = column
	}
	table := &report.Table{Head: [][]report.Cell{slices.Concat(
		report.Texts("Sensor", "Kind", "From"), report.Numbers("For", "Size"), report.Texts("Evidence", "Trace"))}}
	events := slices.Clone(r.events)
	slices.SortStableFunc(events, func(a, b noether.Event) int {
		return cmp.Or(reportLength(b)-reportLength(a), cmp.Compare(b.Score, a.Score))
	})
	for k, e := range events[:min(mostMarked, len(events))] {
		column := columns[e.Sensor]
		if e.Kind == noether.Change {
			column = report.AllColumns
		}
		mark := r.traces.Mark(column, e.StartRow, e.EndRow, string(e.Kind))
		if e.Rival != "" {
			r.traces.Mark(columns[e.Rival], e.StartRow, e.EndRow, string(e.Kind))
		}
		if k >= mostListed {
			continue
		}
		sensor, size, evidence := checkEvent{Event: e}.describe()
		row := slices.Concat(report.Texts(sensor, string(e.Kind), r.when(e.StartRow, e.Start)),
			report.Numbers(spelledRows(reportLength(e), r.log.Layout().Step), size), report.Texts(evidence, "Show"))
		if row[6].Event = mark; e.Ongoing {
			row[3].Note = "ongoing"
		}
		table.Rows = append(table.Rows, row)
	}

	section := report.Section{
		ID: "faults", Nav: "Faults", Title: "What looks faulty", Table: table,
		Text: []string{"The longest comes first. Size is how far the readings lie from what was expected."},
	}
	if len(events) > mostListed {
		section.Notes = append(section.Notes, fmt.Sprintf("These are the %d longest of %s; noether check --json lists all.", mostListed, counted(len(events), "event")))
	}
	if r.loaded == nil {
		section.Notes = append(section.Notes, "What is normal was learned from this log, so most of it must be healthy. With -m, a model of a healthy period judges it instead.")
	}
	return section
}
