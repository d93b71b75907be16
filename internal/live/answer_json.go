package live

import (
	"math"
	"strconv"
	"time"

	"github.com/noether/noether"
)

// AppendJSON appends the answer to a row as one line. A result names the model,
// unless that name is empty.
func (s *Schema) AppendJSON(dst []byte, row *Row, a Answer, model string) []byte {
	if a.Status != Taken {
		return AppendNotice(dst, row, a)
	}
	r := a.Result
	dst = append(appendHead(dst, row), `"values":{`...)
	for j, name := range s.quoted {
		dst = append(append(dst, name...), ':')
		dst = append(s.appendValue(dst, row, r, j, "null"), ',')
	}
	dst = append(closeList(dst, '}'), `,"filled":[`...)
	for j, name := range s.quoted {
		if r.Filled[j] {
			dst = append(append(dst, name...), ',')
		}
	}
	dst = append(closeList(dst, ']'), `,"score":`...)
	dst = append(appendScore(dst, r), `,"alarm":`...)
	dst = append(strconv.AppendBool(dst, r.Alarm), `,"sensor":`...)
	dst = append(dst, s.quoted[r.Suspect]...)
	if r.Alarm {
		dst = s.appendVerdict(dst, r)
	}
	if len(row.unread) > 0 {
		dst = append(dst, `,"unread":[`...)
		for _, j := range row.unread {
			dst = append(append(dst, s.quoted[j]...), ',')
		}
		dst = closeList(dst, ']')
	}
	if model != "" {
		dst = appendString(append(dst, `,"model":`...), model)
	}
	if len(row.others) > 0 {
		dst = append(dst, `,"other":{`...)
		for _, m := range row.others {
			dst = append(appendCell(append(appendString(dst, m.name), ':'), m.cell), ',')
		}
		dst = closeList(dst, '}')
	}
	return append(dst, "}\n"...)
}

func (s *Schema) appendVerdict(dst []byte, r *noether.Result) []byte {
	dst = appendString(append(dst, `,"verdict":`...), string(r.Verdict))
	if r.Rival >= 0 {
		dst = append(append(dst, `,"rival":`...), s.quoted[r.Rival]...)
	}
	dst = append(dst, `,"blamed":{`...)
	for j, blamed := range r.Blamed {
		if blamed {
			value, _, _ := r.Replacement(j)
			dst = append(appendNumber(append(append(dst, s.quoted[j]...), ':'), s.round(j, value), "null"), ',')
		}
	}
	return closeList(dst, '}')
}

// AppendNotice appends an answer without a result as one line of JSON.
func AppendNotice(dst []byte, row *Row, a Answer) []byte {
	dst = appendHead(dst, row)
	if a.Line > 0 {
		dst = append(strconv.AppendInt(append(dst, `"line":`...), int64(a.Line), 10), ',')
	}
	dst = appendString(append(dst, `"status":`...), string(a.Status))
	dst = appendString(append(dst, `,"message":`...), a.Message)
	if a.Received != 0 {
		dst = append(time.Unix(0, a.Received).UTC().AppendFormat(append(dst, `,"received":"`...), time.RFC3339Nano), '"')
	}
	return append(dst, "}\n"...)
}

func appendHead(dst []byte, row *Row) []byte {
	dst = append(dst, '{')
	if row.Device != "" {
		dst = append(appendString(append(dst, `"device":`...), row.Device), ',')
	}
	return append(appendCell(append(dst, `"time":`...), row.stamp), ',')
}

// closeList ends a list whose elements were each followed by a comma.
func closeList(dst []byte, end byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, end)
}

// appendValue repeats a reading as it was spelled, and rounds an estimate.
func (s *Schema) appendValue(dst []byte, row *Row, r *noether.Result, j int, none string) []byte {
	switch {
	case r.Filled[j]:
		return appendNumber(dst, s.round(j, r.Values[j]), none)
	case row.spelling[j] != nil:
		return append(dst, row.spelling[j]...)
	}
	return appendNumber(dst, r.Values[j], none)
}

func appendNumber(dst []byte, x float64, none string) []byte {
	switch size := math.Abs(x); {
	case !(size <= math.MaxFloat64):
		return append(dst, none...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(dst, x, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, x, 'f', -1, 64)
}

// appendScore rounds up, so that the score is above 1 exactly if there is an alarm.
func appendScore(dst []byte, r *noether.Result) []byte {
	return appendNumber(dst, math.Ceil(min(r.Score, 1e11)*1e4)/1e4, "null")
}
