package cli

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/report"
)

// reportRelations shows a model of relations without a log.
func reportRelations(ctx context.Context, path string) (report.Page, error) {
	model, err := noether.Load(path)
	if err != nil {
		return report.Page{}, err
	}
	network, err := report.NewNetwork(ctx, model, nil)
	if err != nil {
		return report.Page{}, fmt.Errorf("%s: %w", path, err)
	}
	d := model.Describe()
	page := report.Page{
		Kind: "Model of relations", Answer: "No sensor tells anything about another.",
		Subtitle: fmt.Sprintf("%s · learned from %s · %s method", counted(len(d.Sensors), "sensor"), counted(d.Rows, "row"), d.Method),
		Sections: []report.Section{reportNetwork(model, network, false), reportSensors(d)},
	}
	if network != nil {
		best := network.Links[0]
		page.Answer = fmt.Sprintf("The closest relation is between %s and %s.", best.Names[0], best.Names[1])
	}
	var tried, replaceable []string
	for _, s := range d.Sensors {
		if s.DeadError > 0 {
			if tried = append(tried, s.Name); s.DeadError < s.SD/3 {
				replaceable = append(replaceable, s.Name)
			}
		}
	}
	if tried != nil {
		page.Answer += fmt.Sprintf(" Of %s, %s can be rebuilt from the others alone, with an error under a third of their spread.",
			counted(len(tried), "sensor"), grouped(len(replaceable)))
	}
	return page, nil
}

func reportNetwork(model *noether.Model, network *report.Network, withLog bool) report.Section {
	const mostDelays = 4
	d := model.Describe()
	section := report.Section{ID: "relations", Nav: "Relations", Title: "How the sensors relate", Network: network}
	for _, p := range d.Periods {
		section.Facts = append(section.Facts, report.Fact{Label: "Period", Text: spelledRows(int(math.Round(p.Rows)), d.Step) + ", in " + reportList(p.Sensors, 5)})
	}
	var delays []string
	for _, delay := range d.Delays {
		delays = append(delays, fmt.Sprintf("%s follows %s by %s", delay.Sensor, delay.Follows, spelledRows(delay.Rows, d.Step)))
	}
	if delays != nil {
		section.Facts = append(section.Facts, report.Fact{Label: "Delays", Text: reportList(delays, mostDelays)})
	}
	if network == nil {
		section.Text = []string{"No relation between sensors was found."}
		return section
	}
	section.Text = []string{"Choose a link in the graph or from the list. The thicker it is, the more its two sensors tell about each other; a strength of 1 is an exact relation."}
	if d.Method == noether.Auto {
		note := "The model uses many sensors at once. The graph shows each sensor's closest relations"
		if withLog {
			note += ", and each link's figures come from a pairwise network learned on just those two sensors"
		}
		section.Notes = append(section.Notes, note+".")
	}
	if len(network.Links) == report.MostLinks || network.Unlinked > 0 {
		section.Notes = append(section.Notes, fmt.Sprintf("The page has room for %d links; noether show --json lists every sensor's relations.", report.MostLinks))
	}
	return section
}

func reportSensors(d noether.Description) report.Section {
	table := &report.Table{Head: [][]report.Cell{
		{{Span: 4}, {Text: "Error on hidden values", Span: 3}, {Span: 2}},
		slices.Concat(report.Texts("Sensor"), report.Numbers("Lowest", "Highest", "Spread", "Lone", "Long gap", "Dead"), report.Texts("Best told by", "Nature")),
	}}
	for _, s := range d.Sensors {
		row := slices.Concat(report.Texts(report.Label(s)), report.Numbers("", "", "", "", "", ""), report.Texts("", "no readings"))
		if s.Learned {
			row = slices.Concat(row[:1],
				report.Numbers(rounded(s.Lowest, 6), rounded(s.Highest, 6), rounded(s.SD, 3), spelledError(s.LoneError), spelledError(s.GapError), spelledError(s.DeadError)),
				report.Texts(someNames(s.Related[:min(3, len(s.Related))], 3), strings.Join(sensorNature(s), ", ")))
		}
		table.Rows = append(table.Rows, row)
	}
	return report.Section{
		ID: "sensors", Nav: "Sensors", Title: "What is known of each sensor", Table: table,
		Text: []string{"Spread is the standard deviation. Errors are root mean squares in the sensor's own unit, on values that were hidden while learning."},
	}
}
