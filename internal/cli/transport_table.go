package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/noether/noether/internal/archive"
	"github.com/noether/noether/series"
	"github.com/noether/noether/table"
	"github.com/noether/noether/transport"
)

// readTable takes a row of the numeric columns as a vector. A sequence is in
// order of time; any other table keeps the order of its file.
func (r *transportReader) readTable(cmd *cobra.Command, path string, stdin []byte) (*transportInput, error) {
	flags := r.log
	if !r.inTime {
		flags.options.By, flags.options.Tag = table.None, cmp.Or(flags.options.Tag, table.None)
	}
	cmd.SetIn(bytes.NewReader(stdin))
	log, err := flags.open(cmd, []string{path}, r.like.Names)
	if err == nil && !r.inTime && len(log.Describe().Time) > 0 {
		flags.options.Time, flags.options.Sensors = []string{table.None}, log.Layout().Names()
		log.Close()
		cmd.SetIn(bytes.NewReader(stdin))
		log, err = flags.openSilently(cmd, []string{path}, r.like.Names)
	}
	if err != nil {
		return nil, err
	}
	defer log.Close()

	names := log.Layout().Names()
	columns, err := transportColumns(names, r.like.Names)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if log.Layout().Rows*len(columns) > transportMaxValues {
		return nil, transportTooLarge(path)
	}
	in := &transportInput{path: path, itemShape: []int{len(columns)}}
	in.Shape, in.Data = transport.Vectors(len(columns)), make([]float64, 0, log.Layout().Rows*len(columns))
	for _, column := range columns {
		in.Names = append(in.Names, names[column])
	}
	if like := r.like.Shape; like.Len() == len(columns) && like != in.Shape {
		in.Shape, in.Names = like, nil
	} else if r.points {
		return nil, fmt.Errorf("%s: --points needs an array (P, K, D), not a table", path)
	}
	return in, log.Scan(cmd.Context(), func(block series.Block) error {
		for i := range block.Rows {
			if block.Absent != nil && block.Absent[i] != 0 {
				in.breaks = append(in.breaks, in.Len())
			}
			for _, column := range columns {
				in.Data = append(in.Data, block.Values[i*len(names)+column])
			}
		}
		return nil
	})
}

// transportColumns finds the wanted columns by name. A table that has none of
// the names is taken in its own order.
func transportColumns(names, wanted []string) ([]int, error) {
	var columns []int
	var absent []string
	for _, name := range wanted {
		if column := slices.Index(names, name); column >= 0 {
			columns = append(columns, column)
		} else {
			absent = append(absent, name)
		}
	}
	if len(columns) == 0 {
		for column := range names {
			columns = append(columns, column)
		}
	} else if len(absent) > 0 {
		return nil, fmt.Errorf("there is no column %q", strings.Join(absent, `", "`))
	}
	return columns, nil
}

// transportLabels reads a label for each item from a table or an array.
func transportLabels(cmd *cobra.Command, path string, items *transportInput) (labels []string, err error) {
	if transportExt(path) == ".npy" {
		var numbers []float64
		numbers, _, err = archive.Load[float64](path)
		for _, number := range numbers {
			labels = append(labels, strconv.FormatFloat(number, 'f', -1, 64))
		}
	} else {
		var plain *table.Plain
		if plain, err = table.ReadPlain(cmd.Context(), path, table.Options{Header: 1, Stdin: cmd.InOrStdin()}); err == nil {
			labels, err = plain.Texts("label")
		}
	}
	if err == nil && len(labels) != items.Len() {
		err = fmt.Errorf("%s has %d labels, but %s has %d items", path, len(labels), items.path, items.Len())
	}
	return labels, err
}

// transportFields splits rows of numbers into named columns.
func transportFields(values []float64, names []string) []table.Field {
	fields := make([]table.Field, len(names))
	for j, name := range names {
		fields[j] = table.Field{Name: name, Numbers: make([]float64, len(values)/len(names))}
	}
	for k, v := range values {
		fields[k%len(names)].Numbers[k/len(names)] = v
	}
	return fields
}

// transportNumbered returns prefix1, prefix2 and so on.
func transportNumbered(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i+1)
	}
	return names
}
