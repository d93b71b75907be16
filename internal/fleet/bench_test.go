package fleet

import (
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/live"
	"github.com/noether/noether/internal/live/livetest"
)

const benchDevices = 1000

var benchModel = sync.OnceValue(func() *noether.Model { return livetest.Plant{Sensors: 11}.Model(10_000) })

func benchRows(rows int, named bool) (lines [benchDevices][]string) {
	for d := range lines {
		name := ""
		if named {
			name = fmt.Sprint("pump-", d)
		}
		lines[d] = livetest.Plant{Sensors: 11, Seed: uint64(d + 1), Gaps: 0.05}.Lines(name, rows)
	}
	return lines
}

// timeRows reports the rate at which send's rows get their committed results,
// with the clients in the same process.
func timeRows(b *testing.B, cfg Config, rows int, send func(*Service, *client)) {
	for b.Loop() {
		b.StopTimer()
		cfg.Model = benchModel()
		s, c := serve(b, cfg)
		b.StartTimer()
		send(s, c)
		eventually(b, "the results", func() bool { return c.metric(`rows_total{status="taken"}`) == float64(rows) })
		b.StopTimer()
		s.Close()
		b.StartTimer()
	}
	b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
}

// BenchmarkHTTP sends the rows of 1,000 devices, each client waiting for its receipt.
func BenchmarkHTTP(b *testing.B) {
	for _, shape := range []struct {
		name                   string
		clients, rows, request int // the last two for each device
		mixed                  bool
	}{
		{"100 rows of a device", benchDevices, 500, 100, false},
		{"100 rows of a device, 10 at once", 10, 500, 100, false},
		{"1 row of a device", benchDevices, 30, 1, false},
		{"10 rows of 100 devices", 10, 500, 10, true},
		{"1 row of 1000 devices", 1, 300, 1, true},
	} {
		b.Run(shape.name, func(b *testing.B) {
			type request struct{ path, body string }
			lines, requests := benchRows(shape.rows, shape.mixed), make([][]request, shape.clients)
			for from := 0; from < shape.rows; from += shape.request {
				bodies := make([]strings.Builder, shape.clients)
				for d := range lines {
					k, body := d%shape.clients, strings.Join(lines[d][from:][:shape.request], "")
					if bodies[k].WriteString(body); !shape.mixed {
						requests[k] = append(requests[k], request{fmt.Sprint("/v1/devices/pump-", d, "/rows"), body})
					} else if d >= benchDevices-shape.clients {
						requests[k] = append(requests[k], request{"/v1/rows", bodies[k].String()})
					}
				}
			}
			timeRows(b, Config{}, benchDevices*shape.rows, func(_ *Service, c *client) {
				var clients sync.WaitGroup
				for _, own := range requests {
					clients.Go(func() {
						for _, r := range own {
							if status, text := c.do("POST", r.path, r.body); status/100 != 2 {
								b.Error(status, text)
							}
						}
					})
				}
				clients.Wait()
			})
		})
	}
}

// BenchmarkMQTT publishes one row a message with QoS 1.
func BenchmarkMQTT(b *testing.B) {
	for name, rows := range map[string]int{"Mosquitto": 30, "own listener": 2} {
		b.Run(name, func(b *testing.B) {
			lines, cfg, address := benchRows(rows, false), Config{MQTTListen: anyPort}, ""
			if name == "Mosquitto" {
				address = freeAddress()
				startMosquitto(b, address)
				cfg = Config{MQTTBroker: "mqtt://" + address}
			}
			timeRows(b, cfg, benchDevices*rows, func(s *Service, c *client) {
				eventually(b, "the bridge", func() bool { return c.metric("mqtt_bridges") == 1 })
				gateway := mqtt.NewClient(mqtt.NewClientOptions().AddBroker("mqtt://" + address + s.mqttAddress))
				must(0, wait(b.Context(), gateway.Connect()))
				defer gateway.Disconnect(0)
				for i := range rows {
					var last mqtt.Token
					for d := range lines {
						last = gateway.Publish(fmt.Sprint("noether/pump-", d, "/rows"), 1, false, lines[d][i])
					}
					must(0, wait(b.Context(), last))
				}
				eventually(b, "the results to go out", func() bool { return c.metric(`mqtt_messages_total{direction="out"}`) >= float64(benchDevices*rows) })
			})
		})
	}
}

