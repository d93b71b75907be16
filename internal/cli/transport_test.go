package cli_test

import (
	"bytes"
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/internal/frames"
)

func TestTransport(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/transport",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"spots": transportSpots, "points": transportPoints, "tumble": transportTumble, "peek": transportPeek,
		},
	})
}

func transportNumbers(ts *testscript.TestScript, texts []string) []float64 {
	numbers := make([]float64, len(texts))
	for i, text := range texts {
		var err error
		numbers[i], err = strconv.ParseFloat(text, 64)
		ts.Check(err)
	}
	return numbers
}

func transportSave(ts *testscript.TestScript, name string, values []float32, shape ...int) {
	var file bytes.Buffer
	ts.Check(archive.Write(&file, values, shape...))
	ts.Check(os.WriteFile(ts.MkAbs(name), file.Bytes(), 0o600))
}

// transportSpots is "spots NAME COUNT ANGLE [STEP]". It draws 20 x 24 pictures
// turned by the angle: different ones, or with a step one that keeps turning.
// A name without .npy is a folder, and chw.npy has three channels, first.
func transportSpots(ts *testscript.TestScript, _ bool, args []string) {
	n := append(transportNumbers(ts, args[1:]), 0)
	var all []float32
	for k := range int(n[0]) {
		seed := uint64(k)
		if n[2] != 0 {
			seed = 0
		}
		rng, f := rand.New(rand.NewPCG(seed, 1)), frames.New(24, 20, frames.Grey)
		for range 8 {
			radius := 6 * math.Sqrt(rng.Float64())
			sin, cos := math.Sincos(2*math.Pi*rng.Float64() + n[1] + n[2]*float64(k))
			for i := range f.Pix {
				x, y := float64(i%24)-11.5-radius*cos, float64(i/24)-9.5-radius*sin
				f.Pix[i] += float32(70 * math.Exp(-(x*x+y*y)/3))
			}
		}
		if all = append(all, f.Pix...); args[0] == "chw.npy" {
			all = append(all, slices.Repeat(f.Pix, 2)...)
		} else if filepath.Ext(args[0]) == "" {
			var file bytes.Buffer
			ts.Check(frames.WritePNG(&file, f))
			ts.Check(os.MkdirAll(ts.MkAbs(args[0]), 0o750))
			ts.Check(os.WriteFile(ts.MkAbs(fmt.Sprintf("%s/p%d.png", args[0], k)), file.Bytes(), 0o600))
		}
	}
	if args[0] == "chw.npy" {
		transportSave(ts, args[0], all, int(n[0]), 3, 20, 24)
	} else if filepath.Ext(args[0]) != "" {
		transportSave(ts, args[0], all, int(n[0]), 20, 24)
	}
}

// transportPoints is "points NAME ANGLE": 50 sets of 4 points, turned about z.
func transportPoints(ts *testscript.TestScript, _ bool, args []string) {
	sin, cos := math.Sincos(transportNumbers(ts, args[1:])[0])
	rng := rand.New(rand.NewPCG(1, 1))
	var all []float32
	for range 200 {
		x, y, z := rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()
		all = append(all, float32(cos*x-sin*y), float32(sin*x+cos*y), float32(z))
	}
	transportSave(ts, args[0], all, 50, 4, 3)
}

// transportTumble is "tumble NAME WOBBLE". It logs a vector of length 50 that
// circles the z axis, and nods by the wobble.
func transportTumble(ts *testscript.TestScript, _ bool, args []string) {
	wobble, rng := transportNumbers(ts, args[1:])[0], rand.New(rand.NewPCG(1, 1))
	var log strings.Builder
	log.WriteString("time,x,y,z\n")
	tilt, turn := 1.0, 0.0
	for i := range 900 {
		tilt, turn = tilt+wobble*rng.NormFloat64(), turn+0.1*rng.NormFloat64()
		fmt.Fprintf(&log, "2024-05-01T10:%02d:%02d,%.3f,%.3f,%.3f\n", i/60, i%60,
			50*math.Sin(tilt)*math.Cos(turn), 50*math.Sin(tilt)*math.Sin(turn), 50*math.Cos(tilt))
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(log.String()), 0o600))
}

// transportPeek is "peek NAME". It prints a picture's format and size, or an
// array's type, shape and first values.
func transportPeek(ts *testscript.TestScript, _ bool, args []string) {
	data := []byte(ts.ReadFile(args[0]))
	if config, format, err := image.DecodeConfig(bytes.NewReader(data)); err == nil {
		fmt.Fprintln(ts.Stdout(), format, config.Width, config.Height)
		return
	}
	array, err := archive.NewArray(bytes.NewReader(data), int64(len(data)))
	ts.Check(err)
	values, err := archive.Read[float64](array)
	ts.Check(err)
	for i, v := range values {
		values[i] = math.Round(100*v)/100 + 0
	}
	fmt.Fprintln(ts.Stdout(), array.Type, array.Shape, values[:min(9, len(values))])
}
