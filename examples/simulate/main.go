// Simulate writes the simulated sample logs that the manual uses into a folder:
//
//	go run ./examples/simulate examples
package main

import (
	"bytes"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/noether/noether/internal/simulate"
)

const (
	flow, head, power, bearing = 2, 3, 4, 6
	day                        = simulate.PumpDay
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: simulate FOLDER")
	}
	for name, text := range samples() {
		if err := os.WriteFile(filepath.Join(os.Args[1], name), text, 0o666); err != nil {
			log.Fatal(err)
		}
	}
}

// samples returns three weeks with gaps, and a fourth in which the head sensor
// reads 3 m too high for a day.
func samples() map[string][]byte {
	all := simulate.Pump(28*day, 1)
	holed := all.Part(0, 21*day).Scatter(0.03, 1).Hide(func(t, sensor int) bool {
		return sensor == flow && t/day == 9 || sensor == bearing && t >= 18*day || sensor == power && t >= 400 && t < 424
	})
	faulty := all.Part(21*day, 28*day).Map(func(t, sensor int, x float64) float64 {
		if sensor == head && t/day == 3 {
			return x + 3
		}
		return x
	})
	return map[string][]byte{"pump.csv": spell(holed, 0), "pump-fault.csv": spell(faulty, 21*day)}
}

func spell(l simulate.Log, firstRow int) []byte {
	decimals := []int{0, 1, 1, 2, 2, 1, 1}
	var text bytes.Buffer
	fmt.Fprintln(&text, "time,"+strings.Join(l.Names, ","))
	for t := range l.Rows() {
		stamp := time.Date(2025, 3, 3, 0, 0, 0, 0, time.UTC).Add(time.Duration(firstRow+t) * 24 * time.Hour / day)
		text.WriteString(stamp.Format("2006-01-02T15:04:05"))
		for sensor, x := range l.Row(t) {
			if text.WriteByte(','); !math.IsNaN(x) {
				text.WriteString(strconv.FormatFloat(x, 'f', decimals[sensor], 64))
			}
		}
		text.WriteByte('\n')
	}
	return text.Bytes()
}
