package monitor

import (
	"context"
	"math"
)

// blocks is the number of stretches in which a statistic's peaks are taken. A
// limit rests on a high quantile of those peaks: a few faults in the history
// spoil a few blocks and change nothing, while bursts that are usual for a
// sensor show in many and are allowed for.
const blocks = 40

// peaks holds a statistic's highest value in each block.
type peaks [blocks]float64

func (p *peaks) add(block int, x float64) {
	if x > p[block] {
		p[block] = x
	}
}

// limit extends the quantile along the tail that the peaks show, taking their
// squares to fall off exponentially. A bursty sensor's highest peak is no fault.
func (p *peaks) limit(margin, tail float64, bursty bool) float64 {
	seen := make([]float64, 0, blocks)
	for _, peak := range p {
		if peak > 0 {
			seen = append(seen, peak)
		}
	}
	if bursty {
		return 2 * margin * quantile(seen, 1)
	}
	high, middle := quantile(seen, 0.85), quantile(seen, 0.5)
	return margin * math.Sqrt(high*high+tail*(high*high-middle*middle))
}

// A record gathers a channel's statistics in a rehearsal.
type record struct {
	peaks            [statistics]peaks
	count            [blocks]float64
	residual, values [blocks]float64 // sums
}

// persistence is how much further than seen a series may wander, judged by the
// correlation ρ of its neighbouring block means: sqrt((1+ρ)/(1-ρ)). It is
// large if the history is too short to show the series turn round.
func (r *record) persistence(sums *[blocks]float64) float64 {
	variance, steps := r.blockMeans(sums)
	if steps == 0 {
		return 1
	}
	return math.Sqrt(max(4*variance/steps-1, 1))
}

// blockMeans returns the variance of a series' block means, and their mean square step.
func (r *record) blockMeans(sums *[blocks]float64) (variance, steps float64) {
	var n, total, squares, last float64
	for b, count := range r.count {
		if count == 0 {
			continue
		}
		mean := sums[b] / count
		if n > 0 {
			steps += square(mean - last)
		}
		n, total, squares, last = n+1, total+mean, squares+mean*mean, mean
	}
	n = max(n, 1)
	return max(squares/n-square(total/n), 0), steps / n
}

// restlessness is zero for a law whose residual is noise, and nears one for a
// residual that wanders.
func (r *record) restlessness() float64 { return 1 - 1/r.persistence(&r.residual) }

// A setting is what the limits of all channels have in common.
type setting struct {
	tail     float64 // how far to extend the peaks, in their own spread
	restless float64 // from zero to one: how much the plant's laws wander
}

// tailFor returns the tail that lets so many statistics pass a few hundred
// rows without an alarm, when their blocks are of the given length.
func tailFor(tests int, blockRows float64) float64 {
	const rows, spread = 300, 1.45 // the spread of a Gumbel law from 50% to 85%
	return max(math.Log(rows*float64(tests)/blockRows)/spread, 0.5)
}

// headroom widens every limit.
const headroom = 1.1

