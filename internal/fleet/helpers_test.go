package fleet

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/live"
	"github.com/noether/noether/internal/live/livetest"
)

const (
	anyPort  = "127.0.0.1:0"
	patience = time.Minute // for what takes a moment on an idle machine
	childEnv = "NOETHER_TEST_CHILD"
)

var testModel = sync.OnceValue(func() *noether.Model { return livetest.Plant{Sensors: 5}.Model(1000) })

// testRows has gaps, so that every result depends on the rows before it.
func testRows(seed, rows int) []string {
	return livetest.Plant{Sensors: 5, Seed: uint64(seed + 1), Gaps: 0.2}.Lines("", rows)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func freeAddress() string {
	listener := must(net.Listen("tcp", anyPort))
	defer listener.Close()
	return listener.Addr().String()
}

// streamed is what a pipe makes of a device's rows, as the service would spell it.
func streamed(model *noether.Model, cfg noether.TrackerConfig, name, device string, rows []string) string {
	var out strings.Builder
	must(live.Pipe{Model: model, Tracking: cfg, MaxDevices: 1}.Run(context.Background(), strings.NewReader(strings.Join(rows, "")), &out))
	head := fmt.Sprintf(`{"device":%q,"time"`, device)
	return strings.NewReplacer(`{"time"`, head, "}\n", `,"model":"`+name+"\"}\n").Replace(out.String())
}

func expected(device string, rows []string) string {
	return streamed(testModel(), noether.TrackerConfig{}, defaultModel, device, rows)
}

type client struct {
	t           testing.TB
	base, token string
	http        *http.Client
}

func newClient(t testing.TB, address string) *client {
	transport := &http.Transport{MaxIdleConnsPerHost: 512}
	t.Cleanup(transport.CloseIdleConnections)
	return &client{t: t, base: "http://" + address, http: &http.Client{Transport: transport, Timeout: patience}}
}

// do returns the status and the body, or zero and the error.
func (c *client) do(method, path, body string) (int, string) {
	request := must(http.NewRequest(method, c.base+path, strings.NewReader(body)))
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(text)
}

func (c *client) want(status int, method, path, body string) string {
	c.t.Helper()
	got, text := c.do(method, path, body)
	if got != status {
		c.t.Fatalf("%s %s: got %d, want %d: %s", method, path, got, status, text)
	}
	return text
}

func devicePath(device string) string { return "/v1/devices/" + url.PathEscape(device) }

func (c *client) send(device string, rows ...string) (r receipt) {
	c.t.Helper()
	status, text := c.do("POST", devicePath(device)+"/rows", strings.Join(rows, ""))
	if status/100 != 2 || json.Unmarshal([]byte(text), &r) != nil {
		c.t.Fatalf("sending to %s: %d %s", device, status, text)
	}
	return r
}

// expect waits until a device has as many results as want, and compares them.
func (c *client) expect(device, want string) {
	c.t.Helper()
	var got string
	eventually(c.t, "the results of "+device, func() bool {
		var status int
		status, got = c.do("GET", devicePath(device)+"/results?limit=10000", "")
		return status == http.StatusOK && strings.Count(got, "\n") >= strings.Count(want, "\n")
	})
	gots, wants := strings.Split(got, "\n"), strings.Split(want, "\n")
	for i := range wants {
		if gots[i] != wants[i] {
			c.t.Fatalf("%s, result %d of %d:\n got %s\nwant %s", device, i, len(wants)-1, gots[i], wants[i])
		}
	}
}

func (c *client) metric(name string) (value float64) {
	_, text := c.do("GET", "/metrics", "")
	if _, rest, ok := strings.Cut(text, "\nnoether_"+name+" "); ok {
		_, _ = fmt.Sscan(rest, &value)
	}
	return value
}

// serve starts a service in this process.
func serve(t testing.TB, cfg Config) (*Service, *client) {
	t.Helper()
	if cfg.Dir == "" {
		if cfg.Dir = t.TempDir(); cfg.Model == nil {
			cfg.Model = testModel()
		}
	}
	cfg.Listen, cfg.Log = anyPort, slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	s, err := Start(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	c := newClient(t, s.Address())
	c.token = cfg.Token
	return s, c
}

// childConfig is the part of a Config that a child process gets.
type childConfig struct {
	Model, Dir, NATS, MQTTBroker, MQTTListen string
	Partitions                               int
	Limits                                   Limits
}

// TestMain runs a service instead of the tests if this is a child process.
func TestMain(m *testing.M) {
	var c childConfig
	if json.Unmarshal([]byte(os.Getenv(childEnv)), &c) != nil {
		os.Exit(m.Run())
	}
	s := must(Start(context.Background(), Config{
		Model: must(noether.Load(c.Model)), Dir: c.Dir, Listen: anyPort, NATS: c.NATS, Partitions: c.Partitions,
		MQTTBroker: c.MQTTBroker, MQTTListen: c.MQTTListen, Limits: c.Limits,
		Log: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	}))
	fmt.Println(s.Address())
	_, _ = io.Copy(io.Discard, os.Stdin) // until the parent is gone
}

// A child is a service in a process of its own, which can be killed.
type child struct {
	*client
	kill func()
}

func startChild(t testing.TB, cfg childConfig) child {
	t.Helper()
	if cfg.Model == "" {
		cfg.Model = filepath.Join(t.TempDir(), "model.npz")
		must(0, testModel().Save(cfg.Model))
	}
	cmd := exec.Command(must(os.Executable()))
	cmd.Env, cmd.Stderr = append(os.Environ(), childEnv+"="+string(must(json.Marshal(cfg)))), t.Output()
	stdin, stdout := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	must(0, cmd.Start())
	kill := sync.OnceFunc(func() {
		_, _, _ = cmd.Process.Kill(), stdin.Close(), cmd.Wait()
	})
	t.Cleanup(kill)
	address, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatal("the child did not start: ", err)
	}
	return child{newClient(t, strings.TrimSpace(address)), kill}
}

func modelFile(model *noether.Model) string {
	var file bytes.Buffer
	must(0, model.Write(&file))
	return file.String()
}

// slow marks a test that runs other processes or waits for timeouts.
func slow(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	t.Parallel()
}
