package figure

import "math"

// An Ink is a colour of the palette.
type Ink string

// The palette. Data are Blue or Grey, and what a model makes of them is Orange.
const (
	Blue   Ink = "blue"
	Orange Ink = "orange"
	Green  Ink = "green"
	Purple Ink = "purple"
	Grey   Ink = "grey"
)

// A Line joins points, and breaks at a NaN.
type Line struct {
	Name         string
	X, Y         []float64
	Ink          Ink
	Thin, Dashed bool
}

func (l Line) cover(x, y *span) {
	x.cover(l.X...)
	y.cover(l.Y...)
}

func (l Line) key() (name, class string) {
	switch {
	case l.Dashed:
		return l.Name, "dashed " + string(l.Ink)
	case l.Thin:
		return l.Name, "thin " + string(l.Ink)
	}
	return l.Name, "line " + string(l.Ink)
}

func (l Line) draw(c *canvas, x, y scale) {
	var p path
	command := byte('M')
	for i := range l.X {
		if !finite(l.X[i]) || !finite(l.Y[i]) {
			command = 'M'
			continue
		}
		p.add(command, x.at(l.X[i]), y.at(l.Y[i]))
		command = 'L'
	}
	_, class := l.key()
	c.stroke(class, &p)
}

// Dots are points: faint specks for a cloud of data, unless Bold.
type Dots struct {
	Name string
	X, Y []float64
	Ink  Ink
	Bold bool
}

func (d Dots) cover(x, y *span) { Line{X: d.X, Y: d.Y}.cover(x, y) }

func (d Dots) key() (name, class string) { return d.Name, string(d.Ink) }

func (d Dots) draw(c *canvas, x, y scale) {
	var p path
	drawn := map[[2]float64]bool{}
	for i := range d.X {
		at := [2]float64{math.Round(x.at(d.X[i])), math.Round(y.at(d.Y[i]))}
		if finite(at[0]) && finite(at[1]) && !drawn[at] {
			drawn[at] = true
			p.add('M', at[0], at[1])
			p.WriteString("h0")
		}
	}
	class := "specks "
	if d.Bold {
		class = "dots "
	}
	c.stroke(class+string(d.Ink), &p)
}

// A Band shades from Low to High.
type Band struct {
	Name         string
	X, Low, High []float64
	Ink          Ink
}

func (b Band) cover(x, y *span) {
	Line{X: b.X, Y: b.Low}.cover(x, y)
	y.cover(b.High...)
}

func (b Band) key() (name, class string) { return b.Name, "band " + string(b.Ink) }

func (b Band) draw(c *canvas, x, y scale) {
	var p path
	command := byte('M')
	corner := func(i int, value float64) {
		if finite(b.X[i] + b.Low[i] + b.High[i]) {
			p.add(command, x.at(b.X[i]), y.at(value))
			command = 'L'
		}
	}
	for i := range b.X {
		corner(i, b.High[i])
	}
	for i := len(b.X) - 1; i >= 0; i-- {
		corner(i, b.Low[i])
	}
	c.stroke("band "+string(b.Ink), &p)
}

// Arrows show the vectors (U, V) at the points (X, Y). The longest is Reach
// long, in the unit of X.
type Arrows struct {
	Name       string
	X, Y, U, V []float64
	Reach      float64
	Ink        Ink
}

func (a Arrows) cover(x, y *span) { Line{X: a.X, Y: a.Y}.cover(x, y) }

func (a Arrows) key() (name, class string) { return a.Name, "thin " + string(a.Ink) }

func (a Arrows) draw(c *canvas, x, y scale) {
	across, up := (x.to-x.from)/x.size(), (y.to-y.from)/y.size()
	lengths := emptySpan()
	for i := range a.X {
		lengths.cover(math.Hypot(a.U[i]*across, a.V[i]*up))
	}
	var p path
	half := math.Abs(a.Reach*across) / lengths.high / 2
	for i := range a.X {
		px, py, dx, dy := x.at(a.X[i]), y.at(a.Y[i]), half*a.U[i]*across, half*a.V[i]*up
		if !finite(px + py + dx + dy) {
			continue
		}
		p.segment(px-dx, py-dy, px+dx, py+dy)
		head, angle := min(4.5, math.Hypot(dx, dy)), math.Atan2(dy, dx)
		for _, side := range []float64{-0.5, 0.5} {
			sin, cos := math.Sincos(angle + side)
			p.segment(px+dx, py+dy, px+dx-head*cos, py+dy-head*sin)
		}
	}
	c.stroke("thin "+string(a.Ink), &p)
}
