package figure

import "math"

// A Space shows paths in three dimensions, seen from above and from one side,
// with the second coordinate upright. One unit is as long on every axis.
type Space struct {
	Title, Caption string
	Labels         [3]string
	Centre         [3]float64 // where the axes cross
	Paths          []Path
}

// A Path is a line through space, with a dot at its start.
type Path struct {
	Points [][]float64
	Ink    Ink
	Beads  bool // every point has a dot
}

// Draw makes the figure.
func (s Space) Draw() Figure {
	const radius = 0.4 * plotHeight
	reach := emptySpan()
	for _, p := range s.Paths {
		for _, point := range p.Points {
			reach.cover(math.Hypot(math.Hypot(point[0]-s.Centre[0], point[1]-s.Centre[1]), point[2]-s.Centre[2]))
		}
	}
	if !(reach.high > 0) {
		reach.high = 1
	}
	sinTurn, cosTurn := math.Sincos(0.6)
	sinTilt, cosTilt := math.Sincos(0.4)
	project := func(x, y, z float64) (across, down float64) {
		return plotWidth/2 + radius*(x*cosTurn-z*sinTurn), plotHeight/2 - radius*(y*cosTilt-(x*sinTurn+z*cosTurn)*sinTilt)
	}

	var c canvas
	var axes path
	for k, label := range s.Labels {
		var tip [3]float64
		tip[k] = 1
		across, down := project(tip[0], tip[1], tip[2])
		tip[k] = 1.15 * radius / math.Hypot(across-plotWidth/2, down-plotHeight/2) // so that the label clears the paths
		x0, y0 := project(-tip[0], -tip[1], -tip[2])
		x1, y1 := project(tip[0], tip[1], tip[2])
		axes.segment(x0, y0, x1, y1)
		c.text(x1+[]float64{4, 7, -4}[k], y1+[]float64{13, 0, 15}[k], []string{"label middle", "label", "label middle"}[k], shorten(label, 110))
	}
	c.stroke("thin grey", &axes)
	for _, p := range s.Paths {
		var line, dots path
		for i, point := range p.Points {
			x, y := project((point[0]-s.Centre[0])/reach.high, (point[1]-s.Centre[1])/reach.high, (point[2]-s.Centre[2])/reach.high)
			if !finite(x + y) {
				break
			}
			line.add("ML"[min(i, 1)], x, y)
			if i == 0 || p.Beads {
				dots.segment(x, y, x, y)
			}
		}
		class := "thin "
		if p.Beads {
			class = "line "
		}
		c.stroke(class+string(p.Ink), &line)
		c.stroke("dots "+string(p.Ink), &dots)
	}
	return Figure{Title: s.Title, Caption: s.Caption, Width: plotWidth, Height: plotHeight, body: c.String()}
}
