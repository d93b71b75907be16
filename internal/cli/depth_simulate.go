package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/noether/noether/depth"
	"github.com/noether/noether/depth/stimulus"
	"github.com/noether/noether/internal/trackfile"
)

func newDepthSimulateCommand() *cobra.Command {
	return newGroup("simulate", "Write simulated tracks to try the other commands on",
		"  noether depth simulate cylinder --wandering 20 -o dots.csv", newDepthCylinderCommand(), newDepthClipsCommand())
}

// depthSimulation holds the flags that both stimuli have.
type depthSimulation struct {
	out                   output
	clips, frames, points int
	turn, noise           float64
	seed                  uint64
}

func (s *depthSimulation) command(use, short string, simulate func() []depth.Tracks) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Example: "  noether depth simulate " + use + " -o " + use + ".npy", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if min(s.clips, s.frames, s.points) < 1 || float64(s.clips)*float64(s.frames)*float64(s.points) > depth.MaxCells {
				return wrongCall("each size must be at least 1, and their product at most %d", depth.MaxCells)
			}
			if !(s.turn > 0 && s.turn <= 180 && s.noise >= 0 && s.noise <= 1) {
				return wrongCall("--turn must be above 0 and up to 180, and --noise from 0 to 1")
			}
			if err := depthCheckFormat(s.out.path, ".npy"); err != nil {
				return err
			}
			return s.out.write(cmd, func(w io.Writer) error { return trackfile.WriteTracks(w, s.out.path, simulate()) })
		},
	}
	s.out.register(cmd, "the `file` to write: a table or .npy")
	flags := cmd.Flags()
	flags.IntVar(&s.frames, "frames", s.frames, "the number of frames")
	flags.IntVar(&s.points, "points", s.points, "the number of points")
	flags.Float64Var(&s.turn, "turn", s.turn, "`degrees` from one frame to the next")
	flags.Float64Var(&s.noise, "noise", 0.01, "the standard deviation of the noise, for an object of radius 1")
	flags.Uint64Var(&s.seed, "seed", 0, "the seed of the random numbers")
	return cmd
}

func newDepthCylinderCommand() *cobra.Command {
	s := depthSimulation{clips: 1, frames: 30, points: 100, turn: 2}
	var config stimulus.CylinderConfig
	var shuffle bool
	cmd := s.command("cylinder", "A kinematogram: dots on a transparent, turning cylinder", func() []depth.Tracks {
		config.Dots, config.Frames, config.Turn, config.Noise, config.Seed = s.points, s.frames, s.turn, s.noise, s.seed
		scene := stimulus.Cylinder(config)
		if shuffle {
			scene = scene.Shuffled(s.seed)
		}
		return []depth.Tracks{scene.Tracks}
	})
	cmd.Flags().IntVar(&config.Wandering, "wandering", 0, "the number of dots that walk at random")
	cmd.Flags().Float64Var(&config.Absent, "absent", 0, "the `share` of the sightings to drop")
	cmd.Flags().BoolVar(&shuffle, "shuffle", false, "list the dots of each frame in a random order")
	return cmd
}

func newDepthClipsCommand() *cobra.Command {
	s := depthSimulation{frames: 8, points: 20, turn: 10}
	var scaling bool
	cmd := s.command("clips", "Clips of clouds that turn about random axes", func() []depth.Tracks {
		config := stimulus.ClipsConfig{Clips: s.clips, Frames: s.frames, Points: s.points, Turn: s.turn, Noise: s.noise, Seed: s.seed}
		if scaling {
			config.Others = [][9]float64{stimulus.Scaling()}
		}
		return stimulus.Clips(config)
	})
	cmd.Flags().IntVar(&s.clips, "clips", 60, "the number of clips")
	cmd.Flags().BoolVar(&scaling, "scaling", false, "let the clouds grow or shrink too")
	return cmd
}
