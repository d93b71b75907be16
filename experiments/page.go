package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/noether/noether/internal/report"
	"github.com/noether/noether/internal/report/figure"
)

// An experiment tests one claim of a paper.
type experiment struct {
	id, nav, title string
	source         string // the paper, and the place in it
	claim          string
	// changes says what had to differ from the paper's method, if anything.
	changes string
	run     func(context.Context, *lab) (outcome, error)
}

// An outcome is what an experiment measured.
type outcome struct {
	setup, score string
	// bar says what the score must reach. The papers give pictures but no
	// numbers, so the bars are ours.
	bar     string
	holds   bool
	figures []figure.Figure
	table   *report.Table
	picture []figure.Figure // for the README
}

type result struct {
	experiment
	outcome
}

var experiments = []experiment{powerLaw, tree, circle, denoising, adaptation, visualScene, transfer, flatViews, kinematogram, mentalRotation}

const (
	reproduced    = "Reproduced"
	withChanges   = "Reproduced with changes"
	notReproduced = "Not reproduced"
)

var tones = map[string]report.Tone{reproduced: report.Good, withChanges: report.Fair, notReproduced: report.Bad}

func (r result) verdict() string {
	switch {
	case !r.holds:
		return notReproduced
	case r.changes != "":
		return withChanges
	}
	return reproduced
}

func (r result) section() report.Section {
	facts := []report.Fact{
		{Label: "The paper", Text: r.claim + " (" + r.source + ")"},
		{Label: "Setup", Text: r.setup},
		{Label: "Measured", Text: r.score},
		{Label: "To pass", Text: r.bar},
	}
	if r.changes != "" {
		facts = append(facts, report.Fact{Label: "Changes", Text: r.changes})
	}
	return report.Section{
		ID: r.id, Nav: r.nav, Title: r.title, Badge: r.verdict(), Tone: tones[r.verdict()],
		Facts: facts, Figures: r.figures, Table: r.table,
	}
}

func newPage(l *lab, results []result) report.Page {
	overview := &report.Table{Head: [][]report.Cell{report.Texts("Experiment", "Verdict", "Measured")}}
	var sections []report.Section
	counts := map[string]int{}
	for _, r := range results {
		counts[r.verdict()]++
		sections = append(sections, r.section())
		overview.Rows = append(overview.Rows, []report.Cell{{Text: r.title, Target: r.id}, {Text: r.verdict(), Tone: tones[r.verdict()]}, {Text: r.score}})
	}
	card := func(verdict, meaning string) report.Card {
		return report.Card{Label: verdict, Value: strconv.Itoa(counts[verdict]), Tone: tones[verdict], Text: []string{meaning}}
	}
	return report.Page{
		Kind: "Experiments", Title: "Two papers, reproduced",
		Subtitle: fmt.Sprintf("Seed %d · eights from %s · video from %s", l.seed, l.eightsSource, l.clipSource),
		Answer: fmt.Sprintf("The claims of %d of the %d experiments hold. For %d of them, the method had to change or be completed.",
			len(results)-counts[notReproduced], len(results), counts[withChanges]),
		Cards: []report.Card{
			card(reproduced, "The paper's model gives the paper's result."),
			card(withChanges, "The result holds with a change to the model, or a part that the paper leaves out."),
			card(notReproduced, "The score falls short."),
		},
		Sections: slices.Insert(sections, 0, report.Section{
			ID: "overview", Nav: "Overview", Title: "Overview", Table: overview,
			Notes: []string{
				"Du et al.: Du, Erdem, Schweizer and Axenie, A Framework for Learning Invariant Physical Relations in Multimodal Sensory Processing.",
				"Connor and Rozell: Unsupervised learning of manifold models for neural coding of physical transformations in the ventral visual pathway.",
				"The relations paper's equations are used with a few repairs, which docs/paper-relations.md lists.",
				"The papers argue by pictures and give no scores, so the bars to pass are ours. An error is a root mean square on new data, over the true values' standard deviation.",
			},
		}),
	}
}
