package main

import (
	"bytes"
	"os"
	"testing"
)

func TestTheSamplesAreWhatTheSimulationGives(t *testing.T) {
	for name, want := range samples() {
		got, err := os.ReadFile("../" + name)
		if err != nil || !bytes.Equal(bytes.ReplaceAll(got, []byte("\r"), nil), want) {
			t.Errorf("%s is out of date; %v", name, err)
		}
	}
}
