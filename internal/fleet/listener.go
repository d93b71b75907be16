package fleet

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"io"
	"io/fs"
	"math"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/noether/noether/internal/atomicfile"
)

// A doorkeeper admits clients to the service's own MQTT listener.
type doorkeeper struct {
	token  string
	secret string // of the service's own clients
	prefix string // the topics' start, as a NATS subject
	open   <-chan struct{}
	shut   atomic.Bool // for lack of disk
}

// Check lets devices publish rows and subscribe to the service's topics. It keeps
// them out until the bridge has subscribed, since the broker would acknowledge
// their rows and have nobody to keep them for.
func (d *doorkeeper) Check(client server.ClientAuthentication) bool {
	password := client.GetOpts().Password
	if sameSecret(password, d.secret) {
		client.RegisterUser(&server.User{})
		return true
	}
	select {
	case <-d.open:
	default:
		return false
	}
	if d.shut.Load() || d.token != "" && !sameSecret(password, d.token) {
		return false
	}
	client.RegisterUser(&server.User{Permissions: &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: []string{d.prefix + ".*.rows"}},
		Subscribe: &server.SubjectPermission{Allow: []string{d.prefix + ".>", d.prefix}},
	}})
	return true
}

// startListener runs an MQTT broker and returns the bridge to it. The broker is
// a NATS server apart from the engine, so no topic can reach the service's
// streams. It closes open when it takes devices.
func (s *Service) startListener(open chan struct{}) (*bridge, error) {
	dir := filepath.Join(s.cfg.Dir, "mqtt")
	name, err := listenerName(dir)
	if err != nil {
		return nil, err
	}
	host, portText, _ := net.SplitHostPort(s.cfg.MQTTListen)
	port, _ := strconv.Atoi(portText) // Check has read both
	keeper := &doorkeeper{token: s.cfg.Token, secret: rand.Text(), prefix: strings.ReplaceAll(s.cfg.MQTTTopic, "/", "."), open: open}
	options := &server.Options{
		StoreDir: dir, JetStreamMaxStore: s.cfg.Limits.Backlog, MaxPayload: enginePayload, CustomClientAuthentication: keeper,
		MQTT: server.MQTTOpts{Host: cmp.Or(host, "0.0.0.0"), Port: cmp.Or(port, server.RANDOM_PORT), TLSConfig: s.cfg.TLS, AuthTimeout: 10, TLSTimeout: 10},
	}
	engine, err := startEngine(options, s.log)
	if err != nil {
		return nil, err
	}
	s.onClose(func() { stopEngine(engine) })
	conn, err := nats.Connect("", nats.InProcessServer(engine), nats.UserInfo("noether", keeper.secret))
	if err != nil {
		return nil, err
	}
	s.onClose(conn.Close)
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	s.spawn(1, func(ctx context.Context, _ int) {
		for pause(ctx, watchEvery) {
			s.checkEngine(engine)
			s.spareDisk(keeper, engine)
			if err := s.shedAnswers(ctx, js, keeper.prefix); err != nil && ctx.Err() == nil {
				s.log.Warn("cannot look after the MQTT listener's queue", "error", err)
			}
		}
	})

	if ip := net.ParseIP(host); host == "" || ip.IsUnspecified() {
		host = "127.0.0.1"
	}
	s.mqttAddress = net.JoinHostPort(host, strconv.Itoa(options.MQTT.Port))
	b := &bridge{
		Service: s, key: "listener " + name,
		broker:        &url.URL{Scheme: "mqtt", Host: s.mqttAddress, User: url.UserPassword("noether", keeper.secret)},
		beforeConnect: func(ctx context.Context) error { return rewindSessions(ctx, js) },
		subscribed:    sync.OnceFunc(func() { close(open) }),
	}
	if s.cfg.TLS != nil {
		b.broker.Scheme, b.tls = "mqtts", trustOnly(s.cfg.TLS.Certificates[0])
	}
	return b, nil
}

// spareDisk turns clients away once half of the disk's reserve is gone. The
// listener would otherwise go on taking rows until the disk is full.
func (s *Service) spareDisk(keeper *doorkeeper, engine *server.Server) {
	free, err := s.cfg.freeSpace(s.cfg.Dir)
	full := err == nil && free < diskReserve/2
	if was := keeper.shut.Swap(full); !full {
		return
	} else if !was {
		s.log.Error("the disk is nearly full; turning MQTT clients away", "free", free)
	}
	clients, err := engine.Connz(&server.ConnzOptions{Limit: math.MaxInt32})
	if err != nil {
		return
	}
	for _, client := range clients.Conns {
		if client.MQTTClient != "" && client.MQTTClient != s.bridgeID() {
			_ = engine.DisconnectClientByID(client.Cid) // it has gone already
		}
	}
}

// shedAnswers drops the older answers that wait for subscribers once the
// listener's store is half full. One persistent session whose client never comes
// back would otherwise fill it, and stop all rows. HTTP still has the answers.
func (s *Service) shedAnswers(ctx context.Context, js jetstream.JetStream, prefix string) error {
	queue, err := js.Stream(ctx, "$MQTT_msgs")
	if errors.Is(err, jetstream.ErrStreamNotFound) { // no client has come yet
		return nil
	} else if err != nil {
		return err
	}
	state := queue.CachedInfo().State
	if state.Bytes < uint64(s.cfg.Limits.Backlog/2) {
		return nil
	}
	for _, kind := range []string{"results", "notices"} {
		subject := "$MQTT.msgs." + prefix + ".*." + kind
		oldest, err := queue.GetMsg(ctx, 1, jetstream.WithGetMsgSubject(subject))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			continue
		} else if err != nil {
			return err
		}
		s.log.Warn("dropping old answers that an MQTT subscriber has not fetched", "kind", kind)
		if err := queue.Purge(ctx, jetstream.WithPurgeSubject(subject), jetstream.WithPurgeSequence((oldest.Sequence+state.LastSeq)/2+1)); err != nil {
			return err
		}
	}
	return nil
}

// listenerName tells this listener from those of other workers, across restarts.
func listenerName(dir string) (string, error) {
	path := filepath.Join(dir, "name")
	name, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		name = []byte(rand.Text()[:8])
		if err = os.MkdirAll(dir, 0o700); err == nil {
			err = atomicfile.Write(path, func(w io.Writer) error {
				_, err := w.Write(name)
				return err
			})
		}
	}
	return string(name), err
}

// trustOnly accepts one certificate, whatever names it holds.
func trustOnly(own tls.Certificate) *tls.Config {
	return &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
		if len(state.PeerCertificates) == 0 || !bytes.Equal(state.PeerCertificates[0].Raw, own.Certificate[0]) {
			return errors.New("the listener shows another certificate than the service's")
		}
		return nil
	}}
}

// rewindSessions puts absent clients' unacknowledged messages back in line. NATS
// would send them again only after 30 s, behind newer ones, which would make
// acknowledged rows late.
func rewindSessions(ctx context.Context, js jetstream.JetStream) error {
	streams := js.StreamNames(ctx)
	for name := range streams.Name() {
		stream, err := js.Stream(ctx, name)
		if err != nil {
			return err
		}
		consumers := stream.ListConsumers(ctx)
		for info := range consumers.Info() {
			if info.NumAckPending > 0 && !info.PushBound {
				if _, err := stream.ResetConsumer(ctx, info.Name); err != nil {
					return err
				}
			}
		}
		if err := consumers.Err(); err != nil {
			return err
		}
	}
	return streams.Err()
}
