package frames_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"image/png"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/internal/frames"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func save(t *testing.T, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func flat(width, height int, values ...float32) frames.Frame {
	return frames.Frame{Width: width, Height: height, Channels: len(values), Pix: slices.Repeat(values, width*height)}
}

func encode(t *testing.T, picture image.Image) []byte {
	t.Helper()
	var file bytes.Buffer
	must(t, png.Encode(&file, picture))
	return file.Bytes()
}

// expect reads a clip and compares the first pixel of each frame.
func expect(t *testing.T, path string, channels int, tolerance float64, want ...float32) {
	t.Helper()
	all, err := frames.ReadAll(t.Context(), path, channels)
	must(t, err)
	var got []float32
	for _, f := range all {
		got = append(got, f.Pix[:channels]...)
	}
	if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) <= tolerance }) {
		t.Errorf("%s: got %v, want %v", filepath.Base(path), got, want)
	}
}

func refuse(t *testing.T, path, cause string) {
	t.Helper()
	if _, err := frames.ReadAll(t.Context(), path, frames.Grey); err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("%s: got %v, want an error with %q", filepath.Base(path), err, cause)
	}
}

func TestFolder(t *testing.T) {
	dir := t.TempDir()
	refuse(t, dir, "holds no PNG")
	for _, n := range []int{10, 2, 0, 100, 1, 20} {
		save(t, dir, fmt.Sprintf("frame%d.PNG", n), encode(t, flat(4, 3, float32(n)).Image()))
	}
	save(t, dir, "._frame1.png", []byte("resource fork"))
	save(t, dir, "notes.txt", []byte("notes"))
	expect(t, dir, frames.Grey, 0, 0, 1, 2, 10, 20, 100)

	other := encode(t, flat(5, 3, 0).Image())
	save(t, dir, "frame011.png", other)
	refuse(t, dir, "frame011.png: its size is 5 x 3")
	save(t, dir, "frame011.png", other[:len(other)-20])
	refuse(t, dir, "frame011.png: the image is damaged or incomplete")
}

func TestDepthColourAndTransparency(t *testing.T) {
	dir := t.TempDir()
	deep := image.NewGray16(image.Rect(0, 0, 2, 2))
	deep.SetGray16(0, 0, color.Gray16{Y: 1000})
	expect(t, save(t, dir, "deep.png", encode(t, deep)), frames.Grey, 1e-5, 1000.0/257)
	colour := save(t, dir, "colour.png", encode(t, flat(2, 2, 200, 100, 0).Image()))
	expect(t, colour, frames.Colour, 0, 200, 100, 0)
	expect(t, colour, frames.Grey, 1e-4, 118.5)
	expect(t, save(t, dir, "clear.png", encode(t, image.NewNRGBA(deep.Rect))), frames.Grey, 0, 255)
}

func TestGIFRoundTrip(t *testing.T) {
	var file bytes.Buffer
	animation := frames.NewGIFWriter(&file, 40*time.Millisecond)
	for _, f := range []frames.Frame{flat(5, 4, 7), flat(5, 4, 255, 51, 0), flat(5, 4, 200)} {
		must(t, animation.Add(f))
	}
	if animation.Add(flat(4, 4, 0)) == nil {
		t.Error("a frame of another size was accepted")
	}
	must(t, animation.Close())
	dir := t.TempDir()
	expect(t, save(t, dir, "a.gif", file.Bytes()), frames.Colour, 0, 7, 7, 7, 255, 51, 0, 200, 200, 200)
	for n := 6; n < file.Len(); n += 41 {
		refuse(t, save(t, dir, "cut.gif", file.Bytes()[:n]), "cut short")
	}
	whole, err := gif.DecodeAll(&file)
	must(t, err)
	if !slices.Equal(whole.Delay, []int{4, 4, 4}) || whole.LoopCount != 0 {
		t.Errorf("delays %v, loop count %d", whole.Delay, whole.LoopCount)
	}
}

func TestGIFPatchesAndDisposal(t *testing.T) {
	patch := func(box image.Rectangle, grey uint8) *image.Paletted {
		return image.NewPaletted(box, color.Palette{color.Gray{Y: grey}})
	}
	corner, elsewhere := image.Rect(0, 0, 1, 1), image.Rect(1, 1, 2, 2)
	var file bytes.Buffer
	must(t, gif.EncodeAll(&file, &gif.GIF{
		Image:    []*image.Paletted{patch(image.Rect(0, 0, 2, 2), 10), patch(corner, 20), patch(elsewhere, 30), patch(corner, 40), patch(elsewhere, 50)},
		Delay:    make([]int, 5),
		Disposal: []byte{gif.DisposalNone, gif.DisposalPrevious, gif.DisposalNone, gif.DisposalBackground, gif.DisposalNone},
	}))
	expect(t, save(t, t.TempDir(), "a.gif", file.Bytes()), frames.Grey, 0, 10, 20, 10, 40, 255)
}

