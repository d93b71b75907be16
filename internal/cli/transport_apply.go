package cli

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/table"
)

const transportItemsUsage = "the `file` to write: .npy, a table, or for images .png, .gif or a new folder/"

func newTransportApplyCommand() *cobra.Command {
	var use transportUse
	var by string
	var steps int
	cmd := &cobra.Command{
		Use:   "apply -m MODEL INPUT --by C",
		Short: "Move items by given coefficients, at once or along a path",
		Long: `Move each item x to exp(c1·Ψ1 + c2·Ψ2 + ...)·x.

C is a list with a number for each operator, in the units that "noether show"
gives, or a file from "noether transport infer" with a row for each item.`,
		Example: `  noether transport apply -m ops.npz letters.npy --by 0.5,0,-2 -o moved.npy
  noether transport apply -m turn.npz letter.png --by 360deg --steps 36 -o turn.gif`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if steps < 0 || steps == 0 && cmd.Flags().Changed("steps") {
				return wrongCall("--steps must be at least 1")
			}
			return use.apply(cmd, args[0], by, steps)
		},
	}
	use.register(cmd, transportItemsUsage)
	cmd.Flags().StringVar(&by, "by", "", "the `coefficients`: numbers with commas (90deg is an angle), or a file")
	cmd.Flags().IntVar(&steps, "steps", 0, "give the path in this `number` of steps, after the unmoved item")
	_ = cmd.MarkFlagRequired("by")
	use.transportReader.register(cmd)
	return cmd
}

func (u *transportUse) apply(cmd *cobra.Command, path, by string, steps int) error {
	model, err := u.open(path, by)
	if err != nil {
		return err
	}
	c, err := transportCoefficients(cmd, by, model.Len())
	if err != nil {
		return err
	}
	in, err := u.readToMove(cmd, path)
	if err != nil {
		return err
	}
	result := transportResult{like: in}
	if steps > 0 {
		result.steps = steps + 1
		result.Set, err = model.Path(cmd.Context(), in.Set, c, steps)
	} else {
		result.Set, err = model.Apply(cmd.Context(), in.Set, c)
	}
	if err != nil {
		return transportBlame(err, "items", path)
	}
	return u.writeItems(cmd, result)
}

// transportCoefficients reads the value of --by.
func transportCoefficients(cmd *cobra.Command, by string, operators int) (*mat.Dense, error) {
	if list, ok := transportParseList(by); ok {
		return mat.NewDense(1, len(list), list), nil
	}
	if _, err := os.Stat(by); err != nil && by != "-" {
		return nil, wrongCall("--by %s is neither a list of numbers nor a file", by)
	}
	if transportExt(by) == ".npy" {
		values, shape, err := archive.Load[float64](by)
		switch {
		case err != nil:
			return nil, err
		case len(values) == 0 || len(shape) > 2:
			return nil, fmt.Errorf("%s: coefficients have the shape (items, operators), not %s", by, archive.FormatShape(shape))
		case len(shape) == 2 || len(shape) == 1 && operators == 1:
			return mat.NewDense(shape[0], len(values)/shape[0], values), nil
		}
		return mat.NewDense(1, len(values), values), nil
	}
	plain, err := table.ReadPlain(cmd.Context(), by, table.Options{Stdin: cmd.InOrStdin()})
	if err != nil {
		return nil, err
	}
	names := plain.Names()
	if own := transportNumbered("c", operators); slices.Contains(names, "c1") && !slices.Contains(names, "c"+strconv.Itoa(operators+1)) {
		names = own
	}
	if plain.Rows() == 0 || len(names) == 0 {
		return nil, fmt.Errorf("%s: there are no coefficients", by)
	}
	c := mat.NewDense(plain.Rows(), len(names), nil)
	for m, name := range names {
		column, err := plain.Numbers(name)
		if err != nil {
			return nil, err
		}
		c.SetCol(m, column)
	}
	return c, nil
}

func transportParseList(text string) (list []float64, ok bool) {
	for _, word := range strings.FieldsFunc(text, func(c rune) bool { return c == ',' || c == ' ' }) {
		number, degrees := strings.CutSuffix(word, "deg")
		value, err := strconv.ParseFloat(number, 64)
		if err != nil && !math.IsInf(value, 0) {
			return nil, false
		}
		if degrees {
			value *= math.Pi / 180
		}
		list = append(list, value)
	}
	return list, list != nil
}

func newTransportSampleCommand() *cobra.Command {
	var use transportUse
	var n int
	var scale float64
	var seed uint64
	cmd := &cobra.Command{
		Use:     "sample -m MODEL INPUT -n N",
		Short:   "Make new variants of each item, moved as the training pairs were",
		Long:    "Make N variants of each item. Those of the first item come first, so that\nnumpy.repeat(labels, N) labels them.",
		Example: "  noether transport sample -m ops.npz digits.npy -n 10 --scale 3 -o more.npy",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if n < 1 || math.IsNaN(scale-scale) {
				return wrongCall("-n must be at least 1, and --scale a finite number")
			}
			model, err := use.open(args[0])
			if err != nil {
				return err
			}
			in, err := use.readToMove(cmd, args[0])
			if err != nil {
				return err
			}
			variants, err := model.Sample(cmd.Context(), in.Set, n, scale, seed)
			if err != nil {
				return transportBlame(err, "items", args[0])
			}
			return use.writeItems(cmd, transportResult{Set: variants, like: in})
		},
	}
	use.register(cmd, transportItemsUsage)
	cmd.Flags().IntVarP(&n, "number", "n", 1, "the `number` of variants of each item")
	cmd.Flags().Float64Var(&scale, "scale", 1, "a `factor` on the coefficients, for bolder or milder variants")
	cmd.Flags().Uint64Var(&seed, "seed", 0, "the `seed` of the draws")
	use.transportReader.register(cmd)
	return cmd
}
