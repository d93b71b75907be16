// Package trackfile reads tracks from arrays and tables, and writes their depth
// as an array, a table, a point cloud or a picture.
package trackfile

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/noether/noether/depth"
	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/table"
)

// A Clip is tracks, and what their file calls the frames and the points.
type Clip struct {
	depth.Tracks
	FrameNumbers []float64
	PointNames   []string // nil if the points are numbered from 0
}

// NewClip numbers the frames and points from 0.
func NewClip(tracks depth.Tracks) Clip {
	clip := Clip{Tracks: tracks, FrameNumbers: make([]float64, tracks.Frames)}
	for t := range clip.FrameNumbers {
		clip.FrameNumbers[t] = float64(t)
	}
	return clip
}

// Extension returns that of a path, in lower case.
func Extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// Read returns the clips in a file, or in options.Stdin for "-". If the dots are
// anonymous, a table needs no column that names them.
func Read(ctx context.Context, path string, anonymous bool, options table.Options) ([]Clip, error) {
	if path == "-" {
		data, err := io.ReadAll(options.Stdin)
		if err != nil {
			return nil, err
		}
		if bytes.HasPrefix(data, []byte("\x93NUMPY")) {
			array, err := archive.NewArray(bytes.NewReader(data), int64(len(data)))
			if err != nil {
				return nil, fmt.Errorf("standard input: %w", err)
			}
			return readArray("standard input", array)
		}
		options.Stdin = bytes.NewReader(data)
	}
	switch Extension(path) {
	case ".npz":
		return nil, fmt.Errorf("%s: tracks are one .npy array or a table, not an .npz", path)
	case ".npy":
		array, err := archive.Open(path)
		if err != nil {
			return nil, err
		}
		defer array.Close()
		return readArray(path, array)
	}
	plain, err := table.ReadPlain(ctx, path, options)
	if err != nil {
		return nil, err
	}
	return readTable(path, plain, anonymous)
}

// maxValues bounds what one file may ask for: 2 GB.
const maxValues = 1 << 28

func readArray(path string, array *archive.Array) ([]Clip, error) {
	shape := array.Shape
	if len(shape) == 3 {
		shape = append([]int{1}, shape...)
	}
	if len(shape) != 4 || shape[3] != 2 || array.Len() == 0 {
		return nil, fmt.Errorf("%s: the shape is %s, but tracks are (frames, points, 2) or (clips, frames, points, 2)", path, archive.FormatShape(array.Shape))
	}
	if err := depth.CheckSize(shape[1], shape[2]); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if array.Len() > maxValues {
		return nil, fmt.Errorf("%s: more than %d values; use fewer clips", path, maxValues)
	}
	values, err := archive.Read[float64](array)
	if err != nil {
		return nil, err
	}
	clips, size := make([]Clip, shape[0]), 2*shape[1]*shape[2]
	for k := range clips {
		clips[k] = NewClip(depth.Tracks{Frames: shape[1], Points: shape[2], XY: values[k*size : (k+1)*size]})
	}
	return clips, nil
}
