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

// limit extends the quantile by the tail that the peaks show.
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
	var n, total, squares, steps, last float64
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
	if steps == 0 {
		return 1
	}
	return math.Sqrt(max(4*(squares-total*total/n)/steps-1, 1))
}

func (r *rehearsal) setLimits(ctx context.Context) error {
	m := r.model
	records, length := make([]record, len(m.norms)), r.length(rehearsedCells)
	tail := func(tests int) float64 {
		return max(math.Log(200.0*float64(tests*blocks)/float64(folds*length))/1.45, 0.5)
	}
	var unrest, frozen peaks
	var levels [folds][]float32
	err := r.play(ctx, length, func(f, i int, t *Tracker, row []float64) {
		t.read(row)
		t.watchRuns(row)
		t.estimate()
		t.watchSudden()
		t.watchLasting()
		block := (f*length + i) * blocks / (folds * length)
		unrest.add(block, t.plant.Unrest)
		frozen.add(block, t.plant.Frozen+1)
		for c := range t.cells {
			cell, record := &t.cells[c], &records[c]
			levels[f] = append(levels[f], float32(cell.stat[levelStat]))
			if !cell.read {
				continue
			}
			cell.stat[stuckStat]++
			for stat := range rangeStat {
				record.peaks[stat].add(block, cell.stat[stat])
			}
			cell.stat[stuckStat] = 0
			record.count[block]++
			record.residual[block] += cell.reading - cell.law
			record.values[block] += cell.reading
		}
	})
	restless := 0.0
	for c := range records {
		restless += (1 - 1/records[c].persistence(&records[c].residual)) / float64(len(records))
	}
	restless = min(max(restless-0.1, 0)*4.0, 1)
	for c := range m.norms {
		m.norms[c].setLimits(&records[c], tail(len(m.norms)), restless, bursty(&m.sensors[m.owner[c]]))
	}
	var strain peaks
	for f := range levels {
		for i := 0; i*len(m.norms) < len(levels[f]); i++ {
			sum := 0.0
			for c, level := range levels[f][i*len(m.norms):][:len(m.norms)] {
				sum += square(float64(level) / m.norms[c].Limit[levelStat])
			}
			strain.add((f*length+i)*blocks/(folds*length), math.Sqrt(sum))
		}
	}
	m.plant = plantNorm{
		Unrest: max(unrest.limit(1.5, tail(1), false), 1+2.0/math.Sqrt(float64(len(m.norms)+1))),
		Strain: max(strain.limit(2.0, tail(1), false), 1.2),
		Frozen: 2*frozen.limit(1, tail(1), false) + 8,
	}
	return err
}

// setLimits takes each limit from its peaks, but no lower than Gaussian noise
// would reach in a long log.
func (n *norm) setLimits(r *record, tail, restless float64, bursty bool) {
	seen := 0.0
	for _, count := range r.count {
		seen += count
	}
	// Few readings vouch for little.
	caution := 1 + 30.0/(seen+1)
	limit := func(stat statistic, margin, least float64) float64 {
		return caution * max(r.peaks[stat].limit(margin, tail, bursty), least)
	}
	n.Limit[spikeStat] = limit(spikeStat, 1.3, 5.5)
	n.Limit[noiseStat] = limit(noiseStat, 1.2, 2.0)
	n.Limit[stuckStat] = limit(stuckStat, 1.5, 0) + 3.0
	wander := math.Pow(r.persistence(&r.residual), 1.5*math.Sqrt(1000.0/(1000.0+seen)))
	n.Limit[trendStat] = limit(trendStat, 1.2, 5.0*math.Sqrt(trendRate/2)) * math.Pow(wander, 0.5)
	n.Limit[trendStat] = max(n.Limit[trendStat], 0.02/n.Surprise)
	n.Limit[shiftStat] = limit(shiftStat, 1.2, 5.0*n.Scatter*math.Sqrt(fastRate/2)) * math.Pow(wander, 0.7)
	n.Limit[levelStat] = limit(levelStat, 1.2, 5.0*n.Scatter*math.Sqrt(levelRate/2)) * wander
	n.Limit[spikeStat] = max(n.Limit[spikeStat], 0.5/n.Surprise)
	n.Limit[noiseStat] = max(n.Limit[noiseStat], 0.15/n.Surprise)
	n.Limit[shiftStat] = max(n.Limit[shiftStat], 0.15+0.8*restless)
	n.Limit[levelStat] = max(n.Limit[levelStat], 0.15+1.2*restless)
	n.Limit[rangeStat] = caution * 0.4 * max(n.High-n.Low, 1) * math.Pow(r.persistence(&r.values), 1.0)
	if bursty {
		n.Limit[rangeStat] *= 4
	}
}
