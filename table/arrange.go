package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/noether/noether/table/internal/spool"
	"github.com/noether/noether/table/internal/stamp"
	"github.com/noether/noether/table/internal/timeline"
)

func (l *Log) open(ctx context.Context, paths []string, opts *Options) error {
	if len(paths) > 1 || opts.Every > 0 {
		return errors.ErrUnsupported
	}
	p, err := openPart(ctx, paths[0], 0, opts)
	if err != nil {
		return err
	}
	l.part = p
	if err := p.read(ctx, 0); err != nil {
		return err
	}
	l.sensors = p.withRole(sensor)
	if len(l.sensors) == 0 {
		return p.errorf("no column holds readings; the columns are %s", listNames(p.columns))
	}
	p.findMarkers(l.sensors)
	p.report()
	runs, pace, err := p.arrange(ctx)
	if err != nil {
		return err
	}
	l.notes, l.pace = p.notes, pace
	return l.follow(ctx, runs)
}

// A run is the rows of one device, oldest first.
type run struct {
	device string
	rows   []int
	times  []int64 // nil if the log has no time
}

// keys numbers the distinct texts in the given columns, in order of appearance.
// It gives up and returns nil if there are more than most.
func (p *part) keys(ctx context.Context, c *column, most int) (ids []int32, names []string, err error) {
	errTooMany := errors.New("too many")
	known := map[string]int32{}
	ids = make([]int32, 0, p.rows)
	err = p.eachRow(ctx, func(at *cursor, _ chunk) error {
		text := bytes.TrimSpace(at.Cell(c.index))
		id, ok := known[string(text)]
		if !ok {
			if len(names) == most {
				return errTooMany
			}
			id, names = int32(len(names)), append(names, string(text))
			known[names[id]] = id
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
	runs, err := p.runs(ctx, p.withRole(device))
	return runs, paceOf(runs), err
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
func (p *part) runs(ctx context.Context, keys []*column) ([]run, error) {
	runs, groups := []run{{}}, make([]int32, p.rows)
	for k, c := range keys {
		ids, names, err := p.keys(ctx, c, p.rows)
		if err != nil {
			return nil, err
		}
		var finer []run
		known := map[[2]int32]int32{}
		for i, id := range ids {
			group, ok := known[[2]int32{groups[i], id}]
			if !ok {
				name := names[id]
				if k > 0 {
					name = runs[groups[i]].device + keySeparator + name
				}
				group, finer = int32(len(finer)), append(finer, run{device: name})
				known[[2]int32{groups[i], id}] = group
			}
			groups[i] = group
		}
		runs = finer
	}
	for i, group := range groups {
		runs[group].rows = append(runs[group].rows, i)
	}
	if len(p.clock.columns) == 0 {
		return runs, nil
	}
	times, err := p.loadTimes()
	if err != nil {
		return nil, err
	}
	var found timeline.Findings
	for k := range runs {
		r := &runs[k]
		r.times = make([]int64, len(r.rows))
		for i, row := range r.rows {
			r.times[i] = times[row]
		}
		timeline.Arrange(r.rows, r.times, p.kindOfClock(), &found)
	}
	p.newestFirst = found.Reversed
	p.reportTimes(found, paceOf(runs))
	return runs, nil
}

// keySeparator parts a device from a tag in the name of a run.
const keySeparator = "\x00"

func (p *part) reportTimes(found timeline.Findings, pace timeline.Pace) {
	var notes []string
	note := func(n int, text string, thing string) {
		if n > 0 {
			notes = append(notes, fmt.Sprintf(text, count(n, thing)))
		}
	}
	if found.Reversed && found.Sorted == 0 {
		notes = append(notes, "the newest row comes first")
	}
	note(found.Sorted, "rows are out of order in %s, and are read by their times", "place")
	note(found.Restarts, "time starts again in %s; rows on either side are not neighbours", "place")
	note(found.Folds, "the clock goes back for the end of summer time on %s", "night")
	note(found.Untimed, "the time is missing in %s, and is taken from the rows around", "row")
	if pace.Coarse {
		note(found.Duplicates, "the time is that of the row before in %s (if rows come from several devices, give --by)", "row")
	} else {
		note(found.Duplicates, "the time is repeated in %s; all are kept", "row")
	}
	p.notes = append(p.notes, notes...)
}

// follow sets the order of Scan, and copies the values into it if that is not the file's.
func (l *Log) follow(ctx context.Context, runs []run) error {
	p := l.part
	l.values = &p.values
	if len(p.clock.columns) > 0 {
		l.times = &p.times
	}
	if runs == nil {
		return nil
	}
	p.times.Close()
	for _, r := range runs {
		if len(p.withRole(device)) > 0 {
			l.devices, l.starts = append(l.devices, strings.ToValidUTF8(r.device, "\ufffd")), append(l.starts, len(l.order))
		}
		l.order = append(l.order, r.rows...)
		if err := spool.Append(&p.times, r.times); err != nil {
			return err
		}
	}
	if slices.IsSorted(l.order) {
		l.order = nil
		return nil
	}
	l.values = new(spool.Spool)
	return gather(ctx, &p.values, len(p.stored), l.order, func(values []float64) error { return spool.Append(l.values, values) })
}

// gather passes on the given rows of a spool, in blocks.
func gather(ctx context.Context, from *spool.Spool, width int, rows []int, put func([]float64) error) error {
	cache := spool.NewCache(from)
	size := max(1, blockValues/width)
	values := make([]float64, size*width)
	for block := range slices.Chunk(rows, size) {
		for i, row := range block {
			if err := spool.Load(values[i*width:(i+1)*width], cache, row*width); err != nil {
				return err
			}
		}
		if err := errors.Join(ctx.Err(), put(values[:len(block)*width])); err != nil {
			return err
		}
	}
	return nil
}
