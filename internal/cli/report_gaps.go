package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/report"
)

// reportGaps puts into words what was missing, and how well it was filled.
type reportGaps struct {
	*reportFindings
	missing, done int
	gappy         []int     // columns, the one that misses most first
	shares        []float64 // of the known errors in their sensors' spread, ascending
}

func (f *reportFindings) gaps() reportGaps {
	g := reportGaps{reportFindings: f}
	for column, s := range f.filled.Sensors {
		g.missing, g.done = g.missing+s.Missing, g.done+s.Filled
		if s.Missing > 0 {
			g.gappy = append(g.gappy, column)
		}
		if sd := f.columns[column].SD; s.Error > 0 && sd > 0 {
			g.shares = append(g.shares, s.Error/sd)
		}
	}
	slices.Sort(g.shares)
	slices.SortStableFunc(g.gappy, func(a, b int) int { return cmp.Compare(f.filled.Sensors[b].Missing, f.filled.Sensors[a].Missing) })
	return g
}

func (g reportGaps) answer() string {
	if g.missing == 0 {
		return "No value is missing."
	}
	text := counted(g.missing, "value") + reportVerb(g.missing, " was", " were") + " missing, and "
	switch g.done {
	case 0:
		return text + "none could be filled."
	case g.missing:
		text += reportVerb(g.done, "it was", "all were")
	default:
		text += grouped(g.done) + reportVerb(g.done, " was", " were")
	}
	if len(g.shares) == 0 {
		return text + " filled."
	}
	text += " filled, with a typical error of " + reportPercent(g.shares[len(g.shares)/2]) + " of a sensor's spread"
	if weak := g.names(func(s noether.FilledSensor) bool { return s.Weak }); weak != nil {
		text += ", but only weakly in " + reportList(weak, 2)
	}
	return text + "."
}

func (g reportGaps) names(applies func(noether.FilledSensor) bool) (names []string) {
	for _, column := range g.gappy {
		if s := g.filled.Sensors[column]; applies(s) {
			names = append(names, s.Name)
		}
	}
	return names
}

func (g reportGaps) missingCard() report.Card {
	card := report.Card{Label: "Missing", Value: "Nothing", Tone: report.Good, Text: []string{"Every row has a reading of every sensor."}}
	if g.missing > 0 {
		longest := slices.MaxFunc(g.filled.Sensors, func(a, b noether.FilledSensor) int { return a.LongestGap - b.LongestGap })
		card = report.Card{Label: "Missing", Value: counted(g.missing, "value"), Text: []string{fmt.Sprintf(
			"That is %s of the log, in %s of %s. The longest gap is %s, in %s.",
			reportPercent(float64(g.missing)/float64(g.filled.Rows*len(g.columns))), grouped(len(g.gappy)), counted(len(g.columns), "sensor"),
			spelledRows(longest.LongestGap, g.log.Layout().Step), longest.Name)}}
	}
	if absent := g.survey.Absent; absent > 0 {
		card.Text, card.Tone = append(card.Text, fmt.Sprintf("The times skip %s, which --every would add and fill.", counted(absent, "row"))), ""
	}
	return card
}

func (g reportGaps) filledCard() report.Card {
	if g.missing == 0 {
		return report.Card{Label: "Filled", Value: "Nothing to fill", Text: []string{"The accuracy table shows how well gaps would come back."}}
	}
	card := report.Card{Label: "Filled", Value: counted(g.done, "value")}
	if n := len(g.shares); n > 0 {
		card.Value, card.Tone = reportPercent(g.shares[n/2])+" typical error", report.Good
		if g.shares[n/2] > 0.5 {
			card.Tone = report.Fair
		}
		errors := reportPercent(g.shares[n-1])
		if best := reportPercent(g.shares[0]); best != errors {
			errors = best + " to " + errors
		}
		card.Text = append(card.Text, "Hidden values came back with errors of "+errors+" of a sensor's standard deviation.")
	}
	if weak := g.names(func(s noether.FilledSensor) bool { return s.Weak }); weak != nil {
		card.Text, card.Tone = append(card.Text, "Little better than the mean: "+reportList(weak, 3)+"."), report.Fair
	}
	if left := g.names(func(s noether.FilledSensor) bool { return s.Filled < s.Missing }); left != nil {
		card.Text, card.Tone = append(card.Text, "Gaps remain in "+reportList(left, 3)+"."), report.Fair
	}
	return card
}

func (g reportGaps) section() report.Section {
	table := &report.Table{Head: [][]report.Cell{slices.Concat(
		report.Texts("Sensor"), report.Numbers("Missing", "Share", "Filled", "Longest gap", "Expected error", "Of spread"))}}
	for _, column := range g.gappy[:min(len(g.gappy), report.MostTraces)] {
		s, facts := g.filled.Sensors[column], g.columns[column]
		row := slices.Concat(report.Texts(s.Name), report.Numbers(grouped(s.Missing), reportPercent(float64(s.Missing)/float64(g.filled.Rows)),
			grouped(s.Filled), spelledRows(s.LongestGap, g.log.Layout().Step), "–", "–"))
		if s.Error > 0 && facts.SD > 0 {
			row[5].Text, row[6].Text = strings.TrimSpace("±"+rounded(s.Error, 2)+" "+facts.Unit), reportPercent(s.Error/facts.SD)
		}
		switch {
		case s.Unlearned:
			row[0].Note = "unknown to the model"
		case s.Virtual:
			row[0].Note = "not in the log"
		}
		if s.Weak {
			row[6].Tone = report.Fair
		}
		table.Rows = append(table.Rows, row)
	}
	return report.Section{
		ID: "gaps", Nav: "Gaps", Title: "What was filled", Table: table,
		Text: []string{"The expected error is the root mean square error on known values that were hidden in gaps as long as these. " +
			"Spread is the sensor's standard deviation. To get the filled table, run noether fill."},
	}
}
