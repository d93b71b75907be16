package interrupt_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"testing"
	"testing/iotest"

	"github.com/noether/noether/internal/interrupt"
)

func TestReaderPassesEverythingOn(t *testing.T) {
	text := bytes.Repeat([]byte("0123456"), 100)
	if err := iotest.TestReader(interrupt.Reader(t.Context(), bytes.NewReader(text)), text); err != nil {
		t.Error(err)
	}
}

// silent ends a context once it is being read, and gives nothing until the test ends.
type silent struct {
	cancel func()
	end    <-chan struct{}
}

func (s silent) Read([]byte) (int, error) {
	s.cancel()
	<-s.end
	return 0, io.EOF
}

func TestAnEndedContextStopsBoth(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := io.ReadAll(interrupt.Reader(ctx, silent{cancel, t.Context().Done()})); !errors.Is(err, context.Canceled) {
		t.Errorf("reading gave %v", err)
	}
	if n, err := interrupt.Writer(ctx, io.Discard).Write([]byte("x")); n != 0 || !errors.Is(err, context.Canceled) {
		t.Errorf("writing gave %d and %v", n, err)
	}
}
