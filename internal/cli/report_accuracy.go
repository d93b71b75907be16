package cli

import (
	"fmt"
	"slices"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/report"
)

// borrowErrors gives the fills whose error the model does not know, as a pairwise
// model never does, that of the evaluation's most similar trial.
func (f *reportFindings) borrowErrors() {
	const shortGap = 3
	if f.unscored != nil {
		return
	}
	for _, scored := range f.scores.Sensors {
		column := slices.IndexFunc(f.filled.Sensors, func(s noether.FilledSensor) bool { return s.Name == scored.Name })
		if column < 0 {
			continue
		}
		if s := &f.filled.Sensors[column]; s.Filled > 0 && s.Error == 0 {
			if s.Error = scored.LongGaps.Error; s.LongestGap <= shortGap {
				s.Error = scored.Scattered.Error
			}
		}
	}
}

// accuracy shows what the evaluate command prints.
func (f *reportFindings) accuracy() report.Section {
	section, e := report.Section{ID: "accuracy", Nav: "Accuracy", Title: "How well each sensor can be filled"}, f.scores
	if f.unscored != nil {
		section.Text = []string{"This could not be measured: " + f.unscored.Error() + "."}
		return section
	}
	setup := fmt.Sprintf("Known values were hidden in %s that the model has not learned from.", counted(e.Rows, "row"))
	if e.LearnedRows > 0 {
		setup = fmt.Sprintf("A second model learned from %s, and known values were hidden in %s later ones.", counted(e.LearnedRows, "row"), grouped(e.Rows))
	}
	section.Text = []string{setup + " Errors are root mean squares in each sensor's own unit; the smaller of each pair is bold."}
	section.Table = &report.Table{Head: [][]report.Cell{
		{{Span: 2}, {Text: "Scattered gaps", Span: 2}, {Text: "Gaps of " + counted(e.GapRows, "row"), Span: 2}, {Text: "Dead sensor", Span: 2}},
		slices.Concat(report.Texts("Sensor"), report.Numbers("Spread", "Noether", "Interpolation", "Noether", "Interpolation", "Noether", "Its mean")),
	}}
	for _, s := range e.Sensors[:min(len(e.Sensors), report.MostTraces)] {
		row := slices.Concat(report.Texts(report.Label(noether.SensorFacts{Name: s.Name, Unit: s.Unit})), report.Numbers(rounded(s.SD, 3)))
		for _, trial := range []noether.Trial{s.Scattered, s.LongGaps, s.Dead} {
			pair := report.Numbers("–", "–")
			if trial.Values > 0 {
				pair = report.Numbers(rounded(trial.Error, 3), rounded(trial.Baseline, 3))
				differ := pair[0].Text != pair[1].Text
				pair[0].Strong, pair[1].Strong = differ && trial.Error < trial.Baseline, differ && trial.Baseline < trial.Error
			}
			row = append(row, pair...)
		}
		section.Table.Rows = append(section.Table.Rows, row)
	}
	return section
}
