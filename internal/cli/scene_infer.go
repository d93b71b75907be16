package cli

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/noether/noether/internal/footage"
	"github.com/noether/noether/scene"
)

func newSceneInferCommand() *cobra.Command {
	var flags sceneFlags
	var query scene.Query
	var want, from string
	cmd := &cobra.Command{
		Use:   "infer -m MODEL CLIP|CUES --cue NAME",
		Short: "Infer one cue from the others",
		Long: `Infer one cue from the others. The first of these that the input allows is used:

  I  from G
  V  from G and F; I and F; frames; I
  G  from I; V and F (only its part along the motion)
  F  from V and G; I and V; frames (coarse to fine, for fast motion)`,
		Example: "  noether scene infer -m scene.npz cues.npz --cue V -o v.npz\n" +
			"  noether scene infer -m scene.npz walk.mp4 --cue F --from frames -o flow.gif",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if query.Want, err = scene.ParseCue(want); err == nil && from != "" {
				query.From, err = scene.ParseCue(from)
			}
			if err == nil {
				err = query.Check()
			}
			if err != nil {
				return wrongCall("%w", err)
			}
			return flags.withModel(cmd, args[0], func(model *scene.Model, source *footage.Source) error {
				return runSceneInfer(cmd, &flags, model, source, query)
			})
		},
	}
	flags.register(cmd, "the cue", ".npz", ".npy", ".png", ".gif")
	flags.registerModel(cmd)
	cmd.Flags().StringVar(&want, "cue", "", "the cue to infer: I, V, G or F")
	cmd.Flags().StringVar(&from, "from", "", "use only these: some of I, V, G, F and frames, with commas")
	cmd.Flags().IntVar(&query.Window, "window", 0, "pool V and G over this many pixels a side for F; 1 gives the normal flow (default 11)")
	_ = cmd.MarkFlagRequired("cue")
	return cmd
}

func runSceneInfer(cmd *cobra.Command, flags *sceneFlags, model *scene.Model, source *footage.Source, query scene.Query) (err error) {
	if query.From, err = model.Sources(source.Holds, query); err != nil {
		return source.Locate(err)
	}
	stream := source.Cues(cmd.Context(), query.From)
	var strain scene.Strain
	inferred := sceneStrained(model.InferClip(cmd.Context(), stream, query), model, &strain)
	if err := flags.writeCues(cmd, source.Located(inferred), source.Steps, query.Want); err != nil {
		return err
	}
	cmd.PrintErrf("Inferred %s from %s.\n", query.Want, query.From)
	if (query.Want | query.From).Has(scene.V | scene.F) {
		sceneNoteStrain(cmd, &strain)
	}
	return nil
}

// sceneStrained passes a stream on, and adds each step to strain.
func sceneStrained(stream scene.Stream, model *scene.Model, strain *scene.Strain) scene.Stream {
	return func(yield func(scene.Cues, error) bool) {
		for c, err := range stream {
			if strain.Add(model, c); !yield(c, err) {
				return
			}
		}
	}
}

func sceneNoteStrain(cmd *cobra.Command, strain *scene.Strain) {
	if share := strain.Unfamiliar(); share > 0.02 {
		cmd.PrintErrf("Warning: %.0f%% of the pixels move far faster than anything the model learned from, so the result is unsure there. "+
			"Learn from faster motion, or shrink the frames with --size.\n", math.Ceil(100*share))
	} else if share := strain.Unexplained(); share > 0.5 {
		cmd.PrintErrf("Warning: motion leaves %.0f%% of the change unexplained. It is too fast for one step "+
			"(try --from frames, or a smaller --size), or the change is noise, light or a cut.\n", min(100*share, 100))
	}
}
