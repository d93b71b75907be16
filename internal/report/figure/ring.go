package figure

import (
	"html"
	"math"
)

// A Ring is a graph with its nodes on a circle, where no label can hide
// another however many there are.
type Ring struct {
	Title string
	Nodes []string
	Edges []Edge // strongest first
}

// An Edge joins two nodes, with a strength from 0 to 1.
type Edge struct {
	A, B     int
	Strength float64
}

// Draw makes the figure. For scripts, an edge has its index in data-link, and a
// node that of its strongest edge.
func (r Ring) Draw() Figure {
	const pitch, mostLevel, longestLabel = 13, 16, 150
	n := float64(len(r.Nodes))
	radius, margin := max(min(150, 60+12*n), n*pitch/(2*math.Pi)), 0.0
	for _, name := range r.Nodes {
		margin = max(margin, 22+min(longestLabel, 1.1*textWidth(name)))
	}
	level := len(r.Nodes) <= mostLevel
	f := Figure{Title: r.Title, Width: 2 * (radius + margin), Height: 2 * (radius + margin)}
	if level {
		f.Height = 2 * (radius + 28)
	}
	angles := make([]float64, len(r.Nodes))
	for place, node := range r.order() {
		angles[node] = 2*math.Pi*(float64(place)+0.5)/n - math.Pi/2
	}
	at := func(node int, distance float64) (x, y float64) {
		sin, cos := math.Sincos(angles[node])
		return f.Width/2 + distance*cos, f.Height/2 + distance*sin
	}

	var c canvas
	strongest := map[int]int{}
	for k := len(r.Edges) - 1; k >= 0; k-- {
		e := r.Edges[k]
		strongest[e.A], strongest[e.B] = k, k
		// The farther apart its ends, the nearer to the centre an edge passes.
		bend := radius * max(0.15, 0.75-math.Abs(math.Remainder(angles[e.A]-angles[e.B], 2*math.Pi))/3)
		var p path
		for step, distance := range []float64{radius, bend, bend, radius} {
			x, y := at([]int{e.A, e.B}[step/2], distance)
			p.add("MC  "[step], x, y)
		}
		c.printf(`<g class="edge" data-link="%d"><title>%s</title><path class="reach" d="%s"/><path stroke-width="%s" d="%[3]s"/></g>`,
			k, html.EscapeString(r.Nodes[e.A]+" and "+r.Nodes[e.B]), p.String(), pixels(1+4*e.Strength))
	}
	for node, name := range r.Nodes {
		c.WriteString(`<g class="node"`)
		if k, linked := strongest[node]; linked {
			c.printf(` data-link="%d"`, k)
		}
		x, y := at(node, radius)
		c.printf(`><title>%s</title><circle cx="%s" cy="%s" r="5"/>`, html.EscapeString(name), pixels(x), pixels(y))
		class, turn := "label", angles[node]*180/math.Pi
		if math.Cos(angles[node]) < -1e-9 {
			class, turn = "label end", turn+180
		}
		if level {
			turn = 0
		}
		x, y = at(node, radius+13)
		c.printf(`<text class="%s" dy="4" transform="translate(%s %s)rotate(%s)">%s</text></g>`,
			class, pixels(x), pixels(y), pixels(turn), html.EscapeString(shorten(name, longestLabel)))
	}
	f.body = c.String()
	return f
}

// order walks the graph depth first along the strongest edges, so that
// related nodes sit together.
func (r Ring) order() []int {
	neighbours := make([][]int, len(r.Nodes))
	for _, e := range r.Edges {
		neighbours[e.A], neighbours[e.B] = append(neighbours[e.A], e.B), append(neighbours[e.B], e.A)
	}
	var order []int
	placed := make([]bool, len(r.Nodes))
	var visit func(node int)
	visit = func(node int) {
		if !placed[node] {
			placed[node], order = true, append(order, node)
			for _, next := range neighbours[node] {
				visit(next)
			}
		}
	}
	for node := range r.Nodes {
		visit(node)
	}
	return order
}
