package cli

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/noether/noether/internal/fleet"
	"github.com/noether/noether/internal/live"
)

type serveOptions struct {
	streamFlags
	config                            fleet.Config
	tokenFile, certFile, keyFile      string
	body, backlog, results, retention string
	logLevel, logFormat               string
}

func newServeCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve -m MODEL --data DIR",
		Short: "Fill and check the rows of many devices, as a service",
		Long: `Serve takes rows over HTTP and MQTT, keeps them durably, and gives each exactly
one result, in its device's order. It needs nothing installed; with --nats it is
one of many workers on a NATS cluster. /openapi.json describes its HTTP API.

It listens on other addresses than loopback only with a token, from --token-file
or NOETHER_TOKEN. NOETHER_MQTT and NOETHER_NATS keep URLs that hold a password off
the command line.`,
		Example: `  noether serve -m pump.npz --data state
  curl --data-binary @rows.jsonl localhost:8080/v1/devices/pump-1/rows
  curl localhost:8080/v1/devices/pump-1/results`,
		Args: cobra.NoArgs,
		RunE: o.run,
	}
	flags, c := cmd.Flags(), &o.config
	o.register(cmd, "the default `model`; needed at the first start")
	flags.StringVar(&c.Dir, "data", "", "the `folder` for rows, results and states; not needed with --nats alone")
	flags.StringVar(&c.Listen, "listen", fleet.DefaultListen, "the `address` for HTTP")
	flags.StringVar(&o.tokenFile, "token-file", "", "the `file` with the token that HTTP and MQTT clients must give")
	flags.StringVar(&o.certFile, "tls-cert", "", "serve HTTP and MQTT over TLS, with this certificate `file`")
	flags.StringVar(&o.keyFile, "tls-key", "", "the certificate's key `file`")
	flags.StringVar(&c.MQTTBroker, "mqtt", "", "take rows from, and give results to, the broker at this `URL`")
	flags.StringVar(&c.MQTTListen, "mqtt-listen", "", "be an MQTT broker at this `address`, such as 127.0.0.1:1883")
	flags.StringVar(&c.MQTTTopic, "mqtt-topic", fleet.DefaultTopic, "the `prefix` in PREFIX/DEVICE/rows, /results and /notices")
	flags.StringVar(&c.NATS, "nats", "", "work on the NATS servers at these `URLs`, with commas between them")
	flags.StringVar(&c.NATSCreds, "nats-creds", "", "a NATS credentials `file`")
	flags.IntVar(&c.Replicas, "replicas", 0, "the `number` of copies of each stream (default 3 on a cluster)")
	flags.IntVar(&c.Partitions, "partitions", 0, "the `number` of partitions, fixed at the first start (default 2, on a cluster 32)")
	flags.StringVar(&o.body, "max-body", fmt.Sprint(fleet.DefaultBody>>20, "MiB"), "the `size` of the largest request")
	flags.StringVar(&o.backlog, "max-backlog", fmt.Sprint(fleet.DefaultBacklog>>30, "GiB"), "push back when waiting rows reach this `size`")
	flags.StringVar(&o.results, "max-results", fmt.Sprint(fleet.DefaultResults>>30, "GiB"), "push back when kept results reach this `size`")
	flags.StringVar(&o.retention, "retention", fmt.Sprint(fleet.DefaultRetention.Hours()/24, "d"), "keep results for this `time`")
	flags.StringVar(&o.logLevel, "log-level", "info", "the least `level` to log: debug, info, warn or error")
	flags.StringVar(&o.logFormat, "log-format", "json", "the log's `format`: json or text")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return cmd
}

func (o *serveOptions) run(cmd *cobra.Command, _ []string) (err error) {
	c := &o.config
	c.MQTTBroker, c.NATS = cmp.Or(c.MQTTBroker, os.Getenv("NOETHER_MQTT")), cmp.Or(c.NATS, os.Getenv("NOETHER_NATS"))
	if c.Dir == "" && (c.NATS == "" || c.MQTTListen != "") {
		return wrongCall("--data must name a folder for the service's files")
	}
	if o.model == "" && (o.adapt != "" || len(o.missing) > 0 || cmd.Flags().Changed("sensitivity")) {
		return wrongCall("--missing, --adapt and --sensitivity belong to the model that -m names")
	}
	if c.Log, err = o.logger(cmd); err != nil {
		return err
	}
	if err := o.readLimits(); err != nil {
		return err
	}
	if err := o.readSecrets(); err != nil {
		return err
	}
	if err := c.Check(); err != nil {
		return wrongCall("%w", err)
	}
	if o.model != "" {
		c.Missing = o.missing
		if c.Model, c.Tracking, err = o.load(); err != nil {
			return err
		}
		if rows := c.Tracking.HalfLife; rows > 0 {
			c.Log.Info("adapting", "half_life", spelledRows(rows, c.Model.Step()))
		}
	}
	service, err := fleet.Start(cmd.Context(), *c)
	if err != nil {
		return err
	}
	select {
	case <-cmd.Context().Done():
	case err = <-service.Failed():
	}
	c.Log.Info("stopping")
	service.Close()
	c.Log.Info("stopped")
	return err
}

func (o *serveOptions) logger(cmd *cobra.Command) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(o.logLevel)) != nil {
		return nil, wrongCall("--log-level is debug, info, warn or error, not %q", o.logLevel)
	}
	switch options := (&slog.HandlerOptions{Level: level}); o.logFormat {
	case "json":
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), options)), nil
	case "text":
		return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), options)), nil
	}
	return nil, wrongCall("--log-format is json or text, not %q", o.logFormat)
}

func (o *serveOptions) readLimits() error {
	var ok bool
	limits := &o.config.Limits
	if limits.Devices = o.maxDevices; limits.Devices < 1 {
		return wrongCall("--max-devices must be at least 1")
	}
	if limits.Retention, ok = live.ParseSpan(o.retention); !ok {
		return wrongCall("--retention is a time such as 12h or 30d, not %q", o.retention)
	}
	for _, size := range []struct {
		flag, text string
		into       *int64
	}{{"max-body", o.body, &limits.Body}, {"max-backlog", o.backlog, &limits.Backlog}, {"max-results", o.results, &limits.Results}} {
		if *size.into, ok = parseServeSize(size.text); !ok {
			return wrongCall("--%s is a size such as 500MB or 2GiB, not %q", size.flag, size.text)
		}
	}
	return nil
}

func parseServeSize(text string) (int64, bool) {
	parts := regexp.MustCompile(`^([\d.]+) ?(?:([KMGT])(I?))?B?$`).FindStringSubmatch(strings.ToUpper(text))
	if parts == nil {
		return 0, false
	}
	size, err := strconv.ParseFloat(parts[1], 64)
	for range strings.Index(" KMGT", parts[2]) {
		size *= map[string]float64{"": 1000, "I": 1024}[parts[3]]
	}
	return int64(size), err == nil && size >= 1 && size < 1<<60
}

func (o *serveOptions) readSecrets() error {
	o.config.Token = os.Getenv("NOETHER_TOKEN")
	if o.tokenFile != "" {
		token, err := os.ReadFile(o.tokenFile)
		if err != nil {
			return err
		}
		if o.config.Token = strings.TrimSpace(string(token)); o.config.Token == "" {
			return fmt.Errorf("%s holds no token", o.tokenFile)
		}
	}
	if o.certFile != "" {
		pair, err := tls.LoadX509KeyPair(o.certFile, o.keyFile)
		if err != nil {
			return fmt.Errorf("%s and %s: %w", o.certFile, o.keyFile, err)
		}
		o.config.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	}
	return nil
}
