package cli

import (
	"io"
	"math"

	"github.com/spf13/cobra"

	"github.com/noether/noether"
	"github.com/noether/noether/table"
)

// A rewrite writes a log again with a model's results.
type rewrite struct {
	log              *table.Log
	model            *noether.Model
	virtual          bool // the results include the sensors that the log lacks
	intervals, marks bool
	causal           bool // not even the rounding may depend on later rows
}

// run calls produce with a function that writes each block of results.
func (r rewrite) run(cmd *cobra.Command, out output, produce func(emit func(noether.Rows) error) error) error {
	own, names := len(r.log.Layout().Sensors), r.log.Layout().Names()
	if r.virtual {
		names = r.model.Columns(r.log.Layout())
	}
	return out.write(cmd, func(w io.Writer) error {
		writer, err := r.log.NewWriter(cmd.Context(), w, r.describe(out, names, own))
		if err != nil {
			return err
		}
		var values, added []float64
		err = produce(func(rows noether.Rows) error {
			if len(names) == own && !r.intervals && !r.marks {
				return writer.Write(rows.Values, nil)
			}
			values, added = values[:0], added[:0]
			for from := 0; from < len(rows.Values); from += len(names) {
				values = append(values, rows.Values[from:from+own]...)
				added = r.appendAdded(added, rows, from, from+own, from+len(names))
			}
			return writer.Write(values, added)
		})
		if err != nil {
			return err
		}
		return writer.Close()
	})
}

// describe lists the added columns: virtual sensors, intervals, then marks.
func (r rewrite) describe(out output, names []string, own int) table.Output {
	// A column with few readings does not show its precision; the model knows it.
	const enoughReadings = 20
	described := table.Output{Precisions: map[string]table.Precision{}, Exactly: r.causal}
	if out.isFile() {
		described.Path = out.path
	}
	for _, s := range r.model.Describe().Sensors {
		described.Precisions[s.Name] = table.Precision{Known: s.Learned, Decimals: s.Decimals}
	}
	for j, s := range r.log.Summaries() {
		if r.log.Layout().Rows-s.Missing >= enoughReadings && !r.causal {
			delete(described.Precisions, names[j])
		}
	}
	add := func(j int, suffix string, rounding table.Rounding) {
		column := table.Column{Name: names[j] + suffix, Precision: described.Precisions[names[j]], Rounding: rounding}
		if j < own {
			column.Like = names[j]
		}
		described.Added = append(described.Added, column)
	}
	for j := own; j < len(names); j++ {
		add(j, "", table.Nearest)
	}
	for j := 0; j < len(names) && r.intervals; j++ {
		add(j, "_lo", table.Down)
		add(j, "_hi", table.Up)
	}
	for j := 0; j < len(names) && r.marks; j++ {
		described.Added = append(described.Added, table.Column{Name: names[j] + "_filled", Precision: table.Precision{Known: true}})
	}
	return described
}

// appendAdded appends the added cells of the row whose cells start at from,
// whose virtual sensors start at virtual, and which ends at to.
func (r rewrite) appendAdded(dst []float64, rows noether.Rows, from, virtual, to int) []float64 {
	dst = append(dst, rows.Values[virtual:to]...)
	for cell := from; cell < to && r.intervals; cell++ {
		if math.IsInf(rows.Values[cell], 0) {
			dst = append(dst, math.NaN(), math.NaN())
		} else {
			dst = append(dst, rows.Low[cell], rows.High[cell])
		}
	}
	for cell := from; cell < to && r.marks; cell++ {
		if rows.Filled[cell] {
			dst = append(dst, 1)
		} else {
			dst = append(dst, 0)
		}
	}
	return dst
}
