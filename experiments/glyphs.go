package main

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"image"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/goitalic"
	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// glyphSide leaves a glyph of 16 pixels the room to turn.
const glyphSide = 24

// A glyph is drops of ink, placed from the centre of the image. Unlike pixels,
// drops turn exactly, so a turned copy has no trace of resampling.
type glyph []drop

type drop struct{ x, y, ink float64 }

// render draws the glyph turned clockwise, each drop as a small Gaussian.
func (g glyph) render(degrees float64) []float64 {
	const sigma, reach = 0.65, 3
	pixels := make([]float64, glyphSide*glyphSide)
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	spread := func(at float64) (first int, weights [2 * reach]float64) {
		first = int(math.Floor(at)) - reach + 1
		for k := range weights {
			z := (float64(first+k) - at) / sigma
			weights[k] = math.Exp(-z*z/2) / (sigma * math.Sqrt(2*math.Pi))
		}
		return first, weights
	}
	for _, d := range g {
		left, across := spread((glyphSide-1)/2.0 + cos*d.x - sin*d.y)
		top, down := spread((glyphSide-1)/2.0 + sin*d.x + cos*d.y)
		for y := max(0, top); y < min(glyphSide, top+2*reach); y++ {
			for x := max(0, left); x < min(glyphSide, left+2*reach); x++ {
				pixels[y*glyphSide+x] += d.ink * down[y-top] * across[x-left]
			}
		}
	}
	return pixels
}

// fontGlyph draws a letter about 15 pixels high.
func fontGlyph(ttf []byte, letter rune) (glyph, error) {
	const size, fineness = 20, 2
	parsed, err := opentype.Parse(ttf)
	if err != nil {
		return nil, err
	}
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: size * fineness, DPI: 72})
	if err != nil {
		return nil, err
	}
	bounds, _ := font.BoundString(face, string(letter))
	const side = glyphSide * fineness
	canvas := image.NewAlpha(image.Rect(0, 0, side, side))
	drawer := font.Drawer{Dst: canvas, Src: image.Opaque, Face: face, Dot: fixed.P(side/2, side/2).Sub(bounds.Min.Add(bounds.Max).Div(fixed.I(2)))}
	drawer.DrawString(string(letter))
	var g glyph
	for i, alpha := range canvas.Pix {
		if alpha > 0 {
			g = append(g, drop{(float64(i%side) + 0.5 - side/2) / fineness, (float64(i/side) + 0.5 - side/2) / fineness, float64(alpha) / 255 / (fineness * fineness)})
		}
	}
	return g, nil
}

// fontEights varies the eights of the Go fonts in width, height, slant and place.
func fontEights(random *rand.Rand, n int) ([]glyph, error) {
	var plain []glyph
	for _, ttf := range [][]byte{goregular.TTF, gomedium.TTF, gobold.TTF, goitalic.TTF, gomono.TTF} {
		g, err := fontGlyph(ttf, '8')
		if err != nil {
			return nil, err
		}
		plain = append(plain, g)
	}
	eights := make([]glyph, n)
	for i := range eights {
		within := func(reach float64) float64 { return reach * (2*random.Float64() - 1) }
		wide, tall, slant, dx, dy := 1.1+within(0.3), 1+within(0.1), within(0.3), within(1), within(1)
		for _, d := range plain[i%len(plain)] {
			eights[i] = append(eights[i], drop{wide*d.x + slant*d.y + dx, tall*d.y + dy, d.ink * wide * tall})
		}
	}
	return eights, nil
}

// uspsEights reads lines of a digit and its 16 × 16 values from -1 to 1.
func uspsEights(path string) ([]glyph, error) {
	const side = 16
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var text io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if text, err = gzip.NewReader(file); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	var eights []glyph
	lines := bufio.NewScanner(text)
	for line := 1; lines.Scan(); line++ {
		words := strings.Fields(lines.Text())
		if len(words) == 0 {
			continue
		}
		if len(words) != 1+side*side {
			return nil, fmt.Errorf("%s: line %d has %d values, not a digit and %d pixels", path, line, len(words), side*side)
		}
		if digit, err := strconv.ParseFloat(words[0], 64); err != nil {
			return nil, fmt.Errorf("%s: line %d starts with %q, not a digit", path, line, words[0])
		} else if digit != 8 {
			continue
		}
		var g glyph
		for i, word := range words[1:] {
			value, err := strconv.ParseFloat(word, 64)
			if err != nil || !(math.Abs(value) <= 1) {
				return nil, fmt.Errorf("%s: line %d: %q is not a pixel from -1 to 1", path, line, word)
			}
			g = append(g, drop{float64(i%side) - (side-1)/2.0, float64(i/side) - (side-1)/2.0, (value + 1) / 2})
		}
		eights = append(eights, g)
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(eights) == 0 {
		return nil, fmt.Errorf("%s has no eights", path)
	}
	return eights, nil
}
