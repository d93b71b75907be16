package pairwise

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/noether/noether/internal/parallel"
	"github.com/noether/noether/som"
)

const (
	batchRows = 256
	// Rows go to the two halves of a link in runs, because neighbours in time
	// are too alike to test each other. The runs are short enough for both
	// halves to meet every part of a slow sweep.
	streamRun = 16  // rows in a run of a stream
	tableRuns = 256 // runs in a table
	// A table is presented until this many rows have passed, within mostPasses.
	settleRows = 20000
	mostPasses = 4
)

// A Network learns online, in small batches. It is not safe for concurrent use.
type Network struct {
	cfg     Config
	sensors []learner
	links   []trace // in the order of cfg.Links
	noise   []float64
	halves  []uint8 // of the rows that wait for their batch
	rows    int
}

// A learner is one sensor's part of a network.
type learner struct {
	som      *som.Map
	mean     trace // ā of eq. 7
	waiting  []float64
	activity []som.Activity
	carry    *transfer // set if the last batch made the map grow
}

// NewNetwork lays out a network from a first sample of rows: it spreads each
// population over its column and, unless cfg names them, chooses the links.
// The links have learned nothing yet.
func NewNetwork(ctx context.Context, sample *mat.Dense, cfg Config) (*Network, error) {
	if sample == nil || sample.IsEmpty() {
		return nil, errors.New("there are no rows to learn from")
	}
	_, sensors := sample.Dims()
	if err := cfg.settle(sensors); err != nil {
		return nil, err
	}
	n := &Network{cfg: cfg, sensors: make([]learner, sensors), noise: make([]float64, sensors)}
	n.cfg.Links = slices.Clone(cfg.Links)
	var search *survey
	if len(cfg.Links) == 0 {
		search = newSurvey(sample, cfg.Seed)
	}
	err := parallel.Try(ctx, sensors, func(_, j int) error {
		column := mat.Col(nil, j, sample)
		if !slices.ContainsFunc(column, finite) {
			return fmt.Errorf("column %d has no reading", j)
		}
		n.sensors[j] = learner{som: som.NewMap(column, cfg.Units), mean: newTrace(cfg.Units)}
		n.sensors[j].som.Memory = float64(cfg.Memory)
		if search != nil {
			search.note(j, column)
		}
		return nil
	})
	if err == nil && search != nil {
		n.cfg.Links, err = search.links(ctx)
	}
	if err != nil {
		return nil, err
	}
	for range n.cfg.Links {
		n.links = append(n.links, newTrace(2*cfg.Units*cfg.Units))
	}
	return n, nil
}

// Resume returns a network that goes on learning from m, which stays as it is.
// The model's links and units take the place of those in cfg.
func (m *Model) Resume(cfg Config) *Network {
	cfg.Links, cfg.Units, cfg.Memory = m.Links(), m.units, max(cfg.Memory, 0)
	n := &Network{cfg: cfg}
	for _, s := range m.sensors {
		l := learner{som: s.population.Resume(s.mean.seen), mean: s.mean.resume(cfg.Memory)}
		l.som.Memory = float64(cfg.Memory)
		n.sensors, n.noise = append(n.sensors, l), append(n.noise, s.noise)
	}
	for _, l := range m.links {
		n.links = append(n.links, l.together.resume(cfg.Memory))
	}
	return n
}

// Learn presents whole rows, one after another in a flat slice, oldest first.
// The result does not depend on how a stream is cut into calls.
func (n *Network) Learn(rows []float64) error {
	if len(rows)%len(n.sensors) != 0 {
		return fmt.Errorf("%d values do not make whole rows of %d sensors", len(rows), len(n.sensors))
	}
	for row := range slices.Chunk(rows, len(n.sensors)) {
		n.present(row, n.rows/streamRun)
	}
	return nil
}

