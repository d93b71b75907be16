package live

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/noether/noether"
	"github.com/noether/noether/internal/parallel"
)

// A Format is a way to write answers.
type Format int

// The formats.
const (
	AsInput Format = iota
	JSONLines
	CSV
)

// DefaultMaxDevices is how many devices are followed unless the user says otherwise.
const DefaultMaxDevices = 100_000

// A Pipe answers the lines of a stream one for one, in their order.
type Pipe struct {
	Model      *noether.Model
	Tracking   noether.TrackerConfig
	Keys       Keys
	Format     Format
	MaxDevices int
	// OffPace, if set, hears of the first device whose rows come at another rate
	// than the model learned from.
	OffPace func(device string, pace time.Duration)
}

// A Summary counts what a pipe has answered.
type Summary struct {
	Lines   map[Status]int
	Devices int
	Alarms  int
	First   Answer // the first notice of something wrong
}

// A block is the lines that arrived together.
type block struct {
	text  []byte
	jobs  []job
	table *csvLayout // nil for JSON
}

// A job is a line on its way through the pipe.
type job struct {
	Row
	line   int
	device *numberedDevice // nil if the answer is already known
	answer Answer
	alarm  bool
	output []byte
}

type numberedDevice struct {
	Device
	number int
}

// Run reads r to its end. It writes to w whenever no further input waits, and
// never holds an answer back. Reading and answering overlap, and devices are
// spread over the cores.
func (p Pipe) Run(ctx context.Context, r io.Reader, w io.Writer) (Summary, error) {
	const blocks = 3
	run := pipeRun{Pipe: p, input: input{schema: NewSchema(p.Model), keys: p.Keys}, devices: map[string]*numberedDevice{}}
	run.summary.Lines = map[Status]int{}
	free, parsed := make(chan *block, blocks), make(chan *block, blocks)
	for range blocks {
		free <- &block{}
	}
	group, ctx := errgroup.WithContext(ctx)
	var readErr error // reported once the lines before it have their answers
	group.Go(func() error {
		defer close(parsed)
		readErr = run.read(ctx, newLineReader(ctx, r), free, parsed)
		return nil
	})
	group.Go(func() error {
		for b := range parsed {
			if _, err := w.Write(run.answer(b)); err != nil {
				return err
			}
			free <- b
		}
		return readErr
	})
	err := group.Wait()
	run.summary.Devices = len(run.devices)
	return run.summary, err
}

type pipeRun struct {
	Pipe
	// Of the reading goroutine.
	input   input
	lines   int
	devices map[string]*numberedDevice
	table   *csvLayout
	// Of the answering goroutine.
	summary Summary
	headed  bool
	order   []uint64 // a device's number and a job's, in the high and low half
	output  []byte
}

func (p *pipeRun) read(ctx context.Context, lines *lineReader, free <-chan *block, parsed chan<- *block) error {
	enough := min(blockSize, 16*blockSize/len(p.input.schema.names)) // even a short line takes room for every sensor
	for {
		var b *block
		select {
		case b = <-free:
		case <-ctx.Done():
			return ctx.Err()
		}
		// The form of the answers follows from the first row, so earlier ones wait for it.
		for b.jobs = b.jobs[:0]; len(b.jobs) == 0 || !p.input.known(); {
			var err error
			if b.text, err = lines.next(ctx, b.text[:0], enough); err == nil {
				err = p.parse(b)
			}
			if errors.Is(err, io.EOF) && !p.input.known() && p.input.strays > 0 {
				return p.input.errUnknown()
			} else if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
		b.table = p.layout()
		parsed <- b
	}
}

func (p *pipeRun) layout() *csvLayout {
	switch {
	case p.table != nil || p.Format == JSONLines:
	case p.input.csv != nil:
		p.table = p.input.csv.layout()
	case p.Format == CSV:
		p.table = &csvLayout{schema: p.input.schema, time: "time", device: "device", fromJSON: true}
	}
	return p.table
}

func (p *pipeRun) parse(b *block) error {
	for number, line := range Lines(b.text) {
		if len(b.jobs) == cap(b.jobs) {
			b.jobs = append(b.jobs, job{})[:len(b.jobs)]
		}
		j := &b.jobs[:len(b.jobs)+1][len(b.jobs)]
		isRow, err := p.input.parse(line, &j.Row)
		if err != nil {
			return err
		}
		if !isRow {
			b.jobs = b.jobs[:0] // what stands above a header is a title
			continue
		}
		b.jobs, j.line = b.jobs[:len(b.jobs)+1], p.lines+number
		if err := p.route(j); err != nil {
			return err
		}
	}
	p.lines += bytes.Count(b.text, []byte{'\n'})
	return nil
}

// route finds a row's device, or else its answer.
func (p *pipeRun) route(j *job) error {
	switch j.device = p.devices[j.Device]; {
	case j.Err != nil:
		j.device, j.answer = nil, Answer{Status: Malformed, Message: j.Err.Error()}
	case j.device != nil:
	case len(p.devices) >= p.MaxDevices:
		j.answer = Notice(Refused, "the limit of %d devices is reached", p.MaxDevices)
	default:
		j.device = &numberedDevice{number: len(p.devices)}
		p.devices[j.Device] = j.device
		return j.device.Use(p.Model, p.Tracking)
	}
	return nil
}

func (p *pipeRun) answer(b *block) []byte {
	now, shares := time.Now().UnixNano(), parallel.Workers()
	// A device's rows are answered together, while its state is in the cache.
	p.order = p.order[:0]
	for i := range b.jobs {
		number := 0
		if device := b.jobs[i].device; device != nil {
			number = device.number
		}
		p.order = append(p.order, uint64(number)<<32|uint64(i))
	}
	slices.Sort(p.order)
	parallel.For(shares, func(share int) {
		for _, key := range p.order {
			if int(key>>32)%shares != share {
				continue
			}
			j := &b.jobs[uint32(key)]
			if j.device != nil {
				j.answer = j.device.Take(&j.Row, now)
			}
			j.answer.Line, j.alarm = j.line, j.answer.Status == Taken && j.answer.Result.Alarm
			if b.table != nil {
				j.output = b.table.appendAnswer(j.output[:0], &j.Row, j.answer)
			} else {
				j.output = p.input.schema.AppendJSON(j.output[:0], &j.Row, j.answer, "")
			}
		}
	})
	if p.output = p.output[:0]; b.table != nil && !p.headed {
		p.output, p.headed = b.table.appendHeader(p.output), true
	}
	for i := range b.jobs {
		j := &b.jobs[i]
		p.output = append(p.output, j.output...)
		p.summary.Lines[j.answer.Status]++
		if j.answer.Pace != 0 && p.OffPace != nil {
			p.OffPace(j.Device, j.answer.Pace)
			p.OffPace = nil
		}
		if j.alarm {
			p.summary.Alarms++
		}
		if status := j.answer.Status; status != Taken && status != Accepted && p.summary.First.Status == "" {
			p.summary.First = j.answer
		}
	}
	return p.output
}
