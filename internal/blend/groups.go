package blend

import (
	"cmp"
	"math"
	"slices"

	"github.com/noether/noether/internal/kernel"
	"github.com/noether/noether/internal/parallel"
	"github.com/noether/noether/internal/regime"
)

// A panel's cost grows with the square of its width, so a log with more
// channels than onePanel is cut into groups of related sensors, each with the
// outsiders that help it most.
const (
	onePanel    = 64
	groupSize   = 24
	helperCount = 12
)

// A channel with less than this share of the fullest one's readings is rare.
const rareShare = 0.15

// formPanels gives each channel to the panel that will answer for it.
func formPanels(s Stretch, owners []int, links [][2]int, ordered bool) []*panel {
	counts, all := make([]int, len(owners)), make([]int, len(owners))
	for c := range owners {
		counts[c], all[c] = readings(s.Traces.Row(c)), c
	}
	// Panels take whole sensors.
	assemble := func(own, helpers []int) *panel {
		of := func(channels []int, c int) bool {
			return slices.ContainsFunc(channels, func(other int) bool { return owners[other] == owners[c] })
		}
		members := slices.DeleteFunc(slices.Clone(all), func(c int) bool { return !of(own, c) && !of(helpers, c) })
		fullest := counts[slices.MaxFunc(members, func(a, b int) int { return counts[a] - counts[b] })]
		rare := func(c int) bool { return float64(counts[c]) < rareShare*float64(fullest) }
		p := &panel{Channels: slices.DeleteFunc(slices.Clone(members), rare)}
		p.Common = len(p.Channels)
		p.Channels = append(p.Channels, slices.DeleteFunc(members, func(c int) bool { return !rare(c) || !of(own, c) })...)
		for i, c := range p.Channels {
			if of(own, c) {
				p.Answers = append(p.Answers, &answer{Channel: i})
			}
		}
		return p
	}

	var panels []*panel
	switch {
	case len(links) > 0:
		for c, owner := range owners {
			if c == 0 || owners[c-1] != owner {
				panels = append(panels, assemble([]int{c}, slices.DeleteFunc(slices.Clone(all), func(other int) bool {
					return !slices.Contains(links, [2]int{owner, owners[other]}) && !slices.Contains(links, [2]int{owners[other], owner})
				})))
			}
		}
	case len(owners) > onePanel:
		likeness := correlations(s, ordered)
		groups := formGroups(likeness, owners)
		panels = make([]*panel, len(groups))
		parallel.For(len(groups), func(i int) { panels[i] = assemble(groups[i], findHelpers(likeness, groups[i])) })
	case len(owners) > 0:
		panels = append(panels, assemble(all, nil))
	}
	return panels
}

// correlations estimates those of all channels from a sample of rows. In an
// ordered log it takes changes over a few rows, since any two drifts look alike.
func correlations(s Stretch, ordered bool) regime.Matrix {
	const mostRows, over = 4000, 16
	rows := make([]int, s.Rows())
	for t := range rows {
		rows[t] = t
	}
	rows = thin(rows, mostRows)
	sample := kernel.New[float32](s.Traces.Rows, len(rows))
	parallel.For(sample.Rows, func(c int) {
		trace, values := s.Traces.Row(c), sample.Row(c)
		for i, t := range rows {
			x := trace[t]
			if ordered {
				x -= trace[t-min(over, int(s.Age[t]))]
			}
			if !math.IsNaN(x) {
				values[i] = float32(x)
			}
		}
		kernel.Scale(values, float32(1/math.Sqrt(float64(kernel.Dot(values, values))+1e-20)), values)
	})
	product := kernel.New[float32](sample.Rows, sample.Rows)
	kernel.MulTB(product, sample, sample)
	likeness := kernel.New[float64](sample.Rows, sample.Rows)
	kernel.Convert(likeness.Data, product.Data)
	return likeness
}

// formGroups grows one group after another, each by the channel most like
// those that it has.
func formGroups(likeness regime.Matrix, owners []int) [][]int {
	count := (len(owners) + groupSize - 1) / groupSize
	size := (len(owners) + count - 1) / count
	taken := make([]bool, len(owners))
	var groups [][]int
	for slices.Contains(taken, false) {
		var group []int
		pull := make([]float64, len(owners))
		for len(group) < size && slices.Contains(taken, false) {
			next := slices.Index(taken, false)
			for c := range pull {
				if !taken[c] && pull[c] > pull[next] {
					next = c
				}
			}
			for c, owner := range owners {
				if owner == owners[next] {
					group, taken[c] = append(group, c), true
				}
			}
			for c, r := range likeness.Row(next) {
				pull[c] += r * r * r * r
			}
		}
		groups = append(groups, group)
	}
	return groups
}

// findHelpers returns the outsiders that add most to explaining a group.
func findHelpers(likeness regime.Matrix, group []int) []int {
	const rows, price, mostPicks = 1000, 16, 8
	worth := make([]float64, likeness.Rows)
	for _, target := range group {
		variance := slices.Repeat([]float64{1}, likeness.Rows)
		variance[target] = 0
		column := func(dst []float64, c int) { copy(dst, likeness.Row(c)) }
		for _, pick := range regime.Choose(variance, slices.Clone(likeness.Row(target)), 1, rows, price, mostPicks, column) {
			worth[pick.Place] += pick.Gain
		}
	}
	var helpers []int
	for c := range worth {
		if worth[c] > 0 && !slices.Contains(group, c) {
			helpers = append(helpers, c)
		}
	}
	slices.SortStableFunc(helpers, func(a, b int) int { return cmp.Compare(worth[b], worth[a]) })
	return helpers[:min(helperCount, len(helpers))]
}
