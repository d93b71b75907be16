package scene

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/internal/kernel"
)

// The columns of a sampled pixel. The first five are those of [Sample].
const (
	colGx = iota
	colGy
	colFx
	colFy
	colV
	motionColumns
)

const (
	colPatch    = motionColumns // 3 x 3 of I
	colPair     = colPatch + 9  // 3 x 3 of an earlier and a later image
	colChange   = colPair + 18  // V between these two
	wideColumns = colChange + 1
)

var columnNames = [motionColumns]string{"Gx", "Gy", "Fx", "Fy", "V"}

// A reservoir keeps the rows of lowest priority among all that it is offered.
type reservoir struct {
	size, columns int
	cutoff        float64
	kept          []keptRow
}

type keptRow struct {
	priority float64
	values   []float64
}

// offer returns a row of NaN to fill in, or nil if the priority is too high.
func (r *reservoir) offer(priority float64) []float64 {
	if len(r.kept) == 2*r.size {
		r.trim()
	}
	if !(priority < r.cutoff) {
		return nil
	}
	row := slices.Repeat([]float64{math.NaN()}, r.columns)
	r.kept = append(r.kept, keptRow{priority, row})
	return row
}

func (r *reservoir) trim() {
	if len(r.kept) > r.size {
		slices.SortFunc(r.kept, func(a, b keptRow) int { return cmp.Compare(a.priority, b.priority) })
		r.cutoff, r.kept = r.kept[r.size].priority, r.kept[:r.size]
	}
}

// rows returns the sample in random order.
func (r *reservoir) rows(random *rand.Rand) kernel.Matrix[float64] {
	r.trim()
	rows := kernel.New[float64](len(r.kept), r.columns)
	for i, k := range random.Perm(len(r.kept)) {
		copy(rows.Row(i), r.kept[k].values)
	}
	return rows
}

// A sampler draws pixels from clips of any length into bounded memory.
type sampler struct {
	random *rand.Rand
	// active favours pixels with both texture and motion; uniform does not.
	active, uniform reservoir
	steps           int
	seen            Cue
	brightness      float64 // the sum over steps of the mean of I
	stepsWithI      int
}

func sampleStreams(ctx context.Context, streams []Stream) (*sampler, error) {
	s := &sampler{
		random:  rand.New(rand.NewPCG(1, 1)),
		active:  reservoir{size: 40000, columns: motionColumns, cutoff: math.Inf(1)},
		uniform: reservoir{size: 16000, columns: wideColumns, cutoff: math.Inf(1)},
	}
	for _, stream := range streams {
		var previous Cues
		step := 0
		for c, err := range stream {
			step++
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			if err := c.Check(); err != nil {
				return nil, atStep(step, err)
			}
			s.add(previous, c)
			previous = c
		}
	}
	return s, nil
}

// visit calls see for about n pixels, away from the border where filters and
// flow are least true.
func (s *sampler) visit(c Cues, n int, see func(pixel int)) {
	width, height := c.Size()
	margin := min(max(min(width, height)/8, 1), 8)
	across, down := max(width-2*margin, 0), max(height-2*margin, 0)
	gap := max(2*(across*down/n)-1, 1)
	for k := s.random.IntN(gap); k < across*down; k += 1 + s.random.IntN(gap) {
		see((margin+k/across)*width + margin + k%across)
	}
}

func (s *sampler) add(previous, c Cues) {
	s.steps++
	s.seen |= c.Present()
	trust := s.survey(c)
	s.visit(c, 1500, func(i int) {
		if row := s.uniform.offer(s.random.Float64() / trust); row != nil {
			readMotion(row, &c, i)
			readPatch(row[colPatch:], c.I, i)
			readPair(row, &previous, &c, i)
		}
	})
	if !c.Present().Has(V | G | F) {
		return
	}
	s.visit(c, 6000, func(i int) {
		gx, gy, fx, fy := c.G.X.Pix[i], c.G.Y.Pix[i], c.F.X.Pix[i], c.F.Y.Pix[i]
		activity := trust * math.Sqrt(float64(gx*gx+gy*gy)*math.Sqrt(float64(fx*fx+fy*fy)))
		if row := s.active.offer(s.random.Float64() / activity); row != nil {
			readMotion(row, &c, i)
		}
	})
}

