package live

import (
	"bytes"
	"errors"
	"fmt"
)

// An input reads the lines of a stream, whose form it finds from the first that
// is a JSON object or a header.
type input struct {
	schema *Schema
	keys   Keys
	json   *JSONParser
	csv    *csvParser
	strays int // lines before the form was known
}

const mostStrays = 100

func (in *input) known() bool { return in.json != nil || in.csv != nil }

func (in *input) errUnknown() error {
	return fmt.Errorf("the input is neither JSON Lines nor a table whose header names a sensor of the model, such as %q", in.schema.names[0])
}

// parse reads a line into row, and reports false for a header.
func (in *input) parse(line []byte, row *Row) (isRow bool, err error) {
	if !in.known() {
		if _, object := cutTopic(line); bytes.HasPrefix(object, []byte("{")) {
			in.json = NewJSONParser(in.schema, in.keys)
		} else if in.csv = newCSVParser(in.schema, in.keys, line); in.csv != nil {
			return false, in.csv.columns.err
		}
	}
	switch {
	case in.csv != nil:
		in.csv.Parse(line, row)
	case in.json != nil:
		topic, object := cutTopic(line)
		if in.json.Parse(object, row); row.Device == "" && len(topic) > 0 && in.keys.Device != None {
			row.setDevice(cell{topic, textCell})
		}
	default:
		row.reset(len(in.schema.names))
		row.Err = errors.New("the line is neither a JSON object nor a header")
		if in.strays++; in.strays > mostStrays {
			return false, in.errUnknown()
		}
	}
	return true, nil
}

// cutTopic splits off the topic that mosquitto_sub -v puts before a message.
func cutTopic(line []byte) (topic, object []byte) {
	line = bytes.TrimSpace(line)
	if at := bytes.IndexByte(line, '{'); at > 0 && line[at-1] == ' ' && bytes.IndexByte(line[:at], '"') < 0 &&
		bytes.HasPrefix(bytes.TrimSpace(line[at+1:]), []byte{'"'}) {
		return line[:at-1], line[at:]
	}
	return nil, line
}
