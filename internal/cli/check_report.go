package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/noether/noether"
	"github.com/noether/noether/table"
)

// A checkReport is what check prints.
type checkReport struct {
	Rows   int          `json:"rows"`
	Alarms int          `json:"alarms"` // rows with one
	Events []checkEvent `json:"events"`
	found  int          // events, listed or not
}

// A checkEvent names its rows as the log does.
type checkEvent struct {
	noether.Event
	Start  string `json:"start"`
	End    string `json:"end"`
	Device string `json:"device,omitempty"`
}

// add lists all the events, or as many of the longest as suit a terminal.
func (r *checkReport) add(events []noether.Event, log *table.Log, all bool) error {
	const mostListed = 50
	r.found = len(events)
	if !all && len(events) > mostListed {
		slices.SortStableFunc(events, func(a, b noether.Event) int {
			return cmp.Or(cmp.Compare(b.EndRow-b.StartRow, a.EndRow-a.StartRow), cmp.Compare(b.Score, a.Score))
		})
		events = events[:mostListed]
		slices.SortStableFunc(events, func(a, b noether.Event) int { return cmp.Compare(a.StartRow, b.StartRow) })
	}
	for _, e := range events {
		start, err := log.Label(e.StartRow)
		if err != nil {
			return err
		}
		end, err := log.Label(e.EndRow)
		if err != nil {
			return err
		}
		r.Events = append(r.Events, checkEvent{e, start.Text, end.Text, start.Device})
	}
	return nil
}

func (r *checkReport) print(w io.Writer) error {
	if r.found == 0 {
		_, err := fmt.Fprintf(w, "No fault in %s.\n", counted(r.Rows, "row"))
		return err
	}
	fmt.Fprintf(w, "%s in %s; %s raised an alarm.\n", counted(r.found, "event"), counted(r.Rows, "row"), counted(r.Alarms, "row"))
	grid := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	line := func(device string, cells ...string) {
		if r.Events[0].Device != "" {
			cells = slices.Insert(cells, 0, device)
		}
		for i := range cells {
			cells[i] = logPrintable(cells[i])
		}
		fmt.Fprintln(grid, "  "+strings.Join(cells, "\t"))
	}
	line("device", "start", "end", "sensor", "kind", "size", "evidence")
	for _, e := range r.Events {
		end := e.End
		if e.Ongoing {
			end = "(ongoing)"
		} else if e.Faded {
			end += " or later"
		}
		sensor, size, evidence := e.describe()
		line(e.Device, e.Start, end, sensor, string(e.Kind), size, evidence)
	}
	if err := grid.Flush(); err != nil {
		return err
	}
	if more := r.found - len(r.Events); more > 0 {
		fmt.Fprintf(w, "  and %s shorter ones; --json lists all\n", grouped(more))
	}
	return nil
}

func (e checkEvent) describe() (sensor, size, evidence string) {
	sensor, size = e.Sensor, strings.TrimSpace(rounded(e.Size, 3)+" "+e.Unit)
	if e.Kind == noether.Noise {
		size = "±" + size
	} else if e.Size > 0 {
		size = "+" + size
	}
	switch {
	case e.Kind == noether.Change:
		return "(plant)", "", "no one sensor explains it; plainest in " + e.Sensor
	case e.Rival != "":
		return e.Sensor + " or " + e.Rival, size, "they disagree, and nothing tells which is wrong"
	case len(e.Witnesses) > 0:
		return sensor, size, "contradicted by " + strings.Join(e.Witnesses, ", ")
	}
	return sensor, size, "contradicted by its own past"
}
