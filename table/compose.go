package table

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/noether/noether/table/internal/timeline"
)

// A composer makes one wide table from several files, from long form, or on a
// grid. It copies cells as text, so they keep their spelling, and the result is
// then read and rewritten like any single file.
type composer struct {
	opts    *Options
	members []*member
	streams []*stream
	columns []*column // of the result
	origins []*column // for each, a source column, or nil for a tag
	byName  map[string]*column
	clock   clock
	device  *column

	runs    []run
	rows    int
	dropped int // samples that share a point of the grid with a nearer one
}

// A stream is the rows of one device, and in long form of one tag, in one file.
type stream struct {
	*member
	run
	links []link
	at    []int // each sample's row in the result, in the order of Scan
}

// A link leads from a file's column to one of the result.
type link struct{ from, to *column }

// A composed table may have mostCells cells, or growth times as many as its files.
const (
	mostCells = 50_000_000
	growth    = 50
)

func (l *Log) compose(ctx context.Context) ([]run, error) {
	c := &composer{opts: l.part.opts, byName: map[string]*column{}}
	for _, p := range l.files {
		if err := c.add(ctx, p); err != nil {
			return nil, err
		}
	}
	if err := c.check(); err != nil {
		return nil, err
	}
	if err := c.link(); err != nil {
		return nil, err
	}
	if err := c.layOut(); err != nil {
		return nil, err
	}
	p, err := c.build(ctx)
	if p != nil {
		l.part = p
	}
	if err != nil {
		return nil, err
	}
	if len(l.files) == 1 && l.files[0].long != nil && c.opts.Every == 0 {
		l.long = newLongIndex(c)
	}
	c.report(p)
	l.pace = paceOf(c.runs)
	for _, file := range l.files {
		if file.values.Close(); l.long == nil {
			file.close()
		}
	}
	return c.runs, nil
}

func (c *composer) add(ctx context.Context, p *part) error {
	runs, found, err := p.runs(ctx, slices.Concat(p.withRole(device), p.withRole(tag)))
	if err != nil {
		return err
	}
	m := &member{part: p, runs: runs, first: math.MaxInt64, last: math.MinInt64}
	for _, r := range runs {
		if r.times != nil {
			if found.Restarts > 0 && (c.opts.Every > 0 || p.long != nil) && !slices.IsSorted(r.times) {
				return p.errorf("time starts again within the file, so its rows have no single place in time; " +
					"split it, or name the column that tells its runs apart with --by")
			}
			timeline.Sort(r.rows, r.times)
			m.first, m.last = min(m.first, r.times[0]), max(m.last, r.times[len(r.times)-1])
		}
		if p.long == nil || r.tag != "" {
			c.streams = append(c.streams, &stream{member: m, run: r})
		}
	}
	pace := paceOf(runs)
	found.Sorted, found.Restarts = found.Sorted+found.Restarts, 0
	p.reportTimes(found, pace)
	m.step, c.members = pace.Step, append(c.members, m)
	return nil
}

// check refuses files that cannot make one log.
func (c *composer) check() error {
	first := c.members[0]
	if len(c.streams) == 0 {
		return first.errorf("no row names a sensor in column %s", first.long.tag.name)
	}
	if c.opts.Every > 0 && len(first.clock.columns) == 0 {
		return first.errorf("--every needs a time column, and none was found; name it with --time")
	}
	for _, m := range c.members[1:] {
		if untimed := len(m.clock.columns) == 0; untimed != (len(first.clock.columns) == 0) {
			if !untimed {
				m, first = first, m
			}
			return m.errorf("it has no time column by which to line it up with %s; name one with --time", first.source.Name)
		}
		related := func(other *member) bool {
			return other != m && (m.overlap(other) >= 0 && m.first <= m.last || m.long != nil && other.long != nil ||
				slices.ContainsFunc(m.withRole(sensor), func(s *column) bool { return other.lookup(s.name) != nil }))
		}
		if !slices.ContainsFunc(c.members, related) {
			return m.errorf("it shares neither a sensor nor a stretch of time with the other files (check --time and --names)")
		}
	}
	return nil
}

