package cli_test

import (
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/noether/noether/internal/live/livetest"
)

func TestStream(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/stream", Setup: streamSetup})
}

func TestServe(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/serve", Setup: streamSetup,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"call": serveCall},
	})
}

// streamSetup writes model.npz, and rows.jsonl in which s2 is recalibrated at row
// 100. It sets ADDRESS to a free port on loopback.
func streamSetup(env *testscript.Env) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	env.Setenv("ADDRESS", listener.Addr().String())
	rows := livetest.Plant{Sensors: 5, Seed: 3, Disturb: func(row int, x []float64) {
		if row >= 100 {
			x[2] += 2
		}
	}}.Lines("", 200)
	if err := os.WriteFile(filepath.Join(env.WorkDir, "rows.jsonl"), []byte(strings.Join(rows, "")), 0o600); err != nil {
		return err
	}
	return livetest.Plant{Sensors: 5}.Model(1000).Save(filepath.Join(env.WorkDir, "model.npz"))
}

// serveCall is "call METHOD PATH [FILE]". It waits for the service to listen, and
// prints the status and the body.
func serveCall(ts *testscript.TestScript, _ bool, args []string) {
	body := ""
	if len(args) > 2 {
		body = ts.ReadFile(args[2])
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		request, err := http.NewRequest(args[0], "http://"+ts.Getenv("ADDRESS")+args[1], strings.NewReader(body))
		ts.Check(err)
		request.Close = true
		request.Header.Set("Authorization", "Bearer "+ts.Getenv("TOKEN"))
		response, err := http.DefaultClient.Do(request)
		if err != nil && time.Now().Before(deadline) {
			continue
		}
		ts.Check(err)
		defer response.Body.Close()
		_, err = io.Copy(ts.Stdout(), io.MultiReader(strings.NewReader(response.Status+"\n"), response.Body))
		ts.Check(err)
		return
	}
}
