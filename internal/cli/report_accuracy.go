package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/report"
)

// accuracy shows what the evaluate command prints. A log that is too short for
// that still gets the rest of its page.
func (f *reportFindings) accuracy(ctx context.Context) report.Section {
	section := report.Section{ID: "accuracy", Nav: "Accuracy", Title: "How well each sensor can be filled"}
	var e *noether.Evaluation
	var err error
	if f.loaded != nil {
		e, err = f.loaded.Evaluate(ctx, f.log)
	} else {
		e, err = noether.Evaluate(ctx, f.log, f.config)
	}
	if err != nil {
		section.Text = []string{"This could not be measured: " + err.Error() + "."}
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
