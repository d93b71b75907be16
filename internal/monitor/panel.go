package monitor

import (
	"cmp"
	"slices"

	"github.com/noether/noether/internal/kernel"
)

// A panel is a set of channels that are modelled together. It answers for the
// first few, which it owns; the others only serve as evidence. A narrow log is
// one panel, and a wide one many of bounded size, so a row's cost is linear.
//
// Its sums are those of the stacked vector
// [the members' taps, 1, the members now, the bends].
type panel struct {
	members []int // channels
	owned   int
	bends   []bend
	sums    matrix
	ridges  ridges

	// The rest is solved from the above.
	centre   []float64 // the members' mean
	cov      matrix    // and covariance
	moving   field     // given the past
	still    field     // without a past
	laws     matrix    // owned × [1, members, bends]
	weights  matrix    // members × owned: the laws' weights of the members
	leans    [][]lean  // for each member, what the bends add to those
	straight matrix    // members × owned: the slopes of the laws fitted without bends
}

// ridges are the penalties that held-out rows favoured.
type ridges struct {
	past, present float64   // of the moving field
	laws          []float64 // for each owned channel
}

// one is the place of the constant in the stacked vector.
func (p *panel) one() int { return taps * len(p.members) }

func (p *panel) stacked() int { return p.one() + 1 + len(p.members) + len(p.bends) }

const (
	widestPanel = 64 // channels up to which a log is one panel
	panelCore   = 12 // sensors that a panel of a wider log owns
	panelRim    = 10 // sensors that it borrows
)

// arrange divides the channels among panels.
func arrange(h *History, first []int) []panel {
	var live []int
	for j := range h.Sensors {
		if first[j+1] > first[j] {
			live = append(live, j)
		}
	}
	build := func(core, rim []int) panel {
		var p panel
		for i, j := range slices.Concat(core, rim) {
			for c := first[j]; c < first[j+1]; c++ {
				p.members = append(p.members, c)
			}
			if i < len(core) {
				p.owned = len(p.members)
			}
		}
		return p
	}
	if len(live) == 0 {
		return nil
	}
	if h.Neighbours == nil && h.Sensors.Channels() <= widestPanel {
		return []panel{build(live, nil)}
	}
	kin := kinship(h)
	ranked := func(j int, among []int) []int {
		among = slices.DeleteFunc(slices.Clone(among), func(k int) bool { return k == j || first[k+1] == first[k] })
		slices.SortFunc(among, func(a, b int) int { return cmp.Or(cmp.Compare(kin.At(j, b), kin.At(j, a)), a-b) })
		return slices.Compact(among)
	}
	var panels []panel
	if h.Neighbours != nil {
		for _, j := range live {
			rim := ranked(j, h.Neighbours[j])
			panels = append(panels, build([]int{j}, rim[:min(len(rim), panelCore+panelRim)]))
		}
		return panels
	}
	for free := slices.Clone(live); len(free) > 0; {
		core := closest(kin, free[:1], free, panelCore-1)
		core = append(core, free[0])
		slices.Sort(core)
		free = slices.DeleteFunc(free, func(j int) bool { return slices.Contains(core, j) })
		panels = append(panels, build(core, borrowed(core, func(j int) []int { return ranked(j, live) })))
	}
	return panels
}

// closest grows a cluster from the seeds by up to n of the candidates, each
// time by the one most related to any sensor in it.
func closest(kin matrix, seeds, candidates []int, n int) []int {
	cluster := slices.Clone(seeds)
	for range n {
		best, bond := -1, -1.0
		for _, k := range candidates {
			if slices.Contains(cluster, k) {
				continue
			}
			for _, j := range cluster {
				if kin.At(j, k) > bond {
					best, bond = k, kin.At(j, k)
				}
			}
		}
		if best >= 0 {
			cluster = append(cluster, best)
		}
	}
	return cluster[len(seeds):]
}

// borrowed lets the core's sensors take turns to name their next best relative.
func borrowed(core []int, relatives func(j int) []int) []int {
	wishes := make([][]int, len(core))
	for i, j := range core {
		wishes[i] = relatives(j)
	}
	var rim []int
	for rank := range wishes[0] {
		for _, wish := range wishes {
			if len(rim) == panelRim {
				return rim
			}
			if k := wish[rank]; !slices.Contains(core, k) && !slices.Contains(rim, k) {
				rim = append(rim, k)
			}
		}
	}
	return rim
}

// kinship rates each pair of sensors by the squared correlations of their
// values and of their steps. Steps tell a true relation from a shared trend.
func kinship(h *History) matrix {
	const sample = 3000
	owner := h.Sensors.Owners()
	channels, stride := len(owner), 1+len(h.Run)/sample
	kin := kernel.New[float64](len(h.Sensors), len(h.Sensors))
	add := func(steps bool) {
		x := kernel.New[float64](len(h.Run)/stride, channels)
		for i := range x.Rows {
			copy(x.Row(i), h.completed(i*stride))
			if steps {
				kernel.Axpy(x.Row(i), -1, h.completed(max(i*stride-1, 0)))
			}
		}
		gram := kernel.New[float64](channels, channels)
		kernel.GramAdd(gram, 1, x)
		for a := range channels {
			for b := range channels {
				kin.Row(owner[a])[owner[b]] += square(gram.At(a, b)) / (gram.At(a, a)*gram.At(b, b) + 1e-12)
			}
		}
	}
	add(false)
	if h.Ordered {
		add(true)
	}
	return kin
}