// BenchmarkTakeover kills one of two workers on a cluster under load, and times
// how long it takes until a new row of each partition has its result.
func BenchmarkTakeover(b *testing.B) {
	const partitions = 32
	for b.Loop() {
		b.StopTimer()
		_, urls := startCluster(b)
		workers := startWorkers(b, childConfig{NATS: urls, Partitions: partitions}, 2)
		survivor, probes, row := workers[1], map[int]string{}, testRows(0, 1)[0]
		for i := 0; len(probes) < partitions; i++ {
			probes[(&store{partitions: partitions}).partitionOf(fmt.Sprint("probe", i))] = fmt.Sprint("probe", i)
		}
		l := startLoad(b, survivor.client, 200)
		l.proceed(b, 25)
		b.StartTimer()
		workers[0].kill()
		var senders sync.WaitGroup
		for _, device := range probes {
			senders.Go(func() { survivor.do("POST", devicePath(device)+"/rows", row) })
		}
		for _, device := range probes {
			survivor.expect(device, expected(device, []string{row}))
		}
		b.StopTimer()
		senders.Wait()
		l.verify()
		b.StartTimer()
	}
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/takeover")
}

// BenchmarkLatency times one row from its request to its receipt on an idle service.
func BenchmarkLatency(b *testing.B) {
	_, c := serve(b, Config{Model: benchModel()})
	lines, i := livetest.Plant{Sensors: 11, Seed: 1}.Lines("", 20_000), 0
	for b.Loop() {
		c.want(http.StatusOK, "POST", "/v1/devices/pump/rows", lines[i%len(lines)])
		i++
	}
	b.ReportMetric(float64(b.Elapsed()/time.Microsecond)/1e3/float64(b.N), "ms/row")
}

// BenchmarkSizing measures what many slow devices cost, of which each row is
// stored on its own. The cluster's three nodes run in this process too.
func BenchmarkSizing(b *testing.B) {
	const devices, request = 20_000, 2000
	for _, engine := range []string{"embedded", "cluster"} {
		b.Run(engine, func(b *testing.B) {
			cfg, lines := Config{Model: benchModel()}, livetest.Plant{Sensors: 11, Seed: 1, Gaps: 0.05}.Lines("", 1000)
			if engine == "cluster" {
				_, cfg.NATS = startCluster(b)
			}
			s, c := serve(b, cfg)
			rounds := 0
			round := func() {
				for from := 0; from < devices; from += request {
					var body strings.Builder
					for d := range request {
						fmt.Fprintf(&body, `{"device":"pump-%d",%s`, from+d, lines[rounds][1:])
					}
					c.do("POST", "/v1/rows", body.String())
				}
				rounds++
				eventually(b, "the results", func() bool { return c.metric(`rows_total{status="taken"}`) == float64(devices*rounds) })
			}
			heap := func() float64 {
				var memory runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&memory)
				return float64(memory.HeapAlloc)
			}
			before := heap()
			round()
			each := (heap() - before) / devices
			for b.Loop() {
				round()
			}
			s.observe(b.Context())
			var device live.Device
			must(0, device.Use(benchModel(), noether.TrackerConfig{}))
			b.ReportMetric(float64(b.N*devices)/b.Elapsed().Seconds(), "rows/s")
			b.ReportMetric(each, "heap-B/device")
			b.ReportMetric(float64(len(must(device.AppendState(nil)))), "state-B/device")
			b.ReportMetric(c.metric(`stored_bytes{stream="results"}`)/float64(devices*rounds), "result-B/row")
		})
	}
}
