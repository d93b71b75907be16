package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/internal/frames"
	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/parallel"
	"github.com/noether/noether/transport"
)

// transportMaxValues bounds an input, which is held in memory: 4 GB.
const transportMaxValues = 500_000_000

// A transportInput is a set of items, with what it takes to write results alike.
type transportInput struct {
	transport.Set
	path          string
	itemShape     []int // as an array has it
	bare          bool  // one item without a leading axis
	channelsFirst bool
	single        bool     // single precision holds the values
	bytes         bool     // the values run from 0 to 255
	breaks        []int    // items that do not follow from the one before
	files         []string // of a folder
}

// A transportReader reads the inputs of the transport commands.
type transportReader struct {
	log    logFlags
	points bool

	like       transport.Info // the model or the first input, which settles doubts
	inTime     bool           // the input is a sequence
	motionOnly bool           // large frames may lose their colour
	burst      int            // a long clip may be thinned to runs of so many frames
}

// register adds the flags for tables. Those that are rarely needed here stay
// out of the help, and a name that the command has taken stays its own.
func (r *transportReader) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&r.points, "points", false, "an array (P, K, D) holds K points that move together, not images")
	var logs cobra.Command
	r.log.register(&logs)
	logs.Flags().VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = !slices.Contains([]string{"sensors", "ignore", "time", "sheet"}, flag.Name)
	})
	cmd.Flags().AddFlagSet(logs.Flags())
}

func (r *transportReader) readTwo(cmd *cobra.Command, first, second string) (a, b *transportInput, err error) {
	if a, err = r.read(cmd, first); err != nil {
		return nil, nil, err
	}
	r.like.Shape, r.like.Names = a.Shape, a.Names
	if b, err = r.read(cmd, second); err == nil && a.bytes && b.bytes {
		a.colourLike(b)
		b.colourLike(a)
	}
	return a, b, err
}

