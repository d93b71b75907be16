package link

// An offer is a dot that a track could take, and what that would save against
// leaving both alone.
type offer struct {
	dot  int
	gain float64
}

// assign gives each track at most one dot, or -1, so that the total gain is
// within a small step for each track of the greatest. It is Bertsekas's auction.
func assign(offers [][]offer, dots int) []int {
	const step = 0.02
	taken, owner, price := make([]int, len(offers)), make([]int, dots), make([]float64, dots)
	var waiting []int
	for track := range offers {
		taken[track], waiting = -1, append(waiting, track)
	}
	for len(waiting) > 0 {
		track := waiting[len(waiting)-1]
		waiting = waiting[:len(waiting)-1]
		dot, best, second := -1, 0.0, 0.0
		for _, o := range offers[track] {
			if value := o.gain - price[o.dot]; value > best {
				dot, best, second = o.dot, value, best
			} else {
				second = max(second, value)
			}
		}
		if dot < 0 {
			continue
		}
		if price[dot] > 0 {
			taken[owner[dot]], waiting = -1, append(waiting, owner[dot])
		}
		taken[track], owner[dot] = dot, track
		price[dot] += best - second + step
	}
	return taken
}
