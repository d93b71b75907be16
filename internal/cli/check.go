package cli

import (
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/live"
	"github.com/noether/noether/table"
)

// exitFaults is the status of check --fail when there is an event.
const exitFaults = 3

// trackerFlags are the flags of every command that runs a tracker.
type trackerFlags struct {
	sensitivity float64
	adapt       string
}

func (f *trackerFlags) register(cmd *cobra.Command) {
	cmd.Flags().Float64Var(&f.sensitivity, "sensitivity", 1, "divide the alarm limits by this `factor`: 1.3 misses less, 0.7 has fewer false alarms")
	cmd.Flags().StringVar(&f.adapt, "adapt", "", "follow changing relations with this `half-life`: rows, or a time such as 7d")
}

// config needs the time between rows, or zero if that is unknown.
func (f *trackerFlags) config(step time.Duration) (noether.TrackerConfig, error) {
	if !(f.sensitivity > 0) || math.IsInf(f.sensitivity, 1) {
		return noether.TrackerConfig{}, wrongCall("--sensitivity is a positive number, not %g", f.sensitivity)
	}
	halfLife, err := live.ParseHalfLife("--adapt", f.adapt, step)
	if err != nil {
		return noether.TrackerConfig{}, wrongCall("%w", err)
	}
	return noether.TrackerConfig{Sensitivity: f.sensitivity, HalfLife: halfLife}, nil
}

type checkOptions struct {
	modelFlags
	tracker      trackerFlags
	out          output
	fail, asJSON bool
}

func newCheckCommand() *cobra.Command {
	var o checkOptions
	cmd := &cobra.Command{
		Use:   "check LOG...",
		Short: "Name the sensors that lie",
		Long: `Check prints the faults in a log: which sensor, since when, of what kind and size.
It judges each row from that row and those before it. Without -m it learns from
the log itself, most of which must then be healthy.`,
		Example: `  noether check plant.csv
  noether check -m plant.npz today.csv -o scores.csv --fail`,
		Args: cobra.MinimumNArgs(1),
		RunE: o.run,
	}
	o.out.register(cmd, "write each row's score, alarm, suspect sensor and verdict to this `file`")
	cmd.Flags().BoolVar(&o.fail, "fail", false, "exit with status 3 if there is an event")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print the events as JSON")
	o.tracker.register(cmd)
	o.register(cmd)
	return cmd
}

func (o *checkOptions) run(cmd *cobra.Command, args []string) error {
	s, err := o.openForTable(cmd, args, o.out)
	if err != nil {
		return err
	}
	defer s.log.Close()
	var config noether.CheckConfig
	if config.TrackerConfig, err = o.tracker.config(s.log.Layout().Step); err != nil {
		return err
	}
	s.suspect = true
	model, err := s.model(cmd)
	if err != nil {
		return err
	}
	if err := s.locate(model.Accepts(s.log.Layout())); err != nil {
		return err
	}
	checkNoteColumns(cmd, model.Names(), s.log.Layout().Names())

	report := checkReport{Rows: s.log.Layout().Rows, Events: []checkEvent{}}
	check := func(write func(*noether.Result) error) error {
		var finish func()
		config.Progress, finish = progress("checking")
		defer finish()
		events, err := model.Check(cmd.Context(), s.log, config, func(r *noether.Result) error {
			if r.Alarm {
				report.Alarms++
			}
			return write(r)
		})
		if err != nil {
			return err
		}
		return report.add(events, s.log, o.asJSON)
	}
	summary := cmd.OutOrStdout()
	if o.out.path == "" {
		err = check(func(*noether.Result) error { return nil })
	} else {
		summary = o.out.summaryWriter(cmd)
		err = o.out.write(cmd, func(w io.Writer) error { return o.writeRows(cmd, w, s.log, model.Names(), check) })
	}
	if err != nil {
		return err
	}
	if o.asJSON {
		err = printJSON(summary, report)
	} else {
		err = report.print(summary)
	}
	if err == nil && o.fail && report.found > 0 {
		err = exitError{fmt.Errorf("%s: %s", s.place, counted(report.found, "event")), exitFaults}
	}
	return err
}

// writeRows writes a line of results for each row that check visits.
func (o *checkOptions) writeRows(cmd *cobra.Command, w io.Writer, log *table.Log, sensors []string, check func(func(*noether.Result) error) error) error {
	const batch = 4 << 12
	verdicts := []string{string(noether.Healthy), string(noether.Faulty), string(noether.Undecided), string(noether.Changed)}
	described := table.Output{Added: []table.Column{
		{Name: "score", Precision: table.Precision{Known: true, Decimals: 6}, Rounding: table.Up},
		{Name: "alarm", Precision: table.Precision{Known: true}},
		{Name: "sensor", Labels: sensors},
		{Name: "verdict", Labels: verdicts},
	}}
	if o.out.isFile() {
		described.Path = o.out.path
	}
	writer, err := log.NewResultWriter(cmd.Context(), w, described)
	if err != nil {
		return err
	}
	cells := make([]float64, 0, batch)
	err = check(func(r *noether.Result) error {
		verdict := slices.Index(verdicts, string(r.Verdict))
		if cells = append(cells, r.Score, float64(min(verdict, 1)), float64(r.Suspect), float64(verdict)); len(cells) < batch {
			return nil
		}
		defer func() { cells = cells[:0] }()
		return writer.Write(nil, cells)
	})
	if err == nil {
		err = writer.Write(nil, cells)
	}
	if err != nil {
		return err
	}
	return writer.Close()
}

// checkNoteColumns says which sensors go unchecked.
func checkNoteColumns(cmd *cobra.Command, learned, logged []string) {
	without := func(names, others []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
	}
	if names := without(logged, learned); len(names) > 0 {
		cmd.PrintErrf("note: not checked, because the model does not know them: %s\n", someNames(names, 10))
	}
	if names := without(learned, logged); len(names) > 0 {
		cmd.PrintErrf("note: the log lacks these sensors of the model: %s\n", someNames(names, 10))
	}
}
