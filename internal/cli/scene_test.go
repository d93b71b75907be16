package cli_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/internal/frames"
)

func TestScene(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/scene",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"film": sceneFilm, "centre": sceneCentre},
	})
}

func sceneNumber(ts *testscript.TestScript, text string) float64 {
	number, err := strconv.ParseFloat(text, 64)
	ts.Check(err)
	return number
}

// sceneFilm is "film FOLDER FRAMES SIDE SPEED". It draws a texture that moves
// to the right at first and then turns.
func sceneFilm(ts *testscript.TestScript, _ bool, args []string) {
	folder, count, side, speed := ts.MkAbs(args[0]), int(sceneNumber(ts, args[1])), int(sceneNumber(ts, args[2])), sceneNumber(ts, args[3])
	ts.Check(os.MkdirAll(folder, 0o750))
	var dx, dy float64
	for k := range count {
		f := frames.New(side, side, frames.Grey)
		for i := range f.Pix {
			f.Pix[i] = 128
			for wave := range 8 {
				ky, kx := math.Sincos(2.4 * float64(wave))
				f.Pix[i] += float32(16 * math.Sin(0.07*float64(wave+1)*(kx*(float64(i%side)-dx)+ky*(float64(i/side)-dy))))
			}
		}
		var file bytes.Buffer
		ts.Check(frames.WritePNG(&file, f))
		ts.Check(os.WriteFile(filepath.Join(folder, fmt.Sprintf("frame%d.png", k+1)), file.Bytes(), 0o600))
		dx, dy = dx+speed*math.Cos(0.6*float64(k)), dy+speed*math.Sin(0.6*float64(k))
	}
}

// sceneCentre is "centre FILE.npz CUE". It prints the array's shape and the
// rounded values at the centre of its first step.
func sceneCentre(ts *testscript.TestScript, _ bool, args []string) {
	file, err := archive.OpenZip(ts.MkAbs(args[0]))
	ts.Check(err)
	defer file.Close()
	array, err := file.Array(args[1])
	ts.Check(err)
	values, err := archive.Read[float64](array)
	ts.Check(err)
	height, width := array.Shape[1], array.Shape[2]
	parts := array.RowLen() / (height * width)
	centre := values[(height/2*width+width/2)*parts:][:parts]
	for i, v := range centre {
		centre[i] = math.Round(v*5)/5 + 0
	}
	fmt.Fprintln(ts.Stdout(), array.Shape, centre)
}