func (r *transportReader) read(cmd *cobra.Command, path string) (*transportInput, error) {
	if path == "-" {
		data, err := io.ReadAll(cmd.InOrStdin())
		if err != nil {
			return nil, err
		}
		if !bytes.HasPrefix(data, []byte("\x93NUMPY")) {
			return r.readTable(cmd, path, data)
		}
		array, err := archive.NewArray(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return nil, err
		}
		return r.readArray(cmd, path, array)
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	switch ext := transportExt(path); {
	case info.IsDir(), slices.Contains(strings.Fields(".png .jpg .jpeg .bmp .tif .tiff .gif .y4m .mp4 .m4v .mov .avi .mkv .webm .mpg .mpeg .ogv .wmv"), ext):
		return r.readFrames(cmd, path)
	case ext == ".npz":
		return nil, fmt.Errorf("%s: an .npz holds several arrays; save the one that is meant as .npy", path)
	case ext != ".npy":
		return r.readTable(cmd, path, nil)
	}
	array, err := archive.Open(path)
	if err != nil {
		return nil, err
	}
	defer array.Close()
	return r.readArray(cmd, path, array)
}

func transportExt(path string) string { return strings.ToLower(filepath.Ext(path)) }

func (r *transportReader) readArray(cmd *cobra.Command, path string, array *archive.Array) (*transportInput, error) {
	in := &transportInput{path: path, bytes: array.Type == "uint8"}
	in.single = in.bytes || array.Type == "float32" || array.Type == "float16"
	if !r.interpret(in, array.Shape) || array.Len() == 0 {
		want := "vectors (P, N), images (P, H, W) or (P, H, W, channels), or with --points (P, K, D)"
		return nil, fmt.Errorf("%s: the shape is %s, but an input holds %s", path, archive.FormatShape(array.Shape), want)
	}
	if array.Len() > transportMaxValues {
		return nil, transportTooLarge(path)
	}
	in.Data = make([]float64, array.Len())
	// All cores share the reading, which would otherwise outlast inference.
	rows := max(array.Rows()/(2*parallel.Workers()), 1)
	err := parallel.Try(cmd.Context(), (array.Rows()+rows-1)/rows, func(_, i int) error {
		return archive.ReadRows(in.Data[i*rows*array.RowLen():min((i+1)*rows, array.Rows())*array.RowLen()], array, i*rows)
	})
	if in.channelsFirst {
		transportTransposeItems(in.Set, in.Shape.Values)
	}
	return in, err
}

func transportTooLarge(path string) error {
	return fmt.Errorf("%s: more than %d values (4 GB in memory); split it, or reduce its size", path, transportMaxValues)
}

// interpret decides what an array of the given shape holds.
func (r *transportReader) interpret(in *transportInput, shape []int) bool {
	like := r.like.Shape
	isChannels := func(n int) bool { return n <= 4 }
	in.bare = len(shape) == 1 || like.IsImage() && len(shape) >= 2 && shape[0] == like.Height && shape[1] == like.Width &&
		(len(shape) == 2 || len(shape) == 3 && isChannels(shape[2]))
	if in.itemShape = shape; !in.bare && len(shape) > 0 {
		in.itemShape = shape[1:]
	}
	switch s := in.itemShape; {
	case len(s) == 1 && like.IsImage() && s[0] == like.Len():
		in.Shape = like
	case len(s) == 1 && !r.points:
		in.Shape = transport.Vectors(s[0])
	case len(s) == 2 && (r.points || !like.IsImage() && like.Values == s[1]):
		in.Shape = transport.Points(s[0], s[1])
	case len(s) == 2:
		in.Shape = transport.Images(s[0], s[1], 1)
	case len(s) == 3 && !r.points && isChannels(s[2]):
		in.Shape = transport.Images(s[0], s[1], s[2])
	case len(s) == 3 && !r.points && isChannels(s[0]):
		in.Shape, in.channelsFirst = transport.Images(s[1], s[2], s[0]), true
	default:
		return false
	}
	return true
}

// transportTransposeItems transposes each item as a matrix of so many rows.
func transportTransposeItems(s transport.Set, rows int) {
	item := kernel.New[float64](rows, s.Shape.Len()/rows)
	for i := range s.Len() {
		copy(item.Data, s.Item(i))
		kernel.Transpose(kernel.Wrap(item.Cols, rows, s.Item(i)), item)
	}
}

func (r *transportReader) readFrames(cmd *cobra.Command, path string) (*transportInput, error) {
	const (
		largeFrame = 256 * 256
		enough     = 32 << 20 // values of a clip to learn from
	)
	reader, err := frames.Open(cmd.Context(), path, frames.Colour)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var kept []frames.Frame
	var numbers []int
	channels, every := frames.Grey, 1
	for n := 0; ; n++ {
		frame, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if every > 1 && n/r.burst%every != 0 {
			continue
		}
		if r.motionOnly && frame.Width*frame.Height > largeFrame || transportIsGrey(frame) {
			frame = frame.As(frames.Grey)
		}
		kept, numbers, channels = append(kept, frame), append(numbers, n), max(channels, frame.Channels)
		size := frame.Width * frame.Height * channels
		if r.burst > 0 && len(kept) > 8*r.burst && len(kept)*size > enough {
			every *= 2
			left := 0
			for i, number := range numbers {
				if number/r.burst%every == 0 {
					kept[left], numbers[left], left = kept[i], number, left+1
				}
			}
			kept, numbers = kept[:left], numbers[:left]
		} else if len(kept)*size > transportMaxValues || r.burst == 0 && reader.Len()*size > transportMaxValues {
			return nil, transportTooLarge(path)
		}
	}
	if warning := reader.Warning(); warning != "" {
		cmd.PrintErrln("note:", warning)
	}
	if r.like.Form == transport.Dense && r.like.Shape.IsImage() && r.like.Shape.Values == frames.Colour {
		channels = frames.Colour
	}
	in := &transportInput{path: path, single: true, bytes: true, files: reader.Files()}
	in.setImages(kept[0].Height, kept[0].Width, channels, len(kept))
	for i, frame := range kept {
		if kernel.Convert(in.Item(i), frame.As(channels).Pix); i > 0 && numbers[i] != numbers[i-1]+1 {
			in.breaks = append(in.breaks, i)
		}
	}
	return in, nil
}

// setImages makes room for n images.
func (in *transportInput) setImages(height, width, channels, n int) {
	in.Shape, in.itemShape = transport.Images(height, width, channels), []int{height, width}
	if in.Data = make([]float64, n*in.Shape.Len()); channels > 1 {
		in.itemShape = append(in.itemShape, channels)
	}
}

// colourLike turns grey images to colour if the other input has it.
func (in *transportInput) colourLike(other *transportInput) {
	if grey := in.Set; grey.Shape.IsImage() && grey.Shape.Values == frames.Grey && other.Shape.Values == frames.Colour {
		in.setImages(grey.Shape.Height, grey.Shape.Width, frames.Colour, grey.Len())
		for k := range in.Data {
			in.Data[k] = grey.Data[k/frames.Colour]
		}
	}
}

func transportIsGrey(f frames.Frame) bool {
	for pixel := range slices.Chunk(f.Pix, f.Channels) {
		if slices.Min(pixel) != slices.Max(pixel) {
			return false
		}
	}
	return true
}
