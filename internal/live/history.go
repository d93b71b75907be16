package live

import (
	"encoding/binary"
	"errors"
	"slices"
)

// A history remembers the times of a device's rows, to tell a repeated row from
// a late one. It holds runs of evenly spaced times, so a steady device is
// remembered whole and a jittery one for its last 2×mostRuns rows.
type history struct {
	runs   []run
	lapsed bool // older runs were dropped
}

const mostRuns = 64

type run struct{ first, step, last int64 }

func (h *history) latest() (time int64, ok bool) {
	if len(h.runs) == 0 {
		return 0, false
	}
	return h.runs[len(h.runs)-1].last, true
}

// add enters a time later than all before it.
func (h *history) add(time int64) {
	if len(h.runs) > 0 {
		r := &h.runs[len(h.runs)-1]
		// A step of more than 292 years wraps around.
		if step := time - r.last; step > 0 && time-r.first > 0 && (r.step == 0 || step == r.step) {
			r.step, r.last = step, time
			return
		}
	}
	if len(h.runs) == mostRuns {
		h.runs, h.lapsed = slices.Delete(h.runs, 0, 1), true
	}
	h.runs = append(h.runs, run{time, 0, time})
}

// holds tells whether a row had this time, and whether that is still known.
func (h *history) holds(time int64) (held, known bool) {
	for _, r := range slices.Backward(h.runs) {
		if time >= r.first {
			return time == r.last || time < r.last && (time-r.first)%r.step == 0, true
		}
	}
	return false, !h.lapsed
}

const runSize = 3 * 8

var errDamaged = errors.New("the device's state is damaged")

func (h *history) append(data []byte) []byte {
	data = append(data, byte(len(h.runs)), 0)
	if h.lapsed {
		data[len(data)-1] = 1
	}
	for _, r := range h.runs {
		for _, n := range [...]int64{r.first, r.step, r.last} {
			data = binary.LittleEndian.AppendUint64(data, uint64(n))
		}
	}
	return data
}

func (h *history) read(data []byte) (rest []byte, err error) {
	if len(data) < 2 || data[0] > mostRuns || len(data) < 2+int(data[0])*runSize {
		return nil, errDamaged
	}
	h.runs, h.lapsed, rest = make([]run, data[0]), data[1] != 0, data[2:]
	for i := range h.runs {
		field := func(k int) int64 { return int64(binary.LittleEndian.Uint64(rest[8*k:])) }
		h.runs[i] = run{field(0), field(1), field(2)}
		if r := h.runs[i]; r.first != r.last && r.step <= 0 {
			return nil, errDamaged
		}
		rest = rest[runSize:]
	}
	return rest, nil
}
