package trackfile_test

import (
	"bytes"
	"io"
	"testing"

	"github.com/noether/noether/depth"
	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/internal/trackfile"
	"github.com/noether/noether/table"
)

// FuzzRead checks that a file is refused, or gives tracks that can be written.
func FuzzRead(f *testing.F) {
	var array bytes.Buffer
	if err := archive.Write(&array, make([]float64, 12), 2, 3, 2); err != nil {
		f.Fatal(err)
	}
	f.Add(array.Bytes(), false)
	f.Add([]byte("clip,frame,point,x,y\na,0,1,0,0\na,2,1,1,1\na,3,2,1,\nb,1,p,2,2\n"), false)
	f.Add([]byte("frame,x,y\n0.1,1,2\n0.1,3,4\n0.2,5,6\n0.5,7,8\n"), true)
	f.Fuzz(func(t *testing.T, file []byte, anonymous bool) {
		clips, err := trackfile.Read(t.Context(), "-", anonymous, table.Options{Stdin: bytes.NewReader(file)})
		if err != nil {
			return
		}
		for _, clip := range clips {
			if len(clip.XY) != 2*clip.Frames*clip.Points || len(clip.FrameNumbers) != clip.Frames ||
				clip.PointNames != nil && len(clip.PointNames) != clip.Points {
				t.Fatalf("the parts of the clip disagree: %+v", clip)
			}
			if err := trackfile.WriteTracks(io.Discard, "out.npy", []depth.Tracks{clip.Tracks}); err != nil {
				t.Fatal(err)
			}
		}
	})
}
