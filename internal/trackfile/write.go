package trackfile

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/depth"
	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/table"
)

// A Result is a clip and its depth.
type Result struct {
	Clip
	*depth.Reconstruction
	Matching *depth.Matching // if the clip's dots were matched
	Flip     bool            // write the mirror image
}

var whole = table.Precision{Known: true}

// position is the fitted place of a reconstructed point.
func (r Result) position(frame, point int) [3]float64 {
	at := r.Position(frame, point)
	if r.Flip {
		at[2] = -at[2]
	}
	return at
}

// WriteArray writes depth as (frames, points), in the order of the input.
func (r Result) WriteArray(w io.Writer) error {
	z := r.Depth
	if r.Matching != nil {
		z = r.Matching.Depth(r.Reconstruction)
	}
	if r.Flip {
		z = mat.DenseCopyOf(z)
		z.Scale(-1, z)
	}
	return archive.Write(w, z.RawMatrix().Data, r.Frames, r.Points)
}

// WriteTable writes a row for each sighting, and for each frame within a
// track's gaps, in the format that the extension of path names.
func (r Result) WriteTable(w io.Writer, path string) error {
	first, last := slices.Repeat([]int{r.Frames}, r.Points), make([]int, r.Points)
	for t := range r.Frames {
		for p := range r.Points {
			if _, _, seen := r.At(t, p); seen {
				first[p], last[p] = min(first[p], t), t
			}
		}
	}
	var frames, points, xs, ys, zs, sighted []float64
	for i := range r.Frames * r.Points {
		t, p := i/r.Points, i%r.Points
		x, y, seen := r.At(t, p)
		point, at := float64(p), [3]float64{2: math.NaN()}
		if r.Matching == nil {
			at = r.position(t, p)
		} else if track := r.Matching.Track[t][p]; track >= 0 {
			point, at = float64(track), r.position(t, track)
		} else {
			point = math.NaN()
		}
		switch {
		case seen:
			sighted = append(sighted, 1)
		case t > first[p] && t < last[p] && !math.IsNaN(at[2]):
			sighted, x, y = append(sighted, 0), rounded(at[0], r.Residual), rounded(at[1], r.Residual)
		default:
			continue
		}
		frames, points = append(frames, r.FrameNumbers[t]), append(points, point)
		xs, ys, zs = append(xs, x), append(ys, y), append(zs, rounded(at[2], r.Residual))
	}
	return table.WritePlain(w, path, r.frameField(frames), r.pointField(points),
		table.Field{Name: "x", Numbers: xs}, table.Field{Name: "y", Numbers: ys}, table.Field{Name: "depth", Numbers: zs},
		table.Field{Name: "seen", Numbers: sighted, Precision: whole})
}

// rounded drops the digits that lie far below the noise.
func rounded(value, noise float64) float64 {
	unit := math.Pow10(2 - int(math.Floor(math.Log10(noise))))
	return math.Round(value*unit) / unit
}

func (c Clip) frameField(frames []float64) table.Field {
	field := table.Field{Name: "frame", Numbers: frames}
	if !slices.ContainsFunc(c.FrameNumbers, func(n float64) bool { return n != math.Round(n) }) {
		field.Precision = whole
	}
	return field
}

// pointField spells the points as the input did, as numbers if they all are.
func (c Clip) pointField(points []float64) table.Field {
	numbers := make([]float64, len(c.PointNames))
	for p, name := range c.PointNames {
		n, err := strconv.ParseInt(name, 10, 53)
		if numbers[p] = float64(n); err != nil || strconv.FormatInt(n, 10) != name {
			texts := make([]string, len(points))
			for i, point := range points {
				texts[i] = c.PointNames[int(point)]
			}
			return table.Field{Name: "point", Texts: texts}
		}
	}
	for i := 0; i < len(points) && c.PointNames != nil; i++ {
		points[i] = numbers[int(points[i])]
	}
	return table.Field{Name: "point", Numbers: points, Precision: whole}
}

// WriteMotion writes the coefficients that lead from each frame to the next, as
// an array or a table.
func (r Result) WriteMotion(w io.Writer, path string) error {
	steps, operators := r.Motion.Dims()
	if Extension(path) == ".npy" {
		return archive.Write(w, r.Motion.RawMatrix().Data, steps, operators)
	}
	fields := []table.Field{r.frameField(r.FrameNumbers[:steps])}
	for m := range operators {
		fields = append(fields, table.Field{Name: fmt.Sprintf("c%d", m+1), Numbers: mat.Col(nil, m, r.Motion)})
	}
	return table.WritePlain(w, path, fields...)
}

// cloud returns the kept points in a frame.
func (r Result) cloud(frame int) (points [][3]float64, err error) {
	for p := range r.Status {
		if at := r.position(frame, p); !math.IsNaN(at[2]) {
			points = append(points, at)
		}
	}
	if points == nil {
		return nil, fmt.Errorf("frame %v has no depth, as it shares too few points with the others", r.FrameNumbers[frame])
	}
	return points, nil
}

// FirstPosed returns the first frame that has depth.
func (r Result) FirstPosed() int {
	kept, frame := slices.Index(r.Status, depth.Kept), 0
	for math.IsNaN(r.Depth.At(frame, kept)) {
		frame++
	}
	return frame
}

// WritePLY writes the kept points of a frame as a point cloud.
func (r Result) WritePLY(w io.Writer, frame int) error {
	points, err := r.cloud(frame)
	if err != nil {
		return err
	}
	text := fmt.Appendf(nil, "ply\nformat ascii 1.0\ncomment the sign of z is arbitrary\nelement vertex %d\n", len(points))
	text = append(text, "property double x\nproperty double y\nproperty double z\nend_header\n"...)
	for _, at := range points {
		text = fmt.Appendf(text, "%v %v %v\n", rounded(at[0], r.Residual), rounded(at[1], r.Residual), rounded(at[2], r.Residual))
	}
	_, err = w.Write(text)
	return err
}

// WriteTracks writes clips of one size as an array or a table. A single clip
// has no axis or column for the clip.
func WriteTracks(w io.Writer, path string, clips []depth.Tracks) error {
	var xy []float64
	fields := []table.Field{{Name: "clip", Precision: whole}, {Name: "frame", Precision: whole}, {Name: "point", Precision: whole}, {Name: "x"}, {Name: "y"}}
	for k, clip := range clips {
		xy = append(xy, clip.XY...)
		for i := range clip.Frames * clip.Points {
			if x, y, seen := clip.At(i/clip.Points, i%clip.Points); seen {
				for j, v := range []float64{float64(k), float64(i / clip.Points), float64(i % clip.Points), rounded(x, 1e-4), rounded(y, 1e-4)} {
					fields[j].Numbers = append(fields[j].Numbers, v)
				}
			}
		}
	}
	shape := []int{len(clips), clips[0].Frames, clips[0].Points, 2}
	if len(clips) == 1 {
		shape, fields = shape[1:], fields[1:]
	}
	if Extension(path) == ".npy" {
		return archive.Write(w, xy, shape...)
	}
	return table.WritePlain(w, path, fields...)
}
