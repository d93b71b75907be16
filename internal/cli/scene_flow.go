package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/noether/noether/internal/footage"
	"github.com/noether/noether/internal/parallel"
	"github.com/noether/noether/scene"
)

func newSceneFlowCommand() *cobra.Command {
	var flags sceneFlags
	cmd := &cobra.Command{
		Use:     "flow -m MODEL A B",
		Short:   "Find the optical flow from one image to another with the learned relation",
		Example: "  noether scene flow -m scene.npz frame10.png frame11.png -o flow.flo",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.check(args...); err != nil {
				return err
			}
			model, err := scene.Load(flags.model)
			if err != nil {
				return err
			}
			var pair [2]scene.Image
			err = parallel.Try(cmd.Context(), len(pair), func(_, k int) (err error) {
				pair[k], err = flags.image(cmd, args[k])
				return err
			})
			if err != nil {
				return err
			}
			flow, err := model.Flow(pair[0], pair[1])
			if err != nil {
				return fmt.Errorf("%s to %s: %w", args[0], args[1], err)
			}
			return flags.out.write(cmd, func(w io.Writer) error { return footage.WriteFlow(w, flags.extension(), flow) })
		},
	}
	flags.register(cmd, "the flow", ".flo", ".npy", ".png")
	flags.registerModel(cmd)
	return cmd
}

// image reads an input that must be a single frame.
func (f *sceneFlags) image(cmd *cobra.Command, path string) (only scene.Image, err error) {
	err = f.with(cmd, path, func(source *footage.Source) error {
		notOne := fmt.Errorf("%s is not one image; for the flow of a whole clip, use 'scene infer --cue F --from frames'", path)
		if !source.IsClip() {
			return notOne
		}
		for frame, err := range source.Frames {
			if err != nil {
				return err
			} else if only.Pix != nil {
				return notOne
			}
			only = frame
		}
		return nil
	})
	return only, err
}
