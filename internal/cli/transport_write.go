package cli

import (
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/internal/atomicfile"
	"github.com/noether/noether/internal/frames"
	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/parallel"
	"github.com/noether/noether/table"
	"github.com/noether/noether/transport"
)

// A transportResult is moved items.
type transportResult struct {
	transport.Set
	like  *transportInput
	steps int // the length of each path, or 0
}

func (u *transportUse) wantsFolder() bool {
	return u.out.path != "" && os.IsPathSeparator(u.out.path[len(u.out.path)-1])
}

func (u *transportUse) wantsPictures() bool {
	return u.wantsFolder() || slices.Contains([]string{".png", ".gif"}, transportExt(u.out.path))
}

// readToMove reads an input, and refuses an output that cannot hold its like.
func (u *transportUse) readToMove(cmd *cobra.Command, path string) (*transportInput, error) {
	in, err := u.read(cmd, path)
	if err != nil {
		return nil, err
	}
	drawable := in.Shape.IsImage() && (in.Shape.Values == frames.Grey || in.Shape.Values == frames.Colour)
	switch {
	case u.wantsPictures() && !drawable:
		return nil, wrongCall("pictures are made of grey or RGB images, but %s holds %v; write .npy", path, in.Shape)
	case in.Shape.IsImage() && !u.wantsPictures() && transportExt(u.out.path) != ".npy":
		return nil, wrongCall("images need -o with .npy, .png, .gif or a new folder/")
	}
	if _, err := os.Stat(u.out.path); err == nil && u.wantsFolder() {
		return nil, wrongCall("%s exists already; name a new folder", u.out.path)
	}
	return in, u.out.spare(in.files...)
}

func (u *transportUse) writeItems(cmd *cobra.Command, r transportResult) error {
	switch ext := transportExt(u.out.path); {
	case u.wantsFolder():
		return r.writeFolder(cmd, filepath.Clean(u.out.path))
	case ext == ".npy":
		return u.out.write(cmd, r.writeArray)
	case ext == ".png":
		return u.out.write(cmd, r.writeStrip)
	case ext == ".gif":
		return u.out.write(cmd, r.writeGIF)
	}
	return u.writeTable(cmd, r.fields()...)
}

func (r transportResult) writeArray(w io.Writer) error {
	var shape []int
	if results := r.Len() / max(r.steps, 1); !r.like.bare || results > 1 {
		shape = append(shape, results)
	}
	if r.steps > 0 {
		shape = append(shape, r.steps)
	}
	if shape = append(shape, r.like.itemShape...); r.like.channelsFirst {
		transportTransposeItems(r.Set, r.Shape.Height*r.Shape.Width)
	}
	if !r.like.single || max(slices.Max(r.Data), -slices.Min(r.Data)) > math.MaxFloat32 {
		return archive.Write(w, r.Data, shape...)
	}
	single := make([]float32, len(r.Data))
	kernel.Convert(single, r.Data)
	return archive.Write(w, single, shape...)
}

// fields has a row for each vector or point. Where an item has several rows,
// leading columns count them from 0.
func (r transportResult) fields() []table.Field {
	names := r.Names
	if names == nil {
		names = transportNumbered("x", r.Shape.Values)
	}
	var fields []table.Field
	rows := len(r.Data) / len(names)
	count := func(name string, every, period int) {
		field := table.Field{Name: name, Numbers: make([]float64, rows), Precision: table.Precision{Known: true}}
		for i := range rows {
			field.Numbers[i] = float64(i / every % period)
		}
		fields = append(fields, field)
	}
	if rows > r.like.Len() {
		count("item", rows/r.like.Len(), rows)
	}
	if r.steps > 0 {
		count("step", rows/r.Len(), r.steps)
	}
	if r.Shape.Points > 0 {
		count("point", 1, r.Shape.Points)
	}
	return append(fields, transportFields(r.Data, names)...)
}

// painter returns a function that draws item i on the scale of the input.
func (r transportResult) painter() func(i int) frames.Frame {
	black, white := 0.0, 255.0
	if !r.like.bytes {
		black, white = min(0, slices.Min(r.like.Data)), slices.Max(r.like.Data)
	}
	return func(i int) frames.Frame {
		f := frames.New(r.Shape.Width, r.Shape.Height, r.Shape.Values)
		for k, v := range r.Item(i) {
			f.Pix[k] = float32(255 * (v - black) / (white - black))
		}
		return f
	}
}

// sheet lays out every stride-th item from the first on, small ones enlarged.
func (r transportResult) sheet(paint func(int) frames.Frame, first, stride, columns int) (frames.Frame, error) {
	const comfortable, gap = 96, 2
	n, pixels := (r.Len()-first+stride-1)/stride, r.Shape.Height*r.Shape.Width
	if n*pixels > frames.MaxPixels/2 {
		return frames.Frame{}, fmt.Errorf("%d images are too many for one picture; write .npy or a folder/", n)
	}
	zoom := max(1, min(comfortable/max(r.Shape.Height, r.Shape.Width), int(math.Sqrt(4e6/float64(n*pixels)))))
	var tiles []frames.Frame
	for i := first; i < r.Len(); i += stride {
		tiles = append(tiles, paint(i).Enlarge(zoom))
	}
	if columns == 0 {
		columns = min(n, max(8, int(math.Ceil(math.Sqrt(float64(n))))))
	}
	return frames.Strip(tiles, columns, gap), nil
}

// writeStrip gives each path, or the variants of each item, a row.
func (r transportResult) writeStrip(w io.Writer) error {
	if r.Len() == 1 {
		return frames.WritePNG(w, r.painter()(0))
	}
	columns := r.steps
	if columns == 0 && r.like.Len() > 1 && r.Len() > r.like.Len() {
		columns = r.Len() / r.like.Len()
	}
	sheet, err := r.sheet(r.painter(), 0, 1, columns)
	if err != nil {
		return err
	}
	return frames.WritePNG(w, sheet)
}

// writeGIF shows all paths side by side, or without paths one item after another.
func (r transportResult) writeGIF(w io.Writer) error {
	length, paint := r.steps, r.painter()
	if length == 0 {
		length = r.Len()
	}
	gif := frames.NewGIFWriter(w, 80*time.Millisecond)
	for step := range length {
		sheet, err := r.sheet(paint, step, length, 0)
		if err == nil {
			err = gif.Add(sheet)
		}
		if err != nil {
			return err
		}
	}
	return gif.Close()
}

// writeFolder writes a PNG for each item into a folder that appears when it is whole.
func (r transportResult) writeFolder(cmd *cobra.Command, folder string) error {
	temporary, err := os.MkdirTemp(filepath.Dir(folder), ".noether-")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", folder, err)
	}
	defer os.RemoveAll(temporary)
	inner := filepath.Join(temporary, "images")
	if err := os.Mkdir(inner, 0o777); err != nil {
		return err
	}
	paint, copies := r.painter(), r.Len()/r.like.Len()
	err = parallel.Try(cmd.Context(), r.Len(), func(_, i int) error {
		name := fmt.Sprintf("%06d", i)
		if r.like.files != nil {
			source := filepath.Base(r.like.files[i/copies])
			name += "-" + strings.TrimSuffix(source, filepath.Ext(source))
		}
		return atomicfile.Write(filepath.Join(inner, name+".png"), func(w io.Writer) error { return frames.WritePNG(w, paint(i)) })
	})
	if err != nil {
		return err
	}
	return os.Rename(inner, folder)
}
