package pairwise

import (
	"errors"
	"fmt"
	"slices"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/som"
)

// Arrays returns the model as arrays for a model file, each name starting with
// prefix. The file's owner gives it its format version.
func (m *Model) Arrays(prefix string) []archive.Entry {
	var preferred, widths, noise, sensorRows, linkRows []float64
	var activity, together []float32
	var ends []int64
	for _, s := range m.sensors {
		preferred = append(preferred, s.population.Preferred()...)
		widths = append(widths, s.population.Widths()...)
		activity = append(activity, s.mean.values...)
		noise, sensorRows = append(noise, s.noise), append(sensorRows, s.mean.seen)
	}
	for _, l := range m.links {
		ends = append(ends, int64(l.ends[0]), int64(l.ends[1]))
		together, linkRows = append(together, l.together.values...), append(linkRows, l.together.seen)
	}
	sensors, links := len(m.sensors), len(m.links)
	return []archive.Entry{
		archive.Named(prefix+"preferred", preferred, sensors, m.units),
		archive.Named(prefix+"widths", widths, sensors, m.units),
		archive.Named(prefix+"activity", activity, sensors, m.units),
		archive.Named(prefix+"noise", noise, sensors),
		archive.Named(prefix+"sensor_rows", sensorRows, sensors),
		archive.Named(prefix+"links", ends, links, 2),
		archive.Named(prefix+"coactivity", together, links, 2, m.units, m.units),
		archive.Named(prefix+"link_rows", linkRows, links),
	}
}

// Load reads and checks what [Model.Arrays] stored under prefix.
func Load(z *archive.Zip, prefix string) (*Model, error) {
	m := &Model{}
	err := m.loadSensors(z, prefix)
	if err == nil {
		err = m.loadLinks(z, prefix)
	}
	if err != nil {
		return nil, fmt.Errorf("the pairwise network is damaged: %w", err)
	}
	m.prepare()
	return m, nil
}

func (m *Model) loadSensors(z *archive.Zip, prefix string) error {
	header, err := z.Array(prefix + "preferred")
	if err != nil {
		return err
	}
	sensors, units := header.Rows(), header.RowLen()
	if sensors == 0 || sensors > MaxSensors {
		return fmt.Errorf("it has %d sensors", sensors)
	}
	if err := checkSize(units, 0); err != nil {
		return err
	}
	preferred, err1 := archive.Get[float64](z, prefix+"preferred", sensors, units)
	widths, err2 := archive.Get[float64](z, prefix+"widths", sensors, units)
	activity, err3 := bounded[float32](z, prefix+"activity", 1, sensors, units)
	noise, err4 := bounded[float64](z, prefix+"noise", 1e305, sensors)
	rows, err5 := bounded[float64](z, prefix+"sensor_rows", 1e18, sensors)
	if err := errors.Join(err1, err2, err3, err4, err5); err != nil {
		return err
	}
	m.units = units
	for j := range sensors {
		from, to := j*units, (j+1)*units
		population, err := som.New(preferred[from:to], widths[from:to])
		if err != nil {
			return fmt.Errorf("sensor %d: %w", j, err)
		}
		m.sensors = append(m.sensors, sensor{population: population, mean: average{activity[from:to], rows[j]}, noise: noise[j]})
	}
	return nil
}

func (m *Model) loadLinks(z *archive.Zip, prefix string) error {
	ends, err := archive.Get[int](z, prefix+"links", -1, 2)
	if err != nil {
		return err
	}
	links, size := len(ends)/2, 2*m.units*m.units
	if err := checkSize(m.units, links); err != nil {
		return err
	}
	together, err1 := bounded[float32](z, prefix+"coactivity", 1, links, 2, m.units, m.units)
	rows, err2 := bounded[float64](z, prefix+"link_rows", 1e18, links)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	for k := range links {
		m.links = append(m.links, link{ends: [2]int(ends[2*k:]), together: average{together[k*size : (k+1)*size], rows[k]}})
	}
	return checkLinks(m.Links(), len(m.sensors))
}

// bounded reads an array whose values must lie between zero and most.
func bounded[T float32 | float64](z *archive.Zip, name string, most T, shape ...int) ([]T, error) {
	values, err := archive.Get[T](z, name, shape...)
	if at := slices.IndexFunc(values, func(v T) bool { return !finite(float64(v)) || v < 0 || v > most }); at >= 0 {
		return nil, fmt.Errorf("%s holds the impossible value %g", name, values[at])
	}
	return values, err
}
