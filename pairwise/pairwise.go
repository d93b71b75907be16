// Package pairwise is the network of Du, Erdem, Schweizer and Axenie, "A
// Framework for Learning Invariant Physical Relations in Multimodal Sensory
// Processing": a self-organising population for each sensor, and Hebbian links
// between pairs of populations, all learning together online.
//
// [Learn] makes a [Model] from a table, and a [Network] goes on learning from a
// stream. A model's [Workspace] infers missing sensors and removes noise.
// Rows are samples, columns are sensors, and NaN or an infinity is missing.
package pairwise

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/som"
)

// Limits on a network's size.
const (
	MaxSensors = 4096
	MaxUnits   = 1000    // in one population
	MaxWeights = 1 << 25 // in all links together
)

// Config holds the settings. The zero value suits most data.
type Config struct {
	// Links are pairs of columns, which may form trees and circles. If there
	// are none, they are found from the data, at most two for each sensor on average.
	Links [][2]int
	// Units is the size of each population. Zero means 100, or 50 if there are
	// more than 50 sensors or 100 given links. [Learn] takes no more than one for every two rows.
	Units int
	// Memory is about how many of the latest rows a network remembers. With
	// zero, every row counts, in proportion to how late it came.
	Memory int
	// Seed sets the order in which a table's rows are presented.
	Seed uint64
	// Progress, if set, is called now and then while a table is learned.
	Progress func(done, total int)
}

// Learn makes a model of data, whose rows may be in any order and need not be complete.
func Learn(ctx context.Context, data *mat.Dense, cfg Config) (*Model, error) {
	if cfg.Units == 0 && data != nil {
		rows, sensors := data.Dims()
		cfg.Units = min(usualUnits(sensors, len(cfg.Links)), max(rows/2, som.Active))
	}
	n, err := NewNetwork(ctx, data, cfg)
	if err != nil {
		return nil, err
	}
	return n.Fit(ctx, data)
}

// settle checks the settings and fills in the number of units.
func (c *Config) settle(sensors int) error {
	links := len(c.Links)
	if links == 0 {
		links = forests * (sensors - 1)
	}
	if c.Units == 0 {
		c.Units = usualUnits(sensors, len(c.Links))
	}
	if sensors > MaxSensors {
		return fmt.Errorf("%d sensors are too many: the limit is %d", sensors, MaxSensors)
	}
	if c.Memory < 0 {
		return errors.New("the memory cannot be negative")
	}
	if err := checkSize(c.Units, links); err != nil {
		return err
	}
	return checkLinks(c.Links, sensors)
}

func usualUnits(sensors, links int) int {
	if sensors > 50 || links > 100 {
		return 50
	}
	return 100
}

func checkSize(units, links int) error {
	if units < som.Active || units > MaxUnits {
		return fmt.Errorf("a population has %d to %d units, not %d", som.Active, MaxUnits, units)
	}
	if most := MaxWeights / (units * units); links > most {
		return fmt.Errorf("%d links are too many for populations of %d units: the limit is %d", links, units, most)
	}
	return nil
}

func checkLinks(links [][2]int, sensors int) error {
	given := make(map[[2]int]bool, len(links))
	for _, link := range links {
		a, b := min(link[0], link[1]), max(link[0], link[1])
		switch {
		case a < 0 || b >= sensors:
			return fmt.Errorf("link %d:%d is outside columns 0 to %d", link[0], link[1], sensors-1)
		case a == b:
			return fmt.Errorf("link %d:%d joins a sensor to itself", a, b)
		case given[[2]int{a, b}]:
			return fmt.Errorf("link %d:%d is given twice", link[0], link[1])
		}
		given[[2]int{a, b}] = true
	}
	return nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
