package series_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"testing"

	"github.com/noether/noether/series"
)

func ExampleNewMatrix() {
	m, err := series.NewMatrix([]string{"flow", "head"}, []float64{
		3.2, 41,
		3.4, math.NaN(),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.Layout().Names(), m.Row(1))
	err = m.Scan(context.Background(), func(block series.Block) error {
		fmt.Println(block.Rows, block.Values)
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// [flow head] [3.4 NaN]
	// 2 [3.2 41 3.4 NaN]
}

func TestPartialRowsAreRefused(t *testing.T) {
	for _, names := range [][]string{nil, {"a", "b"}} {
		if _, err := series.NewMatrix(names, make([]float64, 3)); err == nil {
			t.Errorf("3 values passed as rows of %v", names)
		}
	}
}

func TestScanStops(t *testing.T) {
	m, err := series.NewMatrix([]string{"a"}, []float64{1})
	if err != nil {
		t.Fatal(err)
	}
	failure := errors.New("failed")
	fail := func(series.Block) error { return failure }
	if err := m.Scan(t.Context(), fail); !errors.Is(err, failure) {
		t.Errorf("got %v, want the visitor's error", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := m.Scan(ctx, fail); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}
}

func BenchmarkMatrix(b *testing.B) {
	values := make([]float64, 200_000)
	for b.Loop() {
		m, err := series.NewMatrix([]string{"flow", "head"}, values)
		if err == nil {
			err = m.Scan(b.Context(), func(series.Block) error { return nil })
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
