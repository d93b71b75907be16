package cli_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestCheck(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/check",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"station": checkStation},
	})
}

// checkStation is "station FILE [biased] [gappy]". It writes a day of a pump
// station, whose flow may read 15 too high from 05:00 to 06:59.
func checkStation(ts *testscript.TestScript, _ bool, args []string) {
	random, demand := rand.New(rand.NewPCG(uint64(len(args)), 0)), 0.0
	var text strings.Builder
	text.WriteString("time,flow,head,power,speed\n")
	for i := range 1440 {
		demand = 0.95*demand + 0.3*random.NormFloat64()
		text.WriteString(time.Date(2024, 1, 1, 0, i, 0, 0, time.UTC).Format("2006-01-02 15:04"))
		for j, line := range [][2]float64{{50, 10}, {30, -4}, {12, 2}, {1450, 100}} {
			x := line[0] + line[1]*(demand+0.03*random.NormFloat64())
			if j == 0 && i >= 300 && i < 420 && slices.Contains(args, "biased") {
				x += 15
			}
			if text.WriteString(","); j != 2 || i%10 != 5 || !slices.Contains(args, "gappy") {
				fmt.Fprintf(&text, "%.2f", x)
			}
		}
		text.WriteString("\n")
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text.String()), 0o600))
}
