package cli

import (
	"fmt"
	"slices"

	"github.com/noether/noether/depth"
	"github.com/noether/noether/internal/report"
	"github.com/noether/noether/scene"
	"github.com/noether/noether/transport"
)

func reportTransport(path string) (report.Page, error) {
	model, err := transport.Load(path)
	if err != nil {
		return report.Page{}, err
	}
	info := model.Info()
	page := report.Page{
		Kind: "Transport operators", Subtitle: fmt.Sprintf("%v · learned from %s", info.Shape, counted(info.Pairs, "pair")),
		Answer: "The pairs determine no operator.",
	}
	if model.Len() > 0 {
		section, err := reportOperators(model, info)
		if err != nil {
			return page, fmt.Errorf("%s: %w", path, err)
		}
		page.Subtitle += " · " + transportForm(info)
		page.Answer, page.Sections = reportExplains(info.Operators, info.Explained, "change"), []report.Section{section}
	}

	conserved := report.Section{
		ID: "conserved", Nav: "Conserved", Title: "What the pairs conserve", Notes: info.Notes,
		Text: []string{"No linear or quadratic quantity was found to stay fixed."},
	}
	if len(info.Conserved) > 0 {
		conserved.Text = []string{"Drift is how much a quantity changes within pairs, as a share of what random changes of the same size would cause."}
		conserved.Table = &report.Table{Head: [][]report.Cell{slices.Concat(report.Texts("Quantity"), report.Numbers("Drift"))}}
		var formulas []string
		for _, q := range info.Conserved {
			formulas = append(formulas, q.Formula)
			conserved.Table.Rows = append(conserved.Table.Rows, slices.Concat(report.Texts(q.Formula), report.Numbers(reportPercent(q.Drift))))
		}
		page.Answer += " What stays fixed: " + reportList(formulas, 2) + "."
	}
	page.Sections = append(page.Sections, conserved)
	return page, nil
}

func reportDepth(path string) (report.Page, error) {
	model, err := depth.Load(path)
	if err != nil {
		return report.Page{}, err
	}
	info := model.Info()
	section, err := reportOperators(model.Transport(), transport.Info{Operators: info.Operators}, "x", "y", "depth")
	section.Notes = info.Notes
	return report.Page{
		Kind: "Operators in depth", Subtitle: "Learned from " + counted(info.Clips, "clip") + " of flat views", Sections: []report.Section{section},
		Answer: fmt.Sprintf("%s They are known to about %s°.", reportExplains(info.Operators, info.Explained, "motion"), rounded(info.Doubt, 2)),
	}, err
}

func reportExplains(operators []transport.Operator, share float64, what string) string {
	var kinds []string
	for _, op := range operators {
		if op.Kind != transport.Other && !slices.Contains(kinds, string(op.Kind)) {
			kinds = append(kinds, string(op.Kind))
		}
	}
	text := counted(len(operators), "operator")
	if kinds != nil {
		text += " (" + reportList(kinds, len(kinds)) + ")"
	}
	return fmt.Sprintf("%s %s %s of the %s.", text, reportVerb(len(operators), "explains", "explain"), reportPercent(share), what)
}

// reportOperators draws a model's operators, and lists them as info has them.
func reportOperators(model *transport.Model, info transport.Info, coordinates ...string) (report.Section, error) {
	figures, err := report.Operators(model, coordinates...)
	table := &report.Table{Head: [][]report.Cell{report.Texts("Coefficient", "Motion", "Typical step", "Keeps")}}
	for m, op := range info.Operators {
		table.Rows = append(table.Rows, report.Texts(fmt.Sprintf("c%d", m+1), op.String(), transportStep(op, info), op.Kind.Keeps()))
	}
	return report.Section{
		ID: "operators", Nav: "Operators", Title: "What each operator does", Figures: figures, Table: table,
		Text: []string{"Learning knows no motion by name. The names were recognised afterwards."},
	}, err
}

func reportScene(path string) (report.Page, error) {
	model, err := scene.Load(path)
	if err != nil {
		return report.Page{}, err
	}
	s := model.Structure()
	page := report.Page{
		Kind: "Model of a visual scene", Answer: "The model has no link to the flow.",
		Subtitle: "Intensity I, its gradient G, its change V and the flow F · learned from " + counted(s.Steps, "step") + " of video",
	}
	add := func(section report.Section, fit scene.Fit) {
		page.Sections = append(page.Sections, section)
		page.Cards = append(page.Cards, report.Card{
			Label: section.Nav, Value: fmt.Sprintf("R² %.3f", fit.R2),
			Text: []string{"An error of " + rounded(fit.RMSE, 2) + " on pixels that it did not learn from."},
		})
	}
	if m := s.Motion; m != nil {
		page.Answer = fmt.Sprintf("The change in brightness follows V ≈ %s. No law was given to the model.", sceneFormula(m))
		add(report.Section{
			ID: "motion", Nav: "V from G and F", Title: "Change from gradient and flow", Figures: report.SceneTables(m),
			Text: []string{fmt.Sprintf("V is the sum of these tables. Of the 6 pairs of inputs, %d proved to be needed.", len(m.Tables))},
		}, m.Fit)
	}
	if s.Gradient != nil {
		add(report.Section{
			ID: "gradient", Nav: "G from I", Title: "Gradient from intensity", Figures: report.Stencils(s.Gradient, "Gx", "Gy"),
			Text: []string{"Each stencil weighs the intensity of a pixel and its eight neighbours."},
		}, s.Gradient.Fit)
	}
	if s.Change != nil {
		add(report.Section{
			ID: "change", Nav: "V from frames", Title: "Change from two frames", Figures: report.Stencils(s.Change, "Earlier frame", "Later frame"),
			Text: []string{"V is the sum of the two stencils, each on its frame."},
		}, s.Change.Fit)
	}
	return page, nil
}
