package noether

import (
	"context"
	"math"
	"slices"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/internal/blend"
	"github.com/noether/noether/internal/monitor"
)

const monitorPrefix = "monitor_"

// learnMonitor learns what a tracker needs from the sample, whose gaps the
// model, learned just before, completes.
func (m *Model) learnMonitor(ctx context.Context, kept *chunk, columns []int, from *Model) error {
	stretch, places := m.encode(kept, columns, m.Ordered())
	rows, width := stretch.Rows(), len(m.names)
	h := monitor.History{
		Sensors: m.profiles, Ordered: m.Ordered() || m.pairwise != nil && blend.Ordered(stretch),
		Readings:  slices.Repeat([]float64{math.NaN()}, rows*width),
		Completed: make([]float64, rows*len(m.owners)), Run: make([]int, rows),
	}
	for i, t := range places {
		row := kept.row(i)
		for j, column := range columns {
			if column >= 0 {
				h.Readings[t*width+j] = row[column]
			}
		}
	}
	completed := stretch.Traces
	for c := range m.owners {
		if slices.ContainsFunc(completed.Row(c), math.IsNaN) {
			completed = m.estimate(stretch, false).Values
			break
		}
	}
	var channels []int // in the order of the sensors
	for j := range m.profiles {
		for i := range m.profiles[j].Channels() {
			channels = append(channels, m.firstChannel[j]+i)
		}
	}
	for t := range rows {
		h.Run[t] = int(stretch.Age[t])
		for k, c := range channels {
			if x := completed.At(c, t); known(x) {
				h.Completed[t*len(channels)+k] = x
			}
		}
	}
	if len(m.links) > 0 {
		h.Neighbours = make([][]int, width)
		for _, link := range m.links {
			a, b := link[0], link[1]
			h.Neighbours[a], h.Neighbours[b] = append(h.Neighbours[a], b), append(h.Neighbours[b], a)
		}
	}
	var config monitor.Config
	if from != nil {
		config.Earlier = from.monitor
	}
	learned, err := monitor.Learn(ctx, h, config)
	if err == nil {
		m.setMonitor(learned)
	}
	return err
}

// restoreMonitor loads the monitor, if the model's file has one.
func (m *Model) restoreMonitor(z *archive.Zip) error {
	if !monitor.Stored(z, monitorPrefix) {
		return nil
	}
	loaded, err := monitor.Load(z, monitorPrefix, m.profiles)
	if err == nil {
		m.setMonitor(loaded)
	}
	return err
}

func (m *Model) setMonitor(learned *monitor.Model) {
	m.monitor, m.witnesses = learned, make([][]string, len(m.names))
	for j := range m.names {
		for _, k := range learned.Witnesses(j) {
			m.witnesses[j] = append(m.witnesses[j], m.names[k])
		}
	}
}
