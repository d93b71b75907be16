package trackfile

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"math"
	"slices"

	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"

	"github.com/noether/noether/depth"
)

// The layout, in pixels.
const (
	panelSide = 440
	margin    = 36
	inset     = 16 // between a panel's border and its dots
)

var (
	ink   = color.RGBA{40, 40, 40, 255}
	faint = color.RGBA{150, 150, 150, 255}
	paper = color.RGBA{246, 246, 246, 255}
)

// shade runs from dark blue to orange, which differ in lightness too.
func shade(share float64) color.RGBA {
	mix := func(from, to float64) uint8 { return uint8(from + share*(to-from)) }
	return color.RGBA{mix(20, 245), mix(60, 160), mix(160, 20), 255}
}

type canvas struct{ *image.RGBA }

func (c canvas) text(x, y int, format string, args ...any) {
	drawer := font.Drawer{Dst: c, Src: image.NewUniform(ink), Face: basicfont.Face7x13, Dot: fixed.P(x, y)}
	drawer.DrawString(fmt.Sprintf(format, args...))
}

// disc paints the ring between two radii, with soft edges.
func (c canvas) disc(x, y, inner, outer float64, paint color.RGBA) {
	for j := int(y - outer - 1); j <= int(y+outer+1); j++ {
		for i := int(x - outer - 1); i <= int(x+outer+1); i++ {
			distance := math.Hypot(float64(i)+0.5-x, float64(j)+0.5-y)
			cover, under := max(min(outer+0.5-distance, distance-inner+0.5, 1), 0), c.RGBAAt(i, j)
			mix := func(a, b uint8) uint8 { return uint8(float64(a) + cover*(float64(b)-float64(a))) }
			c.SetRGBA(i, j, color.RGBA{mix(under.R, paint.R), mix(under.G, paint.G), mix(under.B, paint.B), 255})
		}
	}
}

// WritePicture draws a frame from the front and from the top, at one scale.
func (r Result) WritePicture(w io.Writer, frame int) error {
	points, err := r.cloud(frame)
	if err != nil {
		return err
	}
	slices.SortFunc(points, func(a, b [3]float64) int { return cmp.Compare(a[2], b[2]) })
	lo, hi := points[0], points[0]
	for _, at := range points {
		for i, v := range at {
			lo[i], hi[i] = min(lo[i], v), max(hi[i], v)
		}
	}
	scale := (panelSide - 2*inset) / max(hi[0]-lo[0], hi[1]-lo[1], hi[2]-lo[2])
	pixel := func(axis int, v float64) float64 { return margin + panelSide/2 + scale*(v-(lo[axis]+hi[axis])/2) }
	radius := min(max(40/math.Sqrt(float64(len(points))), 1.5), 4)

	c := canvas{image.NewRGBA(image.Rect(0, 0, 2*panelSide+3*margin, panelSide+2*margin+20))}
	draw.Draw(c, c.Rect, image.White, image.Point{}, draw.Src)
	for panel, title := range []string{"Front: x across, y down", "Top: x across, depth down"} {
		left := panel * (panelSide + margin)
		box := image.Rect(margin, margin, margin+panelSide, margin+panelSide).Add(image.Pt(left, 0))
		draw.Draw(c, box, image.NewUniform(paper), image.Point{}, draw.Src)
		c.text(box.Min.X, margin-10, "%s", title)
		down := panel + 1
		c.text(box.Min.X, box.Max.Y+18, "x %.4g to %.4g, %s %.4g to %.4g", lo[0], hi[0], []string{"y", "depth"}[panel], lo[down], hi[down])
		for _, at := range points {
			c.disc(float64(left)+pixel(0, at[0]), pixel(down, at[down]), -1, radius, shade((at[2]-lo[2])/(hi[2]-lo[2])))
		}
	}
	tracks := r.Tracks
	if r.Matching != nil {
		tracks = r.Matching.Tracks
	}
	for p, status := range r.Status {
		x, y, seen := tracks.At(frame, p)
		if x, y = pixel(0, x), pixel(1, y); seen && status != depth.Kept && min(x, y) > margin && max(x, y) < margin+panelSide {
			c.disc(x, y, radius-1, radius, faint)
		}
	}
	c.text(margin, panelSide+margin+42, "Frame %v. Colour is depth, from blue to orange; which end is nearer cannot be known. Rings have no depth.", r.FrameNumbers[frame])
	return png.Encode(w, c)
}
