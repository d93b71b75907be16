package cli_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/noether/noether/depth"
	"github.com/noether/noether/internal/atomicfile"
	"github.com/noether/noether/scene"
)

func TestReport(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/report", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error { return writeReportLogs(env.WorkDir) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"models": func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Check(atomicfile.Write(ts.MkAbs("depth.npz"), depth.Default().Write))
				model, err := scene.Learn(t.Context(), []scene.Stream{scene.MeasureClip(t.Context(), reportClip)}, scene.Config{Units: 3})
				ts.Check(err)
				ts.Check(atomicfile.Write(ts.MkAbs("scene.npz"), model.Write))
			},
		},
	})
}

// writeReportLogs writes a healthy plant; the same with a gap of 10 rows in head
// and a bias in power; and points before and after a turn.
func writeReportLogs(folder string) error {
	const header = "time,flow,head,power,<b>heat\n"
	random := rand.New(rand.NewPCG(1, 2))
	files := map[string]string{"healthy.csv": header, "today.csv": header, "before.csv": "x,y\n", "after.csv": "x,y\n"}
	for i := range 900 {
		load, cells := math.Sin(float64(i)/9)+0.4*math.Sin(float64(i)/3.7), []string{fmt.Sprintf("2024-03-01 %02d:%02d", i/60, i%60)}
		for j := range 4 {
			value := 5 + float64(j+1)*load + 0.03*random.NormFloat64()
			if j == 2 && i >= 800 {
				value += 2
			}
			cells = append(cells, fmt.Sprintf("%.3f", value))
		}
		if i >= 650 && i < 660 {
			cells[2] = ""
		}
		files[[]string{"healthy.csv", "today.csv"}[i/600]] += strings.Join(cells, ",") + "\n"
	}
	for range 200 {
		x, y := random.NormFloat64(), random.NormFloat64()
		sin, cos := math.Sincos(0.1 * random.NormFloat64())
		files["before.csv"] += fmt.Sprintf("%f,%f\n", x, y)
		files["after.csv"] += fmt.Sprintf("%f,%f\n", cos*x-sin*y, sin*x+cos*y)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// reportClip yields waves that move in a circle.
func reportClip(yield func(scene.Image, error) bool) {
	const side = 32
	for k := range 10 {
		frame := scene.NewImage(side, side)
		dx, dy := math.Sincos(0.7 * float64(k))
		for i := range frame.Pix {
			x, y := float64(i%side)+dx, float64(i/side)+dy
			frame.Pix[i] = float32(128 + 40*math.Sin(0.5*x+0.1*y) + 40*math.Sin(0.45*y-0.15*x))
		}
		if !yield(frame, nil) {
			return
		}
	}
}
