package fleet

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/live"
	"github.com/noether/noether/internal/live/livetest"
)

func TestRows(t *testing.T) {
	t.Parallel()
	_, c := serve(t, Config{})
	run := func(name string, test func(t *testing.T, c *client)) {
		t.Run(name, func(t *testing.T) {
			own := *c
			own.t = t
			test(t, &own)
		})
	}

	run("pages", func(t *testing.T, c *client) {
		rows := testRows(0, 2500)
		for _, part := range [][]string{rows[:1], rows[1:40], rows[40:41], rows[41:]} {
			c.send("pump", part...)
		}
		want := expected("pump", rows)
		c.expect("pump", want)
		lines := strings.SplitAfter(want, "\n")
		for _, after := range []int{-1, 0, 20, 39, 40, 1700, 2495, 2499} {
			got := c.want(200, "GET", "/v1/devices/pump/results?limit=30&after="+livetest.Stamp(after), "")
			if got != strings.Join(lines[after+1:min(after+31, 2500)], "") {
				t.Errorf("after row %d: got %.100s", after, got)
			}
		}
		if got := c.want(200, "GET", "/v1/devices/pump/results?limit=1&after=2020-01-01T01:05:00+01:00", ""); got != lines[6] {
			t.Errorf("after a time with a zone: got %s", got)
		}
		c.want(400, "GET", "/v1/devices/pump/results?after=noon", "")
		c.want(422, "GET", "/v1/devices/pump/results?limit=10001", "")
		c.expect("nobody", "")
	})

	run("a result can be read as soon as its receipt has come", func(t *testing.T, c *client) {
		for i, row := range testRows(0, 10) {
			if c.send("quick", row).Taken == 1 && strings.Count(c.want(200, "GET", "/v1/devices/quick/results", ""), "\n") != i+1 {
				t.Fatal("no result for row", i)
			}
		}
	})

	run("notices", func(t *testing.T, c *client) {
		rows := testRows(1, 6)
		r := c.send("fan", rows[0], rows[2], "{oops\n", rows[1], rows[2], `{"s0":1}`+"\n", `{"device":"pump",`+rows[3][1:], rows[4])
		c.expect("fan", expected("fan", []string{rows[0], rows[2], rows[4]}))
		stored := c.want(200, "GET", "/v1/devices/fan/notices", "")
		var got []string
		var n notice
		for line := range strings.Lines(stored) {
			must(0, json.Unmarshal([]byte(line), &n))
			got = append(got, fmt.Sprint(n.Line, " ", n.Status))
		}
		if fmt.Sprint(got) != "[3 malformed 4 late 5 repeated 6 malformed 7 malformed]" {
			t.Errorf("stored notices: %s", stored)
		}
		if r.Pending == 0 && (r.Taken != 3 || r.Malformed != 3 || r.Late != 1 || r.Repeated != 1 || len(r.Notices) != 5) {
			t.Errorf("receipt: %+v", r)
		}
		if rest := c.want(200, "GET", "/v1/devices/fan/notices?after="+n.Received, ""); rest != "" {
			t.Errorf("after the last notice: %s", rest)
		}
		c.want(422, "POST", "/v1/rows", "time,s0\n"+rows[5])
	})

	run("other forms of JSON", func(_ *testing.T, c *client) {
		rows := testRows(2, 3)
		c.send("valve", "\ufeff[", rows[0], ",", rows[1], "]")
		c.send("valve", strings.ReplaceAll(rows[2], ",", ",\r\n  "))
		c.expect("valve", expected("valve", rows))
	})

	run("names stay names", func(_ *testing.T, c *client) {
		names := []string{"a", "a.b", "*", ">", "a b", "../a", "a/b", "+", "#", "%2F", "Kühler", "$JS.API.INFO"}
		var mixed []string
		for i, name := range names {
			mixed = append(mixed, livetest.Plant{Sensors: 5, Seed: uint64(i + 1), Gaps: 0.2}.Lines(name, 3)...)
		}
		c.do("POST", "/v1/rows", strings.Join(mixed, ""))
		for i, name := range names {
			c.expect(name, expected(name, testRows(i, 3)))
		}
		for _, name := range []string{"a%0Ab", "%FF", "%EF%BF%BF", strings.Repeat("x", live.MaxName+1)} {
			c.want(400, "POST", "/v1/devices/"+name+"/rows", mixed[0])
		}
	})

	run("more devices than a batch holds", func(_ *testing.T, c *client) {
		var mixed []string
		for i := range 2500 {
			mixed = append(mixed, fmt.Sprintf(`{"device":"m%d",%s`, i, testRows(0, 1)[0][1:]))
		}
		c.do("POST", "/v1/rows", strings.Join(mixed, ""))
		for i := 0; i < len(mixed); i += 49 {
			c.expect(fmt.Sprint("m", i), expected(fmt.Sprint("m", i), testRows(0, 1)))
		}
	})

	run("description and metrics", func(t *testing.T, c *client) {
		var api struct {
			Paths      map[string]any
			Components struct {
				Schemas map[string]struct{ Properties map[string]any }
			}
		}
		must(0, json.Unmarshal([]byte(c.want(200, "GET", "/openapi.json", "")), &api))
		c.send("odd", `{"time":1600000000,"s0":900,"s1":"oops","s2":30,"s3":40,"s4":50,"shift":"B"}`)
		var fields map[string]any
		eventually(t, "a result", func() bool {
			return json.Unmarshal([]byte(c.want(200, "GET", "/v1/devices/odd/results", "")), &fields) == nil
		})
		for field := range fields {
			if api.Components.Schemas["Result"].Properties[field] == nil {
				t.Errorf("the description lacks the field %s", field)
			}
		}
		if len(api.Paths) != 10 || c.metric(`rows_total{status="taken"}`) < 1 || c.metric("partitions") != 2 {
			t.Errorf("%d paths, and the metrics %s", len(api.Paths), c.want(200, "GET", "/metrics", ""))
		}
	})
}

