package table

import (
	"bytes"
	"context"
	"errors"

	"github.com/noether/noether/table/internal/spool"
	"github.com/noether/noether/table/internal/stamp"
	"github.com/noether/noether/table/internal/timeline"
)

// A run is the rows of one device, oldest first.
type run struct {
	device, tag string
	rows        []int
	times       []int64 // nil if the log has no time
}

// keys numbers the distinct texts in a column, in order of appearance.
// It gives up and returns nil if there are more than most.
func (p *part) keys(ctx context.Context, c *column, most int) (ids []int32, names []string, err error) {
	errTooMany := errors.New("too many")
	known := map[string]int32{}
	var successors []int32
	ids = make([]int32, 0, p.rows)
	err = p.eachRow(ctx, func(at *cursor, _ chunk) error {
		text := bytes.TrimSpace(at.Cell(c.index))
		// Keys mostly come in the order of last time, which spares the map.
		if len(ids) > 0 {
			if id := successors[ids[len(ids)-1]]; names[id] == string(text) {
				ids = append(ids, id)
				return nil
			}
		}
		id, ok := known[string(text)]
		if !ok {
			if len(names) == most {
				return errTooMany
			}
			id, names = int32(len(names)), append(names, string(text))
			known[names[id]], successors = id, append(successors, id)
		}
		if len(ids) > 0 {
			successors[ids[len(ids)-1]] = id
		}
		ids = append(ids, id)
		return nil
	})
	if errors.Is(err, errTooMany) {
		return nil, nil, nil
	}
	return ids, names, err
}

// steadyPace measures the times if they only ever rise.
func (p *part) steadyPace() (pace timeline.Pace, steady bool, err error) {
	meter, previous := timeline.NewMeter(p.rows), int64(stamp.None)
	buffer := make([]int64, min(p.rows, blockValues))
	for first := 0; first < p.rows; first += len(buffer) {
		times := buffer[:min(len(buffer), p.rows-first)]
		if err := spool.Load(times, &p.times, first); err != nil {
			return pace, false, err
		}
		for i, t := range times {
			if t <= previous {
				return pace, false, nil
			}
			if first+i > 0 {
				meter.Add(previous, t)
			}
			previous = t
		}
	}
	return meter.Pace(), true, nil
}

// kindOfClock tells what the part's times mean.
func (p *part) kindOfClock() timeline.Clock {
	k, found := &p.clock, &p.census
	dated := found.shapes&stamp.HasDate != 0 || k.counted && (k.count.Excel || k.count.Unit == 0)
	return timeline.Clock{Wall: dated && found.shapes&stamp.HasZone == 0, Zone: p.opts.Zone, Daily: !dated && !k.counted}
}

// arrange sorts the rows by device and time. The runs are nil if the file is in
// that order already, which costs no memory.
func (p *part) arrange(ctx context.Context) ([]run, timeline.Pace, error) {
	if len(p.withRole(device)) == 0 {
		if len(p.clock.columns) == 0 {
			return nil, timeline.Pace{}, nil
		}
		if pace, steady, err := p.steadyPace(); err != nil || steady && p.opts.Zone == nil {
			return nil, pace, err
		}
	}
	runs, found, err := p.runs(ctx, p.withRole(device))
	pace := paceOf(runs)
	p.reportTimes(found, pace)
	return runs, pace, err
}

func paceOf(runs []run) timeline.Pace {
	rows := 0
	for _, r := range runs {
		rows += len(r.times)
	}
	meter := timeline.NewMeter(rows)
	for _, r := range runs {
		for i := 1; i < len(r.times); i++ {
			meter.Add(r.times[i-1], r.times[i])
		}
	}
	return meter.Pace()
}

// runs groups the rows by the texts of the key columns, and sorts each group by time.
func (p *part) runs(ctx context.Context, keys []*column) (_ []run, found timeline.Findings, _ error) {
	runs, groups := []run{{}}, make([]int32, p.rows)
	for _, c := range keys {
		ids, names, err := p.keys(ctx, c, p.rows)
		if err != nil {
			return nil, found, err
		}
		var finer []run
		known := map[[2]int32]int32{}
		for i, id := range ids {
			group, ok := id, int(id) < len(finer)
			if len(runs) > 1 {
				group, ok = known[[2]int32{groups[i], id}]
			}
			if !ok {
				r := runs[groups[i]]
				if c.role == tag {
					r.tag = names[id]
				} else {
					r.device = names[id]
				}
				group, finer = int32(len(finer)), append(finer, r)
				known[[2]int32{groups[i], id}] = group
			}
			groups[i] = group
		}
		runs = finer
	}
	sizes := make([]int, len(runs))
	for _, group := range groups {
		sizes[group]++
	}
	for k, size := range sizes {
		runs[k].rows = make([]int, 0, size)
	}
	for i, group := range groups {
		runs[group].rows = append(runs[group].rows, i)
	}
	if len(p.clock.columns) == 0 {
		return runs, found, nil
	}
	times, err := p.loadTimes()
	if err != nil {
		return nil, found, err
	}
	for k := range runs {
		r := &runs[k]
		r.times = make([]int64, len(r.rows))
		for i, row := range r.rows {
			r.times[i] = times[row]
		}
		timeline.Arrange(r.rows, r.times, p.kindOfClock(), &found)
	}
	return runs, found, nil
}
