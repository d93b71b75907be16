package blend

import (
	"errors"
	"fmt"
	"slices"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/internal/link"
)

// A model is stored as its JSON, which has the structure, and as arrays, which
// have the sums.

func setName(panel, set int) string { return fmt.Sprintf("panel%d_regimes%d", panel, set) }
func linksName(panel int) string    { return fmt.Sprintf("panel%d_links", panel) }

// Arrays returns what the model's JSON lacks.
func (m *Model) Arrays() []archive.Entry {
	var arrays []archive.Entry
	for i, p := range m.Panels {
		for j, s := range slices.Concat(p.Chain, p.Atlas) {
			arrays = append(arrays, archive.Named(setName(i, j), s.sums.Pack(), s.Units, s.Stack.PackedSize()))
		}
		var products []float64
		for _, a := range p.Answers {
			products = append(products, a.Direct.sums.Products...)
		}
		arrays = append(arrays, archive.Named(linksName(i), products))
	}
	return arrays
}

// Restore checks a model that was decoded from JSON, and reads its arrays.
func (m *Model) Restore(z *archive.Zip, channels int) error {
	answered := make([]bool, channels)
	for i, p := range m.Panels {
		if err := p.validate(channels, m.Ordered); err != nil {
			return err
		}
		for j, s := range slices.Concat(p.Chain, p.Atlas) {
			packed, err := archive.Get[float64](z, setName(i, j), s.Units, s.Stack.PackedSize())
			if err != nil {
				return err
			}
			if s.sums, err = s.Stack.Unpack(packed); err != nil {
				return err
			}
		}
		products, err := archive.Get[float64](z, linksName(i), -1)
		if err != nil {
			return err
		}
		for _, a := range p.Answers {
			features := 1
			for _, term := range a.Direct.Terms {
				features += term.Size()
			}
			if features > len(products) || features*(features+1)/2 > len(products) {
				return errors.New("a link's sums are cut short")
			}
			a.Direct.sums = link.NewSums(a.Direct.Terms)
			products = products[copy(a.Direct.sums.Products, products):]
			answered[p.Channels[a.Channel]] = true
		}
		p.prepare()
	}
	for _, period := range m.Periods {
		if !inRange(channels, period.Channels...) {
			return errChannel
		}
	}
	if slices.Contains(answered, false) {
		return errors.New("a sensor has no links")
	}
	return nil
}

var errChannel = errors.New("it refers to a sensor that it does not have")

func inRange(count int, indices ...int) bool {
	return !slices.ContainsFunc(indices, func(i int) bool { return i < 0 || i >= count })
}

func (p *panel) validate(channels int, ordered bool) error {
	if p == nil || !inRange(channels, p.Channels...) || !inRange(len(p.Channels), p.Common-1) {
		return errChannel
	}
	if ordered != (len(p.Chain) > 0) || ordered && len(p.Chain) != chainLength || len(p.Atlas) == 0 {
		return errors.New("some regimes are missing")
	}
	for i, s := range slices.Concat(p.Chain, p.Atlas) {
		if s == nil || s.Units < 1 || i >= len(p.Chain) && len(s.Stack.Context) > 0 {
			return errors.New("some regimes are malformed")
		}
		if err := s.Stack.Validate(p.Common, Margin); err != nil {
			return err
		}
	}
	for _, a := range p.Answers {
		if a == nil || a.Direct == nil || a.Direct.Link == nil || len(a.Direct.Terms) == 0 {
			return errors.New("a sensor has no links")
		}
		valid := inRange(len(p.Channels), a.Channel)
		for _, d := range a.Delays {
			valid = valid && inRange(len(p.Channels), d.Channel, d.Cause)
		}
		for _, c := range a.Direct.Cues {
			valid = valid && inRange(p.Common, c.Channel)
		}
		if !valid {
			return errChannel
		}
		if err := a.Direct.validate(); err != nil {
			return err
		}
	}
	return nil
}

func (d *direct) validate() error {
	if b := d.Bridge; !(b.Memory >= 1 && b.Share >= 0 && b.Share < 1 && b.Variance > 0) {
		return errors.New("a link's bridge is malformed")
	}
	all := link.Link{Terms: d.Terms[:len(d.Terms)-1]}
	for _, term := range all.Terms {
		all.Tables = append(all.Tables, make([]float64, min(term.Size(), 1<<10)))
	}
	if target := d.Terms[len(d.Terms)-1]; target.Size() != 1 || target.A.Column != len(d.Cues) {
		return errors.New("a link has no target")
	}
	return errors.Join(all.Validate(len(d.Cues)), d.Link.Validate(len(d.Cues)))
}
