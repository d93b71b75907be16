// Package figure draws small scientific figures as SVG. Their colours come from
// [Style], so that one drawing suits a light and a dark page.
package figure

import (
	"bytes"
	_ "embed" // for the style sheet
	"encoding/base64"
	"fmt"
	"html"
	"html/template"
	"image"
	"image/png"
	"io"
	"math"
	"strconv"
	"strings"
)

// Style is the style sheet that figures need.
//
//go:embed figure.css
var Style string

// A Figure is a finished drawing.
type Figure struct {
	Title, Caption string
	Width, Height  float64

	body string
}

// IsWide reports whether the figure needs the room of several plots.
func (f Figure) IsWide() bool { return f.Width > 1.5*plotWidth }

// SVG returns the drawing as an element of a page. All text in it is escaped.
func (f Figure) SVG() template.HTML {
	return template.HTML(fmt.Sprintf(`<svg class="fig" viewBox="0 0 %g %g" role="img" aria-label="%s">%s</svg>`,
		f.Width, f.Height, html.EscapeString(f.Title), f.body))
}

// WriteRow writes figures side by side, under their titles, as an SVG file.
func WriteRow(w io.Writer, figures ...Figure) error {
	const margin, heading = 16, 24
	var c canvas
	width, height := float64(margin), 0.0
	for _, f := range figures {
		c.text(width, margin+12, "title", f.Title)
		c.printf(`<g transform="translate(%g %d)">%s</g>`, width, margin+heading, f.body)
		width, height = width+f.Width+margin, max(height, f.Height+heading+2*margin)
	}
	_, err := fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" class="fig" width="%g" height="%g" viewBox="0 0 %[1]g %[2]g">`+
		`<style>%s</style><rect class="paper" width="100%%" height="100%%" rx="8"/>%s</svg>`+"\n", width, height, Style, c.String())
	return err
}

// A canvas gathers SVG elements.
type canvas struct{ strings.Builder }

func (c *canvas) printf(format string, args ...any) { fmt.Fprintf(c, format, args...) }

func (c *canvas) text(x, y float64, class, text string) {
	c.printf(`<text x="%s" y="%s" class="%s">%s</text>`, pixels(x), pixels(y), class, html.EscapeString(text))
}

// upright writes text from the bottom to the top, centred on (x, y).
func (c *canvas) upright(x, y float64, text string) {
	c.printf(`<text transform="translate(%s %s)rotate(-90)" class="label middle">%s</text>`, pixels(x), pixels(y), html.EscapeString(text))
}

func (c *canvas) stroke(class string, p *path) {
	if p.Len() > 0 {
		c.printf(`<path class="%s" d="%s"/>`, class, p.String())
	}
}

func (c *canvas) image(x, y, width, height float64, picture image.Image) {
	var file bytes.Buffer
	if png.Encode(&file, picture) != nil {
		return // only an empty picture fails
	}
	class := "pixels"
	if float64(picture.Bounds().Dx()) > width/2 {
		class = "photo"
	}
	c.printf(`<image class="%s" x="%s" y="%s" width="%s" height="%s" preserveAspectRatio="none" href="data:image/png;base64,%s"/>`,
		class, pixels(x), pixels(y), pixels(width), pixels(height), base64.StdEncoding.EncodeToString(file.Bytes()))
}

// A path gathers the commands of an SVG path.
type path struct{ strings.Builder }

func (p *path) add(command byte, x, y float64) {
	p.WriteByte(command)
	p.WriteString(pixels(x) + " " + pixels(y))
}

func (p *path) segment(x0, y0, x1, y1 float64) {
	p.add('M', x0, y0)
	p.add('L', x1, y1)
}

func pixels(x float64) string {
	const offPage = 1e5
	return strconv.FormatFloat(math.Round(10*max(-offPage, min(x, offPage)))/10, 'f', -1, 64)
}

// letterWidth is about that of the figures' type, in pixels.
const letterWidth = 6.4

func textWidth(text string) float64 { return letterWidth * float64(len([]rune(text))) }

// shorten cuts out the middle of a text that is too wide, since the names of
// sensors differ at either end.
func shorten(text string, width float64) string {
	letters, room := []rune(text), int(width/letterWidth)
	if len(letters) <= room {
		return text
	}
	return string(letters[:room/2]) + "…" + string(letters[len(letters)-(room-1)/2:])
}

// finite also rules out values whose products would overflow.
func finite(x float64) bool { return math.Abs(x) < 1e150 }

// Steps returns n values in equal steps from first to last.
func Steps(first, last float64, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = first + (last-first)*float64(i)/float64(max(1, n-1))
	}
	return values
}
