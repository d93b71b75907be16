package noether

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/noether/noether/series"
)

// MaxSensors is the most sensors that a model can have.
const MaxSensors = 10000

func checkLayout(layout series.Layout) error {
	names := layout.Names()
	switch {
	case len(names) == 0:
		return errors.New("the log has no sensors")
	case len(names) > MaxSensors:
		return fmt.Errorf("the log has %d sensors, and the limit is %d", len(names), MaxSensors)
	}
	for j, first := range indices(names, names) {
		if first != j {
			return fmt.Errorf("two sensors are named %q", names[j])
		}
	}
	return nil
}

// scan visits a source's blocks, once they have proved to be well formed.
func scan(ctx context.Context, src series.Source, visit func(series.Block) error) error {
	width := len(src.Layout().Sensors)
	return src.Scan(ctx, func(b series.Block) error {
		if len(b.Values) != b.Rows*width || b.Absent != nil && len(b.Absent) != b.Rows || b.Times != nil && len(b.Times) != b.Rows {
			return fmt.Errorf("the source gave a block whose slices do not hold %d rows of %d sensors", b.Rows, width)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		return visit(b)
	})
}

// match gives each of the model's sensors its column in a log, or -1, and
// refuses a log that is evidently not of the kind that the model learned.
func (m *Model) match(layout series.Layout) ([]int, error) {
	if err := checkLayout(layout); err != nil {
		return nil, err
	}
	names := layout.Names()
	columns := indices(m.names, names)
	for j, column := range columns {
		if column >= 0 {
			if unit := layout.Sensors[column].Unit; unit != "" && m.units[j] != "" && !strings.EqualFold(unit, m.units[j]) {
				return nil, fmt.Errorf("%q is in %s, but the model learned it in %s", m.names[j], unit, m.units[j])
			}
			continue
		}
		for _, name := range names {
			if strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(m.names[j])) && !slices.Contains(m.names, name) {
				return nil, fmt.Errorf("the log has %q where the model has %q; names must match exactly", name, m.names[j])
			}
		}
	}
	if slices.Max(columns) < 0 {
		return nil, fmt.Errorf("the log has none of the model's sensors: it has %s, and the model %s", brief(names), brief(m.names))
	}
	// Lags count rows, so they mean something else at another rate.
	const enoughRows, tolerance = 20, 1.9
	if m.Ordered() && m.step > 0 && layout.Step > 0 && layout.Rows >= enoughRows &&
		float64(max(m.step, layout.Step)) > tolerance*float64(min(m.step, layout.Step)) {
		return nil, fmt.Errorf("the log has a row every %v, but the model learned from one every %v; resample the log, or learn from it", layout.Step, m.step)
	}
	return columns, nil
}

// Columns names what the results for a log hold: its own sensors, and then,
// as virtual sensors, those of the model that it lacks.
func (m *Model) Columns(layout series.Layout) []string {
	names := layout.Names()
	for j, column := range indices(m.names, names) {
		if column < 0 && m.profiles[j].Count > 0 {
			names = append(names, m.names[j])
		}
	}
	return names
}

// find returns the place of a name that the user gave.
func find(name string, among []string) (int, error) {
	j := slices.Index(among, name)
	if j < 0 {
		return 0, fmt.Errorf("there is no sensor %q; there are %s", name, brief(among))
	}
	return j, nil
}

// brief quotes the first few names.
func brief(names []string) string {
	const most = 8
	var quoted []string
	for _, name := range names[:min(most, len(names))] {
		quoted = append(quoted, fmt.Sprintf("%q", name))
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(names)-most)
	}
	return strings.Join(quoted, ", ")
}

// Accepts returns the error, if any, with which the model would refuse a log.
func (m *Model) Accepts(layout series.Layout) error {
	_, err := m.match(layout)
	return err
}