// layOut gives every sample its row, device by device.
func (c *composer) layOut() error {
	var groups [][]*stream
	known, cells := map[string]int{}, 0
	for _, s := range c.streams {
		k, ok := known[s.run.device]
		if !ok {
			k, groups = len(groups), append(groups, nil)
			known[s.run.device] = k
		}
		groups[k] = append(groups[k], s)
		cells += len(s.run.rows) * (len(s.links) + 1)
	}
	most := max(mostCells, growth*cells) / max(len(c.columns), 5)
	for _, group := range groups {
		if len(c.clock.columns) == 0 {
			for _, s := range group {
				s.at = c.addRun(s.run.device, len(s.run.rows), nil)
			}
			continue
		}
		if err := c.layOutDevice(group, most); err != nil {
			return err
		}
	}
	return nil
}

func (c *composer) layOutDevice(group []*stream, most int) error {
	times := make([][]int64, len(group))
	for k, s := range group {
		times[k] = s.run.times
	}
	var layout timeline.Layout
	if every := c.opts.Every; every > 0 {
		var size float64
		if layout, size = timeline.Grid(times, int64(every), most-c.rows); layout.Times == nil {
			return group[0].errorf("--every %s would make %.0f rows, which is past the limit of %d for a log of this size; "+
				"choose a longer step, or look for a wrong time", every, size, most)
		}
	} else if layout = timeline.Merge(times, most-c.rows); layout.Times == nil {
		return group[0].errorf("the sensors have so few times in common that the table would have over %d rows; put them on a grid with --every", most)
	}
	for k, s := range group {
		s.at = layout.Rows[k]
		for i := len(s.at) - 1; i >= 0; i-- {
			if i > 0 && s.at[i] == s.at[i-1] {
				c.dropped++
			}
			s.at[i] += c.rows
		}
	}
	c.addRun(group[0].run.device, len(layout.Times), layout.Times)
	return nil
}

// addRun adds rows to the result, and returns their numbers.
func (c *composer) addRun(device string, rows int, times []int64) []int {
	r := run{device: device, rows: make([]int, rows), times: times}
	for i := range r.rows {
		r.rows[i] = c.rows + i
	}
	c.runs, c.rows = append(c.runs, r), c.rows+rows
	return slices.Clone(r.rows)
}

func (c *composer) report(p *part) {
	if n := len(c.members); n > 1 {
		samples := 0
		for _, m := range c.members {
			samples += m.rows
		}
		byStart := slices.SortedFunc(slices.Values(c.members), func(a, b *member) int { return cmp.Compare(a.first, b.first) })
		how := "appended"
		for i := 1; i < n; i++ {
			if len(c.clock.columns) > 0 && byStart[i].overlap(byStart[i-1]) > 0 {
				how = "joined by time, each sample on its nearest row"
			}
		}
		p.notef("%d files with %s are %s", n, count(samples, "row"), how)
		if slices.ContainsFunc(c.members, func(m *member) bool { return m.kindOfClock().Wall != c.members[0].kindOfClock().Wall }) && c.opts.Zone == nil {
			p.notef("some files give a time zone and some do not; those are taken as UTC (--zone names another)")
		}
	}
	if every := c.opts.Every; every > 0 {
		p.notef("on a grid of %s the log has %s, %d new", every, count(c.rows, "row"), p.inserted)
		if c.dropped > 0 {
			p.notef("left out for a sample nearer to the grid: %s", count(c.dropped, "sample"))
		}
	}
	if c.members[0].long != nil && (len(c.members) > 1 || c.opts.Every > 0) {
		p.notef("a rewritten log has a column for each sensor")
	}
}

// name is how messages speak of the result.
func (c *composer) name() string {
	if len(c.members) == 1 {
		return c.members[0].source.Name
	}
	return fmt.Sprintf("%s and %s", c.members[0].source.Name, count(len(c.members)-1, "other file"))
}
