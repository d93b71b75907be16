package cli

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/noether/noether/series"
	"github.com/noether/noether/table"
)

// A shownLog is what `show` says of a log.
type shownLog struct {
	Format      string           `json:"format"`
	Rows        int              `json:"rows"`
	Time        []string         `json:"time_columns,omitempty"`
	First       string           `json:"first,omitempty"`
	Last        string           `json:"last,omitempty"`
	StepSeconds float64          `json:"step_seconds,omitempty"`
	AbsentRows  int              `json:"absent_rows"`
	Devices     []string         `json:"devices,omitempty"`
	Sensors     []shownLogSensor `json:"sensors"`
	Others      []table.Other    `json:"other_columns,omitempty"`
	Notes       []string         `json:"notes,omitempty"`
}

type shownLogSensor struct {
	Name    string   `json:"name"`
	Unit    string   `json:"unit,omitempty"`
	Missing int      `json:"missing"`
	Min     *float64 `json:"min"`
	Mean    *float64 `json:"mean"`
	Max     *float64 `json:"max"`
}

func showLog(cmd *cobra.Command, flags *logFlags, paths []string, asJSON bool) error {
	log, err := flags.openSilently(cmd, paths, nil)
	if err != nil {
		return err
	}
	defer log.Close()
	layout, read := log.Layout(), log.Describe()
	shown := shownLog{
		Format: read.Format, Rows: layout.Rows, Time: read.Time, StepSeconds: layout.Step.Seconds(),
		Devices: read.Devices, Others: read.Others, Notes: log.Notes(),
	}
	finite := func(x float64) *float64 {
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return nil
		}
		return &x
	}
	for j, s := range log.Summaries() {
		sensor := layout.Sensors[j]
		shown.Sensors = append(shown.Sensors, shownLogSensor{sensor.Name, sensor.Unit, s.Missing, finite(s.Min), finite(s.Mean), finite(s.Max)})
	}
	if len(read.Time) > 0 {
		if err := shown.addTimes(cmd, log); err != nil {
			return err
		}
	}
	if asJSON {
		return printJSON(cmd.OutOrStdout(), shown)
	}
	return shown.print(cmd.OutOrStdout(), layout.Step)
}

func (s *shownLog) addTimes(cmd *cobra.Command, log *table.Log) error {
	row, first, last := 0, 0, 0
	earliest, latest := int64(math.MaxInt64), int64(math.MinInt64)
	err := log.Scan(cmd.Context(), func(block series.Block) error {
		for i, t := range block.Times {
			if t < earliest {
				earliest, first = t, row+i
			}
			if t >= latest {
				latest, last = t, row+i
			}
		}
		row += block.Rows
		return nil
	})
	if err != nil {
		return err
	}
	if s.AbsentRows, err = log.AbsentRows(); err != nil {
		return err
	}
	from, err := log.Label(first)
	if err != nil {
		return err
	}
	to, err := log.Label(last)
	s.First, s.Last = from.Text, to.Text
	return err
}

func (s *shownLog) print(w io.Writer, step time.Duration) error {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(logPrintable(fmt.Sprintf(format, args...)) + "\n") }
	line("Rows:    %d, from %s", s.Rows, s.Format)
	if len(s.Time) == 0 {
		line("Time:    none found; rows are taken in the file's order")
	} else {
		line("Time:    %s, from %s to %s", strings.Join(s.Time, " + "), s.First, s.Last)
	}
	if step > 0 {
		line("Step:    %s; absent rows: %d", step, s.AbsentRows)
	}
	if n := len(s.Devices); n > 8 {
		line("Devices: %s and %d more", strings.Join(s.Devices[:6], ", "), n-6)
	} else if n > 0 {
		line("Devices: %s", strings.Join(s.Devices, ", "))
	}
	var others []string
	for _, other := range s.Others {
		others = append(others, other.Name+" ("+other.Role+")")
	}
	if len(others) > 0 {
		line("Others:  %s", strings.Join(others, ", "))
	}
	line("")
	number := func(x *float64) string {
		if x == nil {
			return "-"
		}
		return strconv.FormatFloat(*x, 'g', 6, 64)
	}
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(columns, "sensor\tunit\tmissing\tmin\tmean\tmax") // a Builder cannot fail
	for _, sensor := range s.Sensors {
		_, _ = fmt.Fprintf(columns, "%s\t%s\t%d\t%s\t%s\t%s\n", logPrintable(sensor.Name), logPrintable(sensor.Unit),
			sensor.Missing, number(sensor.Min), number(sensor.Mean), number(sensor.Max))
	}
	_ = columns.Flush()
	for i, note := range s.Notes {
		if i == 0 {
			line("")
		}
		line("note: %s", note)
	}
	_, err := io.WriteString(w, text.String())
	return err
}
