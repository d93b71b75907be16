package cli

import (
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/noether/noether/depth"
	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/internal/trackfile"
	"github.com/noether/noether/transport"
)

func newDepthCommand() *cobra.Command {
	group := newGroup("depth", "Recover depth from flat views of moving points",
		"  noether depth simulate cylinder -o dots.csv\n  noether depth infer dots.csv -o dots.png",
		newDepthLearnCommand(), newDepthInferCommand(), newDepthSimulateCommand())
	group.Long = group.Short + `.

Tracks are a .npy array (frames, points, 2) with NaN for gaps, or a table with
the columns frame, point, x and y. Several clips are (clips, frames, points, 2),
a table with a clip column too, or several files.`
	return group
}

// depthReader reads tracks, with the flags of a log that concern any table.
type depthReader struct{ flags logFlags }

func (r *depthReader) register(cmd *cobra.Command) {
	var all cobra.Command
	r.flags.register(&all)
	for _, name := range []string{"sheet", "names", "missing", "decimal", "delimiter", "header", "encoding"} {
		cmd.Flags().AddFlag(all.Flags().Lookup(name))
	}
}

func (r *depthReader) read(cmd *cobra.Command, path string, anonymous bool) ([]trackfile.Clip, error) {
	options, err := r.flags.parse()
	if err != nil {
		return nil, err
	}
	if err := options.Check(1); err != nil {
		return nil, wrongCall("%w", err)
	}
	options.Stdin = cmd.InOrStdin()
	return trackfile.Read(cmd.Context(), path, anonymous, options)
}

// depthCheckFormat refuses an output that is neither a table nor of the given formats.
func depthCheckFormat(path string, formats ...string) error {
	formats = append(formats, ".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")
	if extension := trackfile.Extension(path); extension != "" && !slices.Contains(formats, extension) {
		return wrongCall("cannot write %s: the format must be one of %s", path, strings.Join(formats, ", "))
	}
	return nil
}

type depthLearnOptions struct {
	reader depthReader
	out    output
	config depth.Config
}

func newDepthLearnCommand() *cobra.Command {
	var o depthLearnOptions
	cmd := &cobra.Command{
		Use:   "learn CLIPS... -o MODEL",
		Short: "Learn 3x3 operators, and their number, from flat tracks alone",
		Long: `Learn 3x3 operators, and their number, from flat tracks alone.

Each clip shows one object in steady motion for four frames or more. Some
dozens of clips that turn by 30 degrees or more work well.`,
		Example: "  noether depth simulate clips -o clips.npy\n  noether depth learn clips.npy -o ops.npz",
		Args:    cobra.MinimumNArgs(1),
		RunE:    o.run,
	}
	o.out.register(cmd, "the model `file` to write")
	cmd.Flags().IntVar(&o.config.Operators, "operators", 0, "the number of operators, if it is not to be found")
	cmd.Flags().IntVar(&o.config.Restarts, "restarts", 32, "the most random starts for each number of operators")
	cmd.Flags().Uint64Var(&o.config.Seed, "seed", 0, "the seed of the random starts")
	o.reader.register(cmd)
	return cmd
}

func (o *depthLearnOptions) run(cmd *cobra.Command, args []string) error {
	switch {
	case o.config.Operators < 0 || o.config.Operators > depth.MaxOperators:
		return wrongCall("--operators must be from 1 to %d; flat views cannot identify more", depth.MaxOperators)
	case o.config.Restarts < 1:
		return wrongCall("--restarts must be at least 1")
	case o.out.path == "" || !o.out.isFile() && term.IsTerminal(int(os.Stdout.Fd())):
		return wrongCall("name the model's file with -o")
	}
	if err := o.out.spare(args...); err != nil {
		return err
	}
	var clips []depth.Tracks
	for _, path := range args {
		read, err := o.reader.read(cmd, path, false)
		if err != nil {
			return err
		}
		for _, clip := range read {
			clips = append(clips, clip.Tracks)
		}
	}
	var finish func()
	o.config.Progress, finish = progress("learning")
	model, err := depth.Learn(cmd.Context(), clips, o.config)
	finish()
	if err != nil && len(args) == 1 {
		return fmt.Errorf("%s: %w", args[0], err)
	} else if err != nil {
		return err
	}
	if err := o.out.write(cmd, model.Write); err != nil {
		return err
	}
	depthDescribe(cmd.ErrOrStderr(), model)
	return nil
}

// openTransportOrDepth lets 'transport export' take a depth model too.
func (u *transportUse) openTransportOrDepth() (*transport.Model, error) {
	if kind, _ := archive.Kind(u.modelPath); kind != depth.FileKind { // open reports any damage
		return u.open()
	}
	if err := u.out.spare(u.modelPath); err != nil {
		return nil, err
	}
	model, err := depth.Load(u.modelPath)
	if err != nil {
		return nil, err
	}
	return model.Transport(), nil
}

func showDepth(cmd *cobra.Command, path string, asJSON bool) error {
	model, err := depth.Load(path)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(cmd.OutOrStdout(), struct {
			Kind string `json:"kind"`
			depth.Info
		}{depth.FileKind, model.Info()})
	}
	depthDescribe(cmd.OutOrStdout(), model)
	return nil
}

func depthDescribe(w io.Writer, model *depth.Model) {
	info := model.Info()
	fmt.Fprintf(w, "A depth model, learned from %d clips.\n", info.Clips)
	fmt.Fprintf(w, "\nOperators on (x, y, depth), which explain %.1f%% of the motion and are uncertain by %.1f degrees:\n", 100*info.Explained, info.Doubt)
	for m, matrix := range model.Matrices() {
		op := info.Operators[m]
		op.Centre = nil // always that of the object
		name := op.String()
		if len(op.Direction) == 3 {
			name = fmt.Sprintf("rotation about (%.2f, %.2f, %.2f)", depthRound(op.Direction[0]), depthRound(op.Direction[1]), depthRound(op.Direction[2]))
		}
		fmt.Fprintf(w, "  c%d  %s; typical step %s\n", m+1, name, transportStep(op, transport.Info{}))
		for i := range 3 {
			fmt.Fprintf(w, "     %6.2f%6.2f%6.2f\n", depthRound(matrix.At(i, 0)), depthRound(matrix.At(i, 1)), depthRound(matrix.At(i, 2)))
		}
	}
	var misfits []string
	for n, misfit := range info.Misfits {
		if misfit > 0 {
			misfits = append(misfits, fmt.Sprintf("%.3g with %d", misfit, n+1))
		}
	}
	fmt.Fprintf(w, "\nMisfit by the number of operators, where noise alone gives about 1: %s.\n", strings.Join(misfits, ", "))
	for _, note := range info.Notes {
		fmt.Fprintf(w, "\n%s\n", logPrintable(note))
	}
}

// depthRound keeps two decimals; adding 0 drops the sign of -0.
func depthRound(v float64) float64 { return math.Round(100*v)/100 + 0 }
