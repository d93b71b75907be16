package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/noether/noether/internal/footage"
	"github.com/noether/noether/scene"
)

func newSceneCommand() *cobra.Command {
	group := newGroup("scene", "Learn how intensity, gradient, change and flow relate in video",
		"  noether scene learn walk.mp4 -o scene.npz\n  noether scene flow -m scene.npz a.png b.png -o flow.png",
		newSceneCuesCommand(), newSceneLearnCommand(), newSceneInferCommand(), newSceneDenoiseCommand(), newSceneFlowCommand())
	group.Long = group.Short + `.

The cues are intensity I, its gradient G, its change V and optical flow F.
A CLIP is a folder of images, a GIF, a .npy array, a Y4M file ("-" for standard
input) or any video that ffmpeg reads. CUES is an .npz of I, V, G or F.`
	return group
}

// sceneFlags are those that the scene commands share.
type sceneFlags struct {
	out     output
	formats []string // the first is the default
	model   string
	size    int
}

func (f *sceneFlags) register(cmd *cobra.Command, what string, formats ...string) {
	f.formats = formats
	f.out.register(cmd, "write "+what+" to this file: "+strings.Join(formats, ", "))
	cmd.Flags().IntVar(&f.size, "size", 0, "cut frames to their central square and resize it to this many pixels a side")
}

func (f *sceneFlags) registerModel(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.model, "model", "m", "", "the model from 'scene learn'")
	_ = cmd.MarkFlagRequired("model")
}

func (f *sceneFlags) extension() string { return cmp.Or(footage.Extension(f.out.path), f.formats[0]) }

// check refuses a wrong call before any work.
func (f *sceneFlags) check(inputs ...string) error {
	const largestSide = 8192
	switch {
	case f.size < 0 || f.size > largestSide:
		return wrongCall("--size must be from 1 to %d, not %d", largestSide, f.size)
	case !slices.Contains(f.formats, f.extension()):
		return wrongCall("cannot write %s: the format must be one of %s", f.out.path, strings.Join(f.formats, ", "))
	case !f.out.isFile() && term.IsTerminal(int(os.Stdout.Fd())):
		return wrongCall("the result is not text; name a file with -o")
	}
	return f.out.spare(append([]string{f.model}, inputs...)...)
}

// with opens an input for use, and reports damage that was passed over.
func (f *sceneFlags) with(cmd *cobra.Command, path string, use func(*footage.Source) error) error {
	source, err := footage.Open(cmd.Context(), path, f.size)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := f.out.spare(source.Files()...); err != nil {
		return err
	}
	var finish func()
	source.Progress, finish = progress(filepath.Base(path))
	err = use(source)
	finish()
	if warning := source.Warning(); err == nil && warning != "" {
		cmd.PrintErrf("%s: %s\n", path, warning)
	}
	return err
}

// withModel is with for the commands that apply a model to one input.
func (f *sceneFlags) withModel(cmd *cobra.Command, path string, use func(*scene.Model, *footage.Source) error) error {
	if err := f.check(path); err != nil {
		return err
	}
	model, err := scene.Load(f.model)
	if err != nil {
		return err
	}
	return f.with(cmd, path, func(source *footage.Source) error { return use(model, source) })
}

// writeCues writes a stream that has the given number of steps, if that is not 0.
func (f *sceneFlags) writeCues(cmd *cobra.Command, stream scene.Stream, steps int, set scene.Cue) error {
	return f.out.write(cmd, func(w io.Writer) error { return f.sink(w, steps).Put(stream, set) })
}

func (f *sceneFlags) sink(w io.Writer, steps int) footage.Sink {
	sink := footage.Sink{Writer: w, Extension: f.extension(), Steps: steps}
	if footage.Extension(f.out.path) != "" {
		sink.Folder = filepath.Dir(f.out.path) // the system's folder may be small, or in memory
	}
	return sink
}

func newSceneCuesCommand() *cobra.Command {
	var flags sceneFlags
	cmd := &cobra.Command{
		Use:     "cues CLIP",
		Short:   "Measure I, G, V and F",
		Example: "  noether scene cues walk.mp4 --size 200 -o cues.npz\n  noether scene cues frames/ -o cues.gif",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.check(args...); err != nil {
				return err
			}
			return flags.with(cmd, args[0], func(source *footage.Source) error {
				return flags.out.write(cmd, func(w io.Writer) error {
					return source.WriteCues(cmd.Context(), flags.sink(w, source.Steps))
				})
			})
		},
	}
	flags.register(cmd, "the cues", ".npz", ".png", ".gif")
	return cmd
}

func newSceneLearnCommand() *cobra.Command {
	var flags sceneFlags
	var cfg scene.Config
	cmd := &cobra.Command{
		Use:     "learn CLIP|CUES...",
		Short:   "Learn the relations among the cues",
		Example: "  noether scene learn walk.mp4 drive.mp4 -o scene.npz\n  noether show scene.npz",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := flags.check(args...); err != nil {
				return err
			}
			streams := make([]scene.Stream, len(args))
			for k, path := range args {
				if _, err := os.Stat(path); err != nil && path != "-" {
					return fmt.Errorf("%s: no such file or directory", path)
				}
				streams[k] = flags.training(cmd, path)
			}
			model, err := scene.Learn(cmd.Context(), streams, cfg)
			if err != nil {
				return err
			}
			if err := flags.out.write(cmd, model.Write); err != nil {
				return err
			}
			cmd.PrintErrln(sceneSummary(model.Structure()))
			return nil
		},
	}
	flags.register(cmd, "the model", ".npz")
	cmd.Flags().IntVar(&cfg.Units, "units", 0, "units for each of Gx, Gy, Fx and Fy, 2 to 9 (default: chosen on held-out pixels)")
	return cmd
}

// training streams the cues of an input that is open only while it is read.
func (f *sceneFlags) training(cmd *cobra.Command, path string) scene.Stream {
	return func(yield func(scene.Cues, error) bool) {
		err := f.with(cmd, path, func(source *footage.Source) error {
			step := 0
			for c, err := range source.Cues(cmd.Context(), footage.Stored) {
				// Learn checks too, but cannot name the file.
				if step++; err == nil && !source.IsClip() && c.Check() != nil {
					err = fmt.Errorf("frame %d: %w", step, c.Check())
				}
				if err != nil || !yield(c, nil) {
					return source.Locate(err)
				}
			}
			return nil
		})
		if err != nil {
			yield(scene.Cues{}, err)
		}
	}
}
