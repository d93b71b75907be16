package fleet

import (
	"crypto/tls"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
)

const testToken = "0123456789abcdef"

// Check opens nothing, so none of these addresses is listened on or looked up.
func TestOtherAddressesThanLoopbackNeedAToken(t *testing.T) {
	for address, open := range map[string]bool{
		"127.0.0.1:80": false, "127.8.8.8:80": false, "[::1]:80": false, "localhost:80": false,
		":80": true, "0.0.0.0:80": true, "[::]:80": true, "192.0.2.1:80": true, "localhost.invalid:80": true,
	} {
		for _, cfg := range []Config{{Dir: "d", Listen: address}, {Dir: "d", MQTTListen: address}} {
			if err := cfg.Check(); (err != nil) != open || open && !strings.Contains(err.Error(), "needs a token") {
				t.Errorf("%s without a token: %v", address, err)
			}
			if cfg.Token = testToken; cfg.Check() != nil {
				t.Errorf("%s with a token: %v", address, cfg.Check())
			}
		}
	}
	if cfg := (Config{Dir: "d"}); cfg.Check() != nil || !strings.HasPrefix(cfg.Listen, "127.0.0.1:") {
		t.Errorf("the default is %s", cfg.Listen)
	}
}

func TestWithoutATokenWebPagesStayOut(t *testing.T) {
	s := &Service{}
	handler := s.guarded(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	for _, c := range []struct {
		host, site string
		want       int
	}{{"localhost:8080", "", 200}, {"[::1]:8080", "same-origin", 200}, {"127.0.0.1", "cross-site", 403}, {"site.invalid:8080", "same-origin", 403}} {
		request, response := httptest.NewRequest(http.MethodPost, "/v1/rows", nil), httptest.NewRecorder()
		request.Host = c.host
		request.Header.Set("Sec-Fetch-Site", c.site)
		if handler.ServeHTTP(response, request); response.Code != c.want {
			t.Errorf("%+v: got %d", c, response.Code)
		}
	}
}

func TestTheTokenAndTLSGuardHTTPAndMQTT(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil) // of a certificate for loopback
	lender.Close()
	trusting := lender.Client().Transport.(*http.Transport).TLSClientConfig
	s, c := serve(t, Config{Token: testToken, MQTTListen: anyPort, TLS: &tls.Config{Certificates: lender.TLS.Certificates}})
	c.base, c.http = "https://"+s.Address(), lender.Client()
	for _, token := range []string{"", "wrong"} {
		stranger := *c
		stranger.token = token
		stranger.want(200, "GET", "/healthz", "")
		for _, path := range []string{"/v1/models", "/metrics", "/openapi.json", "/v1/devices/a/results"} {
			stranger.want(401, "GET", path, "")
		}
	}
	connect := func(scheme, password string) (mqtt.Client, error) {
		device := mqtt.NewClient(mqtt.NewClientOptions().AddBroker(scheme + s.mqttAddress).SetProtocolVersion(4).
			SetUsername("device").SetPassword(password).SetTLSConfig(trusting))
		return device, wait(t.Context(), device.Connect())
	}
	for _, wrong := range [][2]string{{"mqtts://", ""}, {"mqtts://", "wrong"}, {"mqtt://", testToken}} {
		if _, err := connect(wrong[0], wrong[1]); err == nil {
			t.Errorf("%q was let in", wrong)
		}
	}
	device := must(connect("mqtts://", testToken))
	defer device.Disconnect(0)
	rows := testRows(0, 2)
	must(0, wait(t.Context(), device.Publish("noether/a/rows", 1, false, rows[0])))
	c.expect("a", expected("a", rows[:1]))
	if subscription := device.Subscribe("elsewhere/#", 0, nil); wait(t.Context(), subscription) == nil && subscription.(*mqtt.SubscribeToken).Result()["elsewhere/#"] != 0x80 {
		t.Error("a device may subscribe outside the service's topics")
	}
}

func TestAFolderTakesOneService(t *testing.T) {
	t.Parallel()
	cfg := withAnyPort(Config{Dir: t.TempDir()})
	if _, err := Start(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), "no model") {
		t.Errorf("without a model: %v", err)
	}
	cfg.Model = testModel()
	s, _ := serve(t, cfg)
	if _, err := Start(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), "another service") {
		t.Errorf("a second service: %v", err)
	}
	s.Close()
	cfg.Partitions = 7
	if _, err := Start(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), "cannot be changed") {
		t.Errorf("other partitions: %v", err)
	}
}

