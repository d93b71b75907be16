package noether

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/noether/noether/internal/blend"
	"github.com/noether/noether/internal/parallel"
	"github.com/noether/noether/internal/sensor"
	"github.com/noether/noether/series"
)

// A Method is a way to learn relations.
type Method string

// The methods.
const (
	// Auto blends links and regimes across sensors and time.
	Auto Method = "auto"
	// Pairwise is the network of the paper: Hebbian links between pairs of
	// sensors, within a row.
	Pairwise Method = "pairwise"
)

// Special values in [Config.Angles].
const (
	AnyTurn = sensor.AnyTurn // an angle; its range tells degrees from radians
	NoTurn  = sensor.NoTurn  // not an angle
)

// Config steers [Learn]. The zero value suits most logs.
type Config struct {
	Method Method // empty means Auto
	// Links, if any, are the only pairs of sensors that inform each other.
	Links [][2]string
	// Ranges gives sensors a floor and a ceiling, in place of those found.
	// An infinite end is open.
	Ranges map[string][2]float64
	// Angles gives sensors the size of a full turn, [AnyTurn] or [NoTurn], in
	// place of what is found.
	Angles map[string]float64
	// From is a model to go on from, without its rows. It stays as it is. The
	// new model has its sensors and settings, so the fields above stay unset.
	From *Model
	// FillOnly saves the time of learning what a [Tracker] needs. The model can
	// then not check, repair or fill causally.
	FillOnly bool
	// Progress, if set, is told the share of the work that is done. It may be
	// called from several goroutines.
	Progress func(done float64)
}