func (r *rehearsal) setLimits(ctx context.Context) error {
	m := r.model
	records, length := make([]record, len(m.norms)), r.length(rehearsedCells)
	blockOf := func(f, i int) int { return (f*length + i) * blocks / (folds * length) }
	var unrest, strain, frozen peaks
	var means [folds][][2]float32 // trend and level, row by row, until the limits that weigh them are known
	err := r.play(ctx, length, func(f, i int, t *Tracker, row []float64) {
		t.read(row)
		t.watchRuns(row)
		t.estimate()
		t.watchSudden()
		t.gatherResiduals()
		t.followMeans()
		block := blockOf(f, i)
		unrest.add(block, t.plant.Unrest)
		frozen.add(block, t.plant.Frozen+1)
		for c := range t.cells {
			means[f] = append(means[f], [2]float32{float32(t.cells[c].materialTrend()), float32(t.cells[c].stat[levelStat] / t.channels[c].Swell)})
			records[c].add(block, &t.cells[c])
		}
	})

	channels, blockRows := len(m.norms), float64(folds*length)/blocks
	common := setting{tail: tailFor(channels, blockRows)}
	for c := range records {
		common.restless += records[c].restlessness() / float64(channels)
	}
	common.restless = within(4*(common.restless-0.1), 0, 1)
	for c := range m.norms {
		m.norms[c].setLimits(&records[c], common, bursty(&m.sensors[m.owner[c]]))
	}
	for f := range means {
		for i := 0; i*channels < len(means[f]); i++ {
			sum := 0.0
			for c, mean := range means[f][i*channels:][:channels] {
				sum += square(float64(mean[0])*m.norms[c].TrendWeight) + square(float64(mean[1])*m.norms[c].LevelWeight)
			}
			strain.add(blockOf(f, i), math.Sqrt(sum/float64(channels+1)))
		}
	}
	tail, chance := tailFor(1, blockRows), 1/math.Sqrt(float64(channels+1))
	m.plant = plantNorm{
		Unrest: headroom * max(unrest.limit(1.25+0.4*common.restless, tail, false), 1+2*chance),
		Strain: headroom * max(strain.limit(1+0.7*common.restless, tail, false), 0.12+5*chance*chance),
		Frozen: frozen.limit(2, tail, false) + 8,
	}
	return err
}

func (r *record) add(block int, c *cell) {
	if !c.read {
		return
	}
	c.stat[stuckStat] = c.sensor.Run + 1
	c.stat[shiftStat] /= c.state.Swell
	c.stat[levelStat] /= c.state.Swell
	for stat := range rangeStat {
		r.peaks[stat].add(block, c.stat[stat])
	}
	r.count[block]++
	r.residual[block] += c.reading - c.law
	r.values[block] += c.reading
}

// setLimits takes each limit from its peaks, but no lower than Gaussian noise
// would reach in a long log, nor than an error that matters beside the sensor's
// own spread. A law that wandered in the history will wander further, the more
// so if the history was short.
func (n *norm) setLimits(r *record, common setting, bursty bool) {
	const sigmas = 5
	seen := 0.0
	for _, count := range r.count {
		seen += count
	}
	caution := 1 + 60/(seen+1)
	limit := func(stat statistic, margin, gaussian float64) float64 {
		return caution * max(r.peaks[stat].limit(margin, common.tail, bursty), gaussian)
	}
	mean := func(stat statistic, rate, scale float64) float64 {
		return limit(stat, 1.2, sigmas*scale*math.Sqrt(rate/2))
	}
	wander := math.Pow(r.persistence(&r.residual), 1.6*math.Sqrt(1000/(1000+seen)))
	restless := common.restless * min(0.15+2.6*r.restlessness(), 1)
	// roaming is the allowance for a restless law, bounded for one that is very exact.
	slow, _ := r.blockMeans(&r.residual)
	roaming := min(restless, 14*math.Sqrt(slow))
	n.Limit = [statistics]float64{
		spikeStat: max(limit(spikeStat, 1.1, 4.3+0.3*common.tail), 0.5/n.Surprise),
		noiseStat: max(limit(noiseStat, 1.1+0.04*common.tail, 1.6+0.14*common.tail), material/n.Surprise),
		shiftStat: max(mean(shiftStat, fastRate, n.Scatter)*math.Pow(wander, 0.55), material+0.5*roaming),
		levelStat: max(mean(levelStat, levelRate, n.Scatter)*wander, material+1.6*roaming),
		trendStat: max(mean(trendStat, trendRate, 1)*math.Sqrt(wander), (0.01+0.03*restless)/n.Surprise),
		stuckStat: limit(stuckStat, 1.5, 0) + 3,
		rangeStat: caution * 0.4 * max(n.High-n.Low, 1) * math.Pow(r.persistence(&r.values), 1.4),
	}
	if bursty {
		n.Limit[rangeStat] *= 4
	}
	n.TrendWeight, n.LevelWeight = 1/n.Limit[trendStat], 1/n.Limit[levelStat]
	for stat := range n.Limit {
		n.Limit[stat] *= headroom
	}
}
