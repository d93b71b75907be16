package live

import (
	"math"
	"strings"

	"github.com/noether/noether"
)

// A Schema ties the names in rows and results to a model's sensors. It is
// immutable.
type Schema struct {
	names  []string
	quoted [][]byte // the names as JSON strings
	index  map[string]int
	folded map[string]int
	scales []float64 // an estimate is rounded to a multiple of 1/scale; zero keeps it whole
}

// NewSchema returns the schema of a model.
func NewSchema(model *noether.Model) *Schema {
	s := &Schema{index: map[string]int{}, folded: map[string]int{}}
	for j, sensor := range model.Describe().Sensors {
		s.names = append(s.names, sensor.Name)
		s.quoted = append(s.quoted, appendString(nil, sensor.Name))
		s.index[sensor.Name], s.folded[fold(sensor.Name)] = j, j
		// Keep the readings' decimals, and at least a thousandth of their spread.
		decimals, scale := max(3-math.Floor(math.Log10(sensor.SD)), float64(sensor.Decimals), 0), 0.0
		if decimals <= 15 {
			scale = math.Pow10(int(decimals))
		}
		s.scales = append(s.scales, scale)
	}
	return s
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// LongestResult bounds the bytes of a result, less what it repeats of its row.
func (s *Schema) LongestResult() int {
	size := 1 << 10
	for _, name := range s.quoted {
		size += 4*len(name) + 64
	}
	return size
}

func (s *Schema) round(j int, x float64) float64 {
	if scaled := x * s.scales[j]; s.scales[j] > 0 && math.Abs(scaled) < 1e15 {
		return float64(int64(math.Round(scaled))) / s.scales[j] // an integer has no -0
	}
	return x
}

// sensor finds a column's sensor. The name may be followed by a unit in brackets.
func (s *Schema) sensor(name string) (int, bool) {
	if j, ok := s.index[name]; ok {
		return j, true
	}
	name = strings.TrimSpace(name)
	j, ok := s.index[name]
	if at := strings.LastIndexAny(name, "[("); !ok && at > 0 && strings.ContainsAny(name[len(name)-1:], "])") {
		j, ok = s.index[strings.TrimSpace(name[:at])]
	}
	return j, ok
}
