package cli

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress returns a callback that draws the share of work done, from 0 to 1,
// and a function that clears the bar. Only long work on a terminal shows one.
func progress(label string) (report func(done float64), finish func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return func(float64) {}, func() {}
	}
	const steps = 1000
	showAfter := time.Now().Add(500 * time.Millisecond)
	bar := progressbar.NewOptions(steps,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetDescription(label),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish())
	report = func(done float64) {
		if time.Now().After(showAfter) {
			_ = bar.Set(int(done * steps))
		}
	}
	return report, func() { _ = bar.Clear() }
}
