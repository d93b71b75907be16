package table

import (
	"context"
	"slices"

	"github.com/noether/noether/table/internal/stamp"
	"github.com/noether/noether/table/internal/timeline"
)

// settleDates chooses between day first and month first: by a date that only one
// of them can read, or else by the hours running on over midnight.
func (p *part) settleDates(ctx context.Context) error {
	if p.census.shapes&stamp.Ordered == 0 || p.opts.Dates != "" {
		return nil
	}
	k, examples := &p.clock, p.clock.columns[0].examples
	own, _ := countStamps(examples, k.monthFirst)
	if other, _ := countStamps(examples, !k.monthFirst); other < own {
		return nil
	}
	type trial struct {
		rows, leaps int
		span        int64
	}
	var trials [2]trial
	for i := range trials {
		if i > 0 {
			k.monthFirst = !k.monthFirst
			if err := p.parse(ctx); err != nil {
				return err
			}
		}
		times, err := p.loadTimes()
		if err != nil {
			return err
		}
		if times = slices.DeleteFunc(times, func(t int64) bool { return t == stamp.None }); len(times) > 0 {
			trials[i] = trial{len(times), timeline.Leaps(times), slices.Max(times) - slices.Min(times)}
		}
	}
	first, second := trials[0], trials[1]
	switch {
	case first.rows < second.rows || first.rows == second.rows && second.leaps == 0 && first.leaps > 0:
		return nil
	case first.rows == second.rows && (first.leaps > 0 || second.leaps == 0):
		k.unsure, k.harmless = true, first == second && first.span < int64(oneDay)
	}
	k.monthFirst = !k.monthFirst
	return p.parse(ctx)
}

// agreeOnDates lets files whose dates are ambiguous follow one whose dates are not.
func agreeOnDates(ctx context.Context, files []*part) error {
	sure := slices.IndexFunc(files, func(p *part) bool { return p.census.shapes&stamp.Ordered != 0 && !p.clock.unsure })
	for _, p := range files {
		switch k := &p.clock; {
		case !k.unsure:
		case sure < 0 && (len(files) > 1 || !k.harmless):
			return p.unsureDates()
		case sure >= 0 && k.monthFirst != files[sure].clock.monthFirst:
			k.monthFirst = !k.monthFirst
			if err := p.parse(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *part) unsureDates() error {
	c := p.clock.columns[0]
	return p.errorf("dates such as %s in column %s could have the day or the month first; say which with --dates dmy or --dates mdy", c.examples[0], c.name)
}
