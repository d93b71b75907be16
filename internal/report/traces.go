package report

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"sort"
	"strings"

	"github.com/noether/noether"
	"github.com/noether/noether/series"
)

const (
	// MostTraces is the number of sensors that a page draws at most.
	MostTraces = 1000
	// traceBytes is what all traces may take up in the page.
	traceBytes = 5 << 20
)

// Traces are a log's sensors, thinned to fit a page. Rows are gathered into
// buckets, and a bucket keeps its extremes, so that no spike is lost.
type Traces struct {
	// Stride is the number of rows in a full bucket.
	Stride int

	survey  *Survey
	starts  []int // each bucket's first row
	data    traceData
	columns []traceColumn
	row     int // the next one to be added
	bucket  int
}

// traceData is what the page's script reads.
type traceData struct {
	Axis    string        `json:"axis"`  // time (Unix ms), seconds or row
	X       []float64     `json:"x"`     // where each bucket starts
	Times   []int64       `json:"times"` // of the buckets in Unix ms, if an axis of rows has them
	Pace    int64         `json:"pace"`  // usual ms between rows
	End     float64       `json:"end"`
	Step    float64       `json:"step"` // between rows
	Stride  int           `json:"stride"`
	Breaks  []int         `json:"breaks"` // buckets that do not join the one before
	Sensors []traceColumn `json:"sensors"`
	Events  []traceEvent  `json:"events"`
	Devices []traceDevice `json:"devices"`
}

type traceEvent struct {
	Column int     `json:"column"`
	Kind   string  `json:"kind"`
	From   float64 `json:"from"`
	To     float64 `json:"to"`
}

type traceDevice struct {
	Name string  `json:"name"`
	From float64 `json:"from"`
}

// A bucket holds the lowest and highest reading, filled value and end of an
// interval. Without any, the lowest is above the highest.
type bucket [6]float64

var emptyBucket = bucket{math.Inf(1), math.Inf(-1), math.Inf(1), math.Inf(-1), math.Inf(1), math.Inf(-1)}

func (b *bucket) cover(layer int, low, high float64) {
	if low < b[layer] {
		b[layer] = low
	}
	if high > b[layer+1] {
		b[layer+1] = high
	}
}

type traceColumn struct {
	Column   int     `json:"column"`
	Label    string  `json:"label"`
	Remark   string  `json:"remark"`
	Urgency  float64 `json:"urgency"`
	Decimals int     `json:"decimals"`
	Centre   float64 `json:"centre"`
	Scale    float64 `json:"scale"`
	// Each bucket has a mask, whose bit k says that Values holds its layer k,
	// as a float32 in units of Scale from Centre.
	Masks  []byte `json:"masks"`
	Values []byte `json:"values"`

	open bucket
}

// NewTraces lays out the buckets for the columns of a fill, of which it keeps
// the first [MostTraces]. Pass it all the log's rows with [Traces.Add].
func NewTraces(ctx context.Context, s *Survey, columns []noether.SensorFacts) (*Traces, error) {
	t := &Traces{survey: s, Stride: 1}
	for column, facts := range columns[:min(len(columns), MostTraces)] {
		if !facts.Learned {
			facts.Decimals = 15
		}
		t.columns = append(t.columns, traceColumn{
			Column: column, Label: Label(facts), Decimals: facts.Decimals,
			Centre: facts.Mean, Scale: cmp.Or(facts.SD, 1), Masks: []byte{}, Values: []byte{}, open: emptyBucket,
		})
	}
	for t.size() > traceBytes {
		t.Stride += 1 + t.Stride/16
	}
	return t, t.layOut(ctx)
}

// Label names a sensor with its unit.
func Label(facts noether.SensorFacts) string {
	if facts.Unit == "" || strings.Contains(facts.Name, facts.Unit) {
		return facts.Name
	}
	return facts.Name + " (" + facts.Unit + ")"
}

// mostBuckets leaves room for those that end early, at a hole in time.
func (t *Traces) mostBuckets() int {
	full := (t.survey.Rows + t.Stride - 1) / t.Stride
	if t.Stride == 1 {
		return full
	}
	return full + min(full/8, t.survey.Absent+len(t.survey.Starts))
}

// size is the most that the traces can take up in the page.
func (t *Traces) size() int {
	const axisBytes, floatBytes = 26, 4
	buckets, perRibbon, bytes := t.mostBuckets(), min(t.Stride, 2), 0
	for _, c := range t.columns {
		missing := t.survey.Rows
		if c.Column < len(t.survey.missing) {
			missing = t.survey.missing[c.Column]
		}
		floats := perRibbon*min(buckets, t.survey.Rows-missing) + (perRibbon+2)*min(buckets, missing)
		bytes += buckets + floatBytes*floats
	}
	return axisBytes*buckets + bytes*4/3
}