func TestAFullDiskPushesBack(t *testing.T) {
	t.Parallel()
	var free atomic.Int64
	s, c := serve(t, Config{freeSpace: func(string) (int64, error) { return free.Load(), nil }})
	rows := testRows(0, 3)
	c.want(http.StatusInsufficientStorage, "POST", "/v1/devices/a/rows", rows[0])
	free.Store(2 * diskReserve)
	s.observe(t.Context())
	c.send("a", rows...)
	c.expect("a", expected("a", rows))
	if must(freeSpace(t.TempDir())) <= 0 {
		t.Error("the real disk has no room")
	}
}

func TestFullStreamsPushBackAndLoseNothing(t *testing.T) {
	slow(t)
	cfg := Config{Dir: t.TempDir(), Model: testModel(), Limits: Limits{Backlog: smallestStream, Results: smallestStream}}
	s, c := serve(t, cfg)
	rows := testRows(0, 8000)
	var acknowledged []string
	for _, device := range strings.Split("abcdefghijklmnop", "") {
		if _, err := s.intake.submit(t.Context(), first(splitBody([]byte(strings.Join(rows, "")), device)), 0); err != nil {
			c.want(http.StatusInsufficientStorage, "POST", "/v1/devices/z/rows", strings.Repeat(strings.Join(rows, ""), 4))
			break
		}
		acknowledged = append(acknowledged, device)
	}
	if n := len(acknowledged); n < 2 || n > 8 {
		t.Fatalf("it took the rows of %d devices", n)
	}
	s.Close()
	cfg.Limits = Limits{}
	_, c = serve(t, cfg)
	for _, device := range acknowledged {
		c.expect(device, expected(device, rows))
	}
}

func first(items []item, _ receipt, err error) []item { return must(items, err) }

func TestResultsExpireAndRowsStayKnown(t *testing.T) {
	slow(t)
	s, c := serve(t, Config{Partitions: 1, Limits: Limits{Retention: time.Second}})
	rows := testRows(0, 3)
	c.send("a", rows[:2]...)
	eventually(t, "the results to expire", func() bool {
		return c.metric(`rows_total{status="taken"}`) == 2 && c.want(200, "GET", "/v1/devices/a/results", "") == ""
	})
	// This makes the worker start again, and replay the rows.
	must(0, (&ledger{store: s.store, stream: s.store.out, subject: answeredPrefix + "0"}).claim(t.Context()))
	c.send("a", rows...)
	eventually(t, "the answers", func() bool { return c.metric(`rows_total{status="repeated"}`) == 2 })
	if taken := c.metric(`rows_total{status="taken"}`); taken > 3 {
		t.Errorf("%v results for 3 rows", taken)
	}
}

func TestABadURLDoesNotShowItsPassword(t *testing.T) {
	for _, password := range []string{"hush%zz", "hush/x", "12/hush", "12#hush", "hush?x", "hush x"} {
		for _, cfg := range []Config{{NATS: "nats://127.0.0.1:1, nats://u:" + password + "@127.0.0.1:1"}, {Dir: "d", MQTTBroker: "mqtt://u:" + password + "@127.0.0.1:1"}} {
			if err := cfg.Check(); err == nil || strings.Contains(err.Error(), "hush") {
				t.Errorf("%s: %v", password, err)
			}
		}
	}
	if cfg := (Config{NATS: "127.0.0.1:1, tls://u:a%2Fb@127.0.0.1:2,"}); cfg.Check() != nil {
		t.Error(cfg.Check())
	}
}

func TestAFullDiskTurnsMQTTClientsAway(t *testing.T) {
	slow(t)
	var used atomic.Int64
	s, c := serve(t, Config{MQTTListen: anyPort, freeSpace: func(string) (int64, error) { return diskReserve - used.Load(), nil }})
	connect := func() (mqtt.Client, error) {
		device := mqtt.NewClient(mqtt.NewClientOptions().AddBroker("mqtt://" + s.mqttAddress).SetAutoReconnect(false))
		t.Cleanup(func() { device.Disconnect(0) })
		return device, wait(t.Context(), device.Connect())
	}
	device, rows := must(connect()), testRows(0, 1)
	used.Store(diskReserve)
	eventually(t, "the device to be dropped", func() bool { return !device.IsConnectionOpen() })
	_, err := connect()
	if err == nil {
		t.Error("a device was let in")
	}
	used.Store(0)
	eventually(t, "the listener to open", func() bool {
		device, err = connect()
		return err == nil
	})
	must(0, wait(t.Context(), device.Publish("noether/a/rows", 1, false, rows[0])))
	c.expect("a", expected("a", rows))
}

func TestAnEngineThatGivesUpFailsTheService(t *testing.T) {
	t.Parallel()
	s, _ := serve(t, Config{})
	if s.observe(t.Context()); len(s.Failed()) > 0 {
		t.Fatal(<-s.Failed())
	}
	must(0, s.engine.ShutdownJetStream()) // as it does by itself on a full disk
	eventually(t, "the failure", func() bool { return len(s.Failed()) > 0 })
}
