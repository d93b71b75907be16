package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/noether/noether/depth"
	"github.com/noether/noether/internal/trackfile"
)

type depthInferOptions struct {
	reader              depthReader
	out, motion         output
	model               string
	frame               float64
	match, flip, asJSON bool
}

func newDepthInferCommand() *cobra.Command {
	var o depthInferOptions
	cmd := &cobra.Command{
		Use:   "infer [-m MODEL] TRACKS",
		Short: "Find the depth of each point in each frame, and the motion",
		Long: `Find the depth of each point in each frame, and the motion.

Tracks may have gaps and start late, and the motion may change. A point that
does not move with the rest gets no depth. Depth is in the unit of x and y,
from the object's centre. Its sign cannot be known.

The output is a table (frame, point, x, y, depth, seen), a .npy array
(frames, points), or one frame as a .ply cloud or a .png from front and top.`,
		Example: "  noether depth infer tracks.csv -o depth.csv --motion motion.csv\n  noether depth infer --match dots.npy -o dots.png",
		Args:    cobra.ExactArgs(1),
		RunE:    o.run,
	}
	o.out.register(cmd, "the `file` to write: a table, .npy, .ply or .png")
	flags := cmd.Flags()
	flags.StringVarP(&o.model, "model", "m", "", "the `file` from 'depth learn'; by default rotations and scaling, learned from simulated clips")
	flags.StringVar(&o.motion.path, "motion", "", "also write each frame's coefficients to this `file`: a table or .npy")
	flags.BoolVar(&o.match, "match", false, "the dots have no identities: match them from frame to frame")
	flags.BoolVar(&o.flip, "flip", false, "write the mirror image, with depth reversed")
	flags.Float64Var(&o.frame, "frame", 0, "the `number` of the frame in a .ply or .png; by default the first")
	flags.BoolVar(&o.asJSON, "json", false, "print the summary as JSON; depth is then written only with -o")
	cmd.MarkFlagsMutuallyExclusive("flip", "motion")
	o.reader.register(cmd)
	return cmd
}

func (o *depthInferOptions) check(cmd *cobra.Command, input string) error {
	extension := trackfile.Extension(o.out.path)
	switch {
	case cmd.Flags().Changed("frame") && extension != ".ply" && extension != ".png":
		return wrongCall("--frame is for a .ply or .png output; the others hold every frame")
	case o.motion.path == "-" || o.motion.isFile() && filepath.Clean(o.motion.path) == filepath.Clean(o.out.path):
		return wrongCall("--motion needs a file of its own")
	case o.asJSON && o.out.path == "-":
		return wrongCall("--json takes standard output; name a file with -o")
	}
	for _, err := range []error{
		depthCheckFormat(o.out.path, ".npy", ".ply", ".png"), depthCheckFormat(o.motion.path, ".npy"),
		o.out.spare(input, o.model), o.motion.spare(input, o.model),
	} {
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *depthInferOptions) run(cmd *cobra.Command, args []string) (err error) {
	if err := o.check(cmd, args[0]); err != nil {
		return err
	}
	model := depth.Default()
	if o.model != "" {
		if model, err = depth.Load(o.model); err != nil {
			return err
		}
	}
	clips, err := o.reader.read(cmd, args[0], o.match)
	if err != nil {
		return err
	}
	if len(clips) > 1 {
		return fmt.Errorf("%s holds %d clips; depth is inferred for one at a time", args[0], len(clips))
	}
	result, tracks := trackfile.Result{Clip: clips[0], Flip: o.flip}, clips[0].Tracks
	if o.match {
		matching, err := model.Match(cmd.Context(), tracks)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		result.Matching, tracks = &matching, matching.Tracks
	}
	if result.Reconstruction, err = model.Infer(cmd.Context(), tracks); err != nil {
		return fmt.Errorf("%s: %w", args[0], err)
	}
	if err := o.write(cmd, result); err != nil {
		return err
	}
	return o.summarise(cmd, result)
}

func (o *depthInferOptions) write(cmd *cobra.Command, result trackfile.Result) error {
	frame := result.FirstPosed()
	if cmd.Flags().Changed("frame") {
		if frame = slices.Index(result.FrameNumbers, o.frame); frame < 0 {
			return wrongCall("there is no frame %v; they run from %v to %v", o.frame, result.FrameNumbers[0], result.FrameNumbers[result.Frames-1])
		}
	}
	if o.motion.isFile() {
		if err := o.motion.write(cmd, func(w io.Writer) error { return result.WriteMotion(w, o.motion.path) }); err != nil {
			return err
		}
	}
	if o.asJSON && !o.out.isFile() {
		return nil
	}
	return o.out.write(cmd, func(w io.Writer) error {
		switch trackfile.Extension(o.out.path) {
		case ".npy":
			return result.WriteArray(w)
		case ".ply":
			return result.WritePLY(w, frame)
		case ".png":
			return result.WritePicture(w, frame)
		}
		return result.WriteTable(w, o.out.path)
	})
}

type depthSummary struct {
	Frames      int      `json:"frames"`
	Points      int      `json:"points"`
	Kept        int      `json:"kept"`
	Rejected    int      `json:"rejected"`
	Unplaced    int      `json:"unplaced"`
	Steady      bool     `json:"steady"`
	Turn        float64  `json:"turn"`
	Residual    float64  `json:"residual"`
	ReliefError float64  `json:"relief_error"`
	ScaleError  float64  `json:"scale_error"`
	Notes       []string `json:"notes"`
}

func (o *depthInferOptions) summarise(cmd *cobra.Command, r trackfile.Result) error {
	s := depthSummary{
		r.Frames, len(r.Status), r.Count(depth.Kept), r.Count(depth.Rejected), r.Count(depth.Unplaced),
		r.Steady, r.Turn, r.Residual, r.ReliefError, r.ScaleError, append([]string{}, r.Notes...),
	}
	if o.asJSON {
		return printJSON(cmd.OutOrStdout(), s)
	}
	cmd.PrintErrf("Depth for %d of %d points in %d frames", s.Kept, s.Points, s.Frames)
	if s.Rejected > 0 {
		cmd.PrintErrf("; not moving with the rest: %d", s.Rejected)
	}
	if s.Unplaced > 0 {
		cmd.PrintErrf("; seen too briefly: %d", s.Unplaced)
	}
	pace := "with changing motion"
	if s.Steady {
		pace = "steadily"
	}
	cmd.PrintErrf(".\nThe view turns %s, by up to %.3g degrees; the residual is %.3g.\n", pace, s.Turn, s.Residual)
	cmd.PrintErrf("Standard errors: %.1f%% of the spread of depth for a point, %.1f%% for the scale. The sign of depth cannot be known.\n", 100*s.ReliefError, 100*s.ScaleError)
	for _, note := range s.Notes {
		cmd.PrintErrln("note:", note)
	}
	return nil
}