// layOut finds where each bucket starts, in rows and on the axis.
func (t *Traces) layOut(ctx context.Context) error {
	const shortHole = 2 // rows
	s, d := t.survey, &t.data
	nanoseconds := 1e6
	switch d.Axis = "time"; {
	case !s.rising:
		d.Axis = "row"
	case s.First.IsZero():
		d.Axis, nanoseconds = "seconds", 1e9
	}
	row, spare := 0, t.mostBuckets()-(s.Rows+t.Stride-1)/t.Stride
	err := s.src.Scan(ctx, func(b series.Block) error {
		for i := range b.Rows {
			if d.End = float64(row + 1); s.rising {
				d.End = float64(b.Times[i]/1e3) / (nanoseconds / 1e3)
			}
			hole := b.Absent != nil && (b.Absent[i] == series.Break || b.Absent[i] > max(shortHole, t.Stride))
			full := row == 0 || row-t.starts[len(t.starts)-1] == t.Stride
			if full || hole && spare > 0 {
				if !full {
					spare--
				}
				if hole {
					d.Breaks = append(d.Breaks, len(t.starts))
				}
				t.starts, d.X = append(t.starts, row), append(d.X, d.End)
				if s.dated && !s.rising {
					d.Times = append(d.Times, b.Times[i]/1e6)
				}
			}
			row++
		}
		return nil
	})
	d.Pace = s.layout.Step.Milliseconds()
	if d.Stride, d.Step = t.Stride, 1; err == nil && s.rising {
		d.Step = cmp.Or(float64(s.layout.Step)/nanoseconds, (d.End-d.X[0])/float64(s.Rows), 1)
	}
	return err
}

// Add takes the next rows of a fill with intervals.
func (t *Traces) Add(rows noether.Rows) error {
	for i := range rows.Len {
		first := i * (len(rows.Values) / rows.Len)
		t.row++
		last := t.row == t.survey.Rows || t.bucket+1 < len(t.starts) && t.row == t.starts[t.bucket+1]
		for k := range t.columns {
			c := &t.columns[k]
			if cell := first + c.Column; rows.Filled[cell] {
				c.open.cover(2, rows.Values[cell], rows.Values[cell])
				c.open.cover(4, rows.Low[cell], rows.High[cell])
			} else {
				c.open.cover(0, rows.Values[cell], rows.Values[cell])
			}
			if last {
				c.pack()
			}
		}
		if last {
			t.bucket++
		}
	}
	return nil
}

// pack closes the open bucket. A highest value that equals the lowest is left out.
func (c *traceColumn) pack() {
	var mask byte
	for k, value := range c.open {
		if low, high := c.open[k&^1], c.open[k|1]; low < high || low == high && k%2 == 0 {
			mask |= 1 << k
			scaled := max(-math.MaxFloat32, min((value-c.Centre)/c.Scale, math.MaxFloat32))
			c.Values = binary.LittleEndian.AppendUint32(c.Values, math.Float32bits(float32(scaled)))
		}
	}
	c.Masks, c.open = append(c.Masks, mask), emptyBucket
}

func (t *Traces) bucketOf(row int) int { return max(0, sort.SearchInts(t.starts, row+1)-1) }

// A Remark stands beside a sensor's name. If there are more sensors than the
// page shows at first, the most urgent lead.
type Remark struct {
	Text    string
	Urgency float64
}

// Annotate takes a remark for each column of the fill, and returns how many
// columns have no trace.
func (t *Traces) Annotate(remarks []Remark) (leftOut int) {
	for k := range t.columns {
		t.columns[k].Remark, t.columns[k].Urgency = remarks[k].Text, remarks[k].Urgency
	}
	return len(remarks) - len(t.columns)
}

// AllColumns stands for every column in [Traces.Mark].
const AllColumns = -1

// Mark shades the rows from first to last of a column, and returns the number
// for [Cell.Event].
func (t *Traces) Mark(column, first, last int, kind string) int {
	to := t.data.X[t.bucketOf(last)] + float64(t.Stride-1)*t.data.Step
	t.data.Events = append(t.data.Events, traceEvent{column, kind, t.data.X[t.bucketOf(first)], to})
	return len(t.data.Events)
}

// NameDevice says that a device's rows start at row. Call it in their order.
func (t *Traces) NameDevice(row int, name string) {
	t.data.Devices = append(t.data.Devices, traceDevice{name, t.data.X[t.bucketOf(row)]})
}

// Data is for the page's template.
func (t *Traces) Data() traceData {
	d := t.data
	d.Sensors = t.columns
	return d
}
