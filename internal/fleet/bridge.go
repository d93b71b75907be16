package fleet

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
	"golang.org/x/sync/errgroup"

	"github.com/noether/noether/internal/live"
)

// A bridge is the service's client at an MQTT broker. Its session persists, and
// it acknowledges a message only once JetStream has, so the broker keeps whatever
// is not yet durable.
type bridge struct {
	*Service
	key    string // tells the broker from others
	broker *url.URL
	tls    *tls.Config
	// Both are set for the service's own listener.
	beforeConnect func(context.Context) error
	subscribed    func()
}

// bridges returns a duty for each broker, and a channel that closes when the
// service's own listener, if any, takes devices.
func (s *Service) bridges() (duties []duty, listening <-chan struct{}, err error) {
	var bridges []*bridge
	if s.cfg.MQTTBroker != "" {
		broker, _ := url.Parse(s.cfg.MQTTBroker) // Check has read it
		if port, ok := map[string]string{"mqtt": "1883", "tcp": "1883", "mqtts": "8883", "ssl": "8883"}[broker.Scheme]; ok && broker.Port() == "" {
			broker.Host = net.JoinHostPort(broker.Hostname(), port)
		}
		bridges = append(bridges, &bridge{Service: s, key: broker.Host, broker: broker})
	}
	ready := make(chan struct{})
	if s.cfg.MQTTListen == "" {
		close(ready)
	} else if own, err := s.startListener(ready); err != nil {
		return nil, nil, err
	} else {
		bridges = append(bridges, own)
	}
	for _, b := range bridges {
		b.key += "/" + s.cfg.MQTTTopic
		duties = append(duties, duty{name: "MQTT " + b.key, skill: b.key, run: b.run})
	}
	return duties, ready, nil
}

// topicEscaper keeps a name within one level of a topic, and from being a
// wildcard in MQTT or in NATS. Its escapes are those of a URL.
var topicEscaper = strings.NewReplacer("%", "%25", "/", "%2F", "+", "%2B", "#", "%23", " ", "%20", "*", "%2A", ">", "%3E")

func (b *bridge) topic(device, kind string) string {
	return b.cfg.MQTTTopic + "/" + topicEscaper.Replace(device) + "/" + kind
}

// bridgeID names the service's session at a broker, so it must never change.
func (s *Service) bridgeID() string { return fmt.Sprintf("noether%016x", hashOf(s.cfg.MQTTTopic)) }

func wait(ctx context.Context, t mqtt.Token) error {
	select {
	case <-t.Done():
		return t.Error()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// run holds one connection. After its loss everything starts again from what is
// stored, which keeps both directions in order.
func (b *bridge) run(ctx context.Context) error {
	from, err := b.loadCursor(ctx)
	if err == nil && b.beforeConnect != nil {
		err = b.beforeConnect(ctx)
	}
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	arrivals := make(chan mqtt.Message, 1024)
	password, _ := b.broker.User.Password()
	options := mqtt.NewClientOptions().
		SetClientID(b.bridgeID()).SetCleanSession(false).SetProtocolVersion(4).
		SetUsername(b.broker.User.Username()).SetPassword(password).SetTLSConfig(b.tls).
		SetAutoReconnect(false).SetAutoAckDisabled(true).SetConnectTimeout(callTimeout).
		SetConnectionLostHandler(func(_ mqtt.Client, err error) { fail(fmt.Errorf("lost the broker: %w", err)) }).
		SetDefaultPublishHandler(func(_ mqtt.Client, msg mqtt.Message) {
			select {
			case arrivals <- msg:
			case <-ctx.Done():
			}
		})
	address := *b.broker
	address.User = nil // the client would read it again, without its escapes
	options.Servers = []*url.URL{&address}
	client := mqtt.NewClient(options)
	defer func() {
		fail(nil) // frees the handler above
		client.Disconnect(250)
	}()
	if err := wait(ctx, client.Connect()); err != nil {
		return fmt.Errorf("cannot connect to the broker: %w", err)
	}

	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return b.takeRows(running, client, arrivals) })
	group.Go(func() error {
		if err := b.subscribe(running, client); err != nil {
			return err
		}
		b.metrics.bridges.Inc()
		defer b.metrics.bridges.Dec()
		return b.publishAnswers(running, client, from)
	})
	return group.Wait()
}

func (b *bridge) subscribe(ctx context.Context, client mqtt.Client) error {
	filter := b.cfg.MQTTTopic + "/+/rows"
	subscription := client.Subscribe(filter, 1, nil)
	if err := wait(ctx, subscription); err != nil {
		return err
	}
	if granted, ok := subscription.(*mqtt.SubscribeToken); !ok || granted.Result()[filter] != 1 {
		return fmt.Errorf("the broker refuses a subscription to %s with QoS 1", filter)
	}
	b.log.Info("subscribed", "broker", b.broker.Host, "topic", filter)
	if b.subscribed != nil {
		b.subscribed()
	}
	return nil
}

// takeRows stores the messages that have arrived, and then acknowledges them.
func (b *bridge) takeRows(ctx context.Context, client mqtt.Client, arrivals chan mqtt.Message) error {
	for {
		var batch []mqtt.Message
		select {
		case msg := <-arrivals:
			batch = append(batch, msg)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		for size := 0; size < messageBytes && len(arrivals) > 0; size += len(batch[len(batch)-1].Payload()) {
			batch = append(batch, <-arrivals)
		}
		var items, firsts []item
		for _, msg := range batch {
			own, err := b.itemsOf(msg)
			firsts = append(firsts, own[:min(1, len(own))]...)
			if items = append(items, own...); err != nil {
				b.metrics.lines.WithLabelValues(string(live.Malformed)).Inc()
				notice := live.AppendNotice(nil, &live.Row{}, live.Answer{Status: live.Malformed, Message: err.Error()})
				client.Publish(strings.TrimSuffix(msg.Topic(), "rows")+"notices", 1, false, notice[:len(notice)-1])
			}
		}
		r, err := b.intake.submit(ctx, items, 0)
		for tries := 0; err != nil; tries++ {
			if !pause(ctx, time.Second) {
				return context.Cause(ctx)
			}
			if tries%60 == 0 {
				b.log.Warn("cannot store rows from MQTT; leaving them with the broker", "error", err)
			}
			r, err = b.intake.submit(ctx, items, 0)
		}
		for _, it := range firsts { // the receipt lists too few for a whole batch
			if r.Refused > 0 && !b.registry.has(it.device) {
				notice := live.AppendNotice(nil, &live.Row{Device: it.device}, b.noRoom())
				client.Publish(b.topic(it.device, "notices"), 1, false, notice[:len(notice)-1])
			}
		}
		for _, msg := range batch {
			msg.Ack()
		}
		b.metrics.mqtt.WithLabelValues("in").Add(float64(len(batch)))
	}
}

func (b *bridge) itemsOf(msg mqtt.Message) ([]item, error) {
	level := strings.TrimSuffix(strings.TrimPrefix(msg.Topic(), b.cfg.MQTTTopic+"/"), "/rows")
	device, err := url.PathUnescape(level)
	if err != nil {
		return nil, errors.New("a % in the device's name must be written as %25")
	}
	if err := live.CheckName(device); err != nil {
		return nil, err
	}
	if size := int64(len(msg.Payload())); size > b.cfg.Limits.Body {
		return nil, fmt.Errorf("the message has %d bytes, and the limit is %d", size, b.cfg.Limits.Body)
	}
	items, _, err := splitBody(msg.Payload(), device)
	return items, err
}
