package fleet

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/noether/noether/internal/live"
)

// mostNotices is the number of notices that a receipt lists.
const mostNotices = 100

// A receipt says what became of a request's lines.
type receipt struct {
	Taken     int      `json:"taken" doc:"Rows that have a result."`
	Pending   int      `json:"pending,omitempty" doc:"Lines that are stored but not yet answered."`
	Repeated  int      `json:"repeated,omitempty"`
	Late      int      `json:"late,omitempty"`
	Early     int      `json:"early,omitempty"`
	Malformed int      `json:"malformed,omitempty"`
	Accepted  int      `json:"accepted,omitempty"`
	Refused   int      `json:"refused,omitempty"`
	Notices   []notice `json:"notices,omitempty" doc:"The first 100 lines without a result."`
}

// A notice is what [live.AppendNotice] writes.
type notice struct {
	Device   string          `json:"device,omitempty"`
	Time     json.RawMessage `json:"time" doc:"As the row gave it, or null."`
	Line     int             `json:"line,omitempty" doc:"Of the request, from 1."`
	Status   live.Status     `json:"status" enum:"malformed,late,repeated,early,accepted,refused"`
	Message  string          `json:"message"`
	Received string          `json:"received,omitempty" format:"date-time"`
}

// note counts a notice, given as a line of JSON.
func (r *receipt) note(status live.Status, line []byte) {
	switch status {
	case live.Repeated:
		r.Repeated++
	case live.Late:
		r.Late++
	case live.Early:
		r.Early++
	case live.Malformed:
		r.Malformed++
	case live.Accepted:
		r.Accepted++
	default:
		r.Refused++
	}
	if len(r.Notices) < mostNotices {
		var n notice
		if json.Unmarshal(line, &n) == nil {
			r.Notices = append(r.Notices, n)
		}
	}
}

// refuse answers an item that no worker will see.
func (r *receipt) refuse(it item, answer live.Answer) {
	answer.Line = it.line
	r.note(answer.Status, live.AppendNotice(nil, &live.Row{Device: it.device}, answer))
}

func (r *receipt) add(other receipt) {
	r.Taken, r.Pending = r.Taken+other.Taken, r.Pending+other.Pending
	r.Repeated, r.Late, r.Early = r.Repeated+other.Repeated, r.Late+other.Late, r.Early+other.Early
	r.Malformed, r.Accepted, r.Refused = r.Malformed+other.Malformed, r.Accepted+other.Accepted, r.Refused+other.Refused
	r.Notices = append(r.Notices, other.Notices...)
	slices.SortStableFunc(r.Notices, func(a, b notice) int { return cmp.Compare(a.Line, b.Line) })
	r.Notices = r.Notices[:min(len(r.Notices), mostNotices)]
}

// useless tells whether every line was malformed or refused.
func (r *receipt) useless() bool {
	return r.Malformed+r.Refused > 0 && r.Taken+r.Pending+r.Repeated+r.Late+r.Early+r.Accepted == 0
}
