package blend

// anchor keeps the chain from wandering in very deep gaps. There it adds up
// small steps with no reading to correct them, so that a slight drift between
// two other sensors can carry a dead one far off. Its quick movements stay,
// and its slow ones become those of the direct link and the line.
func (h *hearing) anchor() {
	const slow = 64 // rows to either side, over which a movement is slow
	runs := make([][]*gap, len(h.links))
	settle := func(run []*gap) {
		totals := make([]float64, len(run)+1)
		for e := byChain; e < expertCount; e++ {
			for i, g := range run {
				totals[i+1] = totals[i] + g.opinions[e] - g.reach.Line*g.opinions[byLine] - (1-g.reach.Line)*g.opinions[byDirect]
			}
			for i, g := range run {
				from, to := max(0, i-slow), min(len(run), i+slow+1)
				_, share := classOf(g.depth)
				g.opinions[e] -= share * (totals[to] - totals[from]) / float64(to-from)
			}
		}
	}
	for i := range h.inWindow {
		g := &h.gaps[i]
		if g.depth <= classDepths[block] {
			continue
		}
		run := runs[g.answer]
		if len(run) > 0 && (run[len(run)-1].row != g.row-1 || h.Age[g.row] == 0) {
			settle(run)
			run = run[:0]
		}
		runs[g.answer] = append(run, g)
	}
	for _, run := range runs {
		settle(run)
	}
}

// distrustFixedLinks moves the opinions of the experts that do not adapt
// towards the chain's, in gaps that are shallow enough for the chain, once the
// plant has drifted.
func (h *hearing) distrustFixedLinks() {
	for i := 0; i < len(h.inWindow) && h.drift > largeDrift; i++ {
		g := &h.gaps[i]
		doubt := 1 - largeDrift/h.drift
		if class, share := classOf(g.depth); class == block {
			doubt *= 1 - share
		}
		for _, e := range [...]int{byDirect, byAtlas} {
			g.opinions[e] += doubt * (g.opinions[expertCount-1] - g.opinions[e])
		}
	}
}
