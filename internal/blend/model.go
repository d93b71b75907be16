// Package blend fills gaps by weighing several experts: straight lines, direct
// links, regimes within a row and regimes across time. It finds out whether
// row order matters, which periods and delays there are, and, by hiding known
// values, how far to believe each expert and how wide the intervals must be.
package blend

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/noether/noether/internal/parallel"
)

// A Model fills the gaps of a log's channels. It is safe for concurrent use.
type Model struct {
	Ordered bool     `json:"ordered"`
	Periods []Period `json:"periods,omitempty"`
	Linked  bool     `json:"linked,omitempty"` // each panel is a sensor and its given neighbours
	Panels  []*panel `json:"panels"`
}

// Config steers Learn.
type Config struct {
	// Owners gives each channel's sensor. A sensor's channels are adjacent.
	Owners []int
	// Rests gives, for the channels that mostly stay at one value, that value.
	Rests map[int]float64
	// Links, if any, are the only pairs of sensors that inform each other.
	Links [][2]int
	// Earlier is a model to go on from. It keeps its structure.
	Earlier  *Model
	Progress func(done float64)
}

// Learn learns from a stretch, in which each channel has at least one reading
// unless there is an earlier model.
func Learn(ctx context.Context, s Stretch, cfg Config) (*Model, error) {
	var m *Model
	if cfg.Earlier != nil {
		m = cfg.Earlier.clone()
	} else {
		m = &Model{Ordered: Ordered(s), Linked: len(cfg.Links) > 0}
		if m.Ordered {
			m.Periods = findPeriods(s)
		}
		m.Panels = formPanels(s, cfg.Owners, cfg.Links, m.Ordered)
		for _, p := range m.Panels {
			for _, a := range p.Answers {
				if rest, ok := cfg.Rests[p.Channels[a.Channel]]; ok {
					a.Rest = &rest
				}
			}
		}
	}
	shared := settings{m.Ordered, m.Periods, max(0.4, 1/math.Sqrt(float64(len(m.Panels))))}
	var done atomic.Int64
	err := parallel.Try(ctx, len(m.Panels), func(_, i int) error {
		err := m.Panels[i].learn(ctx, s, cfg.Owners, shared)
		if cfg.Progress != nil {
			cfg.Progress(float64(done.Add(1)) / float64(len(m.Panels)))
		}
		return err
	})
	return m, err
}

// clone copies what learning changes.
func (m *Model) clone() *Model {
	c := *m
	c.Panels = make([]*panel, len(m.Panels))
	for i, p := range m.Panels {
		c.Panels[i] = &panel{Channels: p.Channels, Common: p.Common, experts: p.experts}
		for _, s := range p.Chain {
			c.Panels[i].Chain = append(c.Panels[i].Chain, new(*s))
		}
		for _, s := range p.Atlas {
			c.Panels[i].Atlas = append(c.Panels[i].Atlas, new(*s))
		}
		for _, a := range p.Answers {
			a = new(*a)
			a.Direct = new(*a.Direct)
			c.Panels[i].Answers = append(c.Panels[i].Answers, a)
		}
	}
	return &c
}

// A Score is the root mean square error on so many hidden values.
type Score struct {
	Values int
	Error  float64
}

// Findings are what was learned about one channel.
type Findings struct {
	Lone, Block, Dead Score
	Delays            []Delay
	Inputs            []int // the channels that tell most about it, best first
}

// Findings reports on each of so many channels.
func (m *Model) Findings(channels int) []Findings {
	all := make([]Findings, channels)
	for _, p := range m.Panels {
		for _, a := range p.Answers {
			score := func(class int) Score {
				return Score{a.Classes[class].Values, a.Classes[class].Error}
			}
			f := Findings{Lone: score(lone), Block: score(block), Dead: score(dead)}
			for _, d := range a.Delays {
				f.Delays = append(f.Delays, Delay{p.Channels[d.Channel], p.Channels[d.Cause], d.Rows})
			}
			for _, c := range a.Direct.Cues {
				if c.Cycle == 0 {
					f.Inputs = append(f.Inputs, p.Channels[c.Channel])
				}
			}
			all[p.Channels[a.Channel]] = f
		}
	}
	return all
}
