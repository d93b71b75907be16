package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/noether/noether"
	"github.com/noether/noether/depth"
	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/scene"
	"github.com/noether/noether/transport"
)

// A shower prints what the file at path holds.
type shower func(cmd *cobra.Command, path string, asJSON bool) error

// showerFor picks by the kind of model.
func showerFor(kind string) shower {
	switch kind {
	case noether.FileKind:
		return showRelations

	case scene.FileKind:
		return showScene

	case transport.FileKind:
		return showTransport

	case depth.FileKind:
		return showDepth

	default:
		return func(_ *cobra.Command, path string, _ bool) error {
			return fmt.Errorf("%s: this release knows no model of kind %q; upgrade Noether", path, kind)
		}
	}
}

func newShowCommand() *cobra.Command {
	var asJSON bool
	var reading logFlags
	cmd := &cobra.Command{
		Use:     "show LOG...|MODEL",
		Short:   "Show how a log was read, or what a model holds",
		Example: "  noether show plant.csv\n  noether show plant.npz --json",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			kind, err := archive.Kind(args[0])
			if err != nil {
				return err
			}
			if kind == "" {
				return showLog(cmd, &reading, args, asJSON)
			}
			if len(args) > 1 {
				return wrongCall("%s is a model, which is shown alone", args[0])
			}
			return showerFor(kind)(cmd, args[0], asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	reading.register(cmd)
	return cmd
}
