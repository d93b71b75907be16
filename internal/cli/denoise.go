package cli

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/noether/noether"
)

type denoiseOptions struct {
	modelFlags
	out    output
	asJSON bool
}

func newDenoiseCommand() *cobra.Command {
	var o denoiseOptions
	cmd := &cobra.Command{
		Use:   "denoise LOG...",
		Short: "Pull every reading towards the relations",
		Long: `Denoise writes the same table with less noise. It estimates each sensor's noise
from the log. Gaps stay gaps. Without -m it learns from the log itself.`,
		Example: "  noether denoise plant.csv -o clean.csv",
		Args:    cobra.MinimumNArgs(1),
		RunE:    o.run,
	}
	o.out.register(cmd, "write the table to this `file`, whose extension picks the format")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print the summary as JSON")
	o.register(cmd)
	return cmd
}

func (o *denoiseOptions) run(cmd *cobra.Command, args []string) error {
	s, err := o.openForTable(cmd, args, o.out)
	if err != nil {
		return err
	}
	defer s.log.Close()
	s.config.FillOnly = true
	model, err := s.model(cmd)
	if err != nil {
		return err
	}
	var summary *noether.DenoiseSummary
	err = rewrite{log: s.log, model: model}.run(cmd, o.out, func(emit func(noether.Rows) error) (err error) {
		report, finish := progress("denoising")
		defer finish()
		summary, err = model.Denoise(cmd.Context(), s.log, noether.DenoiseConfig{Progress: report}, emit)
		return err
	})
	if err != nil {
		return err
	}
	if o.asJSON {
		return printJSON(o.out.summaryWriter(cmd), summary)
	}
	return printDenoiseSummary(cmd.ErrOrStderr(), summary)
}

func printDenoiseSummary(w io.Writer, summary *noether.DenoiseSummary) error {
	fmt.Fprintf(w, "Denoised %s.\n", counted(summary.Rows, "row"))
	grid := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	var spared []string
	for i, s := range summary.Sensors {
		if s.Change == 0 {
			spared = append(spared, s.Name)
			continue
		}
		if i == len(spared) {
			fmt.Fprintln(grid, "  sensor\tnoise\ttypical change")
		}
		fmt.Fprintf(grid, "  %s\t%s\t%s\n", logPrintable(s.Name), rounded(s.Noise, 2), rounded(s.Change, 2))
	}
	if spared != nil {
		fmt.Fprintf(grid, "Left as they are, having no noise that can be told from the signal: %s.\n", someNames(spared, 10))
	}
	return grid.Flush()
}
