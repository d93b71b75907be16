package table

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/noether/noether/table/internal/spool"
	"github.com/noether/noether/table/internal/timeline"
)

// Open reads the files at paths, where "-" is standard input. Files whose times
// follow on are appended, and those that overlap are joined. The log must be closed.
func Open(ctx context.Context, paths []string, opts Options) (*Log, error) {
	if err := opts.Check(len(paths)); err != nil {
		return nil, err
	}
	l := &Log{}
	if err := l.open(ctx, paths, &opts); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func (l *Log) open(ctx context.Context, paths []string, opts *Options) error {
	for file, path := range paths {
		p, err := openPart(ctx, path, file, len(paths), opts)
		if err != nil {
			return err
		}
		l.files = append(l.files, p)
		if err := p.read(ctx); err != nil {
			return err
		}
		if err := p.findShape(ctx); err != nil {
			return err
		}
		if len(paths) > 1 {
			p.forgetSample()
		}
	}
	if err := agreeOnDates(ctx, l.files); err != nil {
		return err
	}
	var runs []run
	var err error
	if l.part = l.files[0]; len(paths) > 1 || opts.Every > 0 || l.part.long != nil {
		runs, err = l.compose(ctx)
	} else {
		runs, l.pace, err = l.part.arrange(ctx)
	}
	if err != nil {
		return err
	}
	if err := l.chooseSensors(); err != nil {
		return err
	}
	l.part.findMarkers(l.sensors)
	l.gatherNotes()
	return l.follow(ctx, runs)
}

// chooseSensors applies the caller's list, and checks that it and the list of
// columns to ignore name something.
func (l *Log) chooseSensors() error {
	p := l.part
	for flag, patterns := range [][]string{p.opts.Sensors, p.opts.Ignore} {
		for _, pattern := range patterns {
			if len(p.matching(pattern)) == 0 && !slices.ContainsFunc(l.files, func(file *part) bool { return len(file.matching(pattern)) > 0 }) {
				_, err := p.find([]string{"--sensors", "--ignore"}[flag], pattern)
				return err
			}
		}
	}
	if len(p.opts.Sensors) > 0 {
		for _, c := range p.withRole(sensor) {
			if !c.chosen {
				c.role = ignored
			}
		}
	}
	if l.sensors = p.withRole(sensor); len(l.sensors) == 0 {
		return p.errorf("no column holds readings; the columns are %s", listNames(p.columns))
	}
	for _, c := range l.sensors {
		if stray := c.tally.stray; c.chosen && c.readings() == 0 && stray != nil && !p.composed {
			return p.errorAt(*stray, "--sensors names this column, but it holds text such as %q and no readings", stray.text)
		}
	}
	return nil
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
	named := len(p.withRole(device)) > 0
	l.order = make([]int, 0, p.rows)
	for _, r := range runs {
		if l.starts = append(l.starts, len(l.order)); named {
			l.devices = append(l.devices, strings.ToValidUTF8(r.device, "\ufffd"))
		}
		l.order = append(l.order, r.rows...)
		if err := spool.Append(&p.times, r.times); err != nil {
			return err
		}
	}
	if p.opts.Every > 0 {
		l.pace = timeline.Every(int64(p.opts.Every))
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
	size := min(len(rows), max(1, blockValues/width))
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
