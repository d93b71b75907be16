package cli

import (
	"math/bits"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/noether/noether/internal/footage"
	"github.com/noether/noether/scene"
)

func newSceneDenoiseCommand() *cobra.Command {
	var flags sceneFlags
	var noise []string
	cmd := &cobra.Command{
		Use:   "denoise -m MODEL CLIP|CUES",
		Short: "Relax noisy cues against each other, or clean a noisy clip",
		Long: `Relax noisy cues against each other, or clean a noisy clip.

The cues of a cue file are brought into agreement, and absent ones are added
where the others determine them. The frames of a clip are averaged along the
learned flow; .npz then gets their cues, and other formats the frames.`,
		Example: "  noether scene denoise -m scene.npz noisy.npz -o clean.npz\n" +
			"  noether scene denoise -m scene.npz night.mp4 --noise frames=8 -o clean.npy",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			levels, err := sceneParseNoise(noise)
			if err != nil {
				return err
			}
			return flags.withModel(cmd, args[0], func(model *scene.Model, source *footage.Source) error {
				if source.IsClip() {
					return runSceneDenoiseClip(cmd, &flags, model, source, levels)
				}
				return runSceneRelax(cmd, &flags, model, source, levels)
			})
		},
	}
	flags.register(cmd, "the result", ".npz", ".npy", ".png", ".gif")
	flags.registerModel(cmd)
	cmd.Flags().StringSliceVar(&noise, "noise", nil, "standard deviations, as in I=10,G=1 or frames=8 (default: estimated from each frame)")
	return cmd
}

func sceneParseNoise(settings []string) (map[scene.Cue]float64, error) {
	levels := map[scene.Cue]float64{}
	for _, setting := range settings {
		name, number, _ := strings.Cut(setting, "=")
		cue, nameErr := scene.ParseCue(name)
		level, numberErr := strconv.ParseFloat(number, 64)
		if nameErr != nil || numberErr != nil || bits.OnesCount8(uint8(cue)) != 1 || !(level >= 0) {
			return nil, wrongCall("--noise takes a cue and a standard deviation, as in V=2.5 or frames=8, not %q", setting)
		}
		levels[cue] = level
	}
	return levels, nil
}

func runSceneRelax(cmd *cobra.Command, flags *sceneFlags, model *scene.Model, source *footage.Source, levels map[scene.Cue]float64) error {
	if flags.extension() == ".npy" {
		return wrongCall("a .npy file holds one array; write the cues to an .npz")
	}
	for cue := range levels {
		if !source.Holds.Has(cue) {
			return wrongCall("--noise names %s, but %s holds %s", cue, source.Path, source.Holds)
		}
	}
	relaxed := scene.Map(cmd.Context(), source.Cues(cmd.Context(), footage.Stored), func(c scene.Cues) (scene.Cues, error) {
		noise, err := scene.EstimateNoise(c)
		if err != nil {
			return scene.Cues{}, err
		}
		for cue, level := range map[scene.Cue]*float64{scene.I: &noise.I, scene.V: &noise.V, scene.G: &noise.G, scene.F: &noise.F} {
			if given, ok := levels[cue]; ok {
				*level = given
			}
		}
		return model.Relax(c, noise)
	})
	var strain scene.Strain
	if err := flags.writeCues(cmd, source.Located(sceneStrained(relaxed, model, &strain)), source.Steps, footage.Stored); err != nil {
		return err
	}
	if !source.Holds.Has(scene.V | scene.F) { // a measured cue is never pulled towards a link that misses it
		sceneNoteStrain(cmd, &strain)
	}
	return nil
}

func runSceneDenoiseClip(cmd *cobra.Command, flags *sceneFlags, model *scene.Model, source *footage.Source, levels map[scene.Cue]float64) error {
	for cue, level := range levels {
		if cue != scene.Frames || level == 0 {
			return wrongCall("for a clip, --noise takes one level above zero, as in frames=8")
		}
	}
	clean := model.DenoiseClip(cmd.Context(), source.Frames, levels[scene.Frames])
	if flags.extension() == ".npz" {
		return flags.writeCues(cmd, source.Located(scene.MeasureClip(cmd.Context(), clean)), source.Steps, footage.Stored)
	}
	frames := func(yield func(scene.Cues, error) bool) {
		for frame, err := range clean {
			if !yield(scene.Cues{I: frame}, source.Locate(err)) {
				return
			}
		}
	}
	count := source.Steps
	if count > 0 {
		count++
	}
	return flags.writeCues(cmd, frames, count, scene.I)
}
