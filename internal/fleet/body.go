package fleet

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/noether/noether/internal/live"
)

// splitBody turns a request's body or an MQTT message into items for a device,
// or for those that its rows name if device is empty. Lines that cannot go to any
// worker are answered in the receipt. The items do not point into body.
func splitBody(body []byte, device string) ([]item, receipt, error) {
	text := bytes.NewBuffer(make([]byte, 0, len(body)+bytes.MinRead))
	if _, err := io.Copy(text, live.Decode(bytes.NewReader(body))); err != nil {
		return nil, receipt{}, err
	}
	var items []item
	var refused receipt
	parser := live.NewJSONParser(nil, live.Keys{})
	lines := 0
	for number, line := range live.Lines(asLines(text.Bytes())) {
		if lines++; lines > mostLines {
			return nil, receipt{}, fmt.Errorf("there are more than %d lines; send them in parts", mostLines)
		}
		it := item{lineItem, number, device, line[:min(len(line), live.MaxLine+1)]} // still too long for the worker
		if device == "" {
			var err error
			if it.device, err = parser.Device(line); err != nil {
				refused.refuse(it, live.Answer{Status: live.Malformed, Message: err.Error()})
				continue
			}
		}
		items = append(items, it)
	}
	return items, refused, nil
}

// asLines rewrites a JSON array, or one object over several lines, as JSON Lines.
func asLines(text []byte) []byte {
	trimmed := bytes.TrimSpace(text)
	first, _, several := bytes.Cut(trimmed, []byte{'\n'})
	rows := []json.RawMessage{trimmed}
	if bytes.HasPrefix(trimmed, []byte{'['}) {
		if rows = nil; json.Unmarshal(trimmed, &rows) != nil {
			return text
		}
	} else if !several || bytes.HasSuffix(bytes.TrimSpace(first), []byte{'}'}) {
		return text
	}
	var lines bytes.Buffer
	for _, row := range rows {
		if json.Compact(&lines, row) != nil {
			return text
		}
		lines.WriteByte('\n')
	}
	return lines.Bytes()
}
