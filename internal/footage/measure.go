package footage

import (
	"context"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/scene"
)

func measure(ctx context.Context, clip scene.Clip, wanted scene.Cue) scene.Stream {
	return scene.Map(ctx, scene.Pairs(clip), func(c scene.Cues) (scene.Cues, error) {
		return scene.MeasureOnly(wanted, c.Earlier, c.Later)
	})
}

// WriteCues writes all the cues of the source to a sink.
//
// An .npz holds one whole cue after another. Keeping the frames and going over
// them once for each cue costs far less than keeping the cues, which are six
// times as large.
func (s *Source) WriteCues(ctx context.Context, sink Sink) error {
	if !s.IsClip() || sink.Extension != ".npz" {
		return sink.Put(s.Located(s.Cues(ctx, Stored)), Stored)
	}
	kept, err := newSpool(sink.Folder)
	if err != nil {
		return err
	}
	defer kept.close()
	var count, width, height int
	for frame, err := range s.Frames {
		if err == nil {
			err = kept.write(frame.Pix)
		}
		if err != nil {
			return err
		}
		count, width, height = count+1, frame.Width, frame.Height
	}
	if count < 2 {
		return s.Locate(scene.ErrTooShort)
	}

	var entries []archive.Entry
	var buffer []float32
	done, all := 0, 4*(count-1)
	for cue := range Stored.Each {
		fill := func(array *archive.Writer[float32]) error {
			for c, err := range s.Located(measure(ctx, kept.images(count, width, height), cue)) {
				if err == nil {
					err = array.Write(flatten(&buffer, c, cue))
				}
				if err != nil {
					return err
				}
				if done++; s.Progress != nil {
					s.Progress(float64(done) / float64(all))
				}
			}
			return nil
		}
		entries = append(entries, archive.Streamed(cue.String(), shapeOf(cue, count-1, width, height), fill))
	}
	return archive.WriteZip(sink, entries...)
}
