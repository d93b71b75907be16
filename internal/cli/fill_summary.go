package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/noether/noether"
	"github.com/noether/noether/table"
)

// printFillSummary says what was filled, and how far to trust it.
func printFillSummary(w io.Writer, summary *noether.FillSummary, log *table.Log) error {
	const mostListed = 30
	layout := log.Layout()
	absent, err := log.AbsentRows()
	if err != nil {
		return err
	}
	var filled, missing, repaired int
	var gappy []noether.FilledSensor
	for _, s := range summary.Sensors {
		filled, missing, repaired = filled+s.Filled, missing+s.Missing, repaired+s.Repaired
		if s.Missing > 0 {
			gappy = append(gappy, s)
		}
	}
	if repaired > 0 {
		fmt.Fprintf(w, "Took %s for wrong, and so for missing; check tells why.\n", counted(repaired, "reading"))
	}
	if missing == 0 {
		fmt.Fprintf(w, "No value is missing in %s.\n", counted(summary.Rows, "row"))
	} else {
		fmt.Fprintf(w, "Filled %s of %s in %s.\n", grouped(filled), counted(missing, "missing value"), counted(summary.Rows, "row"))
		if len(gappy) > mostListed {
			slices.SortStableFunc(gappy, func(a, b noether.FilledSensor) int { return b.LongestGap - a.LongestGap })
		}
		grid := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		fmt.Fprintln(grid, "  sensor\tfilled\tlongest gap\ttypical error")
		for _, s := range gappy[:min(mostListed, len(gappy))] {
			fmt.Fprintf(grid, "  %s\t%s\t%s\t%s\n", logPrintable(s.Name), grouped(s.Filled), spelledRows(s.LongestGap, layout.Step), spelledError(s.Error))
		}
		if err := grid.Flush(); err != nil {
			return err
		}
		if len(gappy) > mostListed {
			fmt.Fprintf(w, "  and %d more with shorter gaps; --json lists all\n", len(gappy)-mostListed)
		}
	}
	if absent > 0 {
		fmt.Fprintf(w, "The log's times skip %s; --every %s adds and fills what is skipped.\n", counted(absent, "row"), strings.ReplaceAll(spelledDuration(layout.Step), " ", ""))
	}

	for _, remark := range []struct {
		text    string
		applies func(noether.FilledSensor) bool
	}{
		{"The other sensors say little about these, so their filled values are little better than their mean", func(s noether.FilledSensor) bool { return s.Weak }},
		{"Not in the log, and added as virtual sensors", func(s noether.FilledSensor) bool { return s.Virtual }},
		{"Left as they are, because the model never saw a reading of them", func(s noether.FilledSensor) bool { return s.Unlearned && s.Missing > 0 }},
		{"Some readings lie far outside all that was learned; they stay, but inform no other sensor", func(s noether.FilledSensor) bool { return s.Wild > 0 }},
	} {
		var names []string
		for _, s := range summary.Sensors {
			if remark.applies(s) {
				names = append(names, s.Name)
			}
		}
		if names != nil {
			fmt.Fprintf(w, "%s: %s.\n", remark.text, someNames(names, 10))
		}
	}
	return nil
}
