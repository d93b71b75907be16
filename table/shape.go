package table

import (
	"context"
	"slices"
	"strings"
)

// A longForm names the columns of a log that has a row for each single reading.
type longForm struct {
	tag, value *column
	unit       *column // or nil
}

// findShape finds the columns that name a row's device and, in long form, its
// sensor: by their names, or because they tell apart rows of the same time.
func (p *part) findShape(ctx context.Context) error {
	opts, timed := p.opts, len(p.clock.columns) > 0
	value := p.named(valueWords, sensor, prose)
	if opts.Value != "" {
		var err error
		if value, err = p.find("--value", opts.Value); err != nil {
			return err
		}
	}
	if c := p.named(tagWords, prose, counter); opts.Tag == "" && timed && value != nil && c != nil && c != value && !value.forced {
		c.role = tag
	}
	if err := p.findKeys(ctx, value); err != nil {
		return err
	}
	tags := p.withRole(tag)
	if len(tags) == 0 {
		if opts.Value != "" {
			return p.errorf("--value needs --tag, the column that names the sensor")
		}
		return nil
	}
	if sensors := p.withRole(sensor); value == nil && len(sensors) == 1 {
		value = sensors[0]
	}
	if value == nil || value.role == timing || value.role == tag || value.role == device {
		return p.errorf("in long form, --value must name the column of readings among %s", listNames(p.columns))
	}
	if !timed {
		return p.errorf("a log in long form needs a time column; name it with --time")
	}
	p.long = &longForm{tag: tags[0], value: value, unit: p.named(unitWords, prose)}
	p.notef("long form: %s names the sensor and %s holds its reading (--tag none reads it as it stands)", tags[0].name, value.name)
	return nil
}

// named finds the first column with one of the roles whose name has the earliest of the words.
func (p *part) named(words []string, roles ...role) *column {
	var best *column
	rank := len(words)
	for _, c := range p.columns {
		if slices.Contains(roles, c.role) && c.named {
			for i, word := range nameWords(c.name) {
				if k := slices.Index(words, word); k >= 0 && k < rank && i < 2 && isKeyName(c.name, words) {
					best, rank = c, k
				}
			}
		}
	}
	return best
}

func (p *part) findKeys(ctx context.Context, value *column) error {
	var candidates []*column
	for _, c := range p.columns {
		isUnit := isKeyName(c.name, unitWords) && (value != nil || len(p.withRole(tag)) > 0)
		if c != value && !isUnit && !c.forced && (c.role == prose && c.strays()+c.readings() > 0 || c.role == counter ||
			c.role == sensor && c.named && isKeyName(c.name, deviceWords) && c.whole()) {
			candidates = append(candidates, c)
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	// Columns named like a device come first.
	slices.SortStableFunc(candidates, func(a, b *column) int { return p.deviceRank(a) - p.deviceRank(b) })
	clashes, err := p.clashes(ctx, nil)
	for _, c := range candidates[:min(len(candidates), 6)] {
		named := p.deviceRank(c) == 0
		if err != nil || !named && clashes == 0 {
			break
		}
		as := device
		if (!named || isKeyName(c.name, tagWords)) && len(p.clock.columns) > 0 && len(p.withRole(tag)) == 0 && len(p.withRole(sensor)) == 1 && !p.withRole(sensor)[0].forced && p.opts.Tag == "" {
			as = tag
		} else if p.opts.By != "" || len(p.withRole(device)) > 0 {
			continue
		}
		var names []string
		if _, names, err = p.keys(ctx, c, p.rows/2); len(names) < 2 {
			continue
		}
		var left int
		if left, err = p.clashes(ctx, c); named && c.role != sensor && left <= clashes || clashes > 0 && 10*left <= clashes {
			if c.role, clashes = as, left; as == device {
				p.notef("%s names %s, and no gap is bridged from one to another (--by none reads them as one)", c.name, count(len(names), "device"))
			}
		}
	}
	return err
}

func (p *part) deviceRank(c *column) int {
	if len(p.clock.columns) > 0 && len(p.withRole(tag)) == 0 && (isKeyName(c.name, []string{"sensor", "probe", "tag"}) || strings.EqualFold(c.name, "id")) {
		return 0
	}
	if isKeyName(c.name, deviceWords) && (c.role != prose || !isNamed(c.name, unitWords)) {
		return 0
	}
	return 1
}

// clashes counts the rows that share their time and keys with another, if they
// are many. The keys are the device, the tag and extra.
func (p *part) clashes(ctx context.Context, extra *column) (int, error) {
	if len(p.clock.columns) == 0 {
		return 0, nil
	}
	keys := slices.Concat(p.withRole(device), p.withRole(tag))
	if extra != nil {
		keys = append(keys, extra)
	}
	if _, steady, err := p.steadyPace(); steady || err != nil {
		return 0, err
	}
	runs, _, err := p.runs(ctx, keys)
	distinct := 0
	for _, r := range runs {
		slices.Sort(r.times)
		distinct += len(slices.Compact(r.times))
	}
	if extra == nil && 5*(p.rows-distinct) < p.rows {
		return 0, err
	}
	return p.rows - distinct, err
}
