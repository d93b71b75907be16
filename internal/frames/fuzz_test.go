package frames_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/internal/frames"
)

// FuzzClip checks that a file is refused by name, or gives whole frames.
func FuzzClip(f *testing.F) {
	extensions := []string{".y4m", ".gif", ".npy"}
	f.Add(uint8(0), []byte("YUV4MPEG2 W3 H1 C420jpeg\nFRAME\n1234567FRAME\n7654321"))
	f.Add(uint8(0), []byte("YUV4MPEG2 W1 H1 C444p10 XCOLORRANGE=FULL\nFRAME\n123456"))
	var animation, array bytes.Buffer
	writer := frames.NewGIFWriter(&animation, time.Second)
	if writer.Add(frames.New(3, 2, frames.Grey)) != nil || writer.Close() != nil || archive.Write(&array, make([]float32, 12), 2, 1, 2, 3) != nil {
		f.Fatal("cannot make the seeds")
	}
	f.Add(uint8(1), animation.Bytes())
	f.Add(uint8(2), array.Bytes())
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, format uint8, file []byte) {
		path := filepath.Join(folder, "clip"+extensions[int(format)%len(extensions)])
		if err := os.WriteFile(path, file, 0o600); err != nil {
			t.Fatal(err)
		}
		for _, channels := range []int{frames.Grey, frames.Colour} {
			all, err := frames.ReadAll(t.Context(), path, channels)
			if err != nil && !bytes.Contains([]byte(err.Error()), []byte(path)) {
				t.Errorf("the error does not name the file: %v", err)
			}
			for _, frame := range all {
				if len(frame.Pix) == 0 || len(frame.Pix) != frame.Width*frame.Height*channels {
					t.Fatalf("a frame of %d x %d has %d values", frame.Width, frame.Height, len(frame.Pix))
				}
			}
		}
	})
}