func (c *client) order(method, path string) {
	c.t.Helper()
	if status, text := c.do(method, path, ""); status/100 != 2 {
		c.t.Fatalf("%s %s: %d %s", method, path, status, text)
	}
}

func TestModelsAreAssignedAndReplacedWhileRunning(t *testing.T) {
	t.Parallel()
	second, adapting := livetest.Plant{Sensors: 5, Seed: 7}.Model(400), noether.TrackerConfig{HalfLife: 120}
	cfg := Config{Dir: t.TempDir(), Model: testModel()}
	s, c := serve(t, cfg)
	rows := testRows(3, 40)
	c.want(404, "PUT", "/v1/devices/a/model?name=new", "")
	c.want(422, "PUT", "/v1/models/new", "no model")
	c.want(422, "PUT", "/v1/models/a%20b", modelFile(second))
	c.want(409, "DELETE", "/v1/models/default", "")
	c.want(200, "PUT", "/v1/models/new?adapt=2h", modelFile(second))
	c.order("PUT", "/v1/devices/a/model?name=new")
	c.send("a", rows[:10]...)
	c.send("b", rows[:10]...)
	c.want(200, "PUT", "/v1/models/default", modelFile(second))

	s.Close()
	_, c = serve(t, cfg) // with the first model, which must not come back
	c.send("a", rows[:20]...)
	c.send("b", rows[:20]...)
	c.expect("b", expected("b", rows[:10])+streamed(second, noether.TrackerConfig{}, defaultModel, "b", rows[10:20]))
	if list := c.want(200, "GET", "/v1/models", ""); !strings.Contains(list, `"half_life":120`) {
		t.Errorf("models: %s", list)
	}
	c.want(204, "DELETE", "/v1/models/new", "")
	c.want(200, "PUT", "/v1/models/default", modelFile(testModel()))
	c.send("a", rows[20:]...)
	c.expect("a", streamed(second, adapting, "new", "a", rows[:20])+expected("a", rows[20:]))
}

func TestAnAcceptedSensorOutlastsARestart(t *testing.T) {
	t.Parallel()
	rows := livetest.Plant{Sensors: 5, Seed: 3, Disturb: func(row int, x []float64) {
		if row >= 100 {
			x[2] += 2
		}
	}}.Lines("", 300)
	cfg := Config{Dir: t.TempDir(), Model: testModel()}
	s, c := serve(t, cfg)
	c.send("pump", rows[:200]...)
	c.order("POST", "/v1/devices/pump/accept?sensor=s2")
	s.Close()
	_, c = serve(t, Config{Dir: cfg.Dir})
	c.send("pump", rows[200:]...)
	want := strings.SplitAfter(expected("pump", slices.Insert(rows, 200, `{"accept":"s2"}`+"\n")), "\n")
	if !strings.Contains(want[199], `"alarm":true`) || !strings.Contains(want[200], "accepted") || !strings.Contains(want[300], `"alarm":false`) {
		t.Fatal(want[199], want[200], want[300])
	}
	c.expect("pump", strings.Join(slices.Delete(want, 200, 201), ""))
}

func TestLimitsOnBodiesAndDevices(t *testing.T) {
	t.Parallel()
	cfg := Config{Dir: t.TempDir(), Model: testModel(), Limits: Limits{Body: 300_000, Devices: 2}}
	s, c := serve(t, cfg)
	rows := testRows(4, 5)
	c.want(http.StatusRequestEntityTooLarge, "POST", "/v1/devices/a/rows", strings.Repeat(rows[0], 4000))
	c.want(http.StatusRequestEntityTooLarge, "POST", "/v1/devices/a/rows", strings.Repeat("x\n", mostLines+1))
	c.send("a", rows...)
	c.send("b", rows...)
	s.Close()

	cfg.Limits.Devices = 1
	if _, err := Start(t.Context(), withAnyPort(cfg)); err == nil || !strings.Contains(err.Error(), "holds 2 devices") {
		t.Errorf("a lower limit gave %v", err)
	}
	cfg.Limits.Devices = 2
	_, c = serve(t, cfg)
	if text := c.want(422, "POST", "/v1/devices/c/rows", rows[0]); !strings.Contains(text, "limit of 2 devices") {
		t.Error(text)
	}
	c.want(404, "DELETE", "/v1/devices/c", "")
	c.order("DELETE", "/v1/devices/a")
	eventually(t, "the results to go", func() bool { return c.want(200, "GET", "/v1/devices/a/results", "") == "" })
	c.send("a", rows[1:3]...)
	c.expect("a", expected("a", rows[1:3]))
	c.order("DELETE", "/v1/devices/a")
	c.send("c", rows...)
	c.expect("b", expected("b", rows))
}

func withAnyPort(cfg Config) Config {
	cfg.Listen = anyPort
	return cfg
}
