package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/noether/noether/internal/cli"
)

var (
	// A block marked "sh norun" needs outside data, changes the machine or never ends.
	runnableBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	goProgram     = regexp.MustCompile("(?ms)^```go\n(package main.*?)^```")
	// These lines build, test or time the project.
	toolLine  = regexp.MustCompile(`(?m)^(go|python|\.ci/run|goreleaser)\b.*$`)
	networked = regexp.MustCompile(`\b(curl|mosquitto_\w+|noether serve)\b`)
	localLink = regexp.MustCompile(`\]\(([^):#]+)(?:#[^)]*)?\)`)
)

// Each page's blocks run in order, in a folder that holds only the examples.
func TestTheManualsCommandsRun(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil || testing.Short() {
		t.Skip("needs bash and a few seconds")
	}
	for path, text := range cli.ManualPages(t) {
		var script string
		for _, block := range runnableBlock.FindAllStringSubmatch(text, -1) {
			script += toolLine.ReplaceAllString(strings.ReplaceAll(block[1], "go run ./cmd/noether", "noether"), "")
		}
		if strings.TrimSpace(script) == "" {
			continue
		}
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			if call := networked.FindString(script); call != "" {
				t.Fatalf(`%s uses the network; mark its block "sh norun"`, call)
			}
			shell := exec.CommandContext(t.Context(), "bash", "-exo", "pipefail", "-c", script)
			shell.Dir = t.TempDir()
			if err := os.CopyFS(filepath.Join(shell.Dir, "examples"), os.DirFS("../../examples")); err != nil {
				t.Fatal(err)
			}
			if out, err := shell.CombinedOutput(); err != nil {
				t.Errorf("%v, after\n%s", err, out[max(len(out)-1000, 0):])
			}
		})
	}
}

func TestTheReadmesProgramRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("links a program")
	}
	t.Parallel()
	program := goProgram.FindStringSubmatch(cli.ManualPages(t)["README.md"])
	if program == nil {
		t.Fatal("the README has no Go program")
	}
	source := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(source, []byte(program[1]), 0o600); err != nil {
		t.Fatal(err)
	}
	if out := goTool(t, "run", source); !strings.Contains(out, "2016") {
		t.Errorf("it printed %q, and the log has 2016 rows", out)
	}
}

func TestTheLearnersLinkNoFileFormatOrServer(t *testing.T) {
	t.Parallel()
	imported := goTool(t, "list", "-deps", ".", "./pairwise", "./som", "./series", "./transport", "./depth", "./scene")
	for _, heavy := range []string{"parquet", "excelize", "nats", "cobra", "net/http"} {
		if strings.Contains(imported, heavy) {
			t.Errorf("a learner imports %s", heavy)
		}
	}
}

// goTool runs go at the root of the repository.
func goTool(t *testing.T, args ...string) string {
	t.Helper()
	tool := exec.CommandContext(t.Context(), "go", args...)
	tool.Dir = "../.."
	out, err := tool.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	for path, text := range cli.ManualPages(t) {
		for _, link := range localLink.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join("../..", filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s links to %s, which is absent", path, link[1])
			}
		}
	}
}
