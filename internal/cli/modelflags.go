package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/noether/noether"
	"github.com/noether/noether/series"
	"github.com/noether/noether/table"
)

// modelFlags are the flags of every command that works on a log with a model,
// which it loads or else learns from that log.
type modelFlags struct {
	logFlags
	path, method          string
	links, ranges, angles []string
}

func (f *modelFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&f.path, "model", "m", "", "use this `model` instead of learning from the log")
	flags.StringVar(&f.method, "method", "", "the `method`: auto, or pairwise for the paper's network")
	flags.StringSliceVar(&f.links, "links", nil, "the only `pairs` that inform each other, as a:b,b:c")
	flags.StringSliceVar(&f.ranges, "range", nil, "a sensor's floor and ceiling, as `NAME=LOW:HIGH`; an empty end is open")
	flags.StringSliceVar(&f.angles, "angle", nil, "a `sensor` that wraps, as NAME or NAME=TURN; NAME=none says that it does not")
	f.logFlags.register(cmd)
}

// A subject is a log that a command works on, with what -m named.
type subject struct {
	suspect bool // the log is to be searched for faults, so none may be learned
	log     *table.Log
	loaded  *noether.Model // nil without -m
	config  noether.Config
	place   string // names the log in messages
}

// open reads the model, if there is one, and the logs. It first makes sure
// that the output replaces none of them. The caller closes the log.
func (f *modelFlags) open(cmd *cobra.Command, args []string, out output) (*subject, error) {
	if err := out.spare(append(slices.Clone(args), f.path)...); err != nil {
		return nil, err
	}
	s := &subject{place: strings.Join(args, ", ")}
	var known []string
	var err error
	if s.config, err = f.config(); err != nil {
		return nil, err
	}
	if f.path != "" {
		if s.loaded, err = noether.Load(f.path); err != nil {
			return nil, err
		}
		if f.method != "" && s.config.Method != s.loaded.Method() || len(f.links)+len(f.ranges)+len(f.angles) > 0 {
			return nil, wrongCall("--method, --links, --range and --angle are fixed when a model is learned; they cannot go with -m")
		}
		known = s.loaded.Names()
	}
	if s.log, err = f.logFlags.open(cmd, args, known); err != nil {
		return nil, err
	}
	for _, text := range f.links {
		s.config.Links = append(s.config.Links, splitLink(text, s.log.Layout().Names()))
	}
	return s, nil
}

// model returns the loaded model, or learns one from the log.
func (s *subject) model(cmd *cobra.Command) (*noether.Model, error) {
	if s.loaded != nil {
		return s.loaded, nil
	}
	return s.learn(cmd, s.log)
}

// learn learns from src, going on from the loaded model if there is one.
func (s *subject) learn(cmd *cobra.Command, src series.Source) (*noether.Model, error) {
	report, finish := progress("learning")
	defer finish()
	config := s.config
	config.From, config.Progress = s.loaded, report
	learn := noether.Learn
	if s.suspect {
		learn = noether.LearnHealthy
	}
	model, err := learn(cmd.Context(), src, config)
	return model, s.locate(err)
}

// locate says which log an error is about.
func (s *subject) locate(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", s.place, err)
}

func (f *modelFlags) config() (noether.Config, error) {
	cfg := noether.Config{Method: noether.Method(f.method), Ranges: map[string][2]float64{}, Angles: map[string]float64{}}
	if !slices.Contains([]noether.Method{"", noether.Auto, noether.Pairwise}, cfg.Method) {
		return cfg, wrongCall("--method is auto or pairwise, not %q", f.method)
	}
	for _, text := range f.links {
		if !strings.Contains(text, ":") {
			return cfg, wrongCall("--links takes pairs such as a:b, not %q", text)
		}
	}
	for _, text := range f.ranges {
		name, value := cutSetting(text)
		lowText, highText, ok := strings.Cut(value, ":")
		low, errLow := strconv.ParseFloat(cmp.Or(lowText, "-inf"), 64)
		high, errHigh := strconv.ParseFloat(cmp.Or(highText, "inf"), 64)
		if !ok || errLow != nil || errHigh != nil || !(low < high) {
			return cfg, wrongCall("--range takes NAME=LOW:HIGH, such as level=0:100 or flow=0:, not %q", text)
		}
		cfg.Ranges[name] = [2]float64{low, high}
	}
	for _, text := range f.angles {
		name, value := cutSetting(text)
		turn, named := map[string]float64{"": noether.AnyTurn, table.None: noether.NoTurn, "deg": 360, "rad": 2 * math.Pi}[value]
		if !named {
			var err error
			if turn, err = strconv.ParseFloat(value, 64); err != nil || !(turn > 0) {
				return cfg, wrongCall("--angle takes NAME, or NAME= with a full turn, deg, rad or none, not %q", text)
			}
		}
		cfg.Angles[name] = turn
	}
	return cfg, nil
}

// cutSetting splits NAME=VALUE at the last sign, since a name may hold one.
func cutSetting(text string) (name, value string) {
	if at := strings.LastIndex(text, "="); at >= 0 {
		return text[:at], text[at+1:]
	}
	return text, ""
}

// splitLink cuts a:b at the colon that leaves two sensors, since historians'
// tags hold colons too.
func splitLink(text string, names []string) [2]string {
	for at, c := range text {
		if c == ':' && slices.Contains(names, text[:at]) && slices.Contains(names, text[at+1:]) {
			return [2]string{text[:at], text[at+1:]}
		}
	}
	a, b, _ := strings.Cut(text, ":")
	return [2]string{a, b}
}

// openForTable also refuses, before any work, a table that could not be written.
func (f *modelFlags) openForTable(cmd *cobra.Command, args []string, out output) (*subject, error) {
	s, err := f.open(cmd, args, out)
	if err != nil || !out.isFile() {
		return s, err
	}
	if err := s.log.CheckPath(out.path); err != nil {
		s.log.Close()
		return nil, err
	}
	return s, nil
}