// Fit presents a table's rows in random order, a small table several times,
// and returns the model, with noise levels estimated from the table.
func (n *Network) Fit(ctx context.Context, data *mat.Dense) (*Model, error) {
	if data == nil || data.RawMatrix().Cols != len(n.sensors) {
		return nil, fmt.Errorf("the network needs a table of %d columns", len(n.sensors))
	}
	rows, _ := data.Dims()
	passes := 1
	if n.sensors[0].mean.seen == 0 {
		passes = min(1+settleRows/rows, mostPasses)
	}
	rng := rand.New(rand.NewPCG(n.cfg.Seed, 1))
	for pass := range passes {
		for k, i := range rng.Perm(rows) {
			if k%(8*batchRows) == 0 {
				if err := ctx.Err(); err != nil {
					return nil, err
				}
				n.report(pass*rows+k, passes*rows)
			}
			n.present(data.RawRowView(i), i*min(tableRuns, rows)/rows)
		}
	}
	n.flush()
	n.countOnce(passes)
	m := n.Model()
	if err := m.estimateNoise(ctx, data); err != nil {
		return nil, err
	}
	for j := range m.sensors {
		n.noise[j] = m.sensors[j].noise
	}
	n.report(passes*rows, passes*rows)
	return m, nil
}

func (n *Network) report(done, total int) {
	if n.cfg.Progress != nil {
		n.cfg.Progress(done, total)
	}
}

// countOnce keeps repeated rows from outweighing those that come later.
func (n *Network) countOnce(passes int) {
	for j := range n.sensors {
		n.sensors[j].mean.discount(passes)
	}
	for k := range n.links {
		n.links[k].discount(passes)
	}
}

func (n *Network) present(row []float64, run int) {
	for j, x := range row {
		n.sensors[j].waiting = append(n.sensors[j].waiting, x)
	}
	// Multiples of the golden ratio alternate without a period that a sensor could share.
	n.halves = append(n.halves, uint8(uint64(run)*0x9e3779b97f4a7c15>>63))
	n.rows++
	if len(n.halves) == batchRows {
		n.flush()
	}
}

// flush lets populations and links learn from the waiting rows.
func (n *Network) flush() {
	each(len(n.sensors), func(j int) { n.sensors[j].learn(n.cfg.Memory) })
	each(len(n.links), func(k int) {
		t, a, b := &n.links[k], &n.sensors[n.cfg.Links[k][0]], &n.sensors[n.cfg.Links[k][1]]
		a.carry.apply(t.sums, n.cfg.Units)
		b.carry.apply(t.sums, 1)
		t.addPairs(a.activity, b.activity, n.halves, n.cfg.Units, n.cfg.Memory)
	})
	n.halves = n.halves[:0]
}

func (l *learner) learn(memory int) {
	l.carry = nil
	if before := l.som.Learn(l.waiting); before != nil {
		l.carry = &transfer{from: before, to: l.som.Population().Preferred()}
		l.carry.apply(l.mean.sums, 1)
	}
	l.activity = l.activity[:0]
	for _, x := range l.waiting {
		l.activity = append(l.activity, l.som.Respond(x))
	}
	l.mean.add(l.activity, memory)
	l.waiting = l.waiting[:0]
}

// each runs independent tasks of one batch, on all cores if there are enough
// of them to pay for waking the others.
func each(n int, task func(i int)) {
	if n >= 8 {
		parallel.For(n, task)
		return
	}
	for i := range n {
		task(i)
	}
}

// Model returns what the network has learned from all rows so far. Its noise
// levels are those of the last [Network.Fit], or zero.
func (n *Network) Model() *Model {
	n.flush()
	m := &Model{units: n.cfg.Units}
	for j, l := range n.sensors {
		m.sensors = append(m.sensors, sensor{population: l.som.Population(), mean: l.mean.snapshot(), noise: n.noise[j]})
	}
	for k := range n.links {
		m.links = append(m.links, link{ends: n.cfg.Links[k], together: n.links[k].snapshot()})
	}
	m.prepare()
	return m
}
