package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/table"
	"github.com/noether/noether/transport"
)

// transportUse is what the commands that use a model share.
type transportUse struct {
	transportReader
	out       output
	modelPath string
}

func (u *transportUse) register(cmd *cobra.Command, outputUsage string) {
	cmd.Flags().StringVarP(&u.modelPath, "model", "m", "", "the model `file`")
	_ = cmd.MarkFlagRequired("model")
	u.out.register(cmd, outputUsage)
}

// open guards the inputs against the output, and reads the model.
func (u *transportUse) open(inputs ...string) (*transport.Model, error) {
	if err := u.out.spare(append(slices.Clone(inputs), u.modelPath)...); err != nil {
		return nil, err
	}
	model, err := transport.Load(u.modelPath)
	if err != nil {
		return nil, err
	}
	u.like = model.Info()
	return model, nil
}

func (u *transportUse) writeTable(cmd *cobra.Command, fields ...table.Field) error {
	return u.out.write(cmd, func(w io.Writer) error { return table.WritePlain(w, u.out.path, fields...) })
}

func newTransportInferCommand() *cobra.Command {
	var use transportUse
	var sparsity float64
	cmd := &cobra.Command{
		Use:   "infer -m MODEL BEFORE [AFTER]",
		Short: "Find the coefficients that take each item to its partner",
		Long: `Find the coefficients that take each item of BEFORE to the same item of AFTER,
or each item of one input to its next. An array has the shape (pairs, operators).
A table has the columns c1, c2, ... and the share of the change left unexplained.`,
		Example: "  noether transport infer -m ops.npz before.npy after.npy -o c.npy",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !(sparsity >= 0) {
				return wrongCall("--sparsity cannot be negative")
			}
			return use.infer(cmd, args, sparsity)
		},
	}
	use.register(cmd, "the `file` to write: .npy or a table")
	cmd.Flags().Float64Var(&sparsity, "sparsity", 0, "the `weight` of L1 on the coefficients")
	use.transportReader.register(cmd)
	return cmd
}

func (u *transportUse) infer(cmd *cobra.Command, args []string, sparsity float64) error {
	model, err := u.open(args...)
	if err != nil {
		return err
	}
	u.motionOnly = u.like.Form == transport.Field
	var before, after transport.Set
	if len(args) == 2 {
		a, b, err := u.readTwo(cmd, args[0], args[1])
		if err != nil {
			return err
		}
		before, after = a.Set, b.Set
	} else if in, err := u.read(cmd, args[0]); err != nil {
		return err
	} else if in.Len() < 2 {
		return fmt.Errorf("%s: one item makes no pair", args[0])
	} else {
		before, after = in.Slice(0, in.Len()-1), in.Slice(1, in.Len())
	}
	c, err := model.Infer(cmd.Context(), before, after, sparsity)
	if err != nil {
		return transportBlame(err, "before", args[0], "after", args[len(args)-1])
	}
	if poor := len(slices.DeleteFunc(slices.Clone(c.Unexplained), func(share float64) bool { return share <= 0.5 })); poor > 0 {
		cmd.PrintErrf("note: in %d of %d pairs the operators explain less than half of the change\n", poor, before.Len())
	}
	values := c.RawMatrix().Data
	if transportExt(u.out.path) == ".npy" {
		return u.out.write(cmd, func(w io.Writer) error { return archive.Write(w, values, before.Len(), model.Len()) })
	}
	return u.writeTable(cmd, append(transportFields(values, transportNumbered("c", model.Len())), table.Field{Name: "unexplained", Numbers: c.Unexplained})...)
}

func newTransportClassifyCommand() *cobra.Command {
	var use transportUse
	var examples, labels string
	cmd := &cobra.Command{
		Use:     "classify -m MODEL --examples EXAMPLES --labels LABELS QUERIES",
		Short:   "Name each query after the example that the operators bring closest",
		Example: "  noether transport classify -m ops.npz --examples digits.npy --labels digits.csv turned.npy -o named.csv",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return use.classify(cmd, examples, labels, args[0]) },
	}
	use.register(cmd, "the table `file` to write")
	cmd.Flags().StringVar(&examples, "examples", "", "the `input` that holds the examples")
	cmd.Flags().StringVar(&labels, "labels", "", "a table `file` whose column \"label\" names each example")
	_ = cmd.MarkFlagRequired("examples")
	_ = cmd.MarkFlagRequired("labels")
	use.transportReader.register(cmd)
	return cmd
}

func (u *transportUse) classify(cmd *cobra.Command, examplesPath, labelsPath, queriesPath string) error {
	model, err := u.open(examplesPath, labelsPath, queriesPath)
	if err != nil {
		return err
	}
	examples, queries, err := u.readTwo(cmd, examplesPath, queriesPath)
	if err != nil {
		return err
	}
	labels, err := transportLabels(cmd, labelsPath, examples)
	if err != nil {
		return err
	}
	matches, err := model.Classify(cmd.Context(), examples.Set, queries.Set)
	if err != nil {
		return transportBlame(err, "examples", examplesPath, "queries", queriesPath)
	}
	label, distance, file := table.Field{Name: "label"}, table.Field{Name: "distance"}, table.Field{Name: "file"}
	for _, match := range matches {
		label.Texts, distance.Numbers = append(label.Texts, labels[match.Example]), append(distance.Numbers, match.Distance)
	}
	if queries.files == nil {
		return u.writeTable(cmd, label, distance)
	}
	for _, path := range queries.files {
		file.Texts = append(file.Texts, filepath.Base(path))
	}
	return u.writeTable(cmd, label, distance, file)
}

func newTransportExportCommand() *cobra.Command {
	var use transportUse
	cmd := &cobra.Command{
		Use:   "export -m MODEL",
		Short: "Write the operators as matrices, for NumPy and PyTorch",
		Long: `Write the operators as a .npy array (M, N, N) that acts on row-major flattened
items, or (M, D, D) for points. An affine model has one more row and column,
and acts on items with a 1 appended.`,
		Example: "  noether transport export -m ops.npz -o psi.npy",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return use.export(cmd) },
	}
	use.register(cmd, "the .npy `file` to write")
	return cmd
}

func (u *transportUse) export(cmd *cobra.Command) error {
	if u.out.isFile() && transportExt(u.out.path) != ".npy" {
		return wrongCall("the operators are written as .npy, not to %s", u.out.path)
	}
	model, err := u.openTransportOrDepth()
	if err != nil {
		return err
	}
	matrices, err := model.Matrices()
	if err != nil {
		return err
	}
	if model.Info().Affine {
		cmd.PrintErrln("note: the operators shift points, so they act on items with a 1 appended")
	}
	n, _ := matrices[0].Dims()
	return u.out.write(cmd, func(w io.Writer) error {
		array, err := archive.NewWriter[float64](w, len(matrices), n, n)
		for i := 0; err == nil && i < len(matrices); i++ {
			err = array.Write(matrices[i].RawMatrix().Data)
		}
		if err != nil {
			return err
		}
		return array.Close()
	})
}
