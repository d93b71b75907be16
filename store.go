package noether

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/internal/atomicfile"
	"github.com/noether/noether/internal/blend"
	"github.com/noether/noether/internal/sensor"
	"github.com/noether/noether/pairwise"
)

// FileKind is what a model file's manifest calls a model of this package.
const FileKind = "relations"

var format = archive.Format{Kind: FileKind, Version: 1}

const pairwisePrefix = "pairwise_"

// manifest is the part of a model file that is JSON.
type manifest struct {
	Method  Method         `json:"method"`
	Rows    int            `json:"rows"`
	Step    time.Duration  `json:"step_ns"`
	Sensors []storedSensor `json:"sensors"`
	Links   [][2]int       `json:"links,omitempty"`
	Seen    []footprint    `json:"seen"`
	Blend   *blend.Model   `json:"blend,omitempty"`
}

type storedSensor struct {
	Name string `json:"name"`
	Unit string `json:"unit,omitempty"`
	sensor.Profile
}

// Save writes the model to a file, which appears whole or not at all.
func (m *Model) Save(path string) error { return atomicfile.Write(path, m.Write) }

// Write writes the model as an .npz archive. Equal models give equal bytes.
func (m *Model) Write(w io.Writer) error {
	stored := manifest{Method: m.Method(), Rows: m.rows, Step: m.step, Links: m.links, Seen: m.seen, Blend: m.blend}
	for j, name := range m.names {
		stored.Sensors = append(stored.Sensors, storedSensor{name, m.units[j], m.profiles[j]})
	}
	var arrays []archive.Entry
	if m.pairwise != nil {
		arrays = m.pairwise.Arrays(pairwisePrefix)
	} else {
		arrays = m.blend.Arrays()
	}
	if m.monitor != nil {
		arrays = append(arrays, m.monitor.Arrays(monitorPrefix)...)
	}
	return archive.WriteModel(w, format, stored, arrays...)
}

// Load reads a model from a file.
func Load(path string) (*Model, error) { return archive.LoadModel(path, format, restore) }

// Read reads a model from the first size bytes of r.
func Read(r io.ReaderAt, size int64) (*Model, error) {
	file, err := archive.ReadModel[manifest](r, size, format)
	if err != nil {
		return nil, err
	}
	return restore(file)
}

func restore(file *archive.Model[manifest]) (*Model, error) {
	stored := file.Settings
	m := &Model{rows: stored.Rows, step: stored.Step, links: stored.Links, seen: stored.Seen}
	for _, s := range stored.Sensors {
		if !s.Valid() {
			return nil, fmt.Errorf("the model is damaged: what it says of %q is impossible", s.Name)
		}
		m.names, m.units, m.profiles = append(m.names, s.Name), append(m.units, s.Unit), append(m.profiles, s.Profile)
	}
	m.arrange()
	var err error
	switch {
	case len(m.names) == 0 || len(m.names) > MaxSensors:
		err = fmt.Errorf("it has %d sensors", len(m.names))
	case stored.Method == Auto && stored.Blend != nil:
		m.blend, err = stored.Blend, stored.Blend.Restore(file.Zip, len(m.owners))
	case stored.Method == Pairwise:
		if m.pairwise, err = pairwise.Load(file.Zip, pairwisePrefix); err == nil && m.pairwise.Sensors() != len(m.owners) {
			err = errors.New("its network does not fit its sensors")
		}
	default:
		err = fmt.Errorf("it holds nothing for the method %q", stored.Method)
	}
	if err == nil {
		err = m.restoreMonitor(file.Zip)
	}
	if err != nil {
		return nil, fmt.Errorf("the model is damaged: %w", err)
	}
	return m, nil
}
