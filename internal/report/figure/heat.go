package figure

import (
	"image"
	"image/color"
	"math"
	"strconv"

	"gonum.org/v1/gonum/mat"
)

// A Heat map shows a matrix: its columns across, and its rows upwards unless
// Y is reversed. An axis without a range counts cells from 1.
type Heat struct {
	Title, Caption string
	X, Y           Axis
	Values         mat.Matrix
	Label          string // of the colour bar
	// Signed centres the colours on zero. Numbers writes each value in its cell.
	Signed, Numbers bool
}

const shades = 65

// Lightness changes steadily along each ramp, or each half of it, so they can
// be read without telling hues apart.
var (
	rising = ramp([3]float64{22, 20, 62}, [3]float64{45, 75, 140}, [3]float64{36, 142, 150}, [3]float64{130, 200, 110}, [3]float64{253, 235, 90})
	signed = ramp([3]float64{8, 72, 135}, [3]float64{110, 170, 215}, [3]float64{246, 246, 244}, [3]float64{240, 175, 90}, [3]float64{150, 70, 0})
)

func ramp(stops ...[3]float64) color.Palette {
	var colours color.Palette
	for _, at := range Steps(0, float64(len(stops)-1), shades) {
		k := min(int(at), len(stops)-2)
		mix := func(c int) uint8 { return uint8(stops[k][c] + (at-float64(k))*(stops[k+1][c]-stops[k][c])) }
		colours = append(colours, color.RGBA{mix(0), mix(1), mix(2), 255})
	}
	return colours
}

// Draw makes the figure.
func (h Heat) Draw() Figure {
	rows, columns := h.Values.Dims()
	values, colours := h.colours()
	shade := func(i, j int) uint8 {
		return uint8(math.Round(scale{values, 0, shades - 1}.at(max(values.low, min(h.Values.At(i, j), values.high)))))
	}
	cells := image.NewPaletted(image.Rect(0, 0, columns, rows), colours)
	for i := range rows {
		top := rows - 1 - i
		if h.Y.Reversed {
			top = i
		}
		for j := range columns {
			cells.SetColorIndex(j, top, min(shade(i, j), shades-1))
		}
	}

	var c canvas
	xs, ys := h.X.counting(columns), h.Y.counting(rows)
	box := frame{left: 28 + max(16, widest(h.Y.ticks(ys, 6))), top: 22, right: plotWidth - 70, bottom: plotHeight - 40}
	x, y := h.X.scale(xs, box.left, box.right), h.Y.scale(ys, box.bottom, box.top)
	drawAxes(&c, box, h.X, h.Y, x, y)
	c.image(box.left, box.top, box.right-box.left, box.bottom-box.top, cells)
	for cell := 0; h.Numbers && cell < rows*columns; cell++ {
		i, j := cell/columns, cell%columns
		class := "middle on-dark"
		if color.GrayModel.Convert(colours[min(shade(i, j), shades-1)]).(color.Gray).Y > 125 {
			class = "middle on-light"
		}
		c.text(x.at(xs.low+xs.size()*(float64(j)+0.5)/float64(columns)), y.at(ys.low+ys.size()*(float64(i)+0.5)/float64(rows))+4,
			class, minus(strconv.FormatFloat(h.Values.At(i, j), 'f', 3, 64)))
	}
	h.colourBar(&c, box, values, colours)
	return Figure{Title: h.Title, Caption: h.Caption, Width: plotWidth, Height: plotHeight, body: c.String()}
}

// counting gives the axis of n cells its range.
func (a *Axis) counting(n int) span {
	if a.Min == a.Max {
		a.Min, a.Max, a.Whole = 0.5, float64(n)+0.5, true
	}
	return a.over(emptySpan())
}

func (h Heat) colours() (span, color.Palette) {
	values := emptySpan()
	values.cover(mat.DenseCopyOf(h.Values).RawMatrix().Data...)
	if !(values.size() > 1e-12*math.Abs(values.low)+1e-150) {
		values = Axis{}.over(values)
	}
	if h.Signed {
		reach := max(-values.low, values.high)
		return span{-reach, reach}, signed
	}
	return values, rising
}

func (h Heat) colourBar(c *canvas, box frame, values span, colours color.Palette) {
	bar := image.NewPaletted(image.Rect(0, 0, 1, shades), colours)
	for k := range bar.Pix {
		bar.Pix[k] = uint8(shades - 1 - k)
	}
	c.image(box.right+10, box.top, 10, box.bottom-box.top, bar)
	for _, t := range (Axis{}).ticks(values, 6) {
		c.text(box.right+24, scale{values, box.bottom, box.top}.at(t.at)+4, "", t.text)
	}
	c.text(plotWidth-12, 13, "end", h.Label)
}
