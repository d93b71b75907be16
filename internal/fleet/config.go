package fleet

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/live"
)

// Defaults of a [Config].
const (
	DefaultListen    = "127.0.0.1:8080"
	DefaultTopic     = "noether"
	DefaultBody      = 8 << 20
	DefaultBacklog   = 1 << 30
	DefaultResults   = 10 << 30
	DefaultRetention = 7 * 24 * time.Hour
)

const (
	mostLines      = 100_000 // in one request
	mostPartitions = 1024
	shortestToken  = 16
	smallestStream = 2 << 20 // two of the largest messages
)

// Config describes a [Service]. Zero values stand for the defaults.
type Config struct {
	// Model becomes the model named "default", unless an earlier start was given
	// the same one: a restart does not undo a replacement made since.
	Model    *noether.Model
	Tracking noether.TrackerConfig
	Missing  []float64 // readings that mean a gap

	Dir    string // holds the embedded engine's files and the MQTT listener's
	Listen string // HOST:PORT for HTTP
	Token  string // guards HTTP and the MQTT listener
	TLS    *tls.Config

	NATS       string // URLs of a cluster to use instead of the embedded engine
	NATSCreds  string // a credentials file for it
	Replicas   int    // of its streams
	Partitions int    // fixed at the first start

	MQTTBroker string // URL of the user's broker
	MQTTListen string // HOST:PORT of a broker of our own
	MQTTTopic  string // what every topic starts with

	Limits Limits
	Log    *slog.Logger

	freeSpace func(dir string) (int64, error) // replaced in tests
}

// Limits bound what a service takes and keeps. Sizes are in bytes.
type Limits struct {
	Body      int64 // of a request or an MQTT message
	Devices   int
	Backlog   int64 // rows that wait, or that a restart would replay
	Results   int64
	Retention time.Duration // of results and notices
}

var topicPattern = regexp.MustCompile(`^[\w-]+(/[\w-]+)*$`)

// Check fills in the defaults and returns what is wrong with the settings. It
// opens nothing.
func (c *Config) Check() error {
	l := &c.Limits
	l.Body, l.Devices = cmp.Or(l.Body, DefaultBody), cmp.Or(l.Devices, live.DefaultMaxDevices)
	l.Backlog, l.Results = cmp.Or(l.Backlog, DefaultBacklog), cmp.Or(l.Results, DefaultResults)
	l.Retention = cmp.Or(l.Retention, DefaultRetention)
	c.Listen, c.MQTTTopic = cmp.Or(c.Listen, DefaultListen), cmp.Or(c.MQTTTopic, DefaultTopic)
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	if c.freeSpace == nil {
		c.freeSpace = freeSpace
	}
	switch {
	case c.Dir == "" && (c.NATS == "" || c.MQTTListen != ""):
		return errors.New("the service needs a folder for its data")
	case c.Token != "" && len(c.Token) < shortestToken:
		return fmt.Errorf("a token needs at least %d characters", shortestToken)
	case l.Body < 1 || l.Devices < 1:
		return errors.New("the limits on bodies and devices must be positive")
	case l.Backlog < smallestStream || l.Results < smallestStream:
		return fmt.Errorf("the backlog and the results each need at least %d MiB", smallestStream>>20)
	case l.Retention < time.Second:
		return errors.New("the retention must be at least a second")
	case c.Partitions < 0 || c.Partitions > mostPartitions:
		return fmt.Errorf("there can be 1 to %d partitions", mostPartitions)
	case c.Replicas < 0 || c.Replicas > 5 || c.Replicas > 1 && c.NATS == "":
		return errors.New("there can be 1 to 5 replicas, and more than one only on a NATS cluster")
	case !topicPattern.MatchString(c.MQTTTopic):
		return fmt.Errorf("the MQTT topic %q must be letters, digits, - and _, with / between its levels", c.MQTTTopic)
	}
	if c.MQTTBroker != "" {
		broker, ok := parseServerURL(c.MQTTBroker)
		if !ok || !slices.Contains([]string{"mqtt", "mqtts", "tcp", "ssl", "ws", "wss"}, broker.Scheme) {
			return errors.New("the MQTT broker must be a URL such as mqtt://HOST:1883 or mqtts://USER:PASSWORD@HOST:8883" + escapeAdvice)
		}
	}
	for address := range strings.SplitSeq(c.NATS, ",") {
		if address = strings.TrimSpace(address); address == "" {
			continue
		} else if !strings.Contains(address, "://") {
			address = "nats://" + address
		}
		if _, ok := parseServerURL(address); !ok {
			return errors.New("each NATS server must be a URL such as nats://USER:PASSWORD@HOST:4222" + escapeAdvice)
		}
	}
	if c.MQTTListen != "" {
		if err := c.checkAddress(&c.MQTTListen); err != nil {
			return err
		}
	}
	return c.checkAddress(&c.Listen)
}

const escapeAdvice = "; in a password, write % / ? # and commas as %25 %2F %3F %23 and %2C"

// parseServerURL gives no error, which would quote the password. It also refuses
// a URL in which part of the password would pass for the host, and so be logged.
func parseServerURL(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	return u, err == nil && u.Host != "" && !strings.Contains(u.Path+u.RawQuery+u.Fragment, "@")
}

// checkAddress refuses to face a network without a token. It trusts no resolver.
func (c *Config) checkAddress(address *string) error {
	host, port, err := net.SplitHostPort(*address)
	if _, bad := strconv.ParseUint(port, 10, 16); err != nil || bad != nil {
		return fmt.Errorf("%q is not an address such as %s", *address, DefaultListen)
	}
	if host == "localhost" {
		*address = net.JoinHostPort("127.0.0.1", port)
	}
	if !isLoopback(host) && c.Token == "" {
		return fmt.Errorf("other machines could reach %s, so it needs a token; or listen on 127.0.0.1:%s", *address, port)
	}
	return nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}
