package main

import (
	"context"
	"fmt"
	"image"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/noether/noether/internal/frames"
	"github.com/noether/noether/internal/report"
	"github.com/noether/noether/internal/report/figure"
	"github.com/noether/noether/pairwise"
	"github.com/noether/noether/scene"
)

var visualScene = experiment{
	id: "scene", nav: "Scene", title: "The visual scene", source: "Du et al., figures 6 to 8",
	claim: "From video alone, pairwise links learn how intensity I, its gradient G, its change V and the flow F relate, and infer each from the others.",
	changes: "With pairwise links alone, the claim is not reproduced. A link between two values at one pixel can hold neither G = ∇I, which needs the neighbours, nor −V = F·G, which ties three cues together. " +
		"Noether adds links from neighbourhoods, and links from products of two populations.",
	run: runScene,
}

// The pairwise network has a column for each of I, V, Gx, Gy, Fx and Fy. Its
// links are the paper's: I with V and G, and V, G and F with each other.
var (
	cueColumns = map[scene.Cue][]int{scene.I: {0}, scene.V: {1}, scene.G: {2, 3}, scene.F: {4, 5}}
	cueLinks   = [][2]int{{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {1, 4}, {1, 5}, {2, 4}, {3, 5}}
	queries    = []scene.Query{{Want: scene.I, From: scene.G}, {Want: scene.G, From: scene.I}, {Want: scene.V, From: scene.G | scene.F}, {Want: scene.F, From: scene.V | scene.G}}
)

func runScene(ctx context.Context, l *lab) (outcome, error) {
	const testSteps = 3
	var steps []scene.Cues
	for cues, err := range scene.MeasureClip(ctx, scene.Of(l.clip...)) {
		if err != nil {
			return outcome{}, err
		}
		steps = append(steps, cues)
	}
	training, later := steps[:2*len(steps)/3], steps[2*len(steps)/3:]
	model, err := scene.Learn(ctx, []scene.Stream{scene.Of(training...)}, scene.Config{})
	if err != nil {
		return outcome{}, err
	}
	network, err := pairwise.Learn(ctx, samplePixels(l, training), pairwise.Config{Links: cueLinks, Units: 50})
	if err != nil {
		return outcome{}, err
	}

	gallery := figure.Gallery{
		Title: "Each cue inferred from the others", Rows: []string{"Measured", "Noether", "Pairwise only"}, Side: 124, Pictures: make([][]image.Image, 3),
		Caption: "A frame that neither network learned from. G and F show their x components. In G, V and F, mid grey is zero.",
	}
	table := &report.Table{Head: [][]report.Cell{slices.Concat(report.Texts("R² on later frames"), report.Numbers("Noether", "Pairwise only"))}}
	var ours, theirs []float64
	for _, q := range queries {
		var values [3][]float64 // in the gallery's rows
		for k := range testSteps {
			measured := later[k*len(later)/testSteps]
			answer, err := model.Infer(measured.Only(q.From), q)
			if err != nil {
				return outcome{}, err
			}
			for row, cues := range []scene.Cues{measured, answer, inferPairwise(network, measured, q)} {
				values[row] = append(values[row], cueValues(cues, q.Want)...)
				if k == 0 {
					gallery.Pictures[row] = append(gallery.Pictures[row], paintCue(cues, measured, q.Want))
				}
			}
		}
		name := fmt.Sprintf("%v from %v", q.Want, q.From)
		a, b := stat.RSquaredFrom(values[1], values[0], nil), stat.RSquaredFrom(values[2], values[0], nil)
		ours, theirs, gallery.Columns = append(ours, a), append(theirs, b), append(gallery.Columns, name)
		table.Rows = append(table.Rows, slices.Concat(report.Texts(name), report.Numbers(fmt.Sprintf("%.3f", a), fmt.Sprintf("%.3f", b))))
	}
	structure := model.Structure()
	return outcome{
		setup: fmt.Sprintf("%d frames of %d × %[2]d pixels from %s. Both networks learn from the first two thirds. The measured F is Lucas-Kanade flow.", len(l.clip), l.clip[0].Width, l.clipSource),
		score: fmt.Sprintf("R² from %.2f to %.2f over the four cues. The purely pairwise network gets %.2f to %.2f.", slices.Min(ours), slices.Max(ours), slices.Min(theirs), slices.Max(theirs)),
		bar:   "R² above 0.5 for every cue.", holds: slices.Min(ours) > 0.5, table: table,
		figures: slices.Concat([]figure.Figure{gallery.Draw()}, report.SceneTables(structure.Motion), report.Stencils(structure.Gradient, "Stencil for Gx", "Stencil for Gy")),
	}, nil
}

func planes(c *scene.Cues) []*scene.Image {
	return []*scene.Image{&c.I, &c.V, &c.G.X, &c.G.Y, &c.F.X, &c.F.Y}
}

func samplePixels(l *lab, steps []scene.Cues) *mat.Dense {
	const pixels = 40000
	random, data := l.random(), mat.NewDense(pixels, 6, nil)
	for i := range pixels {
		cues := &steps[random.IntN(len(steps))]
		pixel := random.IntN(len(cues.I.Pix))
		for j, plane := range planes(cues) {
			data.Set(i, j, float64(plane.Pix[pixel]))
		}
	}
	return data
}

// inferPairwise replaces the wanted cue, pixel by pixel.
func inferPairwise(network *pairwise.Model, c scene.Cues, q scene.Query) scene.Cues {
	all, work, row := planes(&c), network.NewWorkspace(), make([]float64, 6)
	for _, j := range cueColumns[q.Want] {
		*all[j] = scene.NewImage(c.Size())
	}
	var given []int
	for cue := range q.From.Each {
		given = append(given, cueColumns[cue]...)
	}
	for pixel := range c.I.Pix {
		for j, plane := range all {
			if row[j] = math.NaN(); slices.Contains(given, j) {
				row[j] = float64(plane.Pix[pixel])
			}
		}
		work.Fill(row)
		for _, j := range cueColumns[q.Want] {
			all[j].Pix[pixel] = float32(row[j])
		}
	}
	return c
}

func cueValues(c scene.Cues, cue scene.Cue) (values []float64) {
	for _, plane := range c.Images(cue) {
		for _, v := range plane.Pix {
			values = append(values, float64(v))
		}
	}
	return values
}

// paintCue paints a cue on the scale of the measured one.
func paintCue(c, measured scene.Cues, cue scene.Cue) image.Image {
	width, height := measured.Size()
	if cue == scene.I {
		return frames.Frame{Width: width, Height: height, Channels: frames.Grey, Pix: c.I.Pix}.Image()
	}
	return frames.Signed(width, height, c.Images(cue)[0].Pix, frames.Extent(measured.Images(cue)[0].Pix)).Image()
}
