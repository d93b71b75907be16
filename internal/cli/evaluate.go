package cli

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/noether/noether"
	"github.com/noether/noether/table"
)

type evaluateOptions struct {
	modelFlags
	out    output
	asJSON bool
}

func newEvaluateCommand() *cobra.Command {
	var o evaluateOptions
	cmd := &cobra.Command{
		Use:   "evaluate LOG...",
		Short: "Measure how well each sensor can be filled",
		Long: `Evaluate hides known values in rows that the model did not learn from, and reports
how well they come back, beside interpolation. Without -m it learns from the first
70% of the log.`,
		Example: "  noether evaluate plant.csv\n  noether evaluate -m plant.npz april.csv -o errors.csv",
		Args:    cobra.MinimumNArgs(1),
		RunE:    o.run,
	}
	o.out.register(cmd, "write the errors as a table to this `file`")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print JSON")
	o.register(cmd)
	return cmd
}

func (o *evaluateOptions) run(cmd *cobra.Command, args []string) error {
	s, err := o.open(cmd, args, o.out)
	if err != nil {
		return err
	}
	defer s.log.Close()
	var e *noether.Evaluation
	if s.loaded != nil {
		e, err = s.loaded.Evaluate(cmd.Context(), s.log)
	} else {
		e, err = noether.Evaluate(cmd.Context(), s.log, s.config)
	}
	if err != nil {
		return s.locate(err)
	}
	if s.loaded != nil && e.LearnedRows > 0 {
		cmd.PrintErrln("note: the model has learned from these rows, so a new one with its settings was tested in its place")
	}
	return o.out.write(cmd, func(w io.Writer) error {
		switch {
		case o.asJSON:
			return printJSON(w, e)
		case o.out.isFile():
			return table.WritePlain(w, o.out.path, evaluationFields(e)...)
		}
		return printEvaluation(w, e)
	})
}

// evaluationFields has a row for each sensor and kind of gap that was tried.
func evaluationFields(e *noether.Evaluation) []table.Field {
	var names, kinds []string
	var values, errors, baselines []float64
	for _, s := range e.Sensors {
		for i, t := range []noether.Trial{s.Scattered, s.LongGaps, s.Dead} {
			if t.Values > 0 {
				names, kinds = append(names, s.Name), append(kinds, []string{"scattered", "long", "dead"}[i])
				values, errors, baselines = append(values, float64(t.Values)), append(errors, t.Error), append(baselines, t.Baseline)
			}
		}
	}
	return []table.Field{
		{Name: "sensor", Texts: names}, {Name: "gaps", Texts: kinds}, {Name: "values", Numbers: values},
		{Name: "error", Numbers: errors}, {Name: "baseline", Numbers: baselines},
	}
}

func printEvaluation(w io.Writer, e *noether.Evaluation) error {
	if e.LearnedRows > 0 {
		fmt.Fprintf(w, "Learned from %s, and hid values in %s after them.\n", counted(e.LearnedRows, "row"), grouped(e.Rows))
	} else {
		fmt.Fprintf(w, "Hid values in %s.\n", counted(e.Rows, "row"))
	}
	fmt.Fprint(w, "Errors are root mean squares in each sensor's own unit.\n\n")
	grid := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(grid, "\t\tscattered\t\t%d-row gaps\t\tdead\n", e.GapRows)
	fmt.Fprintln(grid, "sensor\tsd\tnoether\tinterpolation\tnoether\tinterpolation\tnoether\tmean")
	pair := func(t noether.Trial) string {
		if t.Values == 0 {
			return "-\t-"
		}
		return rounded(t.Error, 3) + "\t" + rounded(t.Baseline, 3)
	}
	for _, s := range e.Sensors {
		fmt.Fprintf(grid, "%s\t%s\t%s\t%s\t%s\n", logPrintable(s.Name), rounded(s.SD, 3), pair(s.Scattered), pair(s.LongGaps), pair(s.Dead))
	}
	return grid.Flush()
}