// survey notes a step's brightness, and returns how much the step should count.
// At a cut the change rivals the contrast, and the flow is large but false.
func (s *sampler) survey(c Cues) (trust float64) {
	if !c.I.present() {
		return 1
	}
	mean, variance := moments(c.I)
	s.brightness, s.stepsWithI = s.brightness+mean, s.stepsWithI+1
	if !c.V.present() {
		return 1
	}
	upheaval := 10 * meanSquare(c.V) / (variance + 1e-30)
	return 1 / (1 + upheaval*upheaval)
}

func readMotion(row []float64, c *Cues, i int) {
	for column, m := range [motionColumns]*Image{&c.G.X, &c.G.Y, &c.F.X, &c.F.Y, &c.V} {
		if m.present() {
			row[column] = float64(m.Pix[i])
		}
	}
}

func readPatch(dst []float64, m Image, i int) {
	if m.present() {
		for k := range 9 {
			dst[k] = float64(m.Pix[i+(k/3-1)*m.Width+k%3-1])
		}
	}
}

// readPair reads two smoothed images and the V between them. Without the
// frames, the I of two steps serves, with the V halfway between those steps.
func readPair(row []float64, previous, c *Cues, i int) {
	switch {
	case !c.V.present():
	case c.Earlier.present():
		readSmoothPatch(row[colPair:], c.Earlier, i)
		readSmoothPatch(row[colPair+9:], c.Later, i)
		row[colChange] = float64(c.V.Pix[i])
	case c.I.present() && previous.I.present() && previous.V.Width == c.V.Width && previous.V.Height == c.V.Height:
		readPatch(row[colPair:], previous.I, i)
		readPatch(row[colPair+9:], c.I, i)
		row[colChange] = float64(previous.V.Pix[i]+c.V.Pix[i]) / 2
	}
}

// readSmoothPatch smooths only the surroundings of pixel i.
func readSmoothPatch(dst []float64, m Image, i int) {
	const side = 11 // the patch and the reach of the smoothing
	var around [side * side]float32
	for y := range side {
		row := m.row(min(max(i/m.Width+y-side/2, 0), m.Height-1))
		for x, left := 0, i%m.Width-side/2; x < side; x++ {
			around[y*side+x] = row[min(max(left+x, 0), m.Width-1)]
		}
	}
	var smoothed [side]float32
	var line [2 * side]float32
	for dy := range 3 {
		filterRow(smoothed[:], line[:], Image{side, side, around[:]}, side/2-1+dy, binomial9)
		kernel.Convert(dst[3*dy:][:3], smoothed[side/2-1:][:3])
	}
}

// Sample returns the pixels that [Learn] fits the link among V, G and F to, so
// that another learner can be given the same. There are at most 40,000 rows, in
// random order, with the columns Gx, Gy, Fx, Fy and V.
func Sample(ctx context.Context, streams ...Stream) (*mat.Dense, error) {
	s, err := sampleStreams(ctx, streams)
	if err != nil {
		return nil, err
	}
	rows, err := s.motionRows()
	if err != nil {
		return nil, err
	}
	return mat.NewDense(rows.Rows, rows.Cols, rows.Data), nil
}

// fewestPixels is the least that a link is learned from.
const fewestPixels = 400

func (s *sampler) motionRows() (kernel.Matrix[float64], error) {
	rows := s.active.rows(s.random)
	switch {
	case !s.seen.Has(V | G | F):
		return rows, fmt.Errorf("the cues lack %s", (V|G|F)&^s.seen)
	case rows.Rows >= fewestPixels:
		return rows, nil
	case len(s.uniform.kept) < fewestPixels:
		return rows, errTooFewPixels
	}
	return rows, ErrStill
}