// Learn finds how the source's sensors relate. It scans the source once, and
// keeps a bounded sample of it in memory.
func Learn(ctx context.Context, src series.Source, cfg Config) (*Model, error) {
	layout := src.Layout()
	m, err := outline(layout, cfg)
	if err != nil {
		return nil, err
	}
	columns := indices(m.names, layout.Names())
	kept, rows, extremes, err := sample(ctx, src)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(kept.values, known) {
		return nil, errors.New("the log has no readings")
	}
	if err := m.profile(kept, columns, layout, cfg); err != nil {
		return nil, err
	}
	for j, column := range columns {
		if column >= 0 {
			m.profiles[j] = m.profiles[j].Observe(extremes[column][0]).Observe(extremes[column][1])
		}
	}
	m.rows += rows
	m.seen = append(m.seen, kept.footprint())
	m.arrange()

	stretch, _ := m.encode(kept, columns, cfg.Method != Pairwise)
	if cfg.Method == Pairwise || cfg.From != nil && cfg.From.pairwise != nil {
		m.pairwise, err = m.learnPairwise(ctx, stretch, cfg)
	} else {
		m.blend, err = m.learnBlend(ctx, stretch, cfg)
	}
	if err == nil && !cfg.FillOnly {
		err = m.learnMonitor(ctx, kept, columns, cfg.From)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// outline checks the settings and starts a model.
func outline(layout series.Layout, cfg Config) (*Model, error) {
	if cfg.Method != "" && cfg.Method != Auto && cfg.Method != Pairwise {
		return nil, fmt.Errorf("there is no method %q; choose %s or %s", cfg.Method, Auto, Pairwise)
	}
	if cfg.From != nil {
		return cfg.From.sequel(layout, cfg)
	}
	if err := checkLayout(layout); err != nil {
		return nil, err
	}
	m := &Model{names: layout.Names(), step: layout.Step}
	for _, s := range layout.Sensors {
		m.units = append(m.units, s.Unit)
	}
	for _, pair := range cfg.Links {
		a, errA := find(pair[0], m.names)
		b, errB := find(pair[1], m.names)
		if err := errors.Join(errA, errB); err != nil {
			return nil, fmt.Errorf("link %s:%s: %w", pair[0], pair[1], err)
		}
		if a == b {
			return nil, fmt.Errorf("link %s:%s joins a sensor to itself", pair[0], pair[1])
		}
		if !slices.Contains(m.links, [2]int{a, b}) && !slices.Contains(m.links, [2]int{b, a}) {
			m.links = append(m.links, [2]int{a, b})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Ranges)) {
		if _, err := find(name, m.names); err != nil {
			return nil, fmt.Errorf("range: %w", err)
		}
		if r := cfg.Ranges[name]; !(r[0] < r[1]) {
			return nil, fmt.Errorf("the range of %q runs from %g to %g; its floor must lie below its ceiling", name, r[0], r[1])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Angles)) {
		if _, err := find(name, m.names); err != nil {
			return nil, fmt.Errorf("angle: %w", err)
		}
		if turn := cfg.Angles[name]; turn != AnyTurn && turn != NoTurn && (!(turn > 0) || math.IsInf(turn, 1)) {
			return nil, fmt.Errorf("a full turn of %q cannot be %g", name, turn)
		}
	}
	return m, nil
}

// sequel starts a model that goes on from m.
func (m *Model) sequel(layout series.Layout, cfg Config) (*Model, error) {
	if cfg.Method != "" && cfg.Method != m.Method() || len(cfg.Links)+len(cfg.Ranges)+len(cfg.Angles) > 0 {
		return nil, errors.New("a model that goes on from another keeps its method, links, ranges and angles")
	}
	if _, err := m.match(layout); err != nil {
		return nil, err
	}
	for column, j := range indices(layout.Names(), m.names) {
		if j < 0 {
			return nil, fmt.Errorf("the earlier model has no sensor %q; leave it out, or learn afresh from all the logs", layout.Sensors[column].Name)
		}
	}
	return &Model{
		names: m.names, units: m.units, links: m.links, rows: m.rows, step: m.step,
		profiles: slices.Clone(m.profiles), seen: slices.Clone(m.seen),
	}, nil
}

// profile describes each sensor, or brings its earlier description up to date.
func (m *Model) profile(kept *chunk, columns []int, layout series.Layout, cfg Config) error {
	if cfg.From != nil {
		for j, column := range columns {
			if column >= 0 {
				if err := m.extend(j, kept.column(column)); err != nil {
					return err
				}
			}
		}
		return nil
	}
	m.profiles = make(sensor.Set, len(m.names))
	parallel.For(len(m.names), func(j int) {
		hints := sensor.Hints{Turn: layout.Sensors[j].Turn}
		if turn, ok := cfg.Angles[m.names[j]]; ok {
			hints.Turn = turn
		}
		if r, ok := cfg.Ranges[m.names[j]]; ok {
			hints.Range = &r
		}
		m.profiles[j] = sensor.Describe(kept.column(j), hints)
	})
	return nil
}

// extend adds readings to sensor j's profile. It refuses those that the
// profile's channels cannot express, as they would be lost without a word.
func (m *Model) extend(j int, readings []float64) error {
	p := &m.profiles[j]
	tame, wild := 0, 0
	for _, x := range readings {
		switch {
		case !known(x):
		case p.Count == 0 || p.Wild(x):
			wild++
		default:
			*p = p.Observe(x)
			tame++
		}
	}
	if wild > tame {
		return fmt.Errorf("most readings of %q are unlike any that the earlier model saw; learn afresh from all the logs", m.names[j])
	}
	p.Count += tame
	return nil
}

func (m *Model) learnBlend(ctx context.Context, s blend.Stretch, cfg Config) (*blend.Model, error) {
	settings := blend.Config{Owners: m.owners, Links: m.links, Rests: map[int]float64{}, Progress: cfg.Progress}
	if cfg.From != nil {
		settings.Earlier = cfg.From.blend
	}
	for j := range m.profiles {
		if p := &m.profiles[j]; p.Rest != nil {
			var channel [1]float64
			p.Encode(channel[:], *p.Rest)
			settings.Rests[m.firstChannel[j]] = channel[0]
		}
	}
	return blend.Learn(ctx, s, settings)
}
