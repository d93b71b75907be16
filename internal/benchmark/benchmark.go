// Package benchmark times a table of calls, for the public packages' benchmarks.
package benchmark

import (
	"maps"
	"slices"
	"testing"
)

// Calls maps the names of benchmarks to what they time.
type Calls map[string]func() error

// Run times each call, and fails at the first error.
func Run(b *testing.B, calls Calls) {
	b.Helper()
	for _, name := range slices.Sorted(maps.Keys(calls)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for call := calls[name]; b.Loop(); {
				if err := call(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// Err drops a call's result.
func Err[T any](_ T, err error) error { return err }
