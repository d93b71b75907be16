package fleet

import (
	"archive/zip"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/noether/noether/internal/live/livetest"
)

var update = flag.Bool("update", false, "write the fixture of the present store version")

const unreadable = "state of version %d no longer opens: %v (only an unreleased version may be written anew, with -update)"

func fixturePath(version int) string { return fmt.Sprintf("testdata/store-v%d.zip", version) }

// fixtureRows has a sensor that breaks at row 40, which only a restored tracker
// still blames at row 80.
func fixtureRows() []string {
	return livetest.Plant{Sensors: 4, Seed: 1, Disturb: func(row int, x []float64) {
		if row >= 40 {
			x[1] += 3
		}
	}}.Lines("", 81)
}

// writeFixture leaves a folder with two models, a device that is saved at row
// 60 and answered up to row 70, and ten rows that wait.
func writeFixture(t *testing.T) {
	model, rows := livetest.Plant{Sensors: 4}.Model(400), fixtureRows()
	cfg := Config{Dir: t.TempDir(), Model: model, Partitions: 2}
	s, c := serve(t, cfg)
	c.want(200, "PUT", "/v1/models/spare?adapt=100", modelFile(model))
	c.order("PUT", "/v1/devices/pump%201/model?name=spare")
	c.send("pump 1", rows[:60]...)
	s.Close()
	s, c = serve(t, cfg)
	c.send("pump 1", rows[60:70]...)
	c.want(200, "GET", "/v1/devices/pump%201/results", "") // waits for the commit
	// Taking the ledgers stops the worker as a crash would, until it tries again.
	partition := fmt.Sprint(s.store.partitionOf("pump 1"))
	must(0, (&ledger{store: s.store, stream: s.store.out, subject: answeredPrefix + partition}).claim(t.Context()))
	must(0, (&ledger{store: s.store, stream: s.store.state, subject: savedPrefix + partition}).claim(t.Context()))
	must(s.intake.submit(t.Context(), first(splitBody([]byte(strings.Join(rows[70:80], "")), "pump 1")), 0))
	s.Close()

	must(0, os.MkdirAll("testdata", 0o750))
	file := must(os.Create(fixturePath(storeVersion)))
	archive := zip.NewWriter(file)
	must(0, archive.AddFS(os.DirFS(cfg.Dir)))
	must(0, archive.Close())
	must(0, file.Close())
}

// The fixture's results expire like any others, so only later ones are compared.
func TestStoredStateOpens(t *testing.T) {
	t.Parallel()
	if *update {
		writeFixture(t)
	}
	for version := 1; version <= storeVersion; version++ {
		archive, dir := must(zip.OpenReader(fixturePath(version))), filepath.Join(t.TempDir(), "data")
		must(0, os.CopyFS(dir, archive))
		must(0, archive.Close())
		s, c := serve(t, Config{Dir: dir})
		latest := must(s.catalog.refresh(t.Context()))
		model, err := s.catalog.load(t.Context(), latest.Models["spare"].Digest)
		if err != nil {
			t.Fatalf(unreadable, version, err)
		}
		stored, d := must(lastOn(t.Context(), s.store.state, statePrefix+token("pump 1"))), device{}
		must(0, d.Use(model.Model, latest.Models["spare"].tracking()))
		must(0, d.unmarshal(stored.Data))
		if err := d.Restore(d.dormant); err != nil {
			t.Fatalf(unreadable, version, err)
		}

		rows := fixtureRows()
		c.send("pump 1", rows[5], rows[65], rows[80])
		var got []string
		eventually(t, "the results", func() bool {
			got = slices.Collect(strings.Lines(c.want(200, "GET", "/v1/devices/pump%201/results?after="+livetest.Stamp(69), "")))
			return len(got) > 0 && strings.Contains(got[len(got)-1], livetest.Stamp(80))
		})
		if last := got[len(got)-1]; len(got) != 11 || !strings.Contains(last, `"alarm":true,"sensor":"s1"`) || !strings.Contains(last, `"model":"spare"`) {
			t.Errorf("version %d: %s", version, got)
		}
		if notices := c.want(200, "GET", "/v1/devices/pump%201/notices", ""); strings.Count(notices, "repeated") != 2 {
			t.Errorf("version %d: %s", version, notices)
		}
	}
}

func TestANewerStoreIsRefused(t *testing.T) {
	if _, err := storedPartitions(map[string]string{"noether_version": "99"}, 0); err == nil || !strings.Contains(err.Error(), "newer release") {
		t.Error(err)
	}
}

func TestDevicesKeepTheirPartitions(t *testing.T) {
	if got := hashOf("pump-1"); got != 0x64c4197e86fd907e {
		t.Errorf("the hash is %#x", got)
	}
}

func FuzzReadRows(f *testing.F) {
	f.Add(parcel{"reply", []item{{lineItem, 3, "a", []byte("{}")}, {forgetItem, 0, "b", nil}}}.append([]byte{7}))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, parcels, err := readRows(data)
		again := []byte{0}
		for _, p := range parcels {
			again = p.append(again)
		}
		if _, back, _ := readRows(again); err == nil && fmt.Sprint(back) != fmt.Sprint(parcels) {
			t.Errorf("%v came back as %v", parcels, back)
		}
	})
}
