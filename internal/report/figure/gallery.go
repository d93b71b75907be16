package figure

import "image"

// A Gallery is a table of square pictures with labelled rows and columns.
type Gallery struct {
	Title, Caption string
	Rows, Columns  []string
	Pictures       [][]image.Image // row by row; nil leaves a cell empty
	Side           float64         // of a picture, in pixels
}

// Draw makes the figure.
func (g Gallery) Draw() Figure {
	const gap, top = 6, 20
	var c canvas
	left, pitch := 0.0, g.Side+gap
	for _, label := range g.Rows {
		left = max(left, textWidth(label)+14)
	}
	for j, label := range g.Columns {
		c.text(left+float64(j)*pitch+g.Side/2, 12, "label middle", label)
	}
	for i, row := range g.Pictures {
		y := top + float64(i)*pitch
		c.text(left-10, y+g.Side/2+4, "label end", g.Rows[i])
		for j, picture := range row {
			if picture != nil {
				c.image(left+float64(j)*pitch, y, g.Side, g.Side, picture)
			}
		}
	}
	return Figure{
		Title: g.Title, Caption: g.Caption, body: c.String(),
		Width: left + float64(len(g.Columns))*pitch, Height: top + float64(len(g.Rows))*pitch,
	}
}
