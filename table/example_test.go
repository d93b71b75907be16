package table_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/noether/noether/series"
	"github.com/noether/noether/table"
)

const pump = `Pump 3
Date;Time;flow;head
;;l/s;m
31.01.2024;12:00;3,20;41
31.01.2024;12:01;;42
31.01.2024;12:02;3,40;-999
`

// This fills each gap with its sensor's mean, and marks the rows whose flow was filled.
func Example() {
	ctx := context.Background()
	readings, err := table.Open(ctx, []string{"-"}, table.Options{Stdin: strings.NewReader(pump)})
	if err != nil {
		log.Fatal(err)
	}
	defer readings.Close()

	marks := []table.Column{{Name: "flow_filled", Precision: table.Precision{Known: true}}}
	writer, err := readings.NewWriter(ctx, os.Stdout, table.Output{Added: marks})
	if err != nil {
		panic(err)
	}
	sensors := readings.Summaries()
	err = readings.Scan(ctx, func(block series.Block) error {
		values, filled := slices.Clone(block.Values), make([]float64, block.Rows)
		for i, x := range values {
			if j := i % len(sensors); math.IsNaN(x) {
				if values[i] = sensors[j].Mean; j == 0 {
					filled[i/len(sensors)] = 1
				}
			}
		}
		return writer.Write(values, filled)
	})
	if err == nil {
		err = writer.Close()
	}
	fmt.Println(readings.Notes(), err)
	// Output:
	// Pump 3
	// Date;Time;flow;head;flow_filled
	// ;;l/s;m;
	// 31.01.2024;12:00;3,20;41;0
	// 31.01.2024;12:01;3,30;42;1
	// 31.01.2024;12:02;3,40;42;0
	// [-999 is read as a gap in 1 cell of head (--missing none keeps it)] <nil>
}

func ExampleWritePlain() {
	err := table.WritePlain(os.Stdout, "",
		table.Field{Name: "label", Texts: []string{"seven", "=1+1"}},
		table.Field{Name: "distance", Numbers: []float64{0.25, math.NaN()}})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// label,distance
	// seven,0.25
	// '=1+1,
}
