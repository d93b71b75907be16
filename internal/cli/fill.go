package cli

import (
	"github.com/spf13/cobra"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/live"
)

type fillOptions struct {
	modelFlags
	tracker      trackerFlags
	out          output
	config       noether.FillConfig
	maxGap       string
	mark, asJSON bool
}

func newFillCommand() *cobra.Command {
	var o fillOptions
	cmd := &cobra.Command{
		Use:   "fill LOG...",
		Short: "Fill a log's gaps and dead sensors",
		Long:  "Fill writes the same table with its gaps filled. Without -m it learns from the log itself.",
		Example: `  noether fill plant.csv -o whole.csv
  noether fill -m plant.npz today.csv --intervals --max-gap 2h -o whole.xlsx`,
		Args: cobra.MinimumNArgs(1),
		RunE: o.run,
	}
	flags := cmd.Flags()
	o.out.register(cmd, "write the table to this `file`, whose extension picks the format")
	flags.BoolVar(&o.config.Intervals, "intervals", false, "add NAME_lo and NAME_hi, a 90% interval")
	flags.BoolVar(&o.mark, "mark", false, "add NAME_filled, which is 1 where a value is not a measurement")
	flags.StringSliceVar(&o.config.Only, "only", nil, "fill only these `sensors`")
	flags.StringVar(&o.maxGap, "max-gap", "", "leave gaps longer than this `length` empty: rows, or a time such as 30min")
	flags.BoolVar(&o.config.Causal, "causal", false, "fill each row from no later row, as a stream would")
	flags.BoolVar(&o.config.Repair, "repair", false, "also replace the readings that check blames")
	o.tracker.register(cmd)
	flags.BoolVar(&o.asJSON, "json", false, "print the summary as JSON")
	o.register(cmd)
	return cmd
}

func (o *fillOptions) run(cmd *cobra.Command, args []string) error {
	s, err := o.openForTable(cmd, args, o.out)
	if err != nil {
		return err
	}
	defer s.log.Close()
	if o.config.MaxGap, err = live.ParseRows("--max-gap", o.maxGap, s.log.Layout().Step); err != nil {
		return wrongCall("%w", err)
	}
	if o.config.Tracker, err = o.tracker.config(s.log.Layout().Step); err != nil {
		return err
	}
	s.config.FillOnly, s.suspect = !o.config.Causal && !o.config.Repair, o.config.Repair
	if s.config.FillOnly && (cmd.Flags().Changed("sensitivity") || cmd.Flags().Changed("adapt")) {
		return wrongCall("--sensitivity and --adapt go with --causal or --repair")
	}
	model, err := s.model(cmd)
	if err != nil {
		return err
	}
	if err := s.locate(model.Accepts(s.log.Layout())); err != nil {
		return err
	}

	var summary *noether.FillSummary
	table := rewrite{log: s.log, model: model, virtual: true, intervals: o.config.Intervals, marks: o.mark, causal: o.config.Causal}
	err = table.run(cmd, o.out, func(emit func(noether.Rows) error) (err error) {
		report, finish := progress("filling")
		defer finish()
		o.config.Progress = report
		summary, err = model.Fill(cmd.Context(), s.log, o.config, emit)
		return err
	})
	if err != nil {
		return err
	}
	if o.asJSON {
		return printJSON(o.out.summaryWriter(cmd), summary)
	}
	return printFillSummary(cmd.ErrOrStderr(), summary, s.log)
}
