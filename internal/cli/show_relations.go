package cli

import (
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/noether/noether"
)

func showRelations(cmd *cobra.Command, path string, asJSON bool) error {
	model, err := noether.Load(path)
	if err != nil {
		return err
	}
	d, w := model.Describe(), cmd.OutOrStdout()
	if asJSON {
		return printJSON(w, d)
	}
	printRelationsOutline(w, d)
	grid := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(grid, "\nsensor\tlowest\thighest\tsd\terror: lone\tgap\tdead\tbest told by\tnature")
	for _, s := range d.Sensors {
		if !s.Learned {
			continue
		}
		fmt.Fprintf(grid, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", logPrintable(s.Name), rounded(s.Lowest, 6), rounded(s.Highest, 6), rounded(s.SD, 3),
			spelledError(s.LoneError), spelledError(s.GapError), spelledError(s.DeadError),
			someNames(s.Related[:min(3, len(s.Related))], 3), strings.Join(sensorNature(s), ", "))
	}
	return grid.Flush()
}

func spelledError(size float64) string {
	if size == 0 {
		return "-"
	}
	return rounded(size, 2)
}

func printRelationsOutline(w io.Writer, d noether.Description) {
	fmt.Fprintf(w, "Relations among %s, learned from %s by the %s method.\n", counted(len(d.Sensors), "sensor"), counted(d.Rows, "row"), d.Method)
	switch {
	case d.Ordered:
		fmt.Fprintln(w, "Row order matters.")
	case d.Method == noether.Auto:
		fmt.Fprintln(w, "Row order does not matter.")
	}
	for _, p := range d.Periods {
		fmt.Fprintf(w, "Period of %s in %s.\n", spelledRows(int(math.Round(p.Rows)), d.Step), someNames(p.Sensors, 5))
	}
	const mostDelays = 20
	for _, delay := range d.Delays[:min(mostDelays, len(d.Delays))] {
		fmt.Fprintf(w, "%s follows %s by %s.\n", logPrintable(delay.Sensor), logPrintable(delay.Follows), spelledRows(delay.Rows, d.Step))
	}
	if len(d.Delays) > mostDelays {
		fmt.Fprintf(w, "--json lists all %d delays.\n", len(d.Delays))
	}
	for _, s := range d.Sensors {
		if !s.Learned {
			fmt.Fprintf(w, "%s has no readings, so nothing was learned about it.\n", logPrintable(s.Name))
		}
	}
}

func sensorNature(s noether.SensorFacts) []string {
	switch {
	case s.SD == 0:
		return []string{"constant"}
	case s.Turn > 0:
		return []string{"angle with a turn of " + rounded(s.Turn, 4)}
	case s.Levels != nil:
		return []string{counted(len(s.Levels), "level")}
	}
	var nature []string
	if s.Whole {
		nature = append(nature, "whole numbers")
	}
	if s.Rest != nil {
		nature = append(nature, "often "+rounded(*s.Rest, 6))
	}
	if s.Floor != nil {
		nature = append(nature, "floor "+rounded(*s.Floor, 6))
	}
	if s.Ceiling != nil {
		nature = append(nature, "ceiling "+rounded(*s.Ceiling, 6))
	}
	return nature
}
