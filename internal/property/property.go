// Package property runs rapid's property tests on the same cases every time.
package property

import (
	"flag"
	"strconv"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

var flags sync.Mutex // rapid takes its settings from the process's flags alone

// Check tries a property on a fixed series of cases, and on fewer under -short.
// With -rapid.seed, that flag and -rapid.checks choose the cases instead.
func Check(t *testing.T, cases int, holds func(*rapid.T)) {
	t.Helper()
	flags.Lock()
	defer flags.Unlock()
	if testing.Short() {
		cases = 1 + cases/4
	}
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(cases)} {
			was := flag.Lookup(name).Value.String()
			_ = flag.Set(name, value) // both flags take any whole number
			defer func() { _ = flag.Set(name, was) }()
		}
	}
	rapid.Check(t, holds)
}
