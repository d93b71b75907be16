package monitor

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
)

// stateVersion numbers the layout of a saved state: a header, the fields of
// the state's parts in the order of their declaration, and a checksum.
const stateVersion = 1

type stateHeader struct {
	Version, Model uint32
	Adapted        bool
}

// ErrOtherModel reports a state that a tracker of another model saved.
var ErrOtherModel = errors.New("the tracker's state belongs to another model")

var errDamagedState = errors.New("the tracker's state is damaged")

// parts lists what is stored, for encoding/binary.
func (s *state) parts() []any {
	parts := []any{&s.stream, s.channels, s.sensors}
	for _, weights := range s.learned {
		parts = append(parts, weights)
	}
	return parts
}

// AppendState appends all that the tracker remembers, its settings aside.
func (t *Tracker) AppendState(data []byte) []byte {
	start := len(data)
	header := stateHeader{stateVersion, t.model.fingerprint, t.learned != nil}
	for _, part := range append([]any{header}, t.parts()...) {
		data, _ = binary.Append(data, binary.LittleEndian, part) // every part has a fixed size
	}
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data[start:]))
}

// Restore takes over a state that [Tracker.AppendState] saved. After an error
// the tracker is unchanged.
func (t *Tracker) Restore(data []byte) error {
	end := len(data) - crc32.Size
	if end < 0 || binary.LittleEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return errDamagedState
	}
	var header stateHeader
	at, err := binary.Decode(data[:end], binary.LittleEndian, &header)
	switch {
	case err != nil:
		return errDamagedState
	case header.Version != stateVersion:
		return fmt.Errorf("the tracker's state has version %d, and this release reads version %d", header.Version, stateVersion)
	case header.Model != t.model.fingerprint:
		return ErrOtherModel
	}
	s := newState(t.model, header.Adapted)
	for _, part := range s.parts() {
		n, err := binary.Decode(data[at:end], binary.LittleEndian, part)
		if err != nil {
			return errDamagedState
		}
		at += n
	}
	outside := func(j int64) bool { return j < 0 || j >= int64(len(s.sensors)) }
	if at != end || outside(s.stream.Change.Sensor) ||
		slices.ContainsFunc(s.sensors, func(s sensorState) bool { return outside(s.Episode.Rival) }) {
		return errDamagedState
	}
	if s.learned == nil && t.rate > 0 {
		s.learned = newState(t.model, true).learned
	}
	t.setState(s)
	return nil
}
