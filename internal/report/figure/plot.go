package figure

const (
	plotWidth  = 340
	plotHeight = 280
	legendRow  = 16
)

// A Plot is marks on two labelled axes.
type Plot struct {
	Title, Caption string
	X, Y           Axis
	Marks          []Mark
	Equal          bool // a unit is as long on both axes
}

// A Mark is something that a plot shows.
type Mark interface {
	cover(x, y *span)
	draw(c *canvas, x, y scale)
	// key gives the mark's name in the legend, if any, and its class.
	key() (name, class string)
}

// A frame is the rectangle inside the axes.
type frame struct{ left, top, right, bottom float64 }

// Draw makes the figure.
func (p Plot) Draw() Figure {
	f := Figure{Title: p.Title, Caption: p.Caption, Width: plotWidth, Height: plotHeight}
	xs, ys := emptySpan(), emptySpan()
	for _, m := range p.Marks {
		m.cover(&xs, &ys)
	}
	xs, ys = p.X.over(xs), p.Y.over(ys)

	var c canvas
	box := frame{left: 28 + max(16, widest(p.Y.ticks(ys, 6))), right: f.Width - 12, bottom: f.Height - 40}
	box.top = p.legend(&c, box)
	if p.Equal {
		width, height := box.right-box.left, box.bottom-box.top
		unit := max(xs.size()/width, ys.size()/height)
		xs, ys = xs.resized(unit*width), ys.resized(unit*height)
	}
	x, y := p.X.scale(xs, box.left, box.right), p.Y.scale(ys, box.bottom, box.top)
	drawAxes(&c, box, p.X, p.Y, x, y)
	// An inner svg clips without an id, which figures on one page would share.
	c.printf(`<svg x="%s" y="%s" width="%s" height="%s" viewBox="%[1]s %[2]s %[3]s %[4]s">`,
		pixels(box.left), pixels(box.top), pixels(box.right-box.left), pixels(box.bottom-box.top))
	for _, m := range p.Marks {
		m.draw(&c, x, y)
	}
	f.body = c.String() + "</svg>"
	return f
}

// legend names the marks above the plot, and returns where it ends.
func (p Plot) legend(c *canvas, box frame) (bottom float64) {
	x, y := box.left, 9.0
	for _, m := range p.Marks {
		name, class := m.key()
		if name == "" {
			continue
		}
		name = shorten(name, box.right-box.left-20)
		if x > box.left && x+14+textWidth(name) > box.right {
			x, y = box.left, y+legendRow
		}
		var swatch path
		switch m.(type) {
		case Dots:
			swatch.segment(x+9, y, x+9, y)
			class = "dots " + class
		case Band:
			swatch.segment(x, y-4, x+14, y-4)
			swatch.WriteString("v8h-14z")
		default:
			swatch.segment(x, y, x+14, y)
		}
		c.stroke(class, &swatch)
		c.text(x+19, y+4, "", name)
		x += 26 + textWidth(name)
	}
	return y + 13
}

func drawAxes(c *canvas, box frame, across, up Axis, x, y scale) {
	var grid, base path
	most := int((box.right - box.left) / 40)
	for most > 2 {
		if ticks := across.ticks(x.span, most); float64(len(ticks))*(widest(ticks)+10) < box.right-box.left {
			break
		}
		most--
	}
	for _, t := range across.ticks(x.span, most) {
		base.segment(x.at(t.at), box.bottom, x.at(t.at), box.bottom+4)
		c.text(x.at(t.at), box.bottom+16, "middle", t.text)
	}
	for _, t := range up.ticks(y.span, 6) {
		grid.segment(box.left, y.at(t.at), box.right, y.at(t.at))
		c.text(box.left-6, y.at(t.at)+4, "end", t.text)
	}
	base.segment(box.left, box.bottom, box.right, box.bottom)
	c.stroke("grid", &grid)
	c.stroke("axis", &base)
	c.text((box.left+box.right)/2, box.bottom+34, "label middle", shorten(across.Label, box.right-box.left))
	c.upright(12, (box.top+box.bottom)/2, shorten(up.Label, box.bottom-box.top+30))
}
