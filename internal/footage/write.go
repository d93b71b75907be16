package footage

import (
	"encoding/binary"
	"errors"
	"io"
	"iter"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/scene"
)

// A Sink is where a stream of results goes.
type Sink struct {
	io.Writer
	// Extension picks the format: .npy (for one cue), .png, .gif, or else .npz.
	Extension string
	// Steps is the length of the stream, or 0 if it is not known in advance.
	Steps int
	// Folder takes temporary files; "" is the system's.
	Folder string
}

var errEmpty = errors.New("there is nothing to write")

// Put writes the cues of each step that are in the set.
func (s Sink) Put(stream scene.Stream, set scene.Cue) error {
	next, stop := iter.Pull2(stream)
	defer stop()
	first, err, ok := next()
	if err != nil {
		return err
	} else if !ok {
		return errEmpty
	}
	set &= first.Present()
	each := func(use func(scene.Cues) error) error {
		for c, err, ok := first, error(nil), true; ok; c, err, ok = next() {
			if err == nil {
				err = use(c.Only(set))
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	switch s.Extension {
	case ".png":
		return writeSheet(s, each)
	case ".gif":
		return writeAnimation(s, each)
	}
	width, height := first.Size()
	return s.writeArrays(each, set, width, height)
}

// steps hands each step of a stream to use, and returns the first error.
type steps func(use func(scene.Cues) error) error

// writeArrays writes one array after another, as the formats demand. So all but
// the last cue wait in temporary files, and that too if the length is unknown.
func (s Sink) writeArrays(each steps, set scene.Cue, width, height int) error {
	var direct scene.Cue
	spools := map[scene.Cue]*spool{}
	for cue := range set.Each {
		if s.Steps > 0 && cue<<1 > set {
			direct = cue
			continue
		}
		spool, err := newSpool(s.Folder)
		if err != nil {
			return err
		}
		defer spool.close()
		spools[cue] = spool
	}
	count := 0
	var buffer []float32
	drain := func(array *archive.Writer[float32]) error {
		return each(func(c scene.Cues) error {
			count++
			for cue, spool := range spools {
				if err := spool.write(flatten(&buffer, c, cue)); err != nil {
					return err
				}
			}
			if array == nil {
				return nil
			}
			return array.Write(flatten(&buffer, c, direct))
		})
	}

	var entries []archive.Entry
	length, fill := s.Steps, drain
	if direct != 0 {
		entries = append(entries, archive.Streamed(direct.String(), shapeOf(direct, length, width, height), drain))
	} else if err := drain(nil); err != nil {
		return err
	} else {
		length = count
	}
	for cue := range (set &^ direct).Each {
		fill = spools[cue].replay
		entries = append(entries, archive.Streamed(cue.String(), shapeOf(cue, length, width, height), fill))
	}
	if s.Extension != ".npy" {
		return archive.WriteZip(s, entries...)
	}
	array, err := archive.NewWriter[float32](s, shapeOf(set, length, width, height)...)
	if err != nil {
		return err
	}
	if err := fill(array); err != nil {
		return err
	}
	return array.Close()
}

// WriteFlow writes one flow field: as a colour wheel for .png, as a
// (height, width, 2) array for .npy, and otherwise in Middlebury's .flo format.
func WriteFlow(w io.Writer, extension string, flow scene.Field) error {
	c := scene.Cues{F: flow}
	if extension == ".png" {
		return Sink{Writer: w, Extension: extension}.Put(scene.Of(c), scene.F)
	}
	values := flatten(new([]float32), c, scene.F)
	if extension == ".npy" {
		return archive.Write(w, values, flow.X.Height, flow.X.Width, 2)
	}
	header := binary.LittleEndian.AppendUint32([]byte("PIEH"), uint32(flow.X.Width))
	if _, err := w.Write(binary.LittleEndian.AppendUint32(header, uint32(flow.X.Height))); err != nil {
		return err
	}
	return binary.Write(w, binary.LittleEndian, values)
}
