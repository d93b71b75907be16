package transport

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/transport/internal/linalg"
)

// Nearest pairs the items of an unordered set with their nearest neighbours,
// passing over exact copies. With labels, one for each item, a neighbour has
// the same label. Of a very large set, 10,000 items get a partner.
func Nearest(ctx context.Context, items Set, labels []string) (Pairs, error) {
	const most = 10000
	if err := items.check("items"); err != nil {
		return Pairs{}, err
	}
	if labels != nil && len(labels) != items.Len() {
		return Pairs{}, fmt.Errorf("%d labels for %d items", len(labels), items.Len())
	}
	var groups [][]int
	groupOf := map[string]int{}
	for i := range items.Len() {
		label := ""
		if labels != nil {
			label = labels[i]
		}
		if _, known := groupOf[label]; !known {
			groupOf[label], groups = len(groups), append(groups, nil)
		}
		groups[groupOf[label]] = append(groups[groupOf[label]], i)
	}
	p, taken := Pairs{before: items, after: items}, map[link]bool{}
	for _, group := range groups {
		links, err := neighbours(ctx, items.matrix(), group, (items.Len()+most-1)/most)
		if err != nil {
			return Pairs{}, err
		}
		for _, l := range links {
			if l[1] >= 0 && !taken[link{l[1], l[0]}] {
				p.links, taken[l] = append(p.links, l), true
			}
		}
	}
	if len(p.links) == 0 {
		return Pairs{}, errors.New("too few pairs: no item has a neighbour that differs from it and shares its label")
	}
	return p, nil
}

// neighbours links every stride-th of the listed rows of x to the nearest of
// the others, or to -1.
func neighbours(ctx context.Context, x linalg.Matrix, rows []int, stride int) ([]link, error) {
	const block, span = 64, 1024
	centred := linalg.Pick(x, rows)
	mean, squares := linalg.Mean(centred), make([]float64, len(rows))
	for i := range rows {
		kernel.Axpy(centred.Row(i), -1, mean)
		squares[i] = linalg.Square(centred.Row(i))
	}
	columns := linalg.Transposed(centred)
	links := make([]link, (len(rows)+stride-1)/stride)
	return links, linalg.Blocks(ctx, len(links), block, func(_, lo, hi int) error {
		anchors, best := linalg.New(hi-lo, x.Cols), make([]float64, hi-lo)
		for i := range best {
			copy(anchors.Row(i), centred.Row((lo+i)*stride))
			links[lo+i], best[i] = link{rows[(lo+i)*stride], -1}, math.Inf(1)
		}
		var dots linalg.Matrix
		for first := 0; first < len(rows); first += span {
			n := min(span, len(rows)-first)
			kernel.Mul(linalg.Resize(&dots, hi-lo, n), anchors, columns.View(0, first, x.Cols, n))
			for i := range best {
				own := squares[(lo+i)*stride]
				for j, dot := range dots.Row(i) {
					if d := own + squares[first+j] - 2*dot; d < best[i] && d > 1e-12*own {
						links[lo+i][1], best[i] = rows[first+j], d
					}
				}
			}
		}
		return nil
	})
}