func TestY4M(t *testing.T) {
	dir := t.TempDir()
	file := func(text string) string { return save(t, dir, "a.y4m", []byte("YUV4MPEG2 "+text)) }
	red := "W3 H1 F25:1\nFRAME\n\x51\x51\x51\x5a\x5a\xf0\xf0"
	expect(t, file(red), frames.Colour, 1.5, 255, 0, 0)
	expect(t, file(red), frames.Grey, 1, 76)
	expect(t, file("W1 H1 Cmono\nFRAME\n\x10FRAME Ip\n\xff"), frames.Grey, 0, 16, 255)
	expect(t, file("W1 H1 C444p10\nFRAME\n\xac\x03\x00\x02\x00\x02"), frames.Grey, 1e-3, 255)
	refuse(t, file(red+"FRAME\n\x51"), "frame 2: the file is cut short")
	refuse(t, file("W1 H1\n"), "no frames")
	refuse(t, file("W99999 H99999\n"), "outside the limits")
}

func TestFFmpeg(t *testing.T) {
	if _, err := exec.LookPath("ffmpeg"); err != nil {
		t.Skip("ffmpeg is not installed")
	}
	dir := t.TempDir()
	for i := range 3 {
		save(t, dir, fmt.Sprintf("%d.png", i), encode(t, flat(32, 32, float32(100*i), 50, 200).Image()))
	}
	video := filepath.Join(dir, "a:b.mkv")
	uneven := exec.CommandContext(t.Context(), "ffmpeg", "-i", filepath.Join(dir, "%d.png"), "-vf", "setpts=N*N*5", "-c:v", "ffv1", video)
	must(t, uneven.Run())
	expect(t, video, frames.Colour, 2, 0, 50, 200, 100, 50, 200, 200, 50, 200)
	expect(t, video, frames.Grey, 1, 52, 82, 112)
	whole, err := os.ReadFile(video)
	must(t, err)
	refuse(t, save(t, dir, "cut.mkv", whole[:len(whole)-60]), "cut short")
	refuse(t, save(t, dir, "text.avi", []byte("no video")), "ffmpeg cannot read it")
}

func TestWithoutFFmpeg(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	refuse(t, save(t, t.TempDir(), "a.mp4", []byte("video")), "needs ffmpeg, which is not on PATH")
}

func TestStrip(t *testing.T) {
	got := frames.Strip([]frames.Frame{flat(1, 1, 1), flat(1, 1, 2), flat(1, 1, 3)}, 2, 1)
	if want := []float32{1, 255, 2, 255, 255, 255, 3, 255, 255}; got.Width != 3 || !slices.Equal(got.Pix, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if big := got.Enlarge(2); !slices.Equal(big.Pix[6:12], []float32{1, 1, 255, 255, 2, 2}) {
		t.Errorf("enlarged: %v", big)
	}
}

func array[T archive.Number](t *testing.T, values []T, shape ...int) string {
	t.Helper()
	var file bytes.Buffer
	must(t, archive.Write(&file, values, shape...))
	return save(t, t.TempDir(), "clip.npy", file.Bytes())
}

func TestArrays(t *testing.T) {
	expect(t, array(t, []uint8{1, 2, 3, 4}, 2, 1, 2), frames.Grey, 0, 1, 3)
	expect(t, array(t, []uint8{9, 2, 3, 4}, 2, 2), frames.Grey, 0, 9)
	expect(t, array(t, []uint16{257, 65535}, 2, 1, 1), frames.Grey, 1e-4, 1, 255)
	expect(t, array(t, []float64{0.2, 1}, 2, 1, 1), frames.Grey, 1e-4, 51, 255)
	expect(t, array(t, []float32{0.5, 90}, 2, 1, 1), frames.Grey, 0, 0.5, 90)
	expect(t, array(t, []uint8{200, 100, 0}, 1, 1, 1, 3), frames.Grey, 1e-4, 118.5)
	refuse(t, array(t, []uint8{1, 2}, 2), "not (2,)")
}

func TestPaint(t *testing.T) {
	wheel := frames.Wheel(4, 1, []float32{0, 2, -1, 0}, []float32{0, 0, 0, -2}, 2)
	if want := []float32{255, 255, 255, 255, 0, 0, 127.5, 255, 255, 127.5, 0, 255}; !slices.Equal(wheel.Pix, want) {
		t.Errorf("wheel: got %v, want %v", wheel.Pix, want)
	}
	if got := frames.Signed(2, 1, []float32{0, 3}, frames.Extent([]float32{0, -3})).Pix; !slices.Equal(got, []float32{128, 255}) {
		t.Errorf("signed: got %v", got)
	}
}

func TestSquare(t *testing.T) {
	f := frames.Frame{Width: 5, Height: 3, Channels: 1, Pix: slices.Repeat([]float32{99, 0, 3, 6, 99}, 3)}
	for i, v := range f.Square(2).Pix {
		if want := float32(1 + 4*(i%2)); math.Abs(float64(v-want)) > 1e-5 {
			t.Errorf("pixel %d is %v, want %v", i, v, want)
		}
	}
}
