package report

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/parallel"
	"github.com/noether/noether/internal/report/figure"
	"github.com/noether/noether/pairwise"
)

// MostLinks is the number of links that a page shows at most.
const MostLinks = 240

// A Network is a model's relations as a graph, with figures for each link.
type Network struct {
	Graph figure.Figure
	Links []Link // strongest first
	// Unlinked counts the sensors that the graph leaves out for want of room.
	Unlinked int
}

// A Link joins two of the graph's nodes.
type Link struct {
	figure.Edge
	Names   [2]string
	Figures []figure.Figure
}

// NewNetwork draws the relations of a model, with the surveyed log's data if
// survey is not nil. It returns nil if there are none.
func NewNetwork(ctx context.Context, model *noether.Model, survey *Survey) (*Network, error) {
	d := drawer{model, model.Describe().Sensors, survey}
	links, err := d.links(ctx)
	if err != nil || len(links) == 0 {
		return nil, err
	}
	slices.SortStableFunc(links, func(a, b Link) int { return cmp.Compare(b.Strength, a.Strength) })

	n, ring := &Network{Links: links}, figure.Ring{Title: "Network of relations"}
	nodes := make([]int, len(d.sensors))
	for j, s := range d.sensors {
		if len(d.sensors) > MostLinks && !slices.ContainsFunc(links, func(l Link) bool { return l.A == j || l.B == j }) {
			n.Unlinked++
			continue
		}
		nodes[j], ring.Nodes = len(ring.Nodes), append(ring.Nodes, s.Name)
	}
	for k := range links {
		l := &links[k]
		l.A, l.B = nodes[l.A], nodes[l.B]
		l.Names = [2]string{ring.Nodes[l.A], ring.Nodes[l.B]}
		ring.Edges = append(ring.Edges, l.Edge)
	}
	n.Graph = ring.Draw()
	return n, nil
}

// IsLarge reports whether the graph needs the whole width of the page.
func (n *Network) IsLarge() bool { return n.Graph.Height > 640 }

// Packed returns the links' figures for the page's script, as gzipped JSON.
func (n *Network) Packed() ([]byte, error) {
	type packedLink struct {
		A    int    `json:"a"`
		B    int    `json:"b"`
		HTML string `json:"html"`
	}
	var links []packedLink
	for _, l := range n.Links {
		var html strings.Builder
		if err := templates().ExecuteTemplate(&html, "figures", l.Figures); err != nil {
			return nil, err
		}
		links = append(links, packedLink{l.A, l.B, html.String()})
	}
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	encoder := json.NewEncoder(zip)
	encoder.SetEscapeHTML(false)
	err := cmp.Or(encoder.Encode(links), zip.Close())
	return packed.Bytes(), err
}

// A drawer makes the figures of links.
type drawer struct {
	model   *noether.Model
	sensors []noether.SensorFacts
	survey  *Survey
}

// relatedPairs takes each sensor's best relation, then each one's second best,
// and so on. The default method relates nearly all sensors, so a few must do.
func (d drawer) relatedPairs() [][2]int {
	ranks, names := 2, d.model.Names()
	if d.model.Method() == noether.Pairwise {
		ranks = len(names)
	}
	var pairs [][2]int
	for rank := range ranks {
		for j, s := range d.sensors {
			if rank >= len(s.Related) || len(pairs) == MostLinks {
				continue
			}
			other := slices.Index(names, s.Related[rank])
			if pair := [2]int{min(j, other), max(j, other)}; other != j && !slices.Contains(pairs, pair) {
				pairs = append(pairs, pair)
			}
		}
	}
	return pairs
}

// links draws the model's relations, with sensors in place of nodes.
func (d drawer) links(ctx context.Context) ([]Link, error) {
	pairs := d.relatedPairs()
	links := make([]Link, len(pairs))
	err := parallel.Try(ctx, len(pairs), func(_, k int) (err error) {
		links[k], err = d.link(ctx, pairs[k][0], pairs[k][1])
		return err
	})
	var bare []*Link
	for k := range links {
		if links[k].Figures == nil {
			bare = append(bare, &links[k])
		}
	}
	if err == nil && bare != nil {
		err = d.probe(ctx, bare)
	}
	return slices.DeleteFunc(links, func(l Link) bool { return l.Figures == nil }), err
}

// link has no figures if neither the model nor the log gives a pairwise link.
func (d drawer) link(ctx context.Context, a, b int) (Link, error) {
	link := Link{Edge: figure.Edge{A: a, B: b}}
	pair, found := d.ownPair(a, b)
	if !found {
		var err error
		if pair, found, err = d.learnPair(ctx, a, b); !found {
			return link, err
		}
	}
	link.Strength, link.Figures = pair.Strength(), pair.oriented().Figures()
	return link, nil
}

func (d drawer) column(j int) []float64 {
	if d.survey == nil {
		return nil
	}
	return d.survey.column(d.sensors[j].Name)
}

// ownPair finds the strongest link between two sensors in a pairwise model.
func (d drawer) ownPair(a, b int) (best Pair, found bool) {
	network, channels := d.model.Network()
	if network == nil {
		return best, false
	}
	end := func(column, j int) End {
		c := channels[column]
		if c.Part != "" {
			return End{Column: column, Label: c.Part + " of " + c.Sensor, Scale: 1}
		}
		return End{column, Label(d.sensors[j]), c.Centre, c.Scale, d.column(j)}
	}
	for k, link := range network.Links() {
		for side := range 2 {
			if channels[link[side]].Sensor != d.sensors[a].Name || channels[link[1-side]].Sensor != d.sensors[b].Name {
				continue
			}
			if p := (Pair{network, k, end(link[side], a), end(link[1-side], b)}); !found || p.Strength() > best.Strength() {
				best, found = p, true
			}
		}
	}
	return best, found
}

// learnPair learns the paper's network on two sensors, if the log has enough
// rows with both.
func (d drawer) learnPair(ctx context.Context, a, b int) (pair Pair, found bool, err error) {
	const leastRows, units = 20, 40
	var both []float64
	xs, ys := d.column(a), d.column(b)
	for i := range min(len(xs), len(ys)) {
		if !math.IsNaN(xs[i] + ys[i]) {
			both = append(both, xs[i], ys[i])
		}
	}
	if len(both) < 2*leastRows {
		return pair, false, nil
	}
	data := mat.NewDense(len(both)/2, 2, both)
	network, err := pairwise.Learn(ctx, data, pairwise.Config{Links: [][2]int{{0, 1}}, Units: units})
	if err != nil {
		return pair, false, fmt.Errorf("drawing %q with %q: %w", d.sensors[a].Name, d.sensors[b].Name, err)
	}
	return NewPair(network, 0, data, []string{Label(d.sensors[a]), Label(d.sensors[b])}), true, nil
}
