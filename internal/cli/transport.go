package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/noether/noether/transport"
)

func newTransportCommand() *cobra.Command {
	return newGroup("transport", "Learn transformations from pairs, and carry them to new objects",
		"  noether transport learn before.npy after.npy -o ops.npz\n  noether transport apply -m ops.npz letter.png --by 360deg --steps 36 -o turn.gif",
		newTransportLearnCommand(), newTransportInferCommand(), newTransportApplyCommand(),
		newTransportSampleCommand(), newTransportClassifyCommand(), newTransportExportCommand())
}

type transportLearnOptions struct {
	transportReader
	out                   output
	config                transport.Config
	form, pairing, labels string
	lag                   int
}

func newTransportLearnCommand() *cobra.Command {
	var o transportLearnOptions
	cmd := &cobra.Command{
		Use:   "learn BEFORE [AFTER] -o MODEL",
		Short: "Find the operators, their number, and what the pairs conserve",
		Long: `Find the operators that take each item of BEFORE to the same item of AFTER.

An input is a .npy array, a table, a folder of images, a GIF or a video. One
input alone is a sequence whose neighbours form the pairs, or with
--pairs nearest an unordered set.`,
		Example: `  noether transport learn before.npy after.npy -o ops.npz
  noether transport learn clip.mp4 -o camera.npz
  noether transport learn imu.csv --sensors 'mag*' -o imu.npz
  noether transport learn embeddings.npy --pairs nearest --labels classes.csv --dims 32 -o ops.npz`,
		Args: cobra.RangeArgs(1, 2),
		RunE: o.run,
	}
	flags := cmd.Flags()
	o.out.register(cmd, "the model `file` to write")
	flags.IntVar(&o.config.Operators, "operators", 0, "the `number` of operators; by default found from the data")
	flags.StringVar(&o.form, "form", "auto", "field (the default for images), dense or auto")
	flags.IntVar(&o.config.Degree, "degree", 0, "the `degree` of a field's polynomials, 1 to 7; by default the lowest that fits, up to 3")
	flags.IntVar(&o.config.Dims, "dims", 0, "learn dense operators in a principal subspace of this `size`")
	flags.Float64Var(&o.config.Sparsity, "sparsity", 0, "the `weight` of L1 on the coefficients of dense operators")
	flags.Float64Var(&o.config.Decay, "decay", 0, "the `weight` of decay on dense operators")
	flags.Uint64Var(&o.config.Seed, "seed", 0, "the `seed` of the random start")
	flags.StringVar(&o.pairing, "pairs", "sequence", "how one input is paired: sequence or nearest")
	flags.StringVar(&o.labels, "labels", "", "a `file` with a label for each item, within which --pairs nearest stays")
	flags.IntVar(&o.lag, "lag", 0, "the `steps` between partners in a sequence; by default 1, or more if noise hides the motion")
	o.register(cmd)
	_ = cmd.MarkFlagRequired("output")
	return cmd
}

func (o *transportLearnOptions) check(cmd *cobra.Command, args []string) error {
	nearest := o.pairing == "nearest"
	switch {
	case o.form != "auto" && o.form != string(transport.Field) && o.form != string(transport.Dense):
		return wrongCall("--form is auto, field or dense, not %q", o.form)
	case !nearest && o.pairing != "sequence":
		return wrongCall("--pairs is sequence or nearest, not %q", o.pairing)
	case len(args) == 2 && (cmd.Flags().Changed("pairs") || o.lag != 0):
		return wrongCall("--pairs and --lag make pairs from one input, but two were given")
	case o.labels != "" && !nearest:
		return wrongCall("--labels needs --pairs nearest")
	case o.lag != 0 && nearest:
		return wrongCall("--lag needs a sequence, not --pairs nearest")
	case min(o.lag, o.config.Operators, o.config.Dims, o.config.Degree) < 0 || !(min(o.config.Sparsity, o.config.Decay) >= 0):
		return wrongCall("--lag, --operators, --dims, --degree, --sparsity and --decay cannot be negative")
	}
	return o.out.spare(append(args[:len(args):len(args)], o.labels)...)
}

func (o *transportLearnOptions) run(cmd *cobra.Command, args []string) error {
	if err := o.check(cmd, args); err != nil {
		return err
	}
	if o.form != "auto" {
		o.config.Form = transport.Form(o.form)
	}
	o.motionOnly = o.config.Form != transport.Dense && o.config.Dims == 0
	pairs, err := o.pairs(cmd, args)
	if err != nil {
		return err
	}
	report, finish := progress("learning")
	o.config.Progress = report
	model, err := transport.Learn(cmd.Context(), pairs, o.config)
	if finish(); err != nil {
		return err
	}
	if err := o.out.write(cmd, model.Write); err != nil {
		return err
	}
	transportDescribe(cmd.ErrOrStderr(), model.Info())
	return nil
}

func (o *transportLearnOptions) pairs(cmd *cobra.Command, args []string) (transport.Pairs, error) {
	if len(args) == 2 {
		before, after, err := o.readTwo(cmd, args[0], args[1])
		if err != nil {
			return transport.Pairs{}, err
		}
		pairs, err := transport.Paired(before.Set, after.Set)
		return pairs, transportBlame(err, "before", args[0], "after", args[1])
	}
	if o.pairing == "sequence" {
		o.inTime, o.burst = true, 4*max(o.lag, 1)
	}
	in, err := o.read(cmd, args[0])
	if err != nil {
		return transport.Pairs{}, err
	}
	if o.inTime {
		pairs, err := transport.Sequence(in.Set, o.lag, in.breaks...)
		return pairs, transportBlame(err, "items", args[0])
	}
	var labels []string
	if o.labels != "" {
		if labels, err = transportLabels(cmd, o.labels, in); err != nil {
			return transport.Pairs{}, err
		}
	}
	pairs, err := transport.Nearest(cmd.Context(), in.Set, labels)
	return pairs, transportBlame(err, "items", args[0])
}

// transportBlame names the file in an error about an input. The arguments
// alternate between the library's name for an input and its path.
func transportBlame(err error, rolesAndPaths ...string) error {
	if bad, ok := errors.AsType[*transport.InputError](err); ok {
		for i := 0; i < len(rolesAndPaths); i += 2 {
			if rolesAndPaths[i] == bad.Input {
				bad.Input = rolesAndPaths[i+1]
				break
			}
		}
	}
	return err
}
