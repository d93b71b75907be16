// Package footage connects package scene to files: clips and cue files in, and
// cue files, flow files and pictures out.
package footage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/internal/frames"
	"github.com/noether/noether/scene"
)

// Stored are the cues that a cue file can hold.
const Stored = scene.I | scene.V | scene.G | scene.F

// A Source is an open clip or cue file, to be read once.
type Source struct {
	Path string
	// Holds is the set of cues that each step has.
	Holds scene.Cue
	// Steps is the number of pairs of frames, or 0 if it is not known in advance.
	Steps int
	// Progress, if set, hears of the share that has been read, where Steps is known.
	Progress func(done float64)

	clip *frames.Reader
	side int

	file          *archive.Zip
	arrays        map[scene.Cue]*archive.Array
	width, height int
}

// Extension is that of a path, in lower case.
func Extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// Open opens a cue file, if path ends in .npz, or else a clip. With a side above
// zero, a clip's frames are cut to their central square and resized to it.
func Open(ctx context.Context, path string, side int) (*Source, error) {
	s := &Source{Path: path, side: side}
	var err error
	if Extension(path) != ".npz" {
		if s.clip, err = frames.Open(ctx, path, frames.Grey); err != nil {
			return nil, err
		}
		s.Holds, s.Steps = Stored|scene.Frames, max(s.clip.Len()-1, 0)
		return s, nil
	}
	if side > 0 {
		return nil, fmt.Errorf("%s: a clip can be resized, but a cue file cannot", path)
	}
	if s.file, err = archive.OpenZip(path); err != nil {
		return nil, err
	}
	if err := s.findArrays(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close releases the file.
func (s *Source) Close() {
	if s.IsClip() {
		s.clip.Close()
	} else {
		_ = s.file.Close()
	}
}

// IsClip tells a clip from a cue file.
func (s *Source) IsClip() bool { return s.clip != nil }

// Files lists every file that is read.
func (s *Source) Files() []string {
	if s.IsClip() && s.clip.Files() != nil {
		return s.clip.Files()
	}
	return []string{s.Path}
}

// Warning describes damage that was passed over while reading, if any.
func (s *Source) Warning() string {
	if s.IsClip() {
		return s.clip.Warning()
	}
	return ""
}

func (s *Source) report(step int) {
	if s.Progress != nil && s.Steps > 0 {
		s.Progress(float64(step) / float64(s.Steps))
	}
}

// Frames yields the frames of a source that is a clip.
func (s *Source) Frames(yield func(scene.Image, error) bool) {
	for step := 0; ; step++ {
		f, err := s.clip.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		if err == nil && s.side > 0 {
			f = f.Square(s.side)
		}
		s.report(step)
		if !yield(scene.Image{Width: f.Width, Height: f.Height, Pix: f.Pix}, err) || err != nil {
			return
		}
	}
}

// Cues yields at least the wanted cues that the source holds: measured from a
// clip, or read from a cue file.
func (s *Source) Cues(ctx context.Context, wanted scene.Cue) scene.Stream {
	if s.IsClip() {
		return measure(ctx, s.Frames, wanted)
	}
	return s.read(wanted & s.Holds)
}

// Locate adds the source's name to an error that lacks it.
func (s *Source) Locate(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || strings.HasPrefix(err.Error(), filepath.Clean(s.Path)) ||
		strings.HasPrefix(err.Error(), s.Path) {
		return err
	}
	return fmt.Errorf("%s: %w", s.Path, err)
}

// Located passes a stream on, with the source's name on its error.
func (s *Source) Located(stream scene.Stream) scene.Stream {
	return func(yield func(scene.Cues, error) bool) {
		for c, err := range stream {
			if !yield(c, s.Locate(err)) {
				return
			}
		}
	}
}
