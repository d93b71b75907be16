package fleet

import (
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// startCluster runs three NATS servers on loopback, and returns them and their URLs.
func startCluster(t testing.TB) ([]*server.Server, string) {
	var routes []*url.URL
	for range 3 {
		routes = append(routes, &url.URL{Scheme: "nats", Host: freeAddress()})
	}
	var nodes []*server.Server
	var urls []string
	for i, route := range routes {
		host, port, _ := net.SplitHostPort(route.Host)
		node := must(server.NewServer(&server.Options{
			ServerName: fmt.Sprint("node", i), Host: host, Port: server.RANDOM_PORT, NoSigs: true, NoLog: true,
			JetStream: true, StoreDir: t.TempDir(), JetStreamMaxStore: 1 << 40, Routes: routes,
			Cluster: server.ClusterOpts{Name: "test", Host: host, Port: must(strconv.Atoi(port))},
		}))
		node.Start()
		t.Cleanup(func() { stopEngine(node) })
		if !node.ReadyForConnections(patience) {
			t.Fatal("a node did not start")
		}
		nodes, urls = append(nodes, node), append(urls, node.ClientURL())
	}
	eventually(t, "the cluster to form", func() bool {
		return slices.ContainsFunc(nodes, func(n *server.Server) bool { return len(n.JetStreamClusterPeers()) == 3 })
	})
	return nodes, strings.Join(urls, ",")
}

// A load sends each device's rows in order, each batch until it is acknowledged.
type load struct {
	target  atomic.Pointer[client]
	stop    atomic.Bool
	batches atomic.Int64
	senders sync.WaitGroup
	sent    [][]string // by device, once finished
}

func startLoad(t testing.TB, c *client, devices int) *load {
	l := &load{sent: make([][]string, devices)}
	l.target.Store(c)
	t.Cleanup(func() { l.stop.Store(true); l.senders.Wait() })
	for d := range devices {
		l.senders.Go(func() {
			for batch := range slices.Chunk(testRows(d, 10_000), 20) {
				for {
					if status, _ := l.target.Load().do("POST", fmt.Sprint("/v1/devices/d", d, "/rows"), strings.Join(batch, "")); status/100 == 2 {
						break
					} else if !pause(t.Context(), 50*time.Millisecond) {
						return
					}
				}
				l.batches.Add(1)
				if l.sent[d] = append(l.sent[d], batch...); l.stop.Load() || !pause(t.Context(), 50*time.Millisecond) {
					return
				}
			}
		})
	}
	return l
}

// proceed waits until each device has sent about so many more batches.
func (l *load) proceed(t testing.TB, batches int) {
	t.Helper()
	goal := l.batches.Load() + int64(batches*len(l.sent))
	eventually(t, "the load to go on", func() bool { return l.batches.Load() >= goal })
}

// verify ends the load, and checks that every row has exactly the right result.
func (l *load) verify() {
	l.stop.Store(true)
	l.senders.Wait()
	for d, rows := range l.sent {
		l.target.Load().expect(fmt.Sprint("d", d), expected(fmt.Sprint("d", d), rows))
	}
}

// smallBacklog makes workers save often, so that a kill can fall anywhere.
var smallBacklog = Limits{Backlog: smallestStream}

func TestKilledOnOneMachine(t *testing.T) {
	slow(t)
	cfg := childConfig{Dir: t.TempDir(), Partitions: 4, Limits: smallBacklog}
	service := startChild(t, cfg)
	l := startLoad(t, service.client, 40)
	for range 3 {
		l.proceed(t, 5)
		service.kill()
		service = startChild(t, cfg)
		l.target.Store(service.client)
	}
	l.proceed(t, 2)
	l.verify()
}

// startWorkers returns workers that each hold some partitions, and all together.
func startWorkers(t testing.TB, cfg childConfig, count int) (workers []child) {
	for range count {
		workers = append(workers, startChild(t, cfg))
	}
	eventually(t, "the workers to share the partitions", func() bool {
		total := 0.0
		for _, w := range workers {
			if total += w.metric("partitions"); w.metric("workers") != float64(count) {
				return false
			}
		}
		return total == float64(cfg.Partitions)
	})
	slices.SortFunc(workers, func(a, b child) int { return int(b.metric("partitions") - a.metric("partitions")) })
	return workers // the busiest first
}

func TestClusterLosesAWorkerAndALeader(t *testing.T) {
	slow(t)
	nodes, urls := startCluster(t)
	workers := startWorkers(t, childConfig{NATS: urls, Partitions: 8, Limits: smallBacklog}, 3)
	l := startLoad(t, workers[0].client, 32)
	l.proceed(t, 10)
	workers[0].kill()
	l.target.Store(workers[1].client)
	l.proceed(t, 5)
	leader := slices.IndexFunc(nodes, func(n *server.Server) bool {
		return n.JetStreamIsStreamLeader(server.DEFAULT_GLOBAL_ACCOUNT, "NOETHER_ROWS")
	})
	stopEngine(nodes[max(leader, 0)])
	l.proceed(t, 5)
	l.target.Store(workers[2].client)
	l.verify()
}

func TestAReplacedWorkerCanWriteNothing(t *testing.T) {
	t.Parallel()
	s, _ := serve(t, Config{})
	old := ledger{store: s.store, stream: s.store.out, subject: answeredPrefix + "spare"}
	successor := old
	must(0, old.claim(t.Context()))
	must(0, old.write(t.Context(), nil, position{5, 2}))
	must(0, successor.claim(t.Context()))
	err := old.write(t.Context(), []*nats.Msg{newMessage(resultsPrefix+"x", []byte("stale"))}, position{6, 1})
	if !isOvertaken(err) || must(lastOn(t.Context(), s.store.out, resultsPrefix+"x")) != nil || successor.mark != (position{5, 2}) {
		t.Errorf("the old worker got %v, and its successor starts at %v", err, successor.mark)
	}
}

func TestWorkersThatBothClaimAPartitionAgree(t *testing.T) {
	slow(t)
	s, c := serve(t, Config{Partitions: 1, Limits: smallBacklog})
	l := startLoad(t, c, 30)
	for range 3 {
		l.proceed(t, 2)
		if err := s.work(t.Context(), 0); !isOvertaken(err) { // until the roster's worker takes it back
			t.Fatal(err)
		}
	}
	l.verify()
}
