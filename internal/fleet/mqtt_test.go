package fleet

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	mqtt "github.com/eclipse/paho.mqtt.golang"
)

// program finds one of Mosquitto's programs, or skips the test.
func program(t testing.TB, name string) string {
	for _, candidate := range []string{name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	t.Skip(name, "is not installed")
	return ""
}

func startMosquitto(t testing.TB, address string) (stop func()) {
	host, port, _ := net.SplitHostPort(address)
	config := filepath.Join(t.TempDir(), "mosquitto.conf")
	settings := fmt.Sprintf("listener %s %s\nallow_anonymous true\nmax_queued_messages 0\nmax_inflight_messages 1000\nuser %s\n", port, host, must(user.Current()).Username)
	must(0, os.WriteFile(config, []byte(settings), 0o600))
	broker := exec.Command(program(t, "mosquitto"), "-c", config)
	must(0, broker.Start())
	stop = sync.OnceFunc(func() { _, _ = broker.Process.Kill(), broker.Wait() })
	t.Cleanup(stop)
	eventually(t, "Mosquitto to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return stop
}

func mosquittoClient(t testing.TB, name, address string, args ...string) *exec.Cmd {
	host, port, _ := net.SplitHostPort(address)
	return exec.CommandContext(t.Context(), program(t, name), append([]string{"-h", host, "-p", port, "-q", "1"}, args...)...)
}

// publish returns once the broker has acknowledged every line as a message.
func publish(t testing.TB, address, topic string, lines ...string) {
	t.Helper()
	cmd := mosquittoClient(t, "mosquitto_pub", address, "-t", topic, "-l")
	cmd.Stdin = strings.NewReader(strings.Join(lines, ""))
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("mosquitto_pub: %v: %s", err, output)
	}
}

// subscribe returns a function that waits for so many different messages on a topic.
func subscribe(t testing.TB, address string) func(topic string, count int) string {
	cmd := mosquittoClient(t, "mosquitto_sub", address, "-v", "-t", "noether/+/results", "-t", "noether/+/notices")
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	must(0, cmd.Start())
	var mu sync.Mutex
	received := map[string][]string{}
	var reader sync.WaitGroup
	reader.Go(func() {
		for lines.Scan() {
			topic, message, _ := strings.Cut(lines.Text()+"\n", " ")
			mu.Lock()
			if !slices.Contains(received[topic], message) { // QoS 1 may repeat
				received[topic] = append(received[topic], message)
			}
			mu.Unlock()
		}
	})
	t.Cleanup(func() { reader.Wait(); _ = cmd.Wait() })
	on := func(topic string) []string {
		mu.Lock()
		defer mu.Unlock()
		return received[topic]
	}
	eventually(t, "the subscription", func() bool {
		publish(t, address, "noether/probe/rows", "junk\n")
		return len(on("noether/probe/notices")) > 0
	})
	return func(topic string, count int) string {
		t.Helper()
		eventually(t, topic, func() bool { return len(on(topic)) >= count })
		return strings.Join(on(topic), "")
	}
}

func exchange(t *testing.T, address string) {
	messages, rows := subscribe(t, address), testRows(0, 30)
	publish(t, address, "noether/pump.1%2Fa%23/rows", slices.Insert(slices.Clone(rows), 20, rows[3])...)
	if got := messages("noether/pump.1%2Fa%23/results", 30); got != expected("pump.1/a#", rows) {
		t.Errorf("results: %s", got)
	}
	publish(t, address, "noether/100%/rows", rows[0])
	publish(t, address, "noether/third/rows", rows[0])
	for device, says := range map[string]string{"pump.1%2Fa%23": "repeated", "100%": "%25", "third": "limit of 2 devices"} {
		if got := messages("noether/"+device+"/notices", 1); !strings.Contains(got, says) {
			t.Errorf("%s: got %s", device, got)
		}
	}
}

func TestOwnListenerWithMosquittosClients(t *testing.T) {
	slow(t)
	s, _ := serve(t, Config{MQTTListen: anyPort, Limits: Limits{Devices: 2}})
	exchange(t, s.mqttAddress)
}

func TestNamesSurviveTopics(t *testing.T) {
	slow(t)
	broker := freeAddress()
	startMosquitto(t, broker)
	s, c := serve(t, Config{MQTTBroker: "mqtt://" + broker, MQTTListen: anyPort})
	rows := testRows(0, 2)
	eventually(t, "both bridges", func() bool { return c.metric("mqtt_bridges") == 2 })
	own, users := subscribe(t, s.mqttAddress), subscribe(t, broker)
	for _, name := range []string{".a", "a.", "a..b", "...", "a b", "*", ">", "+", "#", "/a/", "$SYS", "Küh\u00a0ler"} {
		topic := "noether/" + topicEscaper.Replace(name)
		c.send(name, rows[0])
		publish(t, s.mqttAddress, topic+"/rows", rows[1])
		if got := own(topic+"/results", 2); got != users(topic+"/results", 2) || !strings.HasPrefix(got, `{"device":"`+name+`",`) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestBrokerThatComesLateAndRestarts(t *testing.T) {
	slow(t)
	address := freeAddress()
	serve(t, Config{MQTTBroker: "mqtt://" + address, Limits: Limits{Devices: 2}})
	stop := startMosquitto(t, address)
	subscribe(t, address)
	stop()
	startMosquitto(t, address)
	exchange(t, address)
}

func TestKilledBehindMosquitto(t *testing.T) {
	slow(t)
	address := freeAddress()
	startMosquitto(t, address)
	cfg := childConfig{Dir: t.TempDir(), MQTTBroker: "mqtt://" + address}
	service := startChild(t, cfg)
	messages, rows := subscribe(t, address), testRows(0, 1500)
	publish(t, address, "noether/a/rows", rows[:1000]...)
	service.kill()
	publish(t, address, "noether/a/rows", rows[1000:]...)
	startChild(t, cfg).expect("a", expected("a", rows))
	if messages("noether/a/results", len(rows)) != expected("a", rows) {
		t.Error("the results over MQTT differ")
	}
}

// The listener has acknowledged rows that the bridge holds but cannot store. After
// a restart they must come before newer ones.
func TestOwnListenerKeepsRowsInOrderAcrossARestart(t *testing.T) {
	slow(t)
	cfg := Config{Dir: t.TempDir(), Model: testModel(), MQTTListen: anyPort, freeSpace: func(string) (int64, error) { return diskReserve - 1, nil }}
	rows := testRows(0, 20)
	send := func(s *Service, rows []string) {
		device := mqtt.NewClient(mqtt.NewClientOptions().AddBroker("mqtt://" + s.mqttAddress))
		must(0, wait(t.Context(), device.Connect()))
		defer device.Disconnect(0)
		for _, row := range rows {
			must(0, wait(t.Context(), device.Publish("noether/a/rows", 1, false, row)))
		}
	}
	s, _ := serve(t, cfg)
	send(s, rows[:10])
	s.Close()
	cfg.freeSpace = nil
	s, c := serve(t, cfg)
	send(s, rows[10:])
	c.expect("a", expected("a", rows))
}

func TestEveryRefusedMessageGetsANotice(t *testing.T) {
	slow(t)
	s, _ := serve(t, Config{MQTTListen: anyPort, Limits: Limits{Devices: 1}})
	messages, rows := subscribe(t, s.mqttAddress), testRows(0, 2*mostNotices)
	device := mqtt.NewClient(mqtt.NewClientOptions().AddBroker("mqtt://" + s.mqttAddress))
	must(0, wait(t.Context(), device.Connect()))
	defer device.Disconnect(0)
	for d := range 10 {
		device.Publish(fmt.Sprint("noether/", d, "/rows"), 0, false, strings.Join(rows, ""))
	}
	for d := range 10 {
		if got := messages(fmt.Sprint("noether/", d, "/notices"), 1); !strings.Contains(got, "refused") {
			t.Error(got)
		}
	}
}

func TestAnAbsentSubscriberDoesNotStopTheListener(t *testing.T) {
	slow(t)
	s, c := serve(t, Config{MQTTListen: anyPort, Limits: smallBacklog})
	absent := mqtt.NewClient(mqtt.NewClientOptions().AddBroker("mqtt://" + s.mqttAddress).SetClientID("absent").SetCleanSession(false))
	must(0, wait(t.Context(), absent.Connect()))
	must(0, wait(t.Context(), absent.Subscribe("noether/+/results", 1, nil)))
	absent.Disconnect(100)
	rows := testRows(0, 25)
	for _, row := range rows { // more than the listener's store takes
		row = `{"note":"` + strings.Repeat("x", 100_000) + `",` + row[1:]
		eventually(t, "room", func() bool { status, _ := c.do("POST", "/v1/devices/a/rows", row); return status/100 == 2 })
	}
	eventually(t, "the results to go out", func() bool { return c.metric(`mqtt_messages_total{direction="out"}`) >= float64(len(rows)) })
}
