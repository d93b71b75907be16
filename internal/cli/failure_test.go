package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestLostOutputIsAFailure(t *testing.T) {
	calls := []string{"--help", "--version", "depth simulate cylinder"}
	for _, stored := range storedModels {
		calls = append(calls, "show ../../"+stored.path)
	}
	for _, call := range calls {
		var messages strings.Builder
		status := run(t.Context(), strings.Fields(call), nil, fullDisk{}, &messages)
		if status != exitFailure || strings.Count(messages.String(), "noether: no space left") != 1 {
			t.Errorf("%s: status %d and %q", call, status, messages.String())
		}
	}
}

func TestAnInterruptKeepsTheOldFile(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	silent, _ := io.Pipe()
	defer silent.Close()
	folder := t.TempDir()
	path := filepath.Join(folder, "old.csv")
	check(t, os.WriteFile(path, []byte("old"), 0o600))
	for _, call := range []string{"depth simulate cylinder", "fill -", "depth infer -", "transport learn -"} {
		var messages strings.Builder
		status := run(ctx, append(strings.Fields(call), "-o", path), silent, io.Discard, &messages)
		kept, _ := os.ReadFile(path)
		files, _ := os.ReadDir(folder)
		if status != exitFailure || messages.String() != "noether: interrupted\n" || string(kept) != "old" || len(files) != 1 {
			t.Errorf("%s: status %d, %q, and %d files of which the old one has %d bytes", call, status, messages.String(), len(files), len(kept))
		}
	}
}
