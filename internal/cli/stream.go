package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/live"
)

// streamFlags are the flags that stream and serve share.
type streamFlags struct {
	model, adapt string
	sensitivity  float64
	maxDevices   int
	missing      []float64
}

func (f *streamFlags) register(cmd *cobra.Command, modelUsage string) {
	flags := cmd.Flags()
	flags.StringVarP(&f.model, "model", "m", "", modelUsage)
	flags.StringVar(&f.adapt, "adapt", "", "follow relations that change, with this `half-life`: rows, or a time such as 7d")
	flags.Float64Var(&f.sensitivity, "sensitivity", 1, "a `factor` above 1 gives fewer misses and more false alarms")
	flags.IntVar(&f.maxDevices, "max-devices", live.DefaultMaxDevices, "refuse new devices beyond this `number`")
	flags.Float64SliceVar(&f.missing, "missing", nil, "`numbers` that mean a gap, such as -999")
	flags.Lookup("missing").DefValue = "" // or the help would show an empty list
}

// load returns the model and how to track with it.
func (f *streamFlags) load() (*noether.Model, noether.TrackerConfig, error) {
	cfg := noether.TrackerConfig{Sensitivity: f.sensitivity}
	if !(f.sensitivity > 0 && f.sensitivity < 1e6) {
		return nil, cfg, wrongCall("--sensitivity must be a positive number")
	}
	model, err := noether.Load(f.model)
	if err != nil {
		return nil, cfg, err
	}
	if cfg.HalfLife, err = live.ParseHalfLife("--adapt", f.adapt, model.Step()); err != nil {
		return nil, cfg, wrongCall("%w", err)
	}
	if _, err := model.NewTracker(cfg); err != nil {
		return nil, cfg, fmt.Errorf("%s: %w", f.model, err)
	}
	return model, cfg, nil
}

type streamOptions struct {
	streamFlags
	out    output
	keys   live.Keys
	format string
}

func newStreamCommand() *cobra.Command {
	var o streamOptions
	cmd := &cobra.Command{
		Use:   "stream -m MODEL [FILE]",
		Short: "Fill and check rows as they arrive",
		Long: `Stream reads rows as JSON Lines or CSV from standard input and answers each at
once, with its gaps filled and its sensors checked. It keeps a state for each
device. A malformed, late or repeated row gets a notice in place of a result.

The line {"device": "pump-1", "accept": "flow"} takes the present behaviour of a
blamed sensor for its new normal, as after a recalibration.`,
		Example: `  echo '{"time": "2024-05-31T18:00:00", "flow": 3.2, "head": null}' | noether stream -m pump.npz
  mosquitto_sub -v -t 'plant/+/rows' | noether stream -m pump.npz --adapt 7d`,
		Args: cobra.MaximumNArgs(1),
		RunE: o.run,
	}
	flags := cmd.Flags()
	o.register(cmd, "the `model` to use")
	_ = cmd.MarkFlagRequired("model") // it has just been registered
	o.out.register(cmd, "write to this .jsonl or .csv `file`, which appears when the input ends")
	flags.StringVar(&o.format, "format", "", "write this `format`, jsonl or csv, instead of the input's")
	flags.StringVar(&o.keys.Time, "time", "", "the `field` that holds the time, or none")
	flags.StringVar(&o.keys.Device, "by", "", "the `field` that names the device, or none")
	flags.StringVar((*string)(&o.keys.Dates), "dates", "", "the `order` in dates such as 03/04/2021: dmy or mdy")
	return cmd
}

func (o *streamOptions) run(cmd *cobra.Command, args []string) error {
	if err := o.out.spare(append(args, o.model)...); err != nil {
		return err
	}
	if o.maxDevices < 1 {
		return wrongCall("--max-devices must be at least 1")
	}
	if order := o.keys.Dates; order != "" && order != live.DayFirst && order != live.MonthFirst {
		return wrongCall("--dates is dmy or mdy, not %q", order)
	}
	o.keys.Missing = o.missing
	pipe := live.Pipe{Keys: o.keys, MaxDevices: o.maxDevices}
	var err error
	if pipe.Format, err = o.answerFormat(); err != nil {
		return err
	}
	if pipe.Model, pipe.Tracking, err = o.load(); err != nil {
		return err
	}
	input := os.Stdin // the pipe heeds the context by itself
	if len(args) == 1 && args[0] != "-" {
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		input = file
	}
	if rows := pipe.Tracking.HalfLife; rows > 0 {
		cmd.PrintErrln("note: adapting with a half-life of", spelledRows(rows, pipe.Model.Step()))
	}
	pipe.OffPace = func(device string, pace time.Duration) {
		if device != "" {
			device = fmt.Sprintf(" of %q", device)
		}
		cmd.PrintErrf("note: the rows%s come %s apart, but the model learned from rows %s apart; learn one at this rate\n", device, spelledDuration(pace), spelledDuration(pipe.Model.Step()))
	}
	run := func(w io.Writer) error {
		summary, err := pipe.Run(cmd.Context(), input, w)
		if err != nil && !errors.Is(err, context.Canceled) {
			return err
		}
		return errors.Join(err, printStreamSummary(cmd.ErrOrStderr(), summary))
	}
	if o.out.isFile() {
		return o.out.write(cmd, run)
	}
	return run(cmd.OutOrStdout()) // unbuffered: the pipe decides when to write
}

func (o *streamOptions) answerFormat() (live.Format, error) {
	name := o.format
	if name == "" && o.out.isFile() {
		name = strings.ToLower(strings.TrimPrefix(filepath.Ext(o.out.path), "."))
	}
	switch name {
	case "":
		return live.AsInput, nil
	case "jsonl", "ndjson", "json":
		return live.JSONLines, nil
	case "csv":
		return live.CSV, nil
	}
	return 0, wrongCall("stream writes jsonl or csv, not %q", name)
}

// printStreamSummary counts the answers, and fails if no line was of any use.
func printStreamSummary(w io.Writer, s live.Summary) error {
	first := fmt.Sprintf("line %d: %s", s.First.Line, logPrintable(s.First.Message))
	if s.Lines[live.Taken] == 0 && s.Lines[live.Malformed] > 0 {
		if strings.Contains(s.First.Message, "is not a time") {
			first += ", or give --dates or --time none"
		}
		return fmt.Errorf("no row could be read; %s", first)
	}
	fmt.Fprintf(w, "Answered %s of %s, %s with an alarm.\n", counted(s.Lines[live.Taken], "row"), counted(s.Devices, "device"), grouped(s.Alarms))
	var left []string
	for _, status := range []live.Status{live.Malformed, live.Late, live.Repeated, live.Early, live.Refused} {
		if n := s.Lines[status]; n > 0 {
			left = append(left, grouped(n)+" "+string(status))
		}
	}
	if len(left) > 0 {
		fmt.Fprintf(w, "Without a result: %s. The first is %s.\n", strings.Join(left, ", "), first)
	}
	return nil
}
