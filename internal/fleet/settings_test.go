package fleet

import (
	"strings"
	"testing"
	"time"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/live/livetest"
)

func TestMarkersAndClocks(t *testing.T) {
	t.Parallel()
	_, c := serve(t, Config{Missing: []float64{-999}})
	row := func(i int, s0 string) string {
		return `{"time":"` + livetest.Stamp(i) + `","s0":` + s0 + `,"s1":20}` + "\n"
	}
	c.send("a", `{"time":"2199-01-01T00:00:00","s0":10}`+"\n", row(0, "-999"))
	c.want(200, "PUT", "/v1/models/default?missing=-1,-2", modelFile(testModel()))
	c.send("a", row(1, "-2"), row(2, "-999"))
	c.expect("a", expected("a", []string{row(0, "null"), row(1, "null"), row(2, "-999")}))
	if notices := c.want(200, "GET", "/v1/devices/a/notices", ""); !strings.Contains(notices, `"early"`) {
		t.Errorf("notices: %s", notices)
	}
	var hourly []string
	for i := range 30 {
		hourly = append(hourly, row(60*i, "10"))
	}
	c.send("b", hourly...)
	eventually(t, "word of the rate", func() bool { return c.metric("off_pace_total") == 1 })
}

func TestReplacedModelsGoOnceNoRowNeedsThem(t *testing.T) {
	t.Parallel()
	cfg := Config{Dir: t.TempDir(), Model: testModel()}
	s, c := serve(t, cfg)
	second, rows := livetest.Plant{Sensors: 5, Seed: 7}.Model(400), testRows(0, 4)
	filesAfter := func(wait time.Duration) int {
		must(0, s.catalog.sweep(t.Context(), time.Now().Add(wait)))
		return len(must(s.store.models.List(t.Context())))
	}
	c.send("a", rows[:2]...)
	c.expect("a", expected("a", rows[:2]))
	c.want(200, "PUT", "/v1/models/default", modelFile(second))
	if n := filesAfter(2 * sweepGrace); n != 2 {
		t.Errorf("%d files while a replay needs both", n)
	}
	s.Close()
	s, c = serve(t, Config{Dir: cfg.Dir})
	if n := filesAfter(0); n != 2 {
		t.Errorf("%d files within the grace", n)
	}
	eventually(t, "the old file to go", func() bool { return filesAfter(2*sweepGrace) == 1 })
	c.send("a", rows[2:]...)
	want := expected("a", rows[:2]) + streamed(second, noether.TrackerConfig{}, defaultModel, "a", rows[2:])
	c.expect("a", want)
	c.want(200, "PUT", "/v1/models/default", modelFile(testModel()))
	c.send("b", rows...)
	c.expect("b", expected("b", rows))
}
