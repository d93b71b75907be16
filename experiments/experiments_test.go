package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The claims hold with another seed and less data than the command takes.
func TestExperiments(t *testing.T) {
	l := &lab{seed: 7}
	var err error
	l.eights, err = fontEights(l.random(), 400)
	must(t, err)
	l.clip = simulateClip(l.random(), 56, 18)
	chosen := experiments
	if testing.Short() {
		chosen = chosen[:3]
	}
	var results []result
	for _, e := range chosen {
		found, err := e.run(t.Context(), l)
		must(t, err)
		if !found.holds || len(found.figures) == 0 {
			t.Errorf("%s: %s To pass: %s", e.title, found.score, found.bar)
		}
		results = append(results, result{e, found})
	}

	folder := t.TempDir()
	must(t, writePictures(folder, results))
	picture, err := os.ReadFile(filepath.Join(folder, "power-law.svg"))
	if must(t, err); !strings.Contains(string(picture), "Hebbian matrix") {
		t.Error("the power law's picture has no Hebbian matrix")
	}

	results[0].holds = false
	var page strings.Builder
	must(t, newPage(l, results).Write(&page))
	if got := strings.Count(page.String(), `<span class="badge bad">Not reproduced`); got != 2 {
		t.Errorf("a failed claim shows %d times, want it in the overview and in its section", got)
	}
}

func TestUSPS(t *testing.T) {
	blank := strings.Repeat(" -1", 255)
	for text, cause := range map[string]string{
		"3 1" + blank + "\n8.0000 1" + blank + "\n\n": "",
		"3 1" + blank:           "no eights",
		"8 1" + blank + "\n8 1": "line 2 has 2 values",
		"8 200" + blank:         `line 1: "200" is not a pixel`,
	} {
		path := filepath.Join(t.TempDir(), "zip.train")
		must(t, os.WriteFile(path, []byte(text), 0o600))
		eights, err := uspsEights(path)
		if cause != "" {
			if err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("got %v, want an error with %q", err, cause)
			}
			continue
		}
		// The one inked pixel is at the top left, and a quarter turn takes it to the top right.
		if must(t, err); len(eights) != 1 || floats.MaxIdx(eights[0].render(0)) != 4*glyphSide+4 || floats.MaxIdx(eights[0].render(90)) != 4*glyphSide+19 {
			t.Errorf("got %d eights, or the ink in the wrong place", len(eights))
		}
	}
}
